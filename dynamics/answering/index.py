"""The episodes of one memory, indexed for questions."""

from collections import ChainMap, Counter
from collections.abc import Callable, Hashable, Sequence
from datetime import date
from typing import TypeVar

import numpy as np

from .arrays import Mask, distinct
from .charge import collect
from .cues import Statistics, Stimulus, stimulate, without_speakers
from .episodes import Episode, EpisodeTable
from .labels import date_terms, naming_terms, speaker_term
from .lexicon import Lexicon
from .meaning import Meaning
from .name_index import NameIndex
from .pooling import PooledLexicon
from .question import read_question
from .ranking import Ranking, join_rankings, no_match, rank_matches
from .shapes import read_words
from .shortlist import shortlist
from .sources import Sources
from .terms import Analyser, Term, bare_chunk
from .timeline import Timeline
from .wave import Wave, spread
from .written_forms import Holdings, question_terms

_BLOCK = 20_000
"""Episodes handled at once, which bounds the temporary arrays."""
_READ_AT_ONCE = 200
_MOST_REMEMBERED = 300_000

_Key = TypeVar("_Key", bound=Hashable)


class _Encodings(dict[_Key, bytes]):
    """The encoded terms of each key, worked out once."""

    def __init__(self, lexicon: Lexicon, terms_of: Callable[[_Key], list[Term]]) -> None:
        self._lexicon, self._terms_of = lexicon, terms_of

    def __missing__(self, key: _Key) -> bytes:
        return self._remember(key, self._lexicon.encode(self._terms_of(key)))

    def _remember(self, key: _Key, encoded: bytes) -> bytes:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        self[key] = encoded
        return encoded


class _Chunks(_Encodings[str]):
    """The encoded terms of what stands between spaces. Most chunks are a known word with some punctuation."""

    def __missing__(self, key: str) -> bytes:
        if (bare := bare_chunk(key)) == key:
            return super().__missing__(key)
        return self._remember(key, self[bare])


