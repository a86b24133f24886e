"""Array helpers, chosen for their low overhead on short arrays."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

_Scalar = TypeVar("_Scalar", bound=np.generic)
_BLANK = np.array([-1], np.int32)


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
    ordered = np.concatenate((_BLANK, *parts))
    ordered.sort()
    later = ordered[1:]
    return later[later != ordered[:-1]]


def joined(parts: Sequence[NDArray[_Scalar]]) -> NDArray[_Scalar]:
    """Return arrays side by side. One alone is not copied."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts, -1)


class Scratch:
    """A table of zeros that is used again and again, so that no question pays for its size."""

    def __init__(self) -> None:
        self._table = np.zeros(0, np.int32)

    @property
    def nbytes(self) -> int:
        return self._table.nbytes

    def zeros(self, size: int) -> NDArray[np.int32]:
        """Return the table, with room for `size` keys and for -1. The caller must leave it all zeros."""
        if size >= len(self._table):
            self._table = grown(self._table, size + 1)
        return self._table
