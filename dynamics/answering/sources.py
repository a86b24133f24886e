"""Which episodes share a source, and which are neighbours in it."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from .arrays import Integers, Mask, Scratch, distinct, grown
from .columns import Column, number_keys
from .episodes import EpisodeTable
from .holders import Entries

_AROUND = np.array([0, -1, -2, 1, 2])
_FEW_NEW, _NEW_SHARE = 50, 1 / 16
"""All chains are made again if more episodes come at once than these two add up to."""


class Sources:
    """Sources by number. An episode without one is a source by itself."""

    def __init__(self, table: EpisodeTable) -> None:
        self._table = table
        self.live_count = 0
        self.count = 0
        self.of_slot = np.zeros(1, np.int32)
        self.scratch = Scratch()
        self.length = np.zeros(1)
        """The number of terms in each source's live episodes."""
        self._around = np.full((1, len(_AROUND)), -1, np.int32)
        self._by_name: dict[str, int] = {}
        self._named = bytearray(1)
        self._members, self._starts = np.zeros(0, np.int32), np.zeros(1, np.intp)
        """The slots of each named source in order, as they were when all chains were last made."""
        self._chains: dict[int, array[int]] = {}
        """Those of the sources that were read or changed since."""

    @property
    def nbytes(self) -> int:
        """Estimate the memory in use."""
        arrays = 32 * len(self.of_slot) + 17 * len(self.length) + self.scratch.nbytes
        return arrays + 140 * len(self._by_name) + 140 * len(self._chains)

    def around(self, slots: Integers) -> Integers:
        """Return a row for each slot: itself, its previous, second previous, next and second next; -1 where none is."""
        return self._around.take(slots, 0)

    def beside(self, slot: int) -> list[int]:
        """Return the slots of an episode's previous and next; -1 where none is."""
        return [self._around.item(slot, 1), self._around.item(slot, 3)]

    def preceding(self, slot: int) -> int | None:
        """Return the slot before one in its source: -1 if it is the first, and None if it has no source."""
        return self._around.item(slot, 1) if self._named[self.of_slot.item(slot)] else None

    def following(self, slot: int) -> int | None:
        """Return the slot after one in its source: -1 if it is the last, and None if it has no source."""
        return self._around.item(slot, 3) if self._named[self.of_slot.item(slot)] else None

    def stretch(self, slot: int, before: int, after: int, allowed: Mask | None) -> list[int]:
        """Return a live slot in order among so many of the allowed ones around it in its source."""
        source = self.of_slot.item(slot)
        chain = np.array(self._chain(source) if self._named[source] else [slot])
        if allowed is not None:
            chain = chain[allowed[chain] | (chain == slot)]
        at = int((chain == slot).argmax())
        return chain[max(at - before, 0) : at + after + 1].tolist()

    def sizes(self) -> dict[int, int]:
        """Map the first live slot of each named source to its number of episodes."""
        slots = self._chained()
        sources = self.of_slot[slots]
        firsts = self._around[slots, 1] < 0
        return dict(zip(slots[firsts].tolist(), np.bincount(sources)[sources[firsts]].tolist(), strict=True))

    def extend(self, first_slot: int, columns: Sequence[Column]) -> None:
        """Take in the episodes that were just put in the table. A row of the columns has its source's name, if any."""
        size = self._table.used
        self.of_slot, self._around = grown(self.of_slot, size + 1), grown(self._around, size + 1, -1)
        names, codes, named = Entries.of(columns, first_slot)
        numbers, new = number_keys(names, self._by_name, self.count + 1)
        slots, sources = np.arange(first_slot, size), self.of_slot[first_slot:size]
        self.of_slot[named] = numbers[codes]
        unnamed = len(slots) - len(named)
        self._named += b"\1" * len(new) + bytes(unnamed)
        self.count += len(new) + unnamed
        if unnamed:
            sources[sources == 0] = np.arange(self.count + 1 - unnamed, self.count + 1)
        self.length = grown(self.length, self.count + 1)
        self._around[first_slot:size, 0] = slots
        self._resize(slots, 1)
        if len(named) > _FEW_NEW + _NEW_SHARE * size:
            self._chain_all()
        else:
            self._rechain(named, adding=True)

    def remove(self, slots: Integers) -> None:
        """Let go of episodes that were just killed in the table."""
        self._resize(slots, -1)
        self._rechain(slots, adding=False)

    def _resize(self, slots: Integers, sign: int) -> None:
        """Add episodes' lengths to their sources', or subtract them. A source counts as live while it has a term."""
        sources = self.of_slot[slots]
        changed = distinct(sources)
        before = np.count_nonzero(self.length[changed])
        np.add.at(self.length, sources, sign * self._table.length[slots])
        self.live_count += int(np.count_nonzero(self.length[changed]) - before)

    def _chained(self) -> Integers:
        """Return the live slots that have a named source."""
        used = self._table.used
        return (self._table.alive[:used] & np.array(self._named, np.bool_)[self.of_slot[:used]]).nonzero()[0]

    def _chain(self, source: int) -> "array[int]":
        if (chain := self._chains.get(source)) is None:
            start, end = self._starts[source : source + 2].tolist() if source + 1 < len(self._starts) else (0, 0)
            chain = self._chains[source] = array("i", self._members[start:end].tobytes())
        return chain

    def _chain_all(self) -> None:
        slots = self._chained()
        slots = slots[np.lexsort((self._table.place[slots], self.of_slot[slots]))]
        sources = self.of_slot[slots]
        self._members, self._chains = slots.astype(np.int32), {}
        self._starts = sources.searchsorted(np.arange(self.count + 2))
        rows = np.full((len(_AROUND), len(slots)), -1, np.int32)
        rows[0] = slots
        for step in (1, 2):
            together = sources[step:] == sources[:-step]
            np.copyto(rows[step, step:], self._members[:-step], where=together)
            np.copyto(rows[step + 2, :-step], self._members[step:], where=together)
        self._around[slots] = rows.T

    def _rechain(self, added_or_removed: Integers, adding: bool) -> None:
        """Rewrite the stretch of each source's chain that the changed slots span, and link it up."""
        changed: defaultdict[int, list[int]] = defaultdict(list)
        for slot, source in zip(added_or_removed.tolist(), self.of_slot[added_or_removed].tolist(), strict=True):
            if self._named[source]:
                changed[source].append(slot)
        place = self._table.place.item
        runs: list[int] = []
        relinked: list[int] = []
        for source, slots in changed.items():
            chain = self._chain(source)
            slots.sort(key=place)
            low = bisect_left(chain, place(slots[0]), key=place)
            high = bisect_right(chain, place(slots[-1]), low, key=place)
            if adding:
                stretch = sorted([*chain[low:high], *slots], key=place) if high > low else slots
            else:
                stretch = list(filter(self._table.alive.item, chain[low:high]))
            chain[low:high] = array("i", stretch)
            # The two episodes on either side have new neighbours too, among the two beyond them.
            start, end = max(low - 2, 0), min(low + len(stretch) + 2, len(chain))
            runs += (-1, -1, *chain[max(start - 2, 0) : start])
            relinked += range(len(runs), len(runs) + end - start)
            runs += (*chain[start : end + 2], -1, -1)
        if relinked:
            rows = np.array(runs)[np.add.outer(relinked, _AROUND)]
            self._around[rows[:, 0]] = rows
