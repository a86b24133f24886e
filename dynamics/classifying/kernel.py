"""How activity falls with distance, and lateral inhibition among active objects: kernel ridge regression."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from .arrays import chunks
from .receptors import CODE_LENGTH

_SMALL_MATRIX, _BLOCK = 48, 192
_LARGEST_DOUBLE = 1_536
"""A larger matrix is factored in single precision, which takes half the time."""
_REFINEMENTS, _PRECISE = 8, 5e-4
_LEAST_SINGLE = 1e-10
_FAINTEST = 60.0
"""Activities stop at exp(-60): smaller floats are many times slower to compute with."""

_SHAPES = ((0.8, 1.0), (0.5, 3.0), (0.0, 0.7), (0.0, 2.0), (0.1, 5.0))
"""Roughness and a factor on the sharpness, the safest first."""
_RIDGES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
_CHANCE = 5
"""A later shape must beat an earlier one by the error of this many records."""


@dataclass(frozen=True)
class Kernel:
    """Activity = roughness exp(-d) + (1 - roughness) exp(-d²), where d² is `sharpness` for codes one length apart."""

    roughness: float = 0.5
    sharpness: float = 1.0
    ridge: float = 0.03

    def activity(self, squared_distances: np.ndarray) -> np.ndarray:
        scaled = squared_distances * np.float32(-self.sharpness / CODE_LENGTH**2)
        scaled.clip(-_FAINTEST, 0.0, out=scaled)
        if not self.roughness:
            return np.exp(scaled, out=scaled)
        rough = np.sqrt(-scaled)
        np.exp(np.negative(rough, out=rough), out=rough)
        np.exp(scaled, out=scaled)
        rough *= self.roughness
        scaled *= 1 - self.roughness
        return np.add(rough, scaled, out=scaled)


def choose_kernel(squared_distances: np.ndarray, targets: np.ndarray, sharpness: float) -> Kernel:
    """Return the kernel, of about the given sharpness, with the least leave-one-out squared error."""
    candidates, best = [], _RIDGES.index(Kernel.ridge)
    for roughness, factor in _SHAPES:
        activity = Kernel(roughness, sharpness * factor).activity(squared_distances)
        error, best = _best_ridge(activity, targets, best)
        candidates.append((error, Kernel(roughness, sharpness * factor, _RIDGES[best])))
    acceptable = min(error for error, _ in candidates) * (1 + _CHANCE / len(targets))
    return next(kernel for error, kernel in candidates if error <= acceptable)


def _best_ridge(activity: np.ndarray, targets: np.ndarray, start: int) -> tuple[float, int]:
    """Go along `_RIDGES` for as long as the leave-one-out error falls. Return that error, and the place reached."""

    def tried(place: int) -> tuple[float, int]:
        return round(float((inhibit(activity, _RIDGES[place], targets)[1] ** 2).sum()), 6), place

    best = tried(start)
    for places in (range(start - 1, -1, -1), range(start + 1, len(_RIDGES))):
        for place in places if best[1] == start else ():
            if (other := tried(place)) > best:
                break
            best = other
    return best


def _invert_factor(matrix: np.ndarray) -> None:
    """Overwrite a positive definite matrix with the inverse of its Cholesky factor, mostly by matrix products.

    The products are taken in blocks, so that those with the zeros above a diagonal can be left out.
    """
    if len(matrix) <= _SMALL_MATRIX:
        matrix[:] = np.tril(np.linalg.inv(np.linalg.cholesky(matrix)))
        return
    half = len(matrix) // 2
    first, below, second = matrix[:half, :half], matrix[half:, :half], matrix[half:, half:]
    columns, rows = list(chunks(len(first), _BLOCK)), list(chunks(len(second), _BLOCK))
    _invert_factor(first)
    for part in reversed(columns):
        below[:, part] = below[:, : part.stop] @ first[part, : part.stop].T
    for part in rows:
        second[part, : part.stop] -= below[part] @ below[: part.stop].T
    _invert_factor(second)
    for part in columns:
        below[:, part] = below[:, part.start :] @ first[part.start :, part]
    for part in reversed(rows):
        below[part] = -second[part, : part.stop] @ below[: part.stop]
    matrix[:half, half:] = 0


def invert(matrix: np.ndarray) -> np.ndarray:
    """Return the inverse of a positive definite matrix, which is overwritten."""
    _invert_factor(matrix)
    return matrix.T @ matrix


def inhibit(activity: np.ndarray, ridge: float, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (activity + ridge I)⁻¹ targets, and each row's leave-one-out residual."""
    if len(activity) > _LARGEST_DOUBLE:
        with suppress(np.linalg.LinAlgError):
            return _inhibit_in_single(activity, ridge, targets)
    factor = _inverse_factor(activity.astype(float), ridge)
    return _with_residuals(factor, factor.T @ (factor @ targets))


def _inhibit_in_single(activity: np.ndarray, ridge: float, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Solve in single precision, and then correct the solution by what it misses in double precision."""
    # Products of fainter activities would be subnormal, and so slow.
    factor = _inverse_factor(np.maximum(activity, _LEAST_SINGLE, dtype=np.float32), ridge)
    strengths, missed = np.zeros(targets.shape), targets
    for _ in range(_REFINEMENTS):
        strengths += factor.T @ (factor @ missed.astype(np.float32))
        reached = [activity[part].astype(float) @ strengths for part in chunks(len(activity), _BLOCK)]
        missed = targets - np.concatenate(reached) - ridge * strengths
        if np.abs(missed).max() <= _PRECISE:
            return _with_residuals(factor, strengths)
    raise np.linalg.LinAlgError("Single precision is not enough for this matrix.")


def _inverse_factor(activity: np.ndarray, ridge: float) -> np.ndarray:
    activity[np.diag_indices_from(activity)] += ridge
    _invert_factor(activity)
    return activity


def _with_residuals(factor: np.ndarray, strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return strengths, strengths / np.einsum("ij,ij->j", factor, factor)[:, None]
