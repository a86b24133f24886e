"""Small array routines that the classifier shares."""

import numpy as np


def with_room(array: np.ndarray, shape: tuple[int, ...], fill: object = 0) -> np.ndarray:
    """Return the array, or a copy with spare room if its leading axes are shorter than `shape`."""
    if all(needed <= size for needed, size in zip(shape, array.shape, strict=False)):
        return array
    sizes = [
        size if needed <= size else max(needed, size + size // 4)
        for needed, size in zip(shape, array.shape, strict=False)
    ]
    grown = np.full((*sizes, *array.shape[len(shape) :]), fill, array.dtype)
    grown[tuple(slice(size) for size in array.shape)] = array
    return grown


def strongest(scores: np.ndarray, limit: int) -> np.ndarray:
    """Return the places of the highest scores, best first. Ties go to the later place."""
    if 0 < limit < len(scores):
        places = np.flatnonzero(scores >= np.partition(scores, -limit)[-limit])
    else:
        places = np.arange(len(scores))
    return places[np.argsort(scores[places], kind="stable")[::-1][: max(limit, 0)]]
