"""The names by which chains go: those of short episodes, and the titles of documents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from .arrays import Integers, distinct, grown
from .columns import Segment, gathered
from .episodes import Episode, EpisodeTable
from .name_index import ABOUT, SHIFT, TITLE, NameIndex
from .names import Names, count_phrases, names_of, title_names
from .shapes import Words
from .sources import Sources

MOST_WORDS = 20
"""A longer episode has too many phrases to pass charge on, so a load does not look for its names."""
FEW_PHRASES, MOST_PHRASES = 5, 8
"""An episode with more phrases than the first links weakly, and with more than the second only by its title."""
MOST_SUBJECTS = 110
"""If more documents and other episodes than this are about a name, a link to each is too weak to follow."""
LONGEST_DOCUMENT = 1000
"""A title leads to this many sentences at most."""
FEW_MENTIONS, MANY_MENTIONS = 12, 200
"""A name leads to its mentions if it has up to the first number, and to the pronouns after them up to the second."""

_SHARES = [min(1, FEW_PHRASES / max(count, 1)) ** 4 for count in range(MOST_PHRASES + 1)]
_MANY_PHRASES = 100


class Holding(NamedTuple):
    """The live episodes that have a name. A list is empty if the name is too common for a chain to follow it."""

    titled: Integers
    """Those of the documents that have it as a title, in order of time."""
    about: list[int]
    """The others that are about it."""
    mentioning: list[int]
    subjects: int
    """How many documents and other episodes are about it."""


_UNHELD = Holding(np.zeros(0, np.intp), [], [], 0)


def in_order_of_time(table: EpisodeTable, slots: Integers) -> Integers:
    return slots[np.lexsort((table.place[slots], table.moment[slots]))]


def linking_names(episode: Episode, words: Words | None) -> tuple[int, Names | None]:
    """Return an episode's number of phrases, and the names by which chains go. A long one is given no words."""
    phrases = min(count_phrases(words), _MANY_PHRASES) if words else _MANY_PHRASES
    if phrases <= MOST_PHRASES:
        return phrases, names_of(episode, words)
    return phrases, Names(title_names(episode.titles), []) if episode.titles else None


class LinkIndex(NameIndex):
    """The part of a memory's names that every question may need, and that is therefore kept up to date."""

    def __init__(self, table: EpisodeTable, sources: Sources) -> None:
        super().__init__(table, sources)
        self.phrases = np.zeros(0, np.int8)
        """By slot: how many names and runs of other content words the episode has."""
        self.titled = np.zeros(0, np.bool_)
        self._holdings: LRUCache[str, Holding] = LRUCache(1024)

    @property
    def nbytes(self) -> int:
        return super().nbytes + 2 * len(self.phrases)

    def extend(self, first_slot: int, segments: Sequence[Segment]) -> None:
        """Take in the episodes that were just put in the table."""
        self.enter(first_slot, [segment.columns for segment in segments])
        new = slice(first_slot, self._table.used)
        self.phrases, self.titled = grown(self.phrases, new.stop), grown(self.titled, new.stop)
        self.phrases[new], self.titled[new] = gathered(segments, "phrases"), gathered(segments, "titled")
        self.changed()

    def changed(self) -> None:
        """Drop what was worked out from the episodes as they were."""
        self._holdings.clear()

    def share(self, slot: int) -> float:
        """Return how much charge passes through each name of an episode, leaving aside its title."""
        phrases = self.phrases.item(slot)
        return _SHARES[phrases] if phrases <= MOST_PHRASES else 0.0

    def longest(self, words: Sequence[str]) -> int:
        """Return how many of the first words make the longest name that a live episode has."""
        entries = self._entries
        for count in range(len(words), 0, -1):
            key = " ".join(words[:count])
            if (key in entries or (count == 1 and key in self._wholes)) and (self.has(key) or self.other_form(key)):
                return count
        return 0

    def holding(self, key: str) -> Holding:
        """Return what a chain needs to know of a name."""
        if key not in self._entries:
            return _UNHELD
        if (holding := self._holdings.get(key)) is None:
            holding = self._holdings[key] = self._find_holding(key)
        return holding

    def _find_holding(self, key: str) -> Holding:
        entries = self._live(key)
        slots, roles = entries >> SHIFT, entries & (ABOUT | TITLE)
        titled, subjects, mentions = slots[roles > ABOUT], entries[roles == ABOUT], slots[roles == 0]
        count = len(subjects) + (len(distinct(self._sources.of_slot[titled])) if len(titled) else 0)
        if count > MOST_SUBJECTS:
            return _UNHELD._replace(subjects=count)
        if len(titled) > LONGEST_DOCUMENT:
            titled = titled[np.argsort(self._table.place[titled])[:LONGEST_DOCUMENT]]
        about = self._about(key, entries[roles <= ABOUT] if 0 < len(mentions) <= MANY_MENTIONS else subjects)
        mentioning = mentions.tolist() if len(mentions) <= FEW_MENTIONS else []
        if len(titled):
            about.difference_update(titled.tolist())
            titled = in_order_of_time(self._table, titled.astype(np.intp))
        return Holding(titled, list(about), mentioning, count)

    def _own(self, slot: int) -> Names:
        return names_of(self._table.episode(slot))
