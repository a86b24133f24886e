"""Records as matrices, one row a record and one column an attribute."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from .values import Record, Value

MISSING, FRACTION, WHOLE, BOOLEAN, STRING = FORMS = range(5)

_LARGEST = 1e100
"""Larger numbers are compared as this one, so that their squares stay finite."""
_LARGEST_EXACT = 2**53


def _digest(content: bytes) -> float:
    return float(int.from_bytes(blake2b(content, digest_size=6).digest()) + 2**52)


_FALSE, _TRUE = _digest(b"\xfffalse"), _digest(b"\xfftrue")


@dataclass(frozen=True)
class Cells:
    """`numbers` holds each number, NaN where a value is missing, and a digest of any other value.

    So equal values have equal numbers. `originals` holds, per row, the values that a float cannot give back.
    """

    columns: Mapping[str, int]
    forms: np.ndarray
    numbers: np.ndarray
    originals: np.ndarray

    @staticmethod
    def of(records: Sequence[Record], columns: Mapping[str, int]) -> "Cells":
        """Lay out records. Attributes without a column are left out."""
        shape = (len(records), len(columns))
        cells = Cells(columns, np.zeros(shape, np.int8), np.empty(shape), np.empty(len(records), object))
        for row, record in enumerate(records):
            forms, numbers, originals = [MISSING] * len(columns), [np.nan] * len(columns), {}
            for name, value in record.items():
                column = columns.get(name)
                if column is None or value is None:
                    continue
                if isinstance(value, bool):
                    forms[column], numbers[column] = BOOLEAN, _TRUE if value else _FALSE
                elif isinstance(value, str):
                    forms[column], numbers[column] = STRING, _digest(value.encode(errors="surrogatepass"))
                    originals[name] = value
                elif -_LARGEST_EXACT <= value <= _LARGEST_EXACT:
                    forms[column], numbers[column] = FRACTION if isinstance(value, float) else WHOLE, value + 0.0
                elif value == value:
                    forms[column] = FRACTION if isinstance(value, float) else WHOLE
                    numbers[column], originals[name] = max(-_LARGEST, min(value, _LARGEST)), value
            cells.forms[row], cells.numbers[row], cells.originals[row] = forms, numbers, originals or None
        return cells

    def __len__(self) -> int:
        return len(self.forms)

    def take(self, rows: np.ndarray | slice) -> "Cells":
        """Return some rows: a copy for an array of rows, a view for a slice."""
        return Cells(self.columns, self.forms[rows], self.numbers[rows], self.originals[rows])

    def holders(self, name: str) -> np.ndarray:
        """Return the rows that have a value for an attribute."""
        return np.flatnonzero(self.forms[:, self.columns[name]])

    def value(self, row: int, name: str) -> Value:
        """Return a value as it was given."""
        if name in (self.originals[row] or ()):
            return self.originals[row][name]
        form, number = self.forms[row, self.columns[name]], float(self.numbers[row, self.columns[name]])
        if form == BOOLEAN:
            return number == _TRUE
        return None if form == MISSING else int(number) if form == WHOLE else number
