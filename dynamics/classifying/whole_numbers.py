"""Telling whole numbers that are codes, such as postal codes, from those that are quantities."""

import numpy as np

_FEWEST_CODES = 9
"""The ramps of a number can tell fewer values apart by themselves."""
_INPUT_REPEATS, _ANSWER_REPEATS = 1.25, 2.5
"""How many records a code must have on average."""
_LEAST_SKILL, _NEARLY = 0.1, 1.25
_SIGNIFICANCE = 4
"""In standard errors."""


def may_be_codes(numbers: np.ndarray, repeats: float = _ANSWER_REPEATS) -> bool:
    """Tell whether numbers are whole, and repeat often enough to be learned one by one."""
    return not (numbers % 1).any() and repeats * len(np.unique(numbers)) <= len(numbers)


def input_is_code(numbers: np.ndarray, targets: np.ndarray) -> bool:
    """Tell whether the targets depend on which number a record has, and not just on how large it is.

    That is so if the mean targets of adjacent numbers differ by more than chance, and about as much as any two do.
    """
    held = ~np.isnan(numbers)
    if not held.any() or not may_be_codes(numbers[held], _INPUT_REPEATS):
        return False
    order = numbers[held].argsort(kind="stable")
    _, starts, sizes = np.unique(numbers[held][order], return_index=True, return_counts=True)
    if len(sizes) < _FEWEST_CODES:
        return False
    targets = targets[held][order]
    targets -= targets.mean(axis=0)
    means = np.add.reduceat(targets, starts) / sizes[:, None]
    between = sizes @ (means**2).sum(axis=1)
    noise = max((targets**2).sum() - between, 0) / (len(targets) - len(sizes)) + 1e-9
    adjacent = np.mean((np.diff(means, axis=0) ** 2).sum(axis=1) / (1 / sizes[1:] + 1 / sizes[:-1])) / noise - 1
    overall = between / (len(sizes) - 1) / noise - 1
    standard_error = np.sqrt(3 / len(sizes) + 2 / (len(targets) - len(sizes)))
    return bool(adjacent > _SIGNIFICANCE * standard_error and adjacent > overall / 3)


def codes_predict_better(numbers: np.ndarray, classes: np.ndarray, errors: np.ndarray) -> bool:
    """Compare two ways to predict numbers that were left out: `classes` for the first, and estimates with `errors`.

    Classes win if they gain more on a blind guess than estimates do, or if most are exact and they err hardly more.
    The commonest number does not count as a hit, since a quantity that is mostly zero is still a quantity.
    """
    values, counts = np.unique(numbers, return_counts=True)
    tried = numbers[: len(classes)]
    counted = tried != values[counts.argmax()]
    hit_rate = (classes == tried)[counted].sum() / max(counted.sum(), 1)
    chance = np.sort(counts)[-2] / (len(numbers) - counts.max())
    estimate_error = np.abs(errors).mean()
    estimate_skill = 1 - estimate_error / np.abs(numbers - np.median(numbers)).mean()
    if (hit_rate - chance) / (1 - chance) > max(estimate_skill, _LEAST_SKILL):
        return True
    return bool(hit_rate > 0.5 and np.abs(classes - tried).mean() <= _NEARLY * estimate_error)
