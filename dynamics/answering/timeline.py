"""Which episodes of one memory have taken the place of which."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from cachetools import LRUCache

from .arrays import Integers, Mask, grown
from .episodes import Episode, EpisodeTable, wording_of
from .holders import Holders
from .link_index import FEW_PHRASES, LinkIndex
from .names import names_of
from .shapes import Words
from .statements import NEAREST_RIVALS, has_several_clauses, move_in, moves_after, replaces, topics_of

SAME_MATTER = 0.6
"""From this cosine up, two verbs such as "live in" and "moved to" are taken to speak of the same."""
_MOST_MOVES = 256
_PRONOUN = re.compile(r"^(?:[Ss]he|[Hh]e)(?= (?:\w+ )?(?:is|has|\w+s)\b)")
"""The subject of a verb in the present."""


class Timeline:
    """Episodes by topic. They are compared only when someone asks, so a removal leaves nothing to undo."""

    def __init__(self, table: EpisodeTable, links: LinkIndex) -> None:
        self._table, self._links = table, links
        self._topics = Holders()
        self._successors: LRUCache[int, int | None] = LRUCache(4096)
        self.contested = np.zeros(1, np.bool_)
        """By slot: False if it cannot have a rival, since no other episode has ever shared a topic with it."""

    @property
    def nbytes(self) -> int:
        return self._topics.nbytes + len(self.contested)

    def add(self, first_slot: int, episodes: Sequence[Episode], read: Sequence[Words | None]) -> None:
        entries = [
            (topic, slot)
            for slot, (episode, words) in enumerate(zip(episodes, read, strict=True), first_slot)
            for topic in topics_of(episode, words)
        ]
        self._topics.add(entries)
        self.changed()
        self.contested = grown(self.contested, first_slot + len(episodes) + 1)
        packed = self._topics.packed
        shared = [(slot, held) for topic, slot in entries if len(held := packed[topic]) > 4]
        self.contested[[slot for slot, _ in shared]] = True
        self.contested[[slot for slot in range(first_slot, first_slot + len(episodes)) if self.has_pronoun(slot)]] = (
            True
        )
        self.contested[[int.from_bytes(held[:4], "little") for _, held in shared]] = True

    def order(self, slot: int) -> tuple[int, int]:
        """Return what orders episodes in time: their own time or else that of storing, and then their place."""
        return self._table.moment.item(slot), self._table.place.item(slot)

    def changed(self) -> None:
        """Drop what was worked out from the episodes as they were."""
        self._successors.clear()

    def stated(self, slot: int) -> Episode:
        """Return an episode with a name in place of the "he" or "she" that it begins with, if it is a plain fact."""
        episode = self._table.episode(slot)
        if self.has_pronoun(slot) and (antecedent := self._links.antecedent(slot)) is not None:
            names = [name for name in names_of(self._table.episode(antecedent)).referents() if name.proper]
            if named := [name.text for name in names if not name.owned]:
                return episode._replace(text=_PRONOUN.sub(lambda _: named[0], episode.text))
        return episode

    def has_pronoun(self, slot: int) -> bool:
        links = self._links
        return (
            links.phrases.item(slot) <= FEW_PHRASES
            and links.continues(slot)
            and bool(_PRONOUN.match(self._table.texts[slot]))
        )

    def replaced_by(self, slot: int, allowed: Mask | None = None) -> int | None:
        """Return the first later episode that replaces one by its own words, as the stored graph links them."""
        return self.rival(self._table.episode(slot), allowed, copies=True) if self.contested[slot] else None

    def successor(self, slot: int, allowed: Mask | None = None) -> int | None:
        """Do the same, reading a pronoun that it begins with as the name for which that stands."""
        if not self.contested[slot]:
            return None
        if allowed is not None:
            return self.rival(self.stated(slot), allowed)
        if (successor := self._successors.get(slot, slot)) == slot:
            successor = self._successors[slot] = self.rival(self.stated(slot), None)
        return successor

    def is_replaced_whole(self, slot: int, allowed: Mask | None) -> bool:
        """Return whether an episode has a successor, and says nothing else that may still hold."""
        return not has_several_clauses(self._table.texts[slot]) and self.successor(slot, allowed) is not None

    def rival(
        self, episode: Episode, allowed: Mask | None, later: bool = True, nearest: bool = True, copies: bool = False
    ) -> int | None:
        """Return the nearest or the farthest in time of an episode's later or earlier rivals.

        The episode may be of another memory. Only `NEAREST_RIVALS` from that end of each of its topics are tried,
        and copies of the episode count among those only with `copies`.
        """
        ascending = later == nearest
        found: list[int] = []
        for topic in topics_of(episode):
            for slot in self._beyond(episode, topic, allowed, later, copies)[:: 1 if ascending else -1][
                :NEAREST_RIVALS
            ].tolist():
                other = self._table.episode(slot)
                if replaces(other, episode) if later else replaces(episode, other):
                    found.append(slot)
                    break
        return (min if ascending else max)(found, key=self.order, default=None)

    def move(self, episode: Episode, allowed: Mask | None, compare: Callable[[str, str], float]) -> int | None:
        """Return the first later episode that tells of a change to a statement in other words, judged by meaning."""
        for said, topic, statement in moves_after(episode):
            for slot in self._beyond(episode, topic, allowed, later=True)[-_MOST_MOVES:].tolist():
                if (moved := move_in(self._table.texts[slot], statement)) and compare(said, moved) >= SAME_MATTER:
                    return slot
        return None

    def _beyond(
        self, episode: Episode, topic: str, allowed: Mask | None, later: bool, copies: bool = False
    ) -> Integers:
        """Return the later or the earlier episodes on a topic, in order of time."""
        table, slots = self._table, self._topics.of(topic)
        moments, places = table.moment[slots], table.place[slots]
        beyond = np.where(moments == episode.moment, places - episode.place, moments - episode.moment)
        chosen = table.alive[slots] & (beyond > 0 if later else beyond < 0)
        if not episode.key and not copies:
            chosen &= table.wording[slots] != wording_of(episode)
        if allowed is not None:
            chosen &= allowed[slots]
        return slots[chosen][np.lexsort((places[chosen], moments[chosen]))]
