"""The episodes of one memory, indexed for questions."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .analysis import Analysis
from .arrays import Mask, distinct
from .columns import Column, Segment, gathered
from .episodes import Episode, EpisodeTable
from .lexicon import Lexicon
from .link_index import LinkIndex
from .memos import Memos
from .name_index import NameIndex
from .ranking import Ranking
from .search import Part, Search
from .sources import Sources
from .terms import Analyser
from .timeline import Timeline

_BLOCK = 10_000
"""Episodes handled at once, which bounds the temporary arrays."""
_EMPTY_BYTES = 13_000
"""What the parts' own objects take, which is a third of the index of a few sentences."""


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
        """The keys of the names of those who said a live episode."""
        self.dated = 0
        """How many live episodes have a time."""
        self._analysis: Analysis | None = None

    @property
    def names(self) -> NameIndex:
        """Return all names. Questions need only `links`, so these are found when they are first asked for."""
        table = self.table
        for start in range(self._named, table.used, _BLOCK):
            with self.memos:
                self._names.enter_slots(range(start, min(start + _BLOCK, table.used)))
        self._named = table.used
        return self._names

    @property
    def nbytes(self) -> int:
        """Estimate the memory in use."""
        parts = self.lexicon, self.table, self.sources, self.links, self._names, self.timeline
        return _EMPTY_BYTES + sum([part.nbytes for part in (*parts, self.memos, self._analysis) if part is not None])

    def add(self, episodes: Sequence[Episode]) -> None:
        """Put episodes in the next slots."""
        self.extend([self.analyse(episodes[start : start + _BLOCK]) for start in range(0, len(episodes), _BLOCK)])

    def analyse(self, episodes: Sequence[Episode]) -> Segment:
        """Return the segment of some episodes, which any index can take in. This one stays as it is."""
        self._analysis = self._analysis or Analysis(self.analyser)
        with self.memos:
            return self._analysis.segment(episodes)

    def extend(self, coming: Iterable[Segment]) -> list[Segment]:
        """Put the episodes of segments in the next slots, with no Python work for each, and return the segments.

        The terms of each are taken in as it comes, so the caller can read the next meanwhile.
        """
        first_slot, segments = self.table.used, list[Segment]()

        def terms() -> Iterator[Column]:
            for segment in coming:
                segments.append(segment)
                yield segment.columns["terms"]

        if not (term_numbers := self.lexicon.extend(first_slot, terms())):
            return []
        self.table.extend(segments, term_numbers)
        self.sources.extend(first_slot, [each.columns["sources"] for each in segments])
        self.links.extend(first_slot, segments)
        self.timeline.extend(first_slot, segments)
        self.dated += int(np.count_nonzero(gathered(segments, "dated")))
        for segment in segments:
            self.speakers.update(dict.fromkeys(segment.columns["speakers"].compacted().keys()))
        return segments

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
            for term in distinct(held.terms).tolist() if self.speakers else ():
                if not self.lexicon.fan_out[term] and (key := self.lexicon.keys[term]).startswith("@"):
                    self.speakers.pop(key[1:], None)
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
        """Free the caches that speed up a load, if they hold much of the memory's vocabulary."""
        if self._analysis and self._analysis.size > len(self.lexicon.keys) // 4:
            self._analysis = None
            self.memos.clear()
