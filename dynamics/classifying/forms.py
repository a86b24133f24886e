"""The forms that values take, and which of them may stand in one attribute."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np

from .values import AttributeKind, Record, RecordError, Value

NUMBER, TEXT, BOOLEAN, BLANK = "a number", "text", "a boolean", "a word for a missing value"
_SCALARS = {NUMBER, TEXT, BOOLEAN}
_BY_TYPE: dict[type, str] = {float: NUMBER, int: NUMBER, bool: BOOLEAN}
_BLANKS = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "missing", "unknown"}

Census = Counter[tuple[str, str]]
"""How many records hold each (attribute, form)."""


def is_blank(text: str) -> bool:
    """Tell whether a string is one that tables write for a missing value. Among other strings it is a category."""
    return len(text) < 10 and text.strip().lower() in _BLANKS


@lru_cache
def array_form(shape: tuple[int, ...]) -> str:
    return f"{'an image' if len(shape) == 2 else 'a vector'} of {' x '.join(map(str, shape))} numbers"


def form_of(value: Value) -> str:
    if isinstance(value, str):
        return BLANK if is_blank(value) else TEXT
    shape = np.shape(value)  # pyright: ignore[reportArgumentType, reportCallIssue]
    return array_form(shape) if shape else _BY_TYPE.get(type(value), NUMBER)


def count_forms(records: Iterable[Record]) -> Census:
    return Counter(
        (name, _BY_TYPE.get(type(value)) or form_of(value))
        for record in records
        for name, value in record.items()
        if value is not None
    )


def _agree(form: str, other: str, declared: AttributeKind | None) -> bool:
    mixable = declared is AttributeKind.CATEGORY and {form, other} <= _SCALARS
    return form == other or mixable or declared is AttributeKind.IGNORED


def _by_attribute(census: Census) -> dict[str, list[str]]:
    """Return each attribute's forms, commonest first. A blank stands beside any form, so it is left out."""
    forms: dict[str, list[str]] = {}
    for (name, form), count in census.most_common():
        if count > 0 and form != BLANK:
            forms.setdefault(name, []).append(form)
    return forms


def check_asked(held: Census, asked: Census, declared: Mapping[str, AttributeKind]) -> None:
    """Refuse a value that is like none that its attribute holds."""
    if not asked.keys() <= held.keys():
        usual = _by_attribute(held)
        for name, forms in _by_attribute(asked).items():
            for form in forms if name in usual else ():
                if not any(_agree(form, other, declared.get(name)) for other in usual[name]):
                    raise RecordError(f"Attribute {name!r} holds {usual[name][0]}, but {form} was given.")


def check_added(held: Census, added: Census, records: Iterable[Record], declared: Mapping[str, AttributeKind]) -> None:
    """Refuse records, of which `added` is the census, that would leave an attribute with forms that do not agree."""
    usual = _by_attribute(held)
    for name, forms in _by_attribute(added).items():
        for other in usual.get(name, forms[:1]):
            for form in forms:
                if _agree(form, other, declared.get(name)):
                    continue
                message = f"Attribute {name!r} holds {other}, but {form} was given"
                if not {form, other} <= _SCALARS:
                    raise RecordError(f"{message}.")
                values = (record.get(name) for record in records)
                example = next(value for value in values if value is not None and form_of(value) == form)
                advice = "Give null for a missing value, or declare the attribute a CATEGORY to mix them."
                raise RecordError(f"{message}: {example!r:.60}. {advice}")
