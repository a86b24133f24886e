"""What sequences teach a network, as integer counts (dissertation 3.2)."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .varints import Integers, pack_groups, unpack_groups

WINDOW = 5
"""A neuron is linked to this many of the neurons that follow it."""

GAP_EFFICIENCY = (1 + np.arange(WINDOW) / 15) ** -4
"""Equation 3-7 for words 20 ms apart: what one co-occurrence at each gap adds to a synapse."""


class Neurons(NamedTuple):
    """Neurons in order. The columns of `counts` are activations, starts and ends."""

    numbers: Integers
    counts: Integers


class Synapses(NamedTuple):
    """Synapses in order of source, then target. `gaps[s, g]` counts how often the target came g + 1 steps later."""

    sources: Integers
    targets: Integers
    gaps: Integers


class GapCounts(NamedTuple):
    """Synapses as a sparse list: each entry counts how often a target came `gap` + 1 steps after a source.

    Entries may repeat, and then their counts add up. Two packed lists are therefore added by joining their bytes.
    """

    sources: Integers
    targets: Integers
    gaps: Integers
    counts: Integers

    @classmethod
    def unpack(cls, sources: Sequence[int], packed: Sequence[bytes], index_bits: int) -> "GapCounts":
        """Read the entries that `pack` wrote for each source."""
        rows, sizes = unpack_groups(packed, 2)
        rest, gaps = np.divmod(rows[:, 1], WINDOW)
        targets = rows[:, 0] << index_bits | rest & ((1 << index_bits) - 1)
        return cls(np.asarray(sources, np.int64).repeat(sizes), targets, gaps, (rest >> index_bits) + 1)

    def pack(self, sources: Sequence[int] | Integers, index_bits: int) -> list[bytes]:
        """Return the bytes of each source's entries. The entries are summed, and the sources are theirs, in order.

        An entry is two integers, which are both small if it was counted once: its target's word, and then its
        count, the `index_bits` of its target's cell, and its gap.
        """
        rest = (self.counts - 1) << index_bits | self.targets & ((1 << index_bits) - 1)
        rows = np.column_stack([self.targets >> index_bits, rest * WINDOW + self.gaps])
        return pack_groups(rows, self.sources.searchsorted(sources, "right"))

    def where(self, chosen: NDArray[np.bool] | Integers | slice) -> "GapCounts":
        return GapCounts(*(column[chosen] for column in self))

    def minus(self, other: "GapCounts") -> "GapCounts":
        """Return the summed difference. Its counts are negative where `other` has more."""
        return GapCounts(*map(np.concatenate, zip(self, other._replace(counts=-other.counts), strict=True))).summed()

    def summed(self) -> "GapCounts":
        """Return one entry for each source, target and gap whose count is not zero, in that order."""
        if not len(self.counts):
            return self
        # Sources come in runs, so ranking the runs is much quicker than ranking the entries.
        runs = _run_starts(self.sources)
        ranks = np.unique(self.sources[runs], return_inverse=True)[1].repeat(np.diff(runs, append=len(self.counts)))
        parts = ranks, self.targets, self.gaps
        keys = np.ravel_multi_index(parts, [int(part.max()) + 1 for part in parts])
        order = keys.argsort(kind="stable")  # This merges the runs that are sorted already.
        starts = _run_starts(keys[order])
        counts = np.add.reduceat(self.counts[order], starts)
        kept = order[starts[counts != 0]]
        return GapCounts(self.sources[kept], self.targets[kept], self.gaps[kept], counts[counts != 0])

    def synapses(self) -> Synapses:
        """Return summed entries with one row for each source and target."""
        is_first = (np.diff(self.sources, prepend=-1) != 0) | (np.diff(self.targets, prepend=-1) != 0)
        gaps = np.zeros((np.count_nonzero(is_first), WINDOW), np.int64)
        gaps[is_first.cumsum() - 1, self.gaps] = self.counts
        return Synapses(self.sources[is_first], self.targets[is_first], gaps)


def count_sequences(sequences: Sequence[Sequence[int]]) -> tuple[Neurons, GapCounts]:
    """Count how often each neuron fires in sequences, and starts and ends one, and the synapses that they leave."""
    numbers, steps = np.unique(np.fromiter(chain.from_iterable(sequences), np.int64), return_inverse=True)
    lengths = np.array([len(sequence) for sequence in sequences if sequence], np.int64)
    ends, size = lengths.cumsum(), max(len(numbers), 1)
    used = [np.bincount(some, minlength=len(numbers)) for some in (steps, steps[ends - lengths], steps[ends - 1])]

    owner = np.arange(len(lengths)).repeat(lengths)
    by_gap = [
        (steps[:-gap] * size + steps[gap:])[owner[:-gap] == owner[gap:]] * WINDOW + gap - 1
        for gap in range(1, WINDOW + 1)
    ]
    keys, counts = np.unique(np.concatenate(by_gap), return_counts=True)
    pairs, gaps = np.divmod(keys, WINDOW)
    sources, targets = np.divmod(pairs, size)
    return Neurons(numbers, np.column_stack(used)), GapCounts(numbers[sources], numbers[targets], gaps, counts)


def efficiency(gaps: Integers) -> NDArray[np.float64]:
    """Return the synaptic efficiency (3-7) of each row of gap counts."""
    return (gaps * GAP_EFFICIENCY).sum(axis=-1)


def _run_starts(values: Integers) -> Integers:
    """Return where each run of equal values starts. The values are not negative."""
    return np.diff(values, prepend=-1).nonzero()[0]
