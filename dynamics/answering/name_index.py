"""The names of one memory, and the episodes that are about each or mention it."""

from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, filterfalse, islice

import numpy as np

from .arrays import Integers, Mask, distinct, grown
from .columns import Column
from .episodes import EpisodeTable
from .hashed import HashedHolders, hash_of, hashed, hashed_entries
from .holders import Entries
from .language import HONORIFICS
from .names import Name, Names, names_with_speaker
from .pronouns import referents
from .sources import Sources

LONGEST_CONTINUATION = 8
"""How many sentences in a row can begin with a pronoun and still be about the one before them."""

# An entry is a slot, shifted left, with these bits.
PROPER, ABOUT, TITLE, IMPLIED = 1, 2, 4, 8
SHIFT = 4
_NEXT = 3
"""The column of `Sources.around` that has the next episode."""
_HAS_SHORT_FORM = 1 << SHIFT
"""A name is marked with the bits of its entry and this one."""
_FEW_WHOLES = 100


MarkedNames = tuple[tuple[tuple[str, int], ...], str]
"""An episode's keys with their marks, and its pronoun. The garbage collector soon stops visiting plain tuples."""


def marked_names(names: Names | None) -> MarkedNames:
    if names is None:
        return (), ""
    marked: list[tuple[str, int]] = []
    for role, group in ((ABOUT, names.about), (0, names.mentions)):
        for name in group:
            mark = role | name.proper | TITLE * name.title | IMPLIED * name.implied
            shortens = name.proper and not name.owned and " " in name.key and _short_form(name.key)
            marked.append((name.key, mark | _HAS_SHORT_FORM if shortens else mark))
    return tuple(marked), names.pronoun


def name_columns(found: Sequence[MarkedNames]) -> dict[str, Column]:
    """Return the columns in which a segment holds its episodes' names."""
    wholes = Column.of([[key for key, mark in marked if mark & _HAS_SHORT_FORM] for marked, _ in found])
    hashes = [hash_of(_short_form(key) or key) for key in wholes.keys()]  # noqa: SIM118
    return {
        "names": hashed(Column.of_marked([marked for marked, _ in found])),
        "wholes": wholes._replace(marks=np.array(hashes, np.int64)),
        "pronouns": Column.of([(pronoun,) if pronoun else () for _, pronoun in found]),
    }


