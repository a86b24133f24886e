"""Matching a question against each episode by itself, in one memory or in several as if they were one."""

from collections import ChainMap
from collections.abc import Callable, Collection, Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..words import split_words
from .arrays import Mask, blank_and_distinct
from .charge import Charges, collect, occurrences
from .cues import Cue, Statistics, stimulate, without_speakers
from .meaning import FULL_NEARNESS, Meaning
from .pooling import PooledLexicon
from .question import read_question, resolve_dates
from .ranking import Found, best_of
from .shortlist import shortlist
from .terms import Kind
from .wave import Wave, spread
from .written_forms import Holdings, question_terms

if TYPE_CHECKING:
    from .index import EpisodeIndex

Node = tuple[int, int]
"""An episode, as the index of its memory among those asked and its slot there."""

MASK_BITS = 62
"""A set of topic cues is an integer with a bit for each. Any further cues are left out of such sets."""
_BITS = 1 << np.arange(MASK_BITS)


class Part(NamedTuple):
    """One of the memories that are asked."""

    episodes: "EpisodeIndex"
    allowed: Mask | None = None
    """The slots that may answer."""
    understand: Callable[[str], Meaning | None] | None = None
    """Is given the question without its speakers' names."""
    with_superseded: Callable[[], Mask | None] | None = None
    """Returns the slots that may answer a question about the past: those that a key hides, too."""


