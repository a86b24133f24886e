"""The names of one memory, and the episodes that are about each or mention it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from .arrays import Integers, distinct, grown
from .episodes import Episode, EpisodeTable
from .holders import Holders
from .names import Name, Names, count_phrases, names_of
from .shapes import Words
from .sources import Sources

LONGEST_CONTINUATION = 8
"""How many sentences in a row can begin with a pronoun and still be about the one before them."""
HUB, LONGEST_DOCUMENT, FEW_MENTIONS = 200, 1000, 12
"""These bound the work of a hop: the most sentences about a name, under a title, and that only mention a name."""

# An entry is a slot, shifted left, with these bits.
_PROPER, _ABOUT, _TITLE, _REFERENT = 1, 2, 4, 8
_SHIFT = 4


class Holding(NamedTuple):
    """The live episodes that have a name. A list is empty if the name is too common for a chain to follow it."""

    titled: list[int]
    """Those of the documents that have it as a title."""
    about: list[int]
    """The others that are about it."""
    mentioning: list[int]
    subjects: int
    """How many documents and other episodes are about it."""
    count: int  # pyright: ignore[reportIncompatibleMethodOverride]


_UNHELD = Holding([], [], [], 0, 0)


class NameIndex:
    """Names by key. All lists of slots hold only live episodes, in the order of their places."""

    def __init__(self, table: EpisodeTable, sources: Sources) -> None:
        self._table, self._sources = table, sources
        self._entries = Holders()
        self.phrases = np.zeros(0, np.int16)
        """By slot: how many names and runs of other content words the episode has."""
        self._holdings: LRUCache[str, Holding] = LRUCache(1024)
        self._continuing: dict[int, int] = {}
        """By place, the slots of the episodes that begin with a pronoun."""

    @property
    def nbytes(self) -> int:
        return self._entries.nbytes + self.phrases.nbytes + 100 * len(self._continuing)

    def longest(self, words: Sequence[str]) -> int:
        """Return how many of the first words make the longest name that a live episode has."""
        size, key, packed = 0, words[0], self._entries.packed
        for count, word in enumerate(words[1:], 1):
            if key in packed and self.holding(key).count:
                size = count
            key = f"{key} {word}"
        return len(words) if key in packed and self.holding(key).count else size

    def add(self, first_slot: int, episodes: Sequence[Episode], read: Sequence[Words]) -> None:
        entries: list[tuple[str, int]] = []
        for slot, (episode, words) in enumerate(zip(episodes, read, strict=True), first_slot):
            names = names_of(episode, words)
            referents, shifted = () if names.continues else names.referents(), slot << _SHIFT
            for role, group in ((_ABOUT, names.about), (0, names.mentions)):
                for name in group:
                    bits = role | name.proper | _TITLE * name.title | _REFERENT * (name in referents)
                    entries.append((name.key, shifted | bits))
            if names.continues:
                self._continuing[episode.place] = slot
        self._entries.add(entries)
        self.phrases = grown(self.phrases, first_slot + len(read))
        self.phrases[first_slot : first_slot + len(read)] = [count_phrases(words) for words in read]
        self.changed()

    def changed(self) -> None:
        """Drop what was worked out from the episodes as they were."""
        self._holdings.clear()

    def holding(self, key: str) -> Holding:
        """Return what a chain needs to know of a name."""
        if key not in self._entries:
            return _UNHELD
        if (holding := self._holdings.get(key)) is None:
            entries = self._live(key)
            slots, roles = entries >> _SHIFT, entries & (_ABOUT | _TITLE)
            titled, subjects = slots[roles > _ABOUT], slots[roles == _ABOUT]
            sources = len(distinct(self._sources.of_slot[titled])) + len(subjects)
            untitled = entries[(roles == _ABOUT) | (roles == 0) & (len(entries) <= HUB)]
            about = sorted(self._about(untitled) - {*titled.tolist()}) if len(subjects) <= HUB else []
            mentions = slots[roles == 0]
            holding = Holding(
                titled[np.argsort(self._table.place[titled])[:LONGEST_DOCUMENT]].tolist(),
                about,
                mentions.tolist() if len(mentions) <= FEW_MENTIONS else [],
                sources,
                len(slots),
            )
            self._holdings[key] = holding
        return holding

    def of(self, slot: int, read: Words | None = None) -> Names:
        """Return an episode's names. One that begins with a pronoun is also about whom that stands for."""
        names = names_of(self._table.episode(slot), read)
        if not names.continues or (antecedent := self.antecedent(slot)) is None:
            return names
        about = {name.key: name for name in (*self._own(antecedent).referents(), *names.about)}
        return Names(list(about.values()), [name for name in names.mentions if name.key not in about], True)

    def antecedent(self, slot: int) -> int | None:
        """Return the episode that names whom this one's first pronoun stands for."""
        for _ in range(LONGEST_CONTINUATION):
            if (slot := self._previous(slot)) < 0:
                break
            if not self.continues(slot):
                return slot
        return None

    def continues(self, slot: int) -> bool:
        return self._continuing.get(self._table.place.item(slot)) == slot

    def about(self, key: str) -> list[int]:
        """Return the episodes that are about a name, also through a title or a pronoun."""
        return self._in_order(self._about(self._live(key)))

    def mentioning(self, key: str) -> list[int]:
        """Return the episodes that mention a name and are not about it."""
        entries = self._live(key)
        return self._in_order({*(entries >> _SHIFT).tolist()} - self._about(entries))

    def name(self, key: str) -> Name | None:
        """Return a name as the first episode to have it writes it, or None if it is in none as a proper name."""
        entries = self._live(key)
        if not len(slots := entries[entries & _PROPER != 0] >> _SHIFT):
            return None
        about, mentions, *_ = self._own(slots.item(self._table.place[slots].argmin()))
        return next(name for name in (*about, *mentions) if name.key == key)

    def counts(self, wanted: Callable[[str], bool]) -> dict[str, int]:
        """Map the key of each wanted proper name to the number of episodes about or mentioning it."""
        found = ((key, self._live(key)) for key in self._entries.packed if wanted(key))
        return {
            key: len({*(entries >> _SHIFT).tolist(), *self._about(entries)})
            for key, entries in found
            if (entries & _PROPER).any()
        }

    def _own(self, slot: int) -> Names:
        return names_of(self._table.episode(slot))

    def _live(self, key: str) -> Integers:
        entries = self._entries.of(key)
        return entries[self._table.alive[entries >> _SHIFT]]

    def _about(self, entries: Integers) -> set[int]:
        slots = {*(entries[entries & _ABOUT != 0] >> _SHIFT).tolist()}
        if self._continuing:
            for slot in (entries[entries & _REFERENT != 0] >> _SHIFT).tolist():
                slots.update(self._continuations(slot))
        return slots

    def _continuations(self, slot: int) -> Iterator[int]:
        for _ in range(LONGEST_CONTINUATION):
            following = self._sources.following(slot)
            if following is None:
                following = self._continuing.get(self._table.place.item(slot) + 1, -1)
            if following < 0 or not self._table.alive[following] or not self.continues(following):
                return
            if self._previous(following) != slot:
                return
            yield (slot := following)

    def _previous(self, slot: int) -> int:
        """Return the episode before one in its source. Those without a source follow one another as stored."""
        if (previous := self._sources.preceding(slot)) is not None:
            return previous
        table, place = self._table, self._table.place.item(slot) - 1
        if table.place.item(previous := slot - 1) != place or not table.alive[previous]:
            found = np.flatnonzero((table.place == place) & table.alive)
            previous = found.item(0) if len(found) else -1
        return previous if previous >= 0 and self._sources.preceding(previous) is None else -1

    def _in_order(self, slots: set[int]) -> list[int]:
        return sorted(slots, key=self._table.place.item)
