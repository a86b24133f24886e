"""Inferring how an attribute's values are best compared."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import regex

from ..words import EMOJI
from .cells import ARRAY, BOOLEAN, FRACTION, STRING, WHOLE, Cells
from .dates import read_moment
from .values import AttributeKind

SAMPLE = 256
"""An attribute's kind follows from the forms of all its values and from this many of the oldest."""

_FEWEST_IDENTIFIERS = 20
_MOSTLY = 0.9
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{1,5}|\p{L}\S*|" + EMOJI, regex.V1
)
_IDENTIFIER_NAME = regex.compile(r"(?i:(^|[\W_])(id|index|key|row|serial)$|^unnamed)|\p{Ll}I[dD]$")


def usual_shape(arrays: Sequence[np.ndarray]) -> tuple[int, ...]:
    """Return the commonest shape, the earliest among equals."""
    return Counter(array.shape for array in arrays).most_common(1)[0][0]


def infer_kind(cells: Cells, name: str, form_counts: np.ndarray) -> AttributeKind:
    """Strings are dates if nearly all are, and text if they have several words, or a few and seldom repeat.

    Mixed forms are categories. Blanks such as "NA" are not counted.
    """
    if not (form_counts[STRING] or form_counts[ARRAY]):
        is_number = (form_counts[FRACTION] or form_counts[WHOLE]) and not form_counts[BOOLEAN]
        return AttributeKind.NUMBER if is_number else AttributeKind.CATEGORY
    form = ARRAY if form_counts[ARRAY] else STRING
    oldest = np.flatnonzero(cells.forms[:, cells.columns[name]] == form)[:SAMPLE]
    values = [originals[name] for originals in cells.originals[oldest]]
    if form == ARRAY:
        return AttributeKind.IMAGE if len(usual_shape(values)) == 2 else AttributeKind.VECTOR
    counts = Counter(values)
    if sum(count for value, count in counts.items() if read_moment(value)) >= _MOSTLY * len(values):
        return AttributeKind.DATE
    words = sum(count * len(_WORD.findall(value[:200])) for value, count in counts.items()) / len(values)
    is_text = words >= 3 or (words >= 1.5 and 2 * len(counts) > len(values))
    return AttributeKind.TEXT if is_text else AttributeKind.CATEGORY


def is_identifier(cells: Cells, name: str, kind: AttributeKind) -> bool:
    """Tell whether values only name their records: categories that never repeat, or such integers named like `id`."""
    named = _IDENTIFIER_NAME.search(name) is not None
    if kind is not AttributeKind.CATEGORY and not (kind is AttributeKind.NUMBER and named):
        return False
    values = cells.column(name)[cells.holders(name)]
    if (values % 1).any():  # Fractions are measurements, such as a heat index. Digests are whole.
        return False
    return len(values) >= (2 if named else _FEWEST_IDENTIFIERS) and len(np.unique(values)) > 0.95 * len(values)
