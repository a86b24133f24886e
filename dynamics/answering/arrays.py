"""Array helpers, chosen for their low overhead on short arrays."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

_Scalar = TypeVar("_Scalar", bound=np.generic)
_NO_SLOT = np.array([-1])


def grown(values: NDArray[_Scalar], size: int, fill: int = 0) -> NDArray[_Scalar]:
    """Return the array if it holds `size` items, or else a copy with room to spare."""
    if size <= len(values):
        return values
    larger = np.full((max(size, len(values) * 5 // 4), *values.shape[1:]), fill, values.dtype)
    larger[: len(values)] = values
    return larger


def run_starts(ordered: Integers) -> Mask:
    """Mark the first of each run of equal values."""
    starts = np.empty(len(ordered), np.bool_)
    starts[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def distinct(*parts: Integers) -> Integers:
    """Return the distinct values other than -1, flat and in order."""
    ordered = np.concatenate((_NO_SLOT, *parts), axis=None)
    ordered.sort()
    later = ordered[1:]
    return later[later != ordered[:-1]]


def nth_largest(values: Floats, rank: int) -> np.floating[Any]:
    """Return the value that `rank - 1` others exceed or equal."""
    # With many ties, NumPy sorts in a third of the time that it takes to partition.
    ordered = values.copy()
    ordered.sort()
    return ordered[-rank]


class Numbering:
    """A table that numbers a few of many keys. It is used again and again, so no question pays for its size."""

    def __init__(self) -> None:
        self._numbers = np.zeros(0, np.int32)
        self._keys = np.zeros(0, np.intp)

    @property
    def nbytes(self) -> int:
        return self._numbers.nbytes

    def of(self, keys: Integers, size: int) -> Integers:
        """Return the table, good until the next call: the keys count from 1, and all else is 0, -1 included."""
        numbers = self._numbers = grown(self._numbers, size + 1)
        numbers[self._keys] = 0
        self._keys = keys
        numbers[keys] = np.arange(1, len(keys) + 1, dtype=np.int32)
        return numbers
