"""Records as matrices, one row a record and one column an attribute."""

import re
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np

from ..words import fold
from .dates import read_moment, utc_seconds
from .forms import is_blank
from .values import Record, Scalar, Value

MISSING, FRACTION, WHOLE, BOOLEAN, STRING, BLANK, ARRAY = FORMS = range(7)

_IS_NUMBER = np.isin(FORMS, (FRACTION, WHOLE))
_LARGEST = 1e100
"""Larger numbers are compared as this one, so that their squares stay finite."""
_LARGEST_ELEMENT = 1e15
_LARGEST_EXACT = 2**53
_LEAST_DIGEST = 2**52
_LONGEST_LABEL = 200
_MIXED_CODE = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[!-~]+")


def digest(content: bytes) -> float:
    """Return a number that stands for some bytes, far from any that is likely to be stored."""
    return float(int.from_bytes(sha256(content).digest()[:6]) + _LEAST_DIGEST)


_FALSE, _TRUE = digest(b"\xfffalse"), digest(b"\xfftrue")


def keeps_case(text: str) -> bool:
    """Tell whether case may be all that tells a category from another, as with `Aa`, `mW` or the key `x7Kq`."""
    text = text.strip()
    return len(text) <= 2 or (len(text) <= _LONGEST_LABEL and _MIXED_CODE.fullmatch(text) is not None)


def string_key(text: str) -> float:
    """Return a date's seconds since 1970, or else a digest that is the same in any case and spacing."""
    if len(text) <= _LONGEST_LABEL:
        if moment := read_moment(text):
            return utc_seconds(moment)
        text = text.strip() if keeps_case(text) else " ".join(fold(text).split())
    return digest(text.encode(errors="surrogatepass"))


def _compact(value: object) -> np.ndarray:
    """Copy a vector or image into bytes if they can hold it, else into single precision."""
    array = np.array(value, order="C")
    if array.dtype == np.uint8:
        return array
    array = np.nan_to_num(array.astype(float), copy=False).clip(-_LARGEST_ELEMENT, _LARGEST_ELEMENT).astype(np.float32)
    small = array.clip(0, 255).astype(np.uint8)
    return small if np.array_equal(small, array) else array


def is_true(numbers: np.ndarray) -> np.ndarray:
    """Tell which cells hold true or 1."""
    return (numbers == 1) | (numbers == _TRUE)


def is_label(numbers: np.ndarray) -> np.ndarray:
    """Tell which cells hold a boolean, 0 or 1."""
    return is_true(numbers) | (numbers == 0) | (numbers == _FALSE)


class Originals(dict[str, Any]):
    """A record's values that a float cannot give back, and the features that have been computed from them."""

    __slots__ = ("features",)

    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__(values)
        self.features: dict[Hashable, bytes] | None = None


