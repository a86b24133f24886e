"""Matching a question against each episode by itself, in one memory or in several as if they were one."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..words import split_words
from .arrays import Mask
from .charge import collect, cue_sets, occurrences
from .cues import MASK_BITS, Cue, Statistics, stimulate, without_speakers
from .meaning import FULL_NEARNESS, Meaning
from .pooling import PooledLexicon
from .question import read_question, resolve_dates
from .ranking import Found, best_of
from .shortlist import shortlists
from .source_charge import MOST_QUESTIONS, SourceCharges
from .terms import Kind
from .wave import spread
from .written_forms import Holdings, question_terms

if TYPE_CHECKING:
    from .index import EpisodeIndex

Node = tuple[int, int]
"""An episode, as the index of its memory among those asked and its slot there."""

_CHUNK_WEIGHT = 100_000
"""About how many array items the questions that are ranked together may need, so that those stay in the cache."""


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
        self.stimuli = [pool.localise(stimulus, each.lexicon) for each in indexes] if pool else [stimulus]
        """By memory: the stimulus in its own terms."""
        self.meanings = [
            part.understand(without_speakers(self.text, stimulus)) if part.understand else None for part in parts
        ]
        self._cues_by_word = by_word = dict[str, int]()
        for at, cue in enumerate(self.topic):
            by_word[cue.key] = by_word.get(cue.key, 0) | 1 << at
            by_word[cue.word] = by_word.get(cue.word, 0) | 1 << at
        labels = [cue.word for cue in stimulus.cues[stimulus.topic_end : stimulus.speaker_end]]
        labels += [words for _, _, words in self.dates]
        named = labels and {*labels, *split_words(" ".join(labels))}
        self.content = [term for term in self.question.topic if term[2] not in named and term[1] != Kind.FUNCTION]
        """The terms of the topic that name neither a speaker nor a date."""
        self.content_cues = self.cues_of([key for key, _, _ in self.content])
        self.date_cues = self.cues_of(split_words(" ".join(words for _, _, words in self.dates))) if self.dates else 0
        self.least_dates = len(self.dates) - (self.period is not None and self.period.days == 2)
        """How many date labels an episode of its period has: either day of a weekend will do."""

    def matches(self, limit: int, allowed: Sequence[Mask | None]) -> list[Found]:
        """Return the best of the allowed episodes that respond, best first."""
        return find_matches([self], limit, allowed)[0]

    def scored(self, part: int, slots: list[int]) -> list[Found]:
        """Return live episodes of one memory with their scores, whether they respond or not."""
        return find_scores([(self, slots)], part)[0]

    def held(self, part: int, slots: Sequence[int]) -> list[tuple[int, int]]:
        """Return the set of topic cues that each episode holds itself, and the set of those it holds twice."""
        stimulus, index = self.stimuli[part], self.indexes[part]
        repeats, _ = occurrences([stimulus], np.array(slots)[:, None], [len(slots)], len(stimulus.cues), index)
        repeats = repeats[: len(self.topic), 0]
        return list(zip(cue_sets(repeats > 0).tolist(), cue_sets(repeats > 1).tolist(), strict=True))

    def holders(self, part: int, cues: int) -> Mask:
        """Mark the allowed episodes that hold every cue of a set."""
        index, allowed = self.indexes[part], self.parts[part].allowed
        mask = index.table.alive[: index.table.used].copy() if allowed is None else allowed.copy()
        for cue in range(len(self.topic)):
            if cues >> cue & 1:
                holds = np.zeros_like(mask)
                terms = [term for term, of, strength, _ in self.stimuli[part].links if of == cue and strength == 1]
                holds[index.lexicon.holders(terms)] = True
                mask &= holds
        return mask

    def responding(self, part: int) -> Mask:
        """Mark the episodes, live or not, for which `held` may be other than empty."""
        index, links = self.indexes[part], self.stimuli[part].links
        mask = np.zeros(index.table.used, np.bool_)
        mask[index.lexicon.holders([link[0] for link in links if link[1] < len(self.topic)])] = True
        return mask

    def is_named(self, found: Found) -> bool:
        """Return whether a match's text has the name of a speaker whom the question names."""
        labels = self.stimulus.cues[self.stimulus.topic_end : self.stimulus.speaker_end]
        return bool(found.held & self.cues_of({cue.word for cue in labels}))

    def full_charge(self, part: int) -> float:
        """Return about what an episode would collect that held the whole question, or meant the same."""
        meaning = self.meanings[part]
        return self.stimulus.full_charge + (
            FULL_NEARNESS * meaning.trust * self.stimulus.meaning_drive if meaning else 0
        )

    def cues_in(self, cues: int) -> list[Cue]:
        return [cue for at, cue in enumerate(self.topic) if cues >> at & 1]

    def cues_of(self, words: Iterable[str]) -> int:
        """Return the set of topic cues that come from these folded words."""
        cues, by_word = 0, self._cues_by_word
        for word in words:
            if word in by_word:
                cues |= by_word[word]
        return cues


