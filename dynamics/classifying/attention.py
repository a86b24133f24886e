"""Attention: learning how much each group of receptors matters for the asked attribute.

This is automatic relevance determination: a few steps of Adam on the marginal likelihood of a Gaussian process,
on seeded batches, under a log-normal prior that keeps small tables near equal weights.
"""

import numpy as np

from .receptors import Receptors, Signals, distances_from, mutual_products
from .solving import invert

START = 0.3
"""The sum of the weights before learning."""

_STEPS, _BATCH, _RATE = 30, 256, 0.45
_MOST_WITH_TEXT = 1_024
"""Distances among texts are slow to compute, so the batches come from this many records, compared once."""
_START_RIDGE = 0.2
_COMMON_PRIOR = 0.25
"""Precision of the prior on the overall scale and the ridge. That on each log weight is 1."""
_MOST_EVIDENCE = 3
"""Several targets count as at most this many independent ones."""


def _slopes(
    dense: np.ndarray,
    texts: list[np.ndarray],
    group_of: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    ridge: float,
) -> tuple[np.ndarray, float]:
    """Return the slope of the negative log likelihood of some rows along each log weight, and along the log ridge.

    `dense` holds the rows' signals, and `texts` the squared distances among them for each text attribute.
    """
    points = dense * np.sqrt(weights)[group_of]
    first_text = len(weights) - len(texts)
    text_distances = [weight * distances for weight, distances in zip(weights[first_text:], texts, strict=True)]
    squared = np.minimum(distances_from(points @ points.T) + sum(text_distances), 100)
    distance = np.sqrt(squared + 1e-4)
    rough, smooth = np.exp(-distance) / 2, np.exp(-squared) / 2
    inverse = invert(rough + smooth + ridge * np.eye(len(dense)))
    strengths = inverse @ targets
    misfit = strengths @ strengths.T * (len(dense) / ((strengths * targets).sum() + 1e-12)) - inverse
    pull = misfit * (smooth + rough / (2 * distance)) * (squared > 1e-4)
    by_receptor = pull.sum(axis=1) @ points**2 - (points * (pull @ points)).sum(axis=0)
    slopes = np.bincount(group_of, by_receptor, len(weights)).astype(float)
    slopes[first_text:] = [(pull * distances).sum() / 2 for distances in text_distances]
    return slopes, -np.trace(misfit) * ridge / 2


def equal_weights(receptors: Receptors) -> np.ndarray:
    """Return the weights before learning."""
    shares = np.array([group.share for group in receptors.groups])
    return START * shares / shares.sum()


def _within_ceilings(receptors: Receptors, weights: np.ndarray) -> np.ndarray:
    """Give what a group has beyond its ceiling to the words of its text."""
    words = {group.attribute: place for place, group in enumerate(receptors.groups) if not group.width}
    for place, group in enumerate(receptors.groups):
        if group.ceiling < np.inf:
            both = weights[place] + weights[words[group.attribute]]
            weights[place] = min(weights[place], both * group.ceiling / (1 + group.ceiling))
            weights[words[group.attribute]] = both - weights[place]
    return weights


def learn_weights(receptors: Receptors, signals: Signals, targets: np.ndarray) -> np.ndarray:
    """Return a weight for each group's squared distance. The targets are centred."""
    start, count = equal_weights(receptors), len(targets)
    random, pool = np.random.default_rng(0), min(count, _MOST_WITH_TEXT) if signals.texts else count
    pooled = [
        distances_from(mutual_products(np.zeros((pool, 0)), bags.take(np.arange(pool)))) for bags in signals.texts
    ]
    evidence = count / min(count, _BATCH) * min(targets.shape[1], _MOST_EVIDENCE)
    precision = np.append(np.ones(len(start)), [_COMMON_PRIOR, _COMMON_PRIOR])
    logs, momentum, power = np.zeros((3, len(precision)))
    for step in range(1, _STEPS + 1):
        rows = random.permutation(pool)[:_BATCH]
        texts = [distances[np.ix_(rows, rows)] for distances in pooled]
        weights, ridge = start * np.exp(logs[:-2] + logs[-2]), _START_RIDGE * np.exp(logs[-1]) + 1e-3
        slopes, ridge_slope = _slopes(signals.dense[rows], texts, receptors.group_of, targets[rows], weights, ridge)
        gradient = evidence * np.append(slopes, [slopes.sum(), ridge_slope]) + precision * logs
        momentum += 0.3 * (gradient - momentum)
        power += 0.1 * (gradient**2 - power)
        # Sharing half of the step size keeps groups with faint, noisy slopes from wandering.
        scale = np.append((power[:-2] + power[:-2].mean()) / 2, power[-2:]) / (1 - 0.9**step)
        logs -= _RATE * (1.1 - step / _STEPS) * momentum / (1 - 0.7**step) / np.sqrt(scale + 1e-9)
    # Rounding hides the last bits, in which linear algebra libraries differ.
    return _within_ceilings(receptors, start * np.exp(np.round(logs[:-2] + logs[-2], 1)))