@dataclass(frozen=True)
class Cells:
    """`numbers` holds each number, NaN where a value is missing, a date's seconds, or else a digest.

    So equal values have equal numbers. `originals` holds each row's `Originals`, or None if it has none.
    Among asked records, `unknown` marks the missing values that were left out, and not given as None.
    """

    columns: Mapping[str, int]
    forms: np.ndarray
    numbers: np.ndarray
    originals: np.ndarray
    unknown: np.ndarray | None = None

    @staticmethod
    def of(records: Sequence[Record], columns: Mapping[str, int], unknown: np.ndarray | None = None) -> "Cells":
        """Lay out records. Attributes without a column are left out."""
        shape = (len(records), len(columns))
        cells = Cells(columns, np.zeros(shape, np.int8), np.empty(shape), np.empty(len(records), object), unknown)
        keys: dict[str, float] = {}
        for row, record in enumerate(records):
            forms, numbers, originals = [MISSING] * len(columns), [np.nan] * len(columns), {}
            for name, value in record.items():
                column = columns.get(name)
                if column is None or value is None:
                    continue
                if type(value) is float and -_LARGEST_EXACT <= value <= _LARGEST_EXACT:  # The commonest case.
                    forms[column], numbers[column] = FRACTION, value + 0.0
                elif isinstance(value, bool):
                    forms[column], numbers[column] = BOOLEAN, _TRUE if value else _FALSE
                elif isinstance(value, str):
                    forms[column], originals[name] = BLANK if is_blank(value) else STRING, value
                    numbers[column] = keys.get(value) or keys.setdefault(value, string_key(value))
                elif not isinstance(value, int | float):
                    originals[name] = array = _compact(value)
                    forms[column], numbers[column] = ARRAY, digest(array.tobytes())
                elif -_LARGEST_EXACT <= value <= _LARGEST_EXACT:
                    forms[column], numbers[column] = FRACTION if isinstance(value, float) else WHOLE, value + 0.0
                elif value == value:
                    forms[column] = FRACTION if isinstance(value, float) else WHOLE
                    numbers[column], originals[name] = max(-_LARGEST, min(value, _LARGEST)), value
            cells.forms[row], cells.numbers[row] = forms, numbers
            cells.originals[row] = Originals(originals) if originals else None
        return cells

    def __len__(self) -> int:
        return len(self.forms)

    def take(self, rows: np.ndarray | slice) -> "Cells":
        """Return some rows: a copy for an array of rows, a view for a slice."""
        unknown = None if self.unknown is None else self.unknown[rows]
        return Cells(self.columns, self.forms[rows], self.numbers[rows], self.originals[rows], unknown)

    def without_blanks(self, names: Iterable[str]) -> "Cells":
        """Return the cells with the words for a missing value taken out of some attributes."""
        blank = self.forms == BLANK
        if not np.count_nonzero(blank):
            return self
        blank &= np.isin(np.arange(len(self.columns)), [self.columns[name] for name in names])
        return self._without(blank, self.unknown)

    def with_unknown(self, names: Sequence[Iterable[str]]) -> "Cells":
        """Return the cells as if each row had left out some attributes."""
        if not any(names):
            return self
        hidden = np.zeros(self.forms.shape, bool)
        for row, own in zip(hidden, names, strict=True):
            row[[self.columns[name] for name in own]] = True
        return self._without(hidden, hidden if self.unknown is None else hidden | self.unknown)

    def _without(self, hidden: np.ndarray, unknown: np.ndarray | None) -> "Cells":
        forms, numbers = np.where(hidden, MISSING, self.forms), np.where(hidden, np.nan, self.numbers)
        return Cells(self.columns, forms, numbers, self.originals, unknown)

    def holders(self, name: str, form: int | None = None) -> np.ndarray:
        """Return the rows that have a value for an attribute: any, or one of some form."""
        forms = self.forms[:, self.columns[name]]
        return (forms if form is None else forms == form).nonzero()[0]

    def lacking(self, names: Iterable[str]) -> np.ndarray:
        """Tell, as (row, attribute), where values are missing."""
        return self.forms.take([self.columns[name] for name in names], axis=1) == MISSING

    def left_out(self, names: Iterable[str]) -> np.ndarray:
        """Tell, as (row, attribute), where values are unknown."""
        columns = [self.columns[name] for name in names]
        return np.zeros((len(self), len(columns)), bool) if self.unknown is None else self.unknown.take(columns, axis=1)

    def holding(self, name: str, value: Value) -> np.ndarray:
        """Tell which rows hold a value; None is a missing one. Arrays are compared in single precision."""
        if name not in self.columns:
            return np.full(len(self), value is None)
        forms, wanted = self.forms[:, self.columns[name]], Cells.of([{name: value}], {name: 0})
        form, number = wanted.forms[0, 0], wanted.numbers[0, 0]
        if form == MISSING:
            return forms == MISSING
        is_number = form in (FRACTION, WHOLE)
        equal = np.isin(forms, (FRACTION, WHOLE) if is_number else form) & (self.column(name) == number)
        # Different strings, and different huge numbers, may share a number.
        if isinstance(value, str) or (is_number and abs(number) >= _LARGEST_EXACT):
            equal[equal] = [(originals or {}).get(name, number) == value for originals in self.originals[equal]]
        return equal

    def column(self, name: str) -> np.ndarray:
        return self.numbers[:, self.columns[name]]

    def quantities(self, names: Sequence[str], dates: bool = False) -> np.ndarray:
        """Return the numbers of some attributes, or their dates in seconds, with NaN for any other value."""
        columns = [self.columns[name] for name in names]
        forms, numbers = self.forms.take(columns, axis=1), self.numbers.take(columns, axis=1)
        fits = (forms == STRING) & (numbers < _LEAST_DIGEST) if dates else _IS_NUMBER.take(forms)
        return np.where(fits, numbers, np.nan)

    def numbers_at(self, rows: np.ndarray, name: str) -> np.ndarray:
        """Return the numbers that some rows hold for an attribute."""
        forms = self.forms[rows, self.columns[name]]
        return self.column(name)[rows[_IS_NUMBER.take(forms)]]

    def objects(self, name: str, form: int) -> dict[int, Any]:
        """Return the strings or the arrays of an attribute, by row."""
        rows = self.holders(name, form)
        return dict(zip(rows.tolist(), [each[name] for each in self.originals[rows].tolist()], strict=True))

    def features(
        self, name: str, rows: np.ndarray, sort: Hashable, compute: Callable[[list[Any]], Iterable[bytes]]
    ) -> list[bytes]:
        """Return one sort of features of some rows' strings or arrays, each computed from its value alone.

        They stay with the record until it is removed, so a new calibration does not compute them again.
        """
        records, key = self.originals[rows].tolist(), (name, sort)
        found = [record.features and record.features.get(key) for record in records]
        if new := [at for at, features in enumerate(found) if features is None]:
            for at, features in zip(new, compute([records[at][name] for at in new]), strict=True):
                # The mapping is replaced and not changed, because another thread may be reading it.
                found[at], records[at].features = features, {**(records[at].features or {}), key: features}
        return found

    @property
    def feature_bytes(self) -> int:
        """What the features that are kept with these rows take."""
        kept = [record.features for record in self.originals.tolist() if record and record.features]
        return sum(sys.getsizeof(each) + sum(map(sys.getsizeof, each.values())) for each in kept)

    def value(self, row: int, name: str) -> Scalar:
        """Return a value as it was given."""
        if name in (self.originals[row] or ()):
            return self.originals[row][name]
        form, number = self.forms[row, self.columns[name]], float(self.numbers[row, self.columns[name]])
        if form == BOOLEAN:
            return number == _TRUE
        return None if form == MISSING else int(number) if form == WHOLE else number
