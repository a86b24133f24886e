"""Answering a question: matches by themselves, then chains, then what is current, and how sure the first is."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import partial
from itertools import filterfalse
from math import inf, nextafter

import numpy as np

from .anchors import Anchors, find_anchors, score_other_starts
from .arrays import Integers, Mask
from .chains import MOST_HOPS, Chains
from .charge import A_SPEAKER
from .confidence import confidence_in
from .language import ASKS_YES_OR_NO, SAYS_YES_OR_NO, SPEAKS_OF_SELF
from .memos import Memos
from .question import without_framing
from .ranking import WHOLE_QUESTION, Found, Ranking, drop_other_charges
from .recency import Recency
from .search import Node, Part, Search, find_matches
from .shapes import Words, read_words
from .traits import SAYS_LITTLE, UNINFORMATIVE

LEAST_CANDIDATES = 12
"""However few matches are asked for, this many are weighed, so that the first does not depend on the limit."""
TURN_SHARE = 0.8
"""Where a question has several names, each further match for one of them is worth this share of the one before."""
BORROWED_SHARE = 0.9
"""The most that a match without words of its own may have of the score of a statement that has them all."""
_BATCH_MATCHES = 2048
"""Questions are ranked together until they weigh this many matches in all memories. This bounds the RAM in use."""
_SHORT_STATEMENT = 5
_MOST_ROUNDS = 64


def answer_questions(
    parts: Sequence[Part],
    questions: Sequence[str],
    limit: int,
    *,
    per_source: int | None = None,
    hops: int = MOST_HOPS,
    today: date = date.min,
) -> list[Ranking]:
    """Rank the episodes that answer each question, in one memory or in several as if they were one."""
    count, allowed = max(limit, LEAST_CANDIDATES), [part.allowed for part in parts]
    # One memory's caches must not keep the text of another.
    reading = parts[0].episodes.memos if len(parts) == 1 else Memos()
    rankings: list[Ranking] = []
    batch = max(_BATCH_MATCHES // (count * len(parts)), 1)
    for start in range(0, len(questions), batch):
        with parts[0].episodes.memos:
            searches = [Search(parts, without_framing(each), today) for each in questions[start : start + batch]]
            read = [read_words(search.text) for search in searches]
        with reading:
            found = find_matches(searches, count, allowed)
            anchors = list(map(find_anchors, searches, read, found))
            score_other_starts([(search, each) for search, each in zip(searches, anchors, strict=True) if each])
            rankings += map(partial(_ranking, limit, per_source, hops), searches, read, found, anchors)
        if len(questions) > batch:
            drop_other_charges([match for ranking in rankings[start:] for match in ranking.matches])
    return rankings


def _ranking(
    limit: int,
    per_source: int | None,
    hops: int,
    search: Search,
    question: Words,
    found: list[Found],
    anchors: Anchors | None,
) -> Ranking:
    """Take one question from its matches by themselves to its answer."""
    count, recency = max(limit, LEAST_CANDIDATES), Recency(search)
    chains = anchors and Chains(search, question, anchors, recency, hops)
    ranked = _named_speaker_first(search, chains.extend() if chains else found)
    ranked = recency.order_by_time(recency.settle(_own_words_first(search, ranked, recency.of_past)), count)
    picks = _Picks(search, per_source)
    picks.take(_with_chains(search, _in_turns(ranked, chains)) if chains else ranked, count)
    # While copies or full sources leave too few, ask again without them.
    for _ in range(_MOST_ROUNDS + count if per_source else _MOST_ROUNDS):
        if len(picks.matches) >= max(limit, 2) or len(found) < count:
            break
        found = search.matches(count, picks.still_open())
        picks.take(found, count)
    confidence = confidence_in(search, picks.matches, question, chains) if picks.matches else 0.0
    matches = picks.matches[:limit]
    recency.mark_replaced(matches)
    if chains:
        chains.add_antecedents(matches)
    unknown = search.stimulus.unknown_words
    return Ranking(matches, unknown and [word for word in unknown if word not in recency.marker_words], confidence)


def _own_words_first(search: Search, ranked: list[Found], of_past: bool) -> list[Found]:
    """Keep stored questions, and replies that have only their neighbours' words, below a statement of the answer."""
    whole = search.content_cues

    def states(match: Found) -> bool:
        return bool(match.held & whole) and not match.gains & SAYS_LITTLE

    if not ranked or not whole or states(ranked[0]):
        return ranked
    # A long turn may have all the words and still not be the answer, so only a short statement sets the ceiling.
    statements = (
        match
        for match in ranked
        if not match.gains & UNINFORMATIVE
        if search.indexes[match.part].links.phrases.item(match.slot) <= _SHORT_STATEMENT
    )
    statement = next((each for each in statements if not whole & ~each.held), None)
    ceiling = BORROWED_SHARE * statement.score if statement else inf

    def nearness(match: Found) -> float:
        meaning = search.meanings[match.part]
        return meaning.nearness.item(match.slot) if meaning else 0

    def rewords(match: Found) -> bool:
        """Return whether a match is a statement that is nearer in meaning than the one that has the words."""
        informs = not match.gains & UNINFORMATIVE
        # What is nearest to a question of the past may well be the present fact.
        return informs and not of_past and statement is not None and nearness(match) > nearness(statement)

    yes_or_no = ASKS_YES_OR_NO.match(search.text)
    for match in filterfalse(states, ranked):
        if not yes_or_no and SAYS_YES_OR_NO.match(search.indexes[match.part].table.texts[match.slot]):
            match.add(WHOLE_QUESTION, "says only yes or no", -match.score / 2)
        if match.score > ceiling and not rewords(match):
            match.move_to(ceiling := nextafter(ceiling, 0), "no statement of its own")
    return sorted(ranked, key=Found.merit)