def find_matches(searches: Sequence[Search], limit: int, allowed: Sequence[Mask | None]) -> list[list[Found]]:
    """Return each question's best allowed episodes, best first. All questions must be put to the same memories."""
    found: list[list[Found]] = [[] for _ in searches]
    for part, mask in enumerate(allowed):
        asking = [
            at
            for at, search in enumerate(searches)
            if search.indexes[part].table.live_count and (search.stimulus.cues or search.meanings[part])
        ]
        for chunk in _chunks(searches, asking, [2 * limit] * len(searches)):
            for at, best in zip(chunk, _rank([searches[at] for at in chunk], part, limit, mask), strict=True):
                found[at] += best
    return found if len(allowed) == 1 else [sorted(each, key=Found.merit) for each in found]


def find_scores(requests: Sequence[tuple[Search, list[int]]], part: int) -> list[list[Found]]:
    """Score live episodes of one memory for each question, whether they respond or not."""
    searches = [search for search, _ in requests]
    found: list[list[Found]] = [[] for _ in requests]
    for chunk in _chunks(searches, range(len(requests)), [len(slots) for _, slots in requests]):
        index, statistics = searches[0].indexes[part], searches[0].statistics
        stimuli, meanings = [searches[at].stimuli[part] for at in chunk], [searches[at].meanings[part] for at in chunk]
        slots = [np.array(sorted(set(requests[at][1])), np.intp) for at in chunk]
        sourced = SourceCharges([spread(stimulus, index, statistics) for stimulus in stimuli], index, statistics)
        charges = collect(stimuli, meanings, slots, sourced, index, statistics)
        for at, scored in zip(chunk, best_of(part, stimuli, map(len, slots), charges, index.table, None), strict=True):
            found[at] = scored
    return found


def _rank(
    searches: Sequence[Search], part: int, limit: int, allowed: Mask | None, common_too: bool = False
) -> list[list[Found]]:
    """Return the best matches of each question of a chunk in one memory."""
    index, statistics = searches[0].indexes[part], searches[0].statistics
    stimuli, meanings = [each.stimuli[part] for each in searches], [each.meanings[part] for each in searches]
    waves = [spread(stimulus, index, statistics, common_too) for stimulus in stimuli]
    sourced = SourceCharges(waves, index, statistics)
    slots = shortlists(waves, meanings, sourced, index, statistics, limit, allowed)
    charges = collect(stimuli, meanings, slots, sourced, index, statistics)
    found = best_of(part, stimuli, map(len, slots), charges, index.table, limit)
    if short := [at for at, wave in enumerate(waves) if not wave.complete and len(found[at]) < limit]:
        again = _rank([searches[at] for at in short], part, limit, allowed, common_too=True)
        for at, best in zip(short, again, strict=True):
            found[at] = best
    return found


def _chunks(searches: Sequence[Search], asking: Sequence[int], episodes: Sequence[int]) -> Iterator[Sequence[int]]:
    """Group some of the questions, each with so many episodes to score, by their number of cues.

    A chunk's arrays have a row for each cue of its longest question, so a long one does not go with short ones.
    """
    if len(asking) == 1:
        yield asking
        return
    chunk: list[int] = []
    columns = 0
    for at in sorted(asking, key=lambda at: len(searches[at].stimulus.cues)):
        search = searches[at]
        rows = 5 * (len(search.stimulus.cues) + search.statistics.mean_length)
        if chunk and (len(chunk) == MOST_QUESTIONS or rows * (columns + episodes[at]) > _CHUNK_WEIGHT):
            yield chunk
            chunk, columns = [], 0
        chunk.append(at)
        columns += episodes[at]
    if chunk:
        yield chunk


def _statistics(indexes: Sequence["EpisodeIndex"]) -> Statistics:
    episodes = length = sources = 0
    for index in indexes:
        episodes += index.table.live_count
        length += index.table.live_length
        sources += index.sources.live_count
    length = max(length, 1)  # Episodes may have labels and no text at all.
    return Statistics(episodes, length / max(episodes, 1), length / max(sources, 1))
