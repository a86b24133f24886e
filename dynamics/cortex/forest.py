"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006). All trees grow together, one level at a time."""

import numpy as np

from .arrays import Floats, Ints

TREES = 32
_DEEPEST = 24
_MOST_CANDIDATES = 16


class Forest:
    """The same examples always give the same forest."""

    def __init__(self, features: Floats, classes: Ints) -> None:
        """Grow the trees on a row of features for each example. Classes are whole numbers from 0."""
        random, (size, width) = np.random.default_rng(0), features.shape
        candidates, kinds = min(int(width**0.5) + 2, _MOST_CANDIDATES), int(classes.max()) + 1
        examples, nodes = np.tile(np.arange(size), TREES), np.arange(TREES).repeat(size)
        levels: list[tuple[Ints, Floats, Ints, Ints]] = []
        count, first = TREES, 0
        for depth in range(_DEEPEST + 1):
            # `examples` is in order of node, and holds those of the `count` nodes of this level.
            cells = nodes * kinds + classes[examples]
            totals = np.bincount(cells, minlength=count * kinds).reshape(count, kinds)
            sizes = totals.sum(axis=1)
            splits = (totals.max(axis=1) < sizes) & (depth < _DEEPEST)
            feature, threshold = np.zeros(count, np.int64), np.full(count, np.inf)
            examples = examples[splits[nodes]]
            if len(examples):
                choice = random.integers(width, size=(candidates, int(splits.sum())))
                feature[splits], threshold[splits], right = _best_splits(
                    features, classes[examples], examples, totals[splits], choice, random.random(choice.shape)
                )
                splits &= threshold < np.inf
                nodes = np.arange(count).repeat(sizes * (totals.max(axis=1) < sizes))
                going = splits[nodes]
                nodes = (2 * (splits.cumsum() - 1)[nodes] + right)[going]
                order = nodes.argsort(kind="stable")
                examples, nodes = examples[going][order], nodes[order]
            # A leaf is its own left child, and no value is above its threshold.
            left = np.where(splits, first + count + 2 * (splits.cumsum() - 1), first + np.arange(count))
            levels.append((feature, threshold, left, totals.argmax(axis=1)))
            count, first = 2 * int(splits.sum()), first + count
            if not count:
                break
        self._feature, self._threshold, self._left, self._class = map(np.concatenate, zip(*levels, strict=True))
        self._depth = len(levels) - 1

    @property
    def nbytes(self) -> int:
        return 4 * self._left.nbytes

    def votes(self, features: Floats, classes: int) -> Ints:
        """Return how many trees vote for each class, for each row of features."""
        steps = np.arange(len(features))[:, None]
        rows, nodes = steps * features.shape[1], np.tile(np.arange(TREES), (len(features), 1))
        for _ in range(self._depth):
            nodes = self._left.take(nodes) + (
                features.take(rows + self._feature.take(nodes)) > self._threshold.take(nodes)
            )
        cells = (steps * classes + self._class.take(nodes)).ravel()
        return np.bincount(cells, minlength=len(features) * classes).reshape(-1, classes)


def _best_splits(
    features: Floats, classes: Ints, examples: Ints, totals: Ints, choices: Ints, shares: Floats
) -> tuple[Ints, Floats, Ints]:
    """Try some features of each node, each cut at a share of its range, and keep the cut of least Gini impurity.

    Return each node's feature and threshold, which is infinite if no cut divides it, and which examples go right.
    """
    sizes = totals.sum(axis=1)
    starts, rows = sizes.cumsum() - sizes, examples * features.shape[1]
    cells = (np.arange(len(sizes)) * totals.shape[1]).repeat(sizes) + classes
    best, feature, threshold = np.zeros(len(sizes)), choices[0], np.full(len(sizes), np.inf)
    for choice, share in zip(choices, shares, strict=True):
        values = features.take(rows + choice.repeat(sizes))
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        cut = low + share * (high - low)
        right = np.bincount(cells, values > cut.repeat(sizes), totals.size).reshape(totals.shape)
        left, moved = totals - right, right.sum(axis=1)
        purity = (right * right).sum(axis=1) / np.maximum(moved, 1) + (left * left).sum(axis=1) / np.maximum(
            sizes - moved, 1
        )
        better = (purity > best) & (moved > 0) & (moved < sizes)
        best, feature, threshold = (
            np.where(better, *pair) for pair in ((purity, best), (choice, feature), (cut, threshold))
        )
    return feature, threshold, features.take(rows + feature.repeat(sizes)) > threshold.repeat(sizes)
