"""Small array routines that the classifier shares."""

import sys
from collections.abc import Iterator
from enum import Enum
from operator import le
from typing import Literal

import numpy as np

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = (30, np.uint64(0xBF58476D1CE4E5B9)), (27, np.uint64(0x94D049BB133111EB))
_FOLDS = 32
_BLOCK, _MIRRORED = 256, 64
_LOWER = np.tri(_MIRRORED, dtype=bool)


def chunks(count: int, size: int) -> Iterator[slice]:
    """Cut `count` rows into runs of at most `size`."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def add_lower_products(products: np.ndarray, points: np.ndarray) -> None:
    """Add the dot products among points to a matrix, on and below its diagonal and in part above it."""
    for part in chunks(len(points), _BLOCK):
        products[part, : part.stop] += points[part] @ points[: part.stop].T


def mirror_lower(matrix: np.ndarray) -> np.ndarray:
    """Make a matrix symmetric from what lies below its diagonal, in blocks that stay in the processor's cache."""
    for part in chunks(len(matrix), _MIRRORED):
        matrix[: part.start, part] = matrix[part, : part.start].T
        corner = matrix[part, part]
        corner[:] = np.where(_LOWER[: len(corner), : len(corner)], corner, corner.T)
    return matrix


def footprint(root: object, without: object = None) -> int:
    """Count the bytes of an object and of all that it holds, apart from one object that it shares with others."""
    seen, waiting, total = {id(without)}, [root], 0
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, type | Enum):
            continue
        seen.add(id(part))
        total += sys.getsizeof(part)
        if isinstance(part, np.ndarray):
            waiting.append(part.base)
        elif isinstance(part, dict):
            waiting += [*part, *part.values()]
        elif isinstance(part, list | tuple | set | frozenset):
            waiting += part
        elif hasattr(part, "__dict__"):
            waiting.append(vars(part))
    return total


def scramble(bits: np.ndarray) -> np.ndarray:
    """Hash 64-bit integers (the finaliser of SplitMix64)."""
    bits = bits.astype(np.uint64)
    bits += _GOLDEN
    for shift, factor in _MIXERS:
        bits ^= bits >> shift
        bits *= factor
    return bits ^ (bits >> 31)


def with_room(
    array: np.ndarray, shape: tuple[int, ...], fill: object = 0, order: Literal["C", "F"] = "C"
) -> np.ndarray:
    """Return the array, or a copy with spare room if its leading axes are shorter than `shape`."""
    if all(map(le, shape, array.shape)):
        return array
    sizes = [
        size if needed <= size else max(needed, size + size // 4)
        for needed, size in zip(shape, array.shape, strict=False)
    ]
    grown = np.full((*sizes, *array.shape[len(shape) :]), fill, array.dtype, order)
    grown[tuple(slice(size) for size in array.shape)] = array
    return grown


def strongest(scores: np.ndarray, limit: int) -> np.ndarray:
    """Return the places of the highest scores, best first. Ties go to the later place."""
    if 0 < limit < len(scores):
        # Enough scores reach the limit-th highest of any subset, and the maxima of groups are a small, high one.
        groups = len(scores) // _FOLDS
        subset = scores[: groups * _FOLDS].reshape(_FOLDS, groups).max(axis=0) if groups > 2 * limit else scores
        places = (scores >= np.partition(subset, -limit)[-limit]).nonzero()[0]
    else:
        places = np.arange(len(scores))
    return places[scores[places].argsort(kind="stable")[::-1][: max(limit, 0)]]
