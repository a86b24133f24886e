"""Array helpers, chosen for their low overhead on short arrays."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

_Scalar = TypeVar("_Scalar", bound=np.generic)


def grown(values: NDArray[_Scalar], size: int, fill: int = 0) -> NDArray[_Scalar]:
    """Return the array if it holds `size` items, or else a copy with room to spare."""
    if size <= len(values):
        return values
    larger = np.full(max(size, len(values) * 3 // 2), fill, values.dtype)
    larger[: len(values)] = values
    return larger


def run_starts(ordered: Integers) -> Mask:
    """Mark the first of each run of equal values."""
    starts = np.empty(len(ordered), np.bool_)
    starts[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def distinct(values: Integers) -> Integers:
    """Return the distinct values, flat and in order."""
    ordered = values.flatten()
    ordered.sort()
    return ordered[run_starts(ordered)]


def nth_largest(values: Floats, rank: int) -> np.floating[Any]:
    """Return the value that `rank - 1` others exceed or equal."""
    # With many ties, NumPy sorts in a third of the time that it takes to partition.
    ordered = values.copy()
    ordered.sort()
    return ordered[-rank]