class Search:
    """One question, and what it stimulates in each memory. Scores are those of one index that held all episodes."""

    def __init__(self, parts: Sequence[Part], question: str, today: date = date.min) -> None:
        self.parts = parts
        self.indexes = indexes = [part.episodes for part in parts]
        first = indexes[0]
        for index in indexes:
            index.end_load()
        speakers = ChainMap(*(each.speakers for each in indexes)) if len(parts) > 1 else first.speakers
        dated = any(each.dated for each in indexes)
        self.text, self.dates, self.period = resolve_dates(question, today) if dated else (question, [], None)
        holdings = Holdings([(each.lexicon, each.table) for each in indexes])
        # If nothing is of the question's date, the words for that may be quoting a sentence.
        quoting = self.dates and not holdings.has(self.dates[0][0])
        terms = question_terms(question if quoting else self.text, first.analyser, holdings)
        self.question = read_question(self.text, terms, speakers, self.dates)
        self.statistics = _statistics(indexes)
        pool = PooledLexicon([each.lexicon for each in indexes], self.question) if len(parts) > 1 else None
        self.stimulus = stimulus = stimulate(self.question, pool or first.lexicon, self.statistics.episodes)
        self.topic = stimulus.cues[: min(stimulus.topic_end, MASK_BITS)]
        self._local = [pool.localise(stimulus, each.lexicon) if pool else (stimulus, {}) for each in indexes]
        self.meanings = [
            part.understand(without_speakers(self.text, stimulus)) if part.understand else None for part in parts
        ]
        labels = stimulus.cues[stimulus.topic_end : stimulus.speaker_end]
        named = {
            word
            for each in (*(cue.word for cue in labels), *(words for _, _, words in self.dates))
            for word in (each, *split_words(each))
        }
        self.content = [term for term in self.question.topic if term[2] not in named and term[1] != Kind.FUNCTION]
        """The terms of the topic that name neither a speaker nor a date."""
        self.content_cues = self.cues_of({key for key, _, _ in self.content})
        self.date_cues = self.cues_of(split_words(" ".join(words for _, _, words in self.dates))) if self.dates else 0
        self.least_dates = len(self.dates) - (self.period is not None and self.period.days == 2)
        """How many date labels an episode of its period has: either day of a weekend will do."""
        self._waves: dict[tuple[int, bool], Wave] = {}

    def matches(self, limit: int, allowed: Sequence[Mask | None]) -> list[Found]:
        """Return the best of the allowed episodes that respond, best first."""
        found: list[Found] = []
        for part, index in enumerate(self.indexes):
            if index.table.live_count and (self.stimulus.cues or self.meanings[part]):
                wave = self._wave(part, common_too=False)
                best = self._best(part, wave, limit, allowed[part])
                if not wave.complete and (len(best) < limit or not len(wave.slots)):
                    best = self._best(part, self._wave(part, common_too=True), limit, allowed[part])
                found += best
        return found if len(self.indexes) == 1 else sorted(found, key=Found.merit)

    def scored(self, part: int, slots: list[int]) -> list[Found]:
        """Return live episodes of one memory with their scores, whether they respond or not."""
        charges = self._charges(part, blank_and_distinct(np.array(slots)), self._wave(part, common_too=False))
        return best_of(part, self._local[part][0], charges, self.indexes[part].table, None)

    def held(self, part: int, slots: Sequence[int]) -> list[tuple[int, int]]:
        """Return the set of topic cues that each episode holds itself, and the set of those it holds twice."""
        index = self.indexes[part]
        repeats, _ = occurrences(np.asarray(slots), self._local[part][0], index.table, index.lexicon)
        bits, repeats = _BITS[: len(self.topic)], repeats[: len(self.topic)]
        return list(zip((bits @ (repeats > 0)).tolist(), (bits @ (repeats > 1)).tolist(), strict=True))

    def held_by(self, found: Found) -> int:
        """Return the set of topic cues that a match holds itself, or through its chain."""
        if found.held is None:
            repeats = found.charges.repeats[: len(self.topic), found.column].tolist()
            found.held = sum([1 << cue for cue, count in enumerate(repeats) if count])
        return found.held

    def holders(self, part: int, cues: int) -> Mask:
        """Mark the allowed episodes that hold every cue of a set."""
        index, allowed = self.indexes[part], self.parts[part].allowed
        mask = index.table.alive[: index.table.used].copy() if allowed is None else allowed.copy()
        for cue in range(len(self.topic)):
            if cues >> cue & 1:
                holds = np.zeros_like(mask)
                terms = [term for term, of, strength in self._local[part][0].links if of == cue and strength == 1]
                holds[index.lexicon.holders(terms)] = True
                mask &= holds
        return mask

    def responding(self, part: int) -> Mask:
        """Mark the episodes, live or not, for which `held` may be other than empty."""
        index, links = self.indexes[part], self._local[part][0].links
        mask = np.zeros(index.table.used, np.bool_)
        mask[index.lexicon.holders([link[0] for link in links if link[1] < len(self.topic)])] = True
        return mask

    def is_named(self, found: Found) -> bool:
        """Return whether a match's text has the name of a speaker whom the question names."""
        labels = self.stimulus.cues[self.stimulus.topic_end : self.stimulus.speaker_end]
        return bool(self.held_by(found) & self.cues_of({cue.word for cue in labels}))

    def full_charge(self, part: int) -> float:
        """Return about what an episode would collect that held the whole question, or meant the same."""
        meaning = self.meanings[part]
        return self.stimulus.full_charge + (
            FULL_NEARNESS * meaning.trust * self.stimulus.meaning_drive if meaning else 0
        )

    def cues_in(self, cues: int) -> list[Cue]:
        return [cue for at, cue in enumerate(self.topic) if cues >> at & 1]

    def cues_of(self, words: Collection[str]) -> int:
        """Return the set of topic cues that come from these folded words."""
        return sum([1 << at for at, cue in enumerate(self.topic) if cue.key in words or cue.word in words])

    def _wave(self, part: int, common_too: bool) -> Wave:
        if (wave := self._waves.get((part, common_too))) is None:
            index, (stimulus, pooled) = self.indexes[part], self._local[part]
            wave = spread(stimulus, index.lexicon, index.table, self.statistics.episodes, pooled, common_too)
            self._waves[part, common_too] = wave
        return wave

    def _best(self, part: int, wave: Wave, limit: int, allowed: Mask | None) -> list[Found]:
        index, stimulus, meaning = self.indexes[part], self._local[part][0], self.meanings[part]
        slots = shortlist(stimulus, wave, index.table, index.sources, self.statistics, limit, allowed, meaning)
        if len(slots) == 1:
            return []
        return best_of(part, stimulus, self._charges(part, slots, wave), index.table, limit)

    def _charges(self, part: int, slots: np.ndarray, wave: Wave) -> Charges:
        index, stimulus = self.indexes[part], self._local[part][0]
        meaning = self.meanings[part]
        return collect(slots, stimulus, wave, index.table, index.sources, self.statistics, index.lexicon, meaning)


def find_matches(searches: Sequence[Search], limit: int, allowed: Sequence[Mask | None]) -> list[list[Found]]:
    """Return each question's best allowed episodes, best first. All questions must be put to the same memories."""
    return [search.matches(limit, allowed) for search in searches]


def find_scores(requests: Sequence[tuple[Search, list[int]]], part: int) -> list[list[Found]]:
    """Score live episodes of one memory for each question, whether they respond or not."""
    return [search.scored(part, slots) for search, slots in requests]


def _statistics(indexes: Sequence["EpisodeIndex"]) -> Statistics:
    episodes = length = sources = 0
    for index in indexes:
        episodes += index.table.live_count
        length += index.table.live_length
        sources += index.sources.live_count
    length = max(length, 1)  # Episodes may have labels and no text at all.
    return Statistics(episodes, length / max(episodes, 1), length / max(sources, 1))
