"""How activity falls with distance, and lateral inhibition among active objects: kernel ridge regression."""

from dataclasses import dataclass

import numpy as np

from .receptors import CODE_LENGTH
from .solving import solve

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
    candidates = []
    for roughness, factor in _SHAPES:
        activity = Kernel(roughness, sharpness * factor).activity(squared_distances)
        values, vectors = np.linalg.eigh(activity.astype(float))
        projected, squares = vectors.T @ targets, vectors**2
        inverses = [1 / (values + ridge)[:, None] for ridge in _RIDGES]
        errors = [((vectors @ (projected * inverse) / (squares @ inverse)) ** 2).sum() for inverse in inverses]
        best = int(np.argmin(np.round(errors, 6)))
        candidates.append((errors[best], Kernel(roughness, sharpness * factor, _RIDGES[best])))
    acceptable = min(error for error, _ in candidates) * (1 + _CHANCE / len(targets))
    return next(kernel for error, kernel in candidates if error <= acceptable)


def inhibit(activity: np.ndarray, ridge: float, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (activity + ridge I)⁻¹ targets, and each row's leave-one-out residual."""
    strengths, diagonal = solve(activity, ridge, targets)
    return strengths, strengths / diagonal[:, None]