class EpisodeIndex:
    """Episodes in dense slots. Answers depend only on the live episodes. Not thread-safe.

    >>> index = EpisodeIndex()
    >>> index.add([Episode("I have a monkey.", place=0), Episode("It likes to sit on my head.", place=1)])
    >>> index.ask("Where does it sit?", limit=1).slots
    [1]
    """

    def __init__(self) -> None:
        self._analyser = Analyser()
        self.lexicon = Lexicon()
        self.table = EpisodeTable()
        self.sources = Sources(self.table)
        self.names = NameIndex(self.table, self.sources)
        self.timeline = Timeline(self.table)
        self._speakers: dict[str, None] = {}
        """The keys of their names."""
        self._has_dates = False
        self._chunks = _Chunks(self.lexicon, self._analyser.terms)
        """Kept for the next `add`, since a load is many calls. A question clears it if it has grown large."""

    @property
    def nbytes(self) -> int:
        """Estimate the memory in use."""
        parts = self.lexicon, self.table, self.sources, self.names, self.timeline
        return 3000 + 140 * len(self._chunks) + sum([part.nbytes for part in parts])

    def add(self, episodes: Sequence[Episode]) -> None:
        """Put episodes in the next slots."""
        encode_chunk = self._chunks.__getitem__
        encode_labels = _Encodings(self.lexicon, self._label_terms)
        for start in range(0, len(episodes), _BLOCK):
            block, first_slot = episodes[start : start + _BLOCK], self.table.used
            texts = [b"".join(map(encode_chunk, episode.text.split())) for episode in block]
            headings = [encode_chunk(episode.heading) for episode in block]
            labels = [encode_labels[episode.speaker, episode.time and episode.time.date()] for episode in block]
            self.lexicon.link(*self.table.append(block, texts, headings, labels, self.lexicon.traits))
            self.sources.add(first_slot, [episode.source for episode in block])
            for start_of_run in range(0, len(block), _READ_AT_ONCE):
                run = block[start_of_run : start_of_run + _READ_AT_ONCE]
                read = [read_words(episode.text) for episode in run]
                self.names.add(first_slot + start_of_run, run, read)
                self.timeline.add(first_slot + start_of_run, run, read)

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
            self.table.kill(block)
            self.sources.remove(block)

    def ask(
        self,
        question: str,
        limit: int,
        allowed: Mask | None = None,
        *,
        per_source: int | None = None,
        beside: Sequence["EpisodeIndex"] = (),
        understand: Callable[[str], Meaning | None] | None = None,
    ) -> Ranking:
        """Rank the episodes that respond to a question. `allowed`, a mask over the slots, changes no score.

        Scores are those of one index that also held the episodes of the indexes `beside`. `understand` is given the
        question without its speakers' names.
        """
        if len(self._chunks) > len(self.lexicon.keys) // 4:
            self._chunks.clear()
        indexes, speakers, dates = (self, *beside), self._speakers, self._has_dates
        if beside:
            speakers, dates = ChainMap(*(each._speakers for each in indexes)), any(each._has_dates for each in indexes)
        terms = question_terms(question, self._analyser, Holdings([(each.lexicon, each.table) for each in indexes]))
        read = read_question(question, terms, speakers, dates)
        statistics = _statistics(indexes)
        pool = PooledLexicon([each.lexicon for each in indexes], read) if beside else None
        stimulus = stimulate(read, pool or self.lexicon, statistics.episodes)
        if limit < 1 or not self.table.live_count:
            return no_match(stimulus)
        stimulus, pooled = pool.localise(stimulus, self.lexicon) if pool else (stimulus, {})
        meaning = understand(without_speakers(question, stimulus)) if understand else None
        if not stimulus.cues and not meaning:
            return no_match(stimulus)

        def rank(allowed: Mask | None) -> Ranking:
            wave = spread(stimulus, self.lexicon, self.table, statistics.episodes, pooled, common_too=False)
            ranking = self._rank(stimulus, wave, statistics, limit, allowed, meaning)
            if wave.complete or (len(ranking.slots) == limit and len(wave.slots)):
                return ranking
            wave = spread(stimulus, self.lexicon, self.table, statistics.episodes, pooled, common_too=True)
            return self._rank(stimulus, wave, statistics, limit, allowed, meaning)

        return rank(allowed) if per_source is None else self._capped(rank, limit, allowed, per_source)

    def _capped(self, rank: Callable[[Mask | None], Ranking], limit: int, allowed: Mask | None, most: int) -> Ranking:
        """Take at most so many matches of a source. While that leaves too few, ask again without the full sources."""
        source_of = self.sources.of_slot[: self.table.used]
        taken: Counter[int] = Counter()
        picks: list[tuple[Ranking, int]] = []
        first = ranking = rank(allowed)
        while True:
            for position, source in enumerate(source_of[ranking.slots].tolist()):
                if taken[source] < most and len(picks) < limit:
                    taken[source] += 1
                    picks.append((ranking, position))
            if len(picks) == limit or len(ranking.slots) < limit:
                return join_rankings(picks, first)
            others = ~np.isin(source_of, [source for source, count in taken.items() if count == most])
            others[ranking.slots] = False
            ranking = rank(allowed := others if allowed is None else allowed & others)

    def _rank(
        self,
        stimulus: Stimulus,
        wave: Wave,
        statistics: Statistics,
        limit: int,
        allowed: Mask | None,
        meaning: Meaning | None,
    ) -> Ranking:
        table, sources = self.table, self.sources
        slots = shortlist(stimulus, wave, table, sources, statistics, limit, allowed, meaning)
        if len(slots) == 1:
            return no_match(stimulus)
        charges = collect(slots, stimulus, wave, table, sources, statistics, self.lexicon, meaning)
        return rank_matches(stimulus, charges, table, limit, meaning)

    def _label_terms(self, labels: tuple[str | None, date | None]) -> list[Term]:
        speaker, day = labels
        name = naming_terms(self._analyser.terms(speaker or ""))
        self._speakers.update((key, None) for key, _, _ in name)
        self._has_dates |= day is not None
        return [*map(speaker_term, name), *(date_terms(day) if day else ())]


def _statistics(indexes: Sequence[EpisodeIndex]) -> Statistics:
    episodes = length = sources = 0
    for index in indexes:
        episodes += index.table.live_count
        length += index.table.live_length
        sources += index.sources.live_count
    length = max(length, 1)  # Episodes may have labels and no text at all.
    return Statistics(episodes, length / max(episodes, 1), length / max(sources, 1))
