"""Array types, and running totals that let a batch of steps give exactly what single steps would."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_FEW_TO_SUM = 8_192


def sums_so_far(terms: Floats) -> Floats:
    """Return running sums along the middle of three axes. It may overwrite the terms.

    Unlike `sum`, this adds in the same order for one step as for many.
    """
    if terms.size <= _FEW_TO_SUM:
        return np.add.accumulate(terms, axis=1)
    for place in range(1, terms.shape[1]):  # `accumulate` is slow along a short axis.
        terms[:, place] += terms[:, place - 1]
    return terms


class Runs:
    """Events grouped by key, each group in order of time. Its methods take and give events in that order."""

    def __init__(self, keys: Ints) -> None:
        self.order = _stable_order(keys)
        ordered = keys[self.order]
        edges = np.ones(len(keys) + 1, np.bool_)
        edges[1:-1] = ordered[1:] != ordered[:-1]
        bounds = edges.nonzero()[0]
        self.firsts, self.lasts = bounds[:-1], bounds[1:] - 1
        self.keys = ordered[self.firsts]
        self._groups = np.arange(len(self.keys)).repeat(bounds[1:] - bounds[:-1])
        self._alone = len(self.keys) == len(keys)

    def spread(self, by_group: NDArray) -> NDArray:
        """Give each event its group's value."""
        return by_group if self._alone else by_group.take(self._groups, axis=0)

    def sum_before(self, values: NDArray) -> Ints:
        """Return for each event the sum over the earlier events of its group."""
        if self._alone:
            return np.zeros(values.shape, np.int64)
        before = values.cumsum(axis=0)
        before -= values
        before -= self.spread(before.take(self.firsts, axis=0))
        return before

    def running_max(self, values: Ints) -> Ints:
        """Return for each event the greatest value so far in its group, its own included."""
        if self._alone:
            return values
        # Each group is lifted above all before it, so it starts afresh.
        height = int(values.max()) - int(values.min()) + 1
        if height * len(self.keys) < 2**62:
            lift = self._groups * height
            return np.maximum.accumulate(values + lift) - lift
        # Complex numbers compare by their real part first, which cannot overflow.
        ranked = np.empty(len(values), np.complex128)
        ranked.real, ranked.imag = self.spread(self.firsts), values
        return np.imag(np.maximum.accumulate(ranked)).astype(np.int64)

    def restore(self, values: NDArray) -> NDArray:
        """Put events back in the order they were given."""
        restored = np.empty_like(values)
        restored[self.order] = values
        return restored


def _stable_order(keys: Ints) -> Ints:
    """Sort hashed keys stably. A plain sort with the position in the low bits is several times quicker."""
    low_bits = (1 << len(keys).bit_length()) - 1
    order = np.sort(keys & ~low_bits | np.arange(len(keys))) & low_bits
    ordered = keys[order]
    return order if (ordered[1:] >= ordered[:-1]).all() else keys.argsort(kind="stable")
