"""Array helpers, chosen for their low overhead on short arrays."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

_Scalar = TypeVar("_Scalar", bound=np.generic)
_BEFORE_ALL = np.array([-2, -1])


def grown(values: NDArray[_Scalar], size: int, fill: int = 0) -> NDArray[_Scalar]:
    """Return the array if it holds `size` items, or else a copy with room to spare."""
    if size <= len(values):
        return values
    larger = np.full((max(size, len(values) * 3 // 2), *values.shape[1:]), fill, values.dtype)
    larger[: len(values)] = values
    return larger


def run_starts(ordered: Integers) -> Mask:
    """Mark the first of each run of equal values."""
    starts = np.empty(len(ordered), np.bool_)
    starts[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def distinct(*parts: Integers) -> Integers:
    """Return the distinct values of flat arrays, other than -1, in order."""
    return blank_and_distinct(*parts)[1:]


def blank_and_distinct(*parts: Integers) -> Integers:
    """Return -1, which as a slot is no episode, and then the other distinct values in order."""
    ordered = np.concatenate((_BEFORE_ALL, *parts))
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
        self._numbers = np.zeros(0, np.intp)
        self._keys = np.zeros(0, np.intp)

    @property
    def nbytes(self) -> int:
        return self._numbers.nbytes

    def of(self, keys: Integers, size: int) -> Integers:
        """Return the table, good until the next call. It holds the index of each key, and 0 for all else."""
        if size >= len(self._numbers):
            self._numbers = grown(self._numbers, size + 1)
        numbers = self._numbers
        numbers[self._keys] = 0
        self._keys = keys
        numbers[keys] = np.arange(len(keys))
        return numbers