def _named_speaker_first(search: Search, ranked: list[Found]) -> list[Found]:
    """Lower what others say of themselves, if one of them is ahead of the speaker whom the question names."""
    stimulus = search.stimulus
    if not ranked or stimulus.speaker_end == stimulus.topic_end or ranked[0].gains & A_SPEAKER:
        return ranked
    for match in ranked:
        episode = search.indexes[match.part].table.episode(match.slot)
        other = episode.speaker and not match.gains & A_SPEAKER and not search.is_named(match)
        if other and not match.chain and SPEAKS_OF_SELF.match(episode.text):
            match.add(WHOLE_QUESTION, "another speaker's own", -match.score * 2 / 3)
    return sorted(ranked, key=Found.merit)


def _in_turns(ranked: list[Found], chains: Chains) -> list[Found]:
    """Let each name of a question have its turn, so that "Which of A and B" is answered for both."""
    if chains.proper_anchors < 2:
        return ranked
    turns: Counter[str] = Counter()
    for match in ranked:
        if origin := chains.origins.get(match.node):
            match.add(WHOLE_QUESTION, "another name's turn", (TURN_SHARE ** turns[origin] - 1) * match.score)
            turns[origin] += 1
    return sorted(ranked, key=Found.merit)


def _with_chains(search: Search, ranked: list[Found]) -> list[Found]:
    """Put the episodes of each chain right after its end, unless they stand higher already."""
    if not any(match.chain for match in ranked):
        return ranked
    placed: dict[Node, Found] = {}
    for match in ranked:
        if placed.setdefault(match.node, match) is not match:
            continue
        for length in reversed(range(len(match.chain))):
            node = match.chain[length][:2]
            if node not in placed:
                placed[node] = step = match.at(node, search.indexes[node[0]].timeline.order(node[1]))
                step.chain = match.chain[:length]
    return list(placed.values())


class _Picks:
    """The matches so far: one of each set of copies, and no more than so many of a source."""

    def __init__(self, search: Search, per_source: int | None) -> None:
        self._search, self._per_source = search, per_source
        self.matches: list[Found] = []
        self._wordings: set[int] = set()
        self._copied = False
        """Whether a copy has been passed over."""
        self._taken: dict[tuple[int, int], int] = {}

    def take(self, ranked: list[Found], most: int) -> None:
        indexes, matches, wordings = self._search.indexes, self.matches, self._wordings
        lowest = matches[-1].score if matches else inf
        for match in ranked:
            if len(matches) == most:
                break
            index = indexes[match.part]
            if (wording := index.table.wording.item(match.slot)) in wordings:
                self._copied = True
                continue
            if self._per_source:
                source = match.part, index.sources.of_slot.item(match.slot)
                if (taken := self._taken.get(source, 0)) == self._per_source:
                    continue
                self._taken[source] = taken + 1
            wordings.add(wording)
            if match.score > lowest:
                match.move_to(nextafter(lowest, 0), "rank")
            matches.append(match)
            lowest = match.score

    def still_open(self) -> list[Mask | None]:
        """Leave out of each memory's mask the episodes that could no longer be taken."""
        masks: list[Mask | None] = []
        for part, (index, mask, *_) in enumerate(self._search.parts):
            used = index.table.used
            is_open = np.ones(used, np.bool_) if mask is None else mask.copy()
            is_open[[match.slot for match in self.matches if match.part == part]] = False
            if self._copied:
                is_open &= _is_none_of(index.table.wording[:used], list(self._wordings))
            if full := [key[1] for key, count in self._taken.items() if key[0] == part and count == self._per_source]:
                is_open &= _is_none_of(index.sources.of_slot[:used], full)
            masks.append(is_open)
        return masks


def _is_none_of(column: Integers, values: list[int]) -> Mask:
    # NumPy compares with each of a few values in turn, which is quickest on a contiguous column.
    return np.isin(np.ascontiguousarray(column), values, invert=True, kind="sort")
