"""Which episodes of one memory have taken the place of which."""

from collections.abc import Iterator, Sequence

import numpy as np

from .arrays import Integers, Mask, grown
from .episodes import Episode, EpisodeTable
from .holders import Holders
from .shapes import Words
from .statements import NEAREST_RIVALS, replaces, topics_of


class Timeline:
    """Episodes by topic. They are compared only when someone asks, so a removal leaves nothing to undo."""

    def __init__(self, table: EpisodeTable) -> None:
        self._table = table
        self._topics = Holders()
        self.contested = np.zeros(1, np.bool_)
        """By slot: False if no other episode has ever shared a topic with it."""

    @property
    def nbytes(self) -> int:
        return self._topics.nbytes + len(self.contested)

    def add(self, first_slot: int, episodes: Sequence[Episode], read: Sequence[Words]) -> None:
        entries = [
            (topic, slot)
            for slot, (episode, words) in enumerate(zip(episodes, read, strict=True), first_slot)
            for topic in topics_of(episode, words)
        ]
        self._topics.add(entries)
        self.contested = grown(self.contested, first_slot + len(episodes) + 1)
        packed = self._topics.packed
        shared = [(slot, held) for topic, slot in entries if len(held := packed[topic]) > 4]
        self.contested[[slot for slot, _ in shared]] = True
        self.contested[[int.from_bytes(held[:4], "little") for _, held in shared]] = True

    def order(self, slot: int) -> tuple[int, int]:
        """Return what orders episodes in time: their own time or else that of storing, and then their place."""
        return self._table.moment.item(slot), self._table.place.item(slot)

    def replaced_by(self, slot: int, allowed: Mask | None = None) -> int | None:
        """Return the first later episode that replaces one."""
        if not self.contested[slot]:
            return None
        return self.successor(self._table.episode(slot), self.order(slot), allowed)

    def successor(self, episode: Episode, order: tuple[int, int], allowed: Mask | None) -> int | None:
        """Return the first episode after a point in time that replaces this one, which may be of another memory."""
        found = [
            next(self._replacing(episode, later[:NEAREST_RIVALS]), None)
            for later in self._later(episode, order, allowed)
        ]
        return min((slot for slot in found if slot is not None), key=self.order, default=None)

    def newest(self, episode: Episode, order: tuple[int, int], allowed: Mask | None) -> int | None:
        """Return the last episode that replaces this one, if it is among the last on their topic."""
        found = [
            next(self._replacing(episode, later[::-1][:NEAREST_RIVALS]), None)
            for later in self._later(episode, order, allowed)
        ]
        return max((slot for slot in found if slot is not None), key=self.order, default=None)

    def _replacing(self, episode: Episode, slots: Integers) -> Iterator[int]:
        return (slot for slot in slots.tolist() if replaces(self._table.episode(slot), episode))

    def _later(self, episode: Episode, order: tuple[int, int], allowed: Mask | None) -> Iterator[Integers]:
        """Yield, for each of an episode's topics, the later episodes on it in order of time."""
        table = self._table
        for topic in topics_of(episode):
            slots = self._topics.of(topic)
            moments, places = table.moment[slots], table.place[slots]
            later = (moments > order[0]) | ((moments == order[0]) & (places > order[1]))
            later &= table.alive[slots] if allowed is None else table.alive[slots] & allowed[slots]
            yield slots[later][np.lexsort((places[later], moments[later]))]