class NameIndex:
    """Names by key. All lists of slots hold only live episodes, in the order of their places."""

    def __init__(self, table: EpisodeTable, sources: Sources) -> None:
        self._table, self._sources = table, sources
        self._entries = HashedHolders()
        self._listed: dict[str, int] = {}
        """The keys that `enter_slots` has found, each with its index in `_keys`."""
        self._keys: list[str] = []
        self._codes, self._code_starts = array("i"), array("q", [0])
        """The names of those slots, end to end: twice the index of a key, and one more if the name is proper."""
        self._continuing: dict[int, int] = {}
        """By place, the slots of the episodes that begin with a pronoun."""
        self._pronouns: dict[int, str] = {}
        """Their pronouns, by slot."""
        self._has_pronoun = np.zeros(1, np.bool_)
        self._referents: dict[tuple[int, str], list[Name] | None] = {}
        """Whom a pronoun stands for after a slot, as far as anyone has asked."""
        self._wholes = HashedHolders()
        """The names of two words that a word may be short for, as indexes in `_whole_keys`."""
        self._whole_keys: list[str] = []
        self._written_wholes: set[str] = set()
        self._places, self._places_of = np.zeros(0, np.int64), (0, 0)
        """The live episodes' places in order, and the table's counts when they were listed."""

    @property
    def nbytes(self) -> int:
        pronouns = 200 * len(self._continuing) + 400 * len(self._referents) + self._places.nbytes
        pronouns += len(self._has_pronoun)
        return (
            self._entries.nbytes
            + pronouns
            + self._wholes.nbytes
            + 80 * (len(self._whole_keys) + len(self._written_wholes))
            + 150 * len(self._listed)
            + 4 * len(self._codes)
            + 8 * len(self._code_starts)
        )

    def enter(self, first_slot: int, segments: Sequence[Mapping[str, Column]]) -> None:
        """Take in the names of the next slots, from columns that `name_columns` made."""
        hashes, marks, slots = hashed_entries([columns["names"] for columns in segments], first_slot)
        self._entries.add(hashes, slots << SHIFT | marks & _HAS_SHORT_FORM - 1)
        self._enter_wholes([columns["wholes"] for columns in segments])
        pronouns, codes, slots = Entries.of([columns["pronouns"] for columns in segments], first_slot)
        self._has_pronoun = grown(self._has_pronoun, self._table.used + 1)
        if pronouns:
            self._has_pronoun[slots] = True
            self._continuing.update(zip(self._table.place[slots].tolist(), continuing := slots.tolist(), strict=True))
            self._pronouns.update(zip(continuing, map(pronouns.__getitem__, codes.tolist()), strict=True))

    def enter_slots(self, slots: range) -> None:
        """Find and take in the names of the next slots."""
        alive = self._table.alive
        found = [marked_names(self._own(slot) if alive[slot] else None) for slot in slots]
        self.enter(slots.start, [name_columns(found)])
        listed = self._listed
        for marked, _ in found:
            self._codes.extend([2 * listed.setdefault(key, len(listed)) + (mark & PROPER) for key, mark in marked])
            self._code_starts.append(len(self._codes))
        self._keys += reversed([*islice(reversed(listed), len(listed) - len(self._keys))])

    def has(self, key: str) -> bool:
        """Return whether a live episode has a name."""
        alive = self._table.alive
        return any(alive[entry >> SHIFT] for entry in self._entries.newest_first(key))

    def of(self, slot: int) -> Names:
        """Return an episode's names. One that begins with a pronoun is also about whom that stands for."""
        names = self._own(slot)
        if not names.pronoun or not (meant := self._resolve(slot, names.pronoun)[1]):
            return names
        about = {name.key: name for name in (*meant, *names.about)}
        mentions = [name for name in names.mentions if name.key not in about]
        return names._replace(about=list(about.values()), mentions=mentions)

    def keys_of(self, slot: int) -> dict[str, bool]:
        """Map the key of each name that `of` gives to whether it is proper. The slot must be one of `enter_slots`."""
        if slot in self._pronouns and self._resolve(slot, self._pronouns[slot])[1]:
            about, mentions, *_ = self.of(slot)
            return {name.key: name.proper for name in (*about, *mentions)}
        codes = self._codes[self._code_starts[slot] : self._code_starts[slot + 1]]
        return {self._keys[code >> 1]: bool(code & 1) for code in codes}

    def antecedent(self, slot: int) -> int | None:
        """Return the episode that names whom this one's first pronoun stands for."""
        antecedent, meant = self._resolve(slot, self._pronouns[slot]) if slot in self._pronouns else (None, [])
        return antecedent if meant else None

    def other_form(self, key: str) -> str | None:
        """Return "anna kowalski" for "anna", or the reverse, if the memory has both and no other Anna."""
        short = _short_form(key) or key
        if short not in self._wholes:
            return None
        wholes = list(islice(self._proper_wholes(short), 2))
        if short == key:
            return wholes[0] if len(wholes) == 1 else None
        return short if wholes == [key] and self.has(short) else None

    def continues(self, slot: int) -> bool:
        return self._continuing.get(self._table.place.item(slot)) == slot

    def about(self, key: str) -> list[int]:
        """Return the episodes that are about a name, also through a title or a pronoun."""
        return self._in_order(self._about(key, self._live(key)))

    def mentioning(self, key: str) -> list[int]:
        """Return the episodes that mention a name and are not about it."""
        entries = self._live(key)
        return self._in_order({*(entries >> SHIFT).tolist()} - self._about(key, entries))

    def only_spoken(self, key: str) -> set[int]:
        """Return the episodes that have a name only as that of their speaker."""
        entries = self._live(key)
        return {*(entries[entries & (IMPLIED | TITLE) == IMPLIED] >> SHIFT).tolist()}

    def only_titled(self, key: str) -> int:
        """Return how many episodes have a name only as their document's title."""
        return int(np.count_nonzero(self._live(key) & (IMPLIED | TITLE) == IMPLIED | TITLE))

    def name(self, key: str) -> Name | None:
        """Return a name as the first episode to have it writes it, or None if it is in none as a proper name."""
        entries = self._live(key)
        if not len(slots := entries[entries & PROPER != 0] >> SHIFT):
            return None
        about, mentions, *_ = self._own(slots.item(self._table.place[slots].argmin()))
        return next(name for name in (*about, *mentions) if name.key == key)

    def counts(self, wanted: Callable[[str], bool]) -> dict[str, int]:
        """Map the key of each wanted proper name to the number of episodes about or mentioning it."""
        codes, sizes = np.array(self._codes), np.diff(self._code_starts)
        slots = np.arange(len(sizes)).repeat(sizes)
        live = self._table.alive[slots]
        codes, slots, size = codes[live], slots[live], len(self._keys)
        counts = np.bincount(codes >> 1, minlength=size).tolist()
        # Only a name that stands before a pronoun can have more episodes than those that write it.
        continued = {*(codes[self._may_be_continued(slots)] >> 1).tolist()}
        found: dict[str, int] = {}
        for number in distinct(codes[codes & 1 == 1] >> 1).tolist():
            if wanted(key := self._keys[number]):
                found[key] = self._count(key) if number in continued else counts[number]
        return found

    def _count(self, key: str) -> int:
        entries = self._live(key)
        return len(self._about(key, entries).union((entries >> SHIFT).tolist()))

    def _may_be_continued(self, slots: Integers) -> Mask:
        """Mark the episodes whose next in their source begins with a pronoun, and those that have no next."""
        following = self._sources.around(slots)[:, _NEXT]
        return (following < 0) | self._has_pronoun[following]

    def _enter_wholes(self, columns: Sequence[Column]) -> None:
        """List whole names under their short forms: once for each segment of a load, and once for all small writes."""
        if not (keys := list(chain.from_iterable([each.keys() for each in columns if each.strings]))):
            return
        hashes = np.concatenate([each.marks for each in columns], dtype=np.int64)
        if len(keys) <= _FEW_WHOLES:
            new = [at for at, key in enumerate(keys) if key not in self._written_wholes]
            self._written_wholes.update(keys)
            keys, hashes = [keys[at] for at in new], hashes[new]
        self._wholes.add(hashes, np.arange(len(self._whole_keys), len(self._whole_keys) + len(keys)))
        self._whole_keys += keys

    def _proper_wholes(self, short: str) -> Iterator[str]:
        seen: set[str] = set()
        for key in filterfalse(seen.__contains__, map(self._whole_keys.__getitem__, self._wholes.newest_first(short))):
            seen.add(key)
            if self._is_proper(key):
                yield key

    def _is_proper(self, key: str) -> bool:
        alive = self._table.alive
        return any(entry & PROPER and alive[entry >> SHIFT] for entry in self._entries.newest_first(key))

    def _own(self, slot: int) -> Names:
        return names_with_speaker(self._table.episode(slot))

    def _live(self, key: str) -> Integers:
        entries = self._entries.of(key)
        return entries[self._table.alive[entries >> SHIFT]]

    def _about(self, key: str, entries: Integers) -> set[int]:
        slots = {*(entries[entries & ABOUT != 0] >> SHIFT).tolist()}
        written = entries[entries & IMPLIED == 0] >> SHIFT
        for slot in written[self._may_be_continued(written)].tolist() if self._continuing else ():
            for _ in range(LONGEST_CONTINUATION):
                if (slot := self._continuation(slot)) is None:
                    break
                if slot not in slots and key in [name.key for name in self._resolve(slot, self._pronouns[slot])[1]]:
                    slots.add(slot)
        return slots

    def _resolve(self, slot: int, pronoun: str) -> tuple[int, list[Name]]:
        """Return the episode that decides whom a slot's pronoun stands for, and their names."""
        for _ in range(LONGEST_CONTINUATION):
            if (slot := self._previous(slot)) < 0:
                break
            if (slot, pronoun) not in self._referents:
                self._referents[slot, pronoun] = referents(self._table.episode(slot), pronoun)
            if (meant := self._referents[slot, pronoun]) is not None:
                return slot, meant
        return -1, []

    def _continuation(self, slot: int) -> int | None:
        """Return the episode after one, if it begins with a pronoun."""
        if (following := self._sources.following(slot)) is None:
            following = self._continuing.get(self._table.place.item(slot) + 1, -1)
        return (
            following
            if following in self._pronouns and self._table.alive[following] and self.continues(following)
            else None
        )

    def _previous(self, slot: int) -> int:
        """Return the episode before one in its source, or -1 if one between them may have been forgotten.

        Those without a source follow one another as stored.
        """
        if (previous := self._sources.preceding(slot)) is not None:
            return previous if previous >= 0 and self._is_unbroken(previous, slot) else -1
        table, place = self._table, self._table.place.item(slot) - 1
        if table.place.item(previous := slot - 1) != place or not table.alive[previous]:
            found = np.flatnonzero((table.place == place) & table.alive)
            previous = found.item(0) if len(found) else -1
        return previous if previous >= 0 and self._sources.preceding(previous) is None else -1

    def _is_unbroken(self, earlier: int, later: int) -> bool:
        """Return whether each place between two slots is held by a live episode, which is then of another source."""
        table = self._table
        first, last = table.place.item(earlier), table.place.item(later)
        if last == first + 1:
            return True
        if self._places_of != (counts := (table.used, table.live_count)):
            self._places, self._places_of = np.sort(table.place[table.alive], kind="stable"), counts
        low, high = self._places.searchsorted([first, last]).tolist()
        return high - low == last - first

    def _in_order(self, slots: set[int]) -> list[int]:
        return sorted(slots, key=self._table.place.item)


def _short_form(key: str) -> str | None:
    """Return the short form of a name of two words: the first, unless that is like "Dr" or before a code."""
    words = key.split(" ")
    return None if len(words) != 2 else words[words[0] in HONORIFICS or not words[1].isalpha()]
