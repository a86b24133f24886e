"""Which episodes share a source, and which are neighbours in it."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from .arrays import Floats, Integers, Mask, Numbering, grown
from .episodes import EpisodeTable

_AROUND = np.array([0, -1, -2, 1, 2])


class Sources:
    """Sources by number. An episode without one is a source by itself."""

    def __init__(self, table: EpisodeTable) -> None:
        self._table = table
        self.live_count = 0
        self.count = 0
        self.of_slot = np.zeros(1, np.int32)
        self.numbering = Numbering()
        self.length = np.zeros(1)
        """The number of terms in each source's live episodes."""
        self._around = np.full((1, len(_AROUND)), -1, np.intp)
        self._by_name: dict[str, int] = {}
        self._chains: dict[int, array[int]] = {}

    @property
    def nbytes(self) -> int:
        """Estimate the memory in use."""
        return 44 * len(self.of_slot) + self.length.nbytes + self.numbering.nbytes + 280 * len(self._chains)

    def around(self, slots: Integers) -> Integers:
        """Return a row for each slot: itself, its previous, second previous, next and second next; -1 where none is."""
        return self._around.take(slots, 0)

    def beside(self, slot: int) -> list[int]:
        """Return the slots of an episode's previous and next; -1 where none is."""
        return [self._around.item(slot, 1), self._around.item(slot, 3)]

    def preceding(self, slot: int) -> int | None:
        """Return the slot before one in its source: -1 if it is the first, and None if it has no source."""
        return self._around.item(slot, 1) if self.of_slot.item(slot) in self._chains else None

    def following(self, slot: int) -> int | None:
        """Return the slot after one in its source: -1 if it is the last, and None if it has no source."""
        return self._around.item(slot, 3) if self.of_slot.item(slot) in self._chains else None

    def stretch(self, slot: int, before: int, after: int, allowed: Mask | None) -> list[int]:
        """Return a live slot in order among so many of the allowed ones around it in its source."""
        chain = np.array(self._chains.get(self.of_slot.item(slot), [slot]))
        if allowed is not None:
            chain = chain[allowed[chain] | (chain == slot)]
        at = int((chain == slot).argmax())
        return chain[max(at - before, 0) : at + after + 1].tolist()

    def sizes(self) -> dict[int, int]:
        """Map the first live slot of each named source to its number of episodes."""
        return {chain[0]: len(chain) for chain in self._chains.values() if chain}

    def add(self, first_slot: int, names: Sequence[str | None]) -> None:
        """Take in the episodes that were just appended to the table."""
        new = slice(first_slot, first_slot + len(names))
        self.of_slot = grown(self.of_slot, new.stop + 1)
        self._around = grown(self._around, new.stop + 1, -1)
        sources: list[int] = []
        changed: defaultdict[int, list[int]] = defaultdict(list)
        for slot, name in enumerate(names, first_slot):
            source = self.count + 1 if name is None else self._by_name.setdefault(name, self.count + 1)
            self.count += source > self.count
            sources.append(source)
            if name is not None:
                changed[source].append(slot)
        self.of_slot[new] = sources
        self.length = grown(self.length, self.count + 1)
        self._around[new, 0] = range(new.start, new.stop)
        self._resize(sources, self._table.length[new])
        self._rechain(changed, adding=True)

    def remove(self, slots: Integers) -> None:
        """Let go of episodes that were just killed in the table."""
        changed: defaultdict[int, list[int]] = defaultdict(list)
        sources = self.of_slot[slots].tolist()
        for slot, source in zip(slots.tolist(), sources, strict=True):
            if source in self._chains:
                changed[source].append(slot)
        self._resize(sources, -self._table.length[slots])
        self._rechain(changed, adding=False)

    def _resize(self, sources: list[int], changes: Floats) -> None:
        """Add to the sources' lengths. A source counts as live while it has a term."""
        for source, change in zip(sources, changes.tolist(), strict=True):
            before = self.length.item(source)
            self.length[source] = before + change
            self.live_count += (before + change > 0) - (before > 0)

    def _rechain(self, changed: dict[int, list[int]], adding: bool) -> None:
        """Rewrite the stretch of each source's chain that the changed slots span, and link it up."""
        place = self._table.place.item
        runs: list[int] = []
        relinked: list[int] = []
        for source, slots in changed.items():
            chain = self._chains.setdefault(source, array("i"))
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
