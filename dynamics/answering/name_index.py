"""The names of one memory, and the episodes that are about each or mention it."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from .arrays import Integers
from .episodes import EpisodeTable
from .holders import Holders
from .names import Name, Names, names_of
from .shapes import Words
from .sources import Sources

LONGEST_CONTINUATION = 8
"""How many sentences in a row can begin with a pronoun and still be about the one before them."""

# An entry is a slot, shifted left, with these bits.
PROPER, ABOUT, TITLE, REFERENT = 1, 2, 4, 8
SHIFT = 4


class NameIndex:
    """Names by key. All lists of slots hold only live episodes, in the order of their places."""

    def __init__(self, table: EpisodeTable, sources: Sources) -> None:
        self._table, self._sources = table, sources
        self._entries = Holders()
        self._continuing: dict[int, int] = {}
        """By place, the slots of the episodes that begin with a pronoun."""

    @property
    def nbytes(self) -> int:
        return self._entries.nbytes + 100 * len(self._continuing)

    def enter(self, found: Iterable[tuple[int, Names]]) -> None:
        """Take in the names of some slots."""
        entries: list[tuple[str, int]] = []
        for slot, names in found:
            referents, shifted = () if names.continues else names.referents(), slot << SHIFT
            for name in names.about:
                bits = ABOUT | name.proper | TITLE * name.title | REFERENT * (name in referents)
                entries.append((name.key, shifted | bits))
            for name in names.mentions:
                entries.append((name.key, shifted | name.proper | REFERENT * (name in referents)))
            if names.continues:
                self._continuing[self._table.place.item(slot)] = slot
        self._entries.add(entries)

    def has(self, key: str) -> bool:
        """Return whether a live episode has a name."""
        alive = self._table.alive
        return any(alive[entry >> SHIFT] for entry in self._entries.newest_first(key))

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
        return self._in_order({*(entries >> SHIFT).tolist()} - self._about(entries))

    def name(self, key: str) -> Name | None:
        """Return a name as the first episode to have it writes it, or None if it is in none as a proper name."""
        entries = self._live(key)
        if not len(slots := entries[entries & PROPER != 0] >> SHIFT):
            return None
        about, mentions, *_ = self._own(slots.item(self._table.place[slots].argmin()))
        return next(name for name in (*about, *mentions) if name.key == key)

    def counts(self, wanted: Callable[[str], bool]) -> dict[str, int]:
        """Map the key of each wanted proper name to the number of episodes about or mentioning it."""
        found = ((key, self._live(key)) for key in self._entries.packed if wanted(key))
        return {
            key: len({*(entries >> SHIFT).tolist(), *self._about(entries)})
            for key, entries in found
            if (entries & PROPER).any()
        }

    def _is_proper(self, key: str) -> bool:
        alive = self._table.alive
        return any(entry & PROPER and alive[entry >> SHIFT] for entry in self._entries.newest_first(key))

    def _own(self, slot: int) -> Names:
        return names_of(self._table.episode(slot))

    def _live(self, key: str) -> Integers:
        entries = self._entries.of(key)
        return entries[self._table.alive[entries >> SHIFT]]

    def _about(self, entries: Integers) -> set[int]:
        slots = {*(entries[entries & ABOUT != 0] >> SHIFT).tolist()}
        if self._continuing:
            for slot in (entries[entries & REFERENT != 0] >> SHIFT).tolist():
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
