"""The episodes of one memory, indexed for questions."""

from collections.abc import Sequence
from datetime import date
from functools import cache

import numpy as np
from cachetools import FIFOCache

from .arrays import Mask, distinct
from .episodes import Episode, EpisodeTable
from .labels import date_terms, has_relative_date, naming_terms, speaker_term
from .lexicon import Lexicon
from .link_index import MOST_WORDS, LinkIndex
from .memos import Memos
from .name_index import NameIndex
from .ranking import Ranking
from .search import Part, Search
from .shapes import read_words
from .sources import Sources
from .terms import Analyser, bare_chunk
from .timeline import Timeline

_BLOCK = 20_000
"""Episodes handled at once, which bounds the temporary arrays."""
_READ_AT_ONCE = 200
_MOST_CHUNKS = 300_000


class EpisodeIndex:
    """Episodes in dense slots. Answers depend only on the live episodes. Not thread-safe.

    >>> index = EpisodeIndex()
    >>> index.add([Episode("I have a monkey.", place=0), Episode("It likes to sit on my head.", place=1)])
    >>> index.ask("Where does it sit?", limit=1).slots
    [1]
    """

    def __init__(self) -> None:
        self.analyser = Analyser()
        self.memos = Memos()
        self.lexicon = Lexicon()
        self.table = EpisodeTable()
        self.sources = Sources(self.table)
        self.links = LinkIndex(self.table, self.sources)
        self._names, self._named = NameIndex(self.table, self.sources), 0
        self.timeline = Timeline(self.table, self.links, self.sources)
        self.speakers: dict[str, None] = {}
        """The keys of their names."""
        self.dated = 0
        """How many live episodes have a time."""
        self._encodings: FIFOCache[str, bytes] = FIFOCache(_MOST_CHUNKS)
        """The encoded terms of what stands between spaces. They outlast an `add`, as a load is many calls."""

    @property
    def names(self) -> NameIndex:
        """Return all names. Questions need only `links`, so these are found when they are first asked for."""
        table = self.table
        for start in range(self._named, table.used, _BLOCK):
            slots = (table.alive[start : min(start + _BLOCK, table.used)].nonzero()[0] + start).tolist()
            with self.memos:
                self._names.enter_slots(slots)
        self._named = table.used
        return self._names

    @property
    def nbytes(self) -> int:
        """Estimate the memory in use."""
        parts = self.lexicon, self.table, self.sources, self.links, self._names, self.timeline, self.memos
        return 3000 + 250 * len(self._encodings) + sum([part.nbytes for part in parts])

    def add(self, episodes: Sequence[Episode]) -> None:
        """Put episodes in the next slots."""
        with self.memos:
            self._add(episodes)

    def _add(self, episodes: Sequence[Episode]) -> None:
        encode_labels = cache(self._encode_labels)
        for start in range(0, len(episodes), _BLOCK):
            block, first_slot = episodes[start : start + _BLOCK], self.table.used
            encoded = cache(self._encode)  # Quicker to look up than the lasting cache behind it.
            texts = [b"".join(map(encoded, episode.text.split())) for episode in block]
            headings = [encoded(episode.heading) for episode in block]
            labels = [
                encode_labels(speaker, time and time.date(), text if time and has_relative_date(text) else "")
                for text, _, _, speaker, time, *_ in block
            ]
            self.lexicon.link(*self.table.append(block, texts, headings, labels, self.lexicon.traits))
            self.sources.add(first_slot, [episode.source for episode in block])
            self.dated += sum([episode.time is not None for episode in block])
            for offset in range(0, len(block), _READ_AT_ONCE):
                run = block[offset : offset + _READ_AT_ONCE]
                read = [read_words(text) if text.count(" ") < MOST_WORDS else None for text, *_ in run]
                self.links.add(first_slot + offset, run, read)
                self.timeline.add(first_slot + offset, run, read)

    def remove(self, slots: Sequence[int]) -> None:
        """Forget episodes. Their slots are not used again, and removing one twice does nothing."""
        if not all(0 <= slot < self.table.used for slot in slots):
            raise IndexError(f"slots must lie between 0 and {self.table.used - 1}")
        doomed = distinct(np.array(slots, np.intp))
        doomed = doomed[self.table.alive[doomed]]
        for start in range(0, len(doomed), _BLOCK):
            block = doomed[start : start + _BLOCK]
            held = self.table.read(block)
            self.lexicon.unlink(held.terms, block[held.rows])
            self.dated -= sum([self.table.episode(slot).time is not None for slot in block.tolist()])
            self.table.kill(block)
            self.sources.remove(block)
        self.memos.clear()
        self.links.changed()
        self.timeline.changed()

    def ask(self, question: str, limit: int, allowed: Mask | None = None) -> Ranking:
        """Rank episodes by their own charge alone, which is where `answer` begins. `allowed` changes no score."""
        search = Search([Part(self, allowed)], question)
        return Ranking(search.matches(limit, [allowed]), search.stimulus.unknown_words)

    def end_load(self) -> None:
        """Free the cache that speeds up a load, if it has grown large."""
        if len(self._encodings) > len(self.lexicon.keys) // 4:
            self._encodings = FIFOCache(_MOST_CHUNKS)

    def _encode(self, chunk: str) -> bytes:
        bare = bare_chunk(chunk)
        if (encoded := self._encodings.get(bare)) is None:
            encoded = self._encodings[bare] = self.lexicon.encode(self.analyser.terms(bare))
        return encoded

    def _encode_labels(self, speaker: str | None, day: date | None, text: str) -> bytes:
        name = naming_terms(self.analyser.terms(speaker or ""))
        self.speakers.update((key, None) for key, _, _ in name)
        return self.lexicon.encode([*map(speaker_term, name), *(date_terms(day, text) if day else ())])
