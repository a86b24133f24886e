"""Turning scores into chances, fitted to scores that stored records got while left out."""

from dataclasses import dataclass

import numpy as np

_OFFSETS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
_STEEPNESS = np.geomspace(0.8, 16, 20)
_MOST_SCORES = 2**16
_LABEL_PRIOR = np.array([6.0, 0.0])
_LABEL_PRECISION = np.array([0.01, 0.1])


@dataclass(frozen=True)
class Contrast:
    """A class's chance is proportional to (score + offset) ^ power: from the score itself to its softmax."""

    offset: float
    power: float

    def chances(self, scores: np.ndarray) -> np.ndarray:
        logs = self.power * np.log(np.maximum(scores, 0) + self.offset)
        odds = np.exp(logs - logs.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)


def default_contrast(classes: int) -> Contrast:
    return Contrast(0.2 / classes, 1.5)


def fit_contrast(scores: np.ndarray, truth: np.ndarray) -> Contrast:
    """Maximise the likelihood of the true classes, allowing for one more mistake than was seen (as Platt does)."""
    rows = np.flatnonzero(truth.any(axis=1))[: _MOST_SCORES // truth.shape[1]]
    scores, truth = scores[rows], truth[rows] + 1 / (len(rows) * truth.shape[1])
    contrasts = [Contrast(offset, float(steep * (offset + 0.5))) for offset in _OFFSETS for steep in _STEEPNESS]
    return max(contrasts, key=lambda contrast: round((truth * np.log(contrast.chances(scores) + 1e-12)).sum(), 6))


def label_chances(scores: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """Apply a logistic curve, given as (slope, shift), to each label's score."""
    return 0.5 + 0.5 * np.tanh((curves[..., 0] * (scores - 0.5) + curves[..., 1]) / 2)


def default_curves(labels: int) -> np.ndarray:
    return np.tile(_LABEL_PRIOR, (labels, 1))


def fit_curve(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Fit one label's curve by damped Newton steps. A rare label's faint scores get a steep one if they are telling."""
    inputs, curve = np.stack([scores - 0.5, np.ones(len(scores))], axis=1), _LABEL_PRIOR.copy()
    for _ in range(40):
        chances = label_chances(scores, curve)
        gradient = (chances - truth) @ inputs + _LABEL_PRECISION * (curve - _LABEL_PRIOR)
        step = np.linalg.solve((inputs.T * chances * (1 - chances)) @ inputs + np.diag(_LABEL_PRECISION), gradient)
        curve -= step / max(1, np.abs(inputs @ step).max() / 2)
    return curve.round(3)
