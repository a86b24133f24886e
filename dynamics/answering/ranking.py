"""The answer to a question, and where each match got its charge."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .arrays import Integers
from .charge import A_SPEAKER, GAINS, Charges
from .cues import UNHELD, Cue, Stimulus
from .episodes import EpisodeTable
from .meaning import FULL_NEARNESS, LEAST_NEARNESS, Meaning
from .terms import Kind
from .traits import HAS_TIME, IS_QUESTION

WHOLE_QUESTION = "the question"


class Contribution(NamedTuple):
    """The charge that one cue of the question gave a match by one route."""

    cue: str
    via: str
    charge: float


class Ranking(NamedTuple):
    """Matches, best first."""

    slots: list[int]
    scores: list[float]
    confidence: float
    unknown_words: list[str]
    because: Callable[[int], list[Contribution]]
    """Given a rank, lists charges that add up to its score, largest first. It does not touch the index."""


def no_match(stimulus: Stimulus) -> Ranking:
    """Return the ranking for a question to which nothing responds."""
    return Ranking([], [], 0.0, stimulus.unknown_words, [].__getitem__)


def rank_matches(
    stimulus: Stimulus, charges: Charges, table: EpisodeTable, limit: int, meaning: Meaning | None
) -> Ranking:
    """Rank the episodes that respond. A tie goes to the later place."""
    slots, heading_start = charges.around[0], table.heading_start
    order = np.lexsort((table.place[slots], charges.scores))[::-1]
    best = order[charges.responds[order]][:limit]
    scores = charges.scores[best].tolist()
    return Ranking(
        slots[best].tolist(),
        scores,
        _confidence(stimulus, charges, best.item(0), meaning) if scores else 0.0,
        stimulus.unknown_words,
        lambda rank: _explain(stimulus, charges, best.item(rank), heading_start),
    )


def join_rankings(picks: list[tuple[Ranking, int]], first: Ranking) -> Ranking:
    """Return a ranking of matches picked by rank from several of one question, of which `first` has the best."""
    picks = sorted(picks, key=lambda pick: -pick[0].scores[pick[1]])
    return first._replace(
        slots=[ranking.slots[rank] for ranking, rank in picks],
        scores=[ranking.scores[rank] for ranking, rank in picks],
        because=lambda rank: picks[rank][0].because(picks[rank][1]),
    )


def _confidence(stimulus: Stimulus, charges: Charges, column: int, meaning: Meaning | None) -> float:
    """Compare a score with a full one. The nearness that unrelated sentences have does not count."""
    score, full = charges.scores.item(column), stimulus.full_charge
    if meaning and charges.meant is not None:
        drive = meaning.trust * stimulus.meaning_drive
        score = max(score - min(charges.meant.item(1, column), drive * LEAST_NEARNESS), 0)
        full += drive * (FULL_NEARNESS - LEAST_NEARNESS)
    return math.tanh(score / full)


def _explain(stimulus: Stimulus, charges: Charges, column: int, heading_start: Integers) -> list[Contribution]:
    """Split one episode's score by cue and route."""
    cues, (slot, *neighbours) = stimulus.cues, charges.around[:, column].tolist()
    charged = charges.parts[:, column].tolist()
    parts: defaultdict[tuple[str, str], float] = defaultdict(float)
    for index, cue in enumerate(cues):
        if stimulus.topic_end <= index < stimulus.label_end:
            parts[cue.word, cue.kind] += charged[index]
            continue
        own, route = cue.drive * charges.own.item(index, column), _route(cue, charges.repeats.item(index, column))
        parts[_name(cue), "heading" if charges.first[index, column] >= heading_start[slot] else route] += own
        parts[_name(cue), "neighbour"] += charged[index] - own
        if index < stimulus.topic_end:
            parts[_name(cue), route if max(neighbours) < 0 else "source"] += charged[len(cues) + index]
    for index, charge in enumerate(charged[len(cues) + stimulus.topic_end :]):
        parts[f"{_name(cues[index])} {_name(cues[index + 1])}", "order"] += charge

    if charges.meant is not None:
        own, sensed = charges.meant[:, column]
        parts[WHOLE_QUESTION, "meaning"], parts[WHOLE_QUESTION, "neighbour's meaning"] = own, sensed - own

    gains = charges.gains.item(column)
    if gains & IS_QUESTION:
        parts = defaultdict(float, {key: charge * GAINS[IS_QUESTION] for key, charge in parts.items()})
    if gains & A_SPEAKER:
        named = next(key for key, charge in parts.items() if key[1] == Kind.SPEAKER and charge)
        parts[named] += sum(parts.values()) * (GAINS[A_SPEAKER] - 1)
    if gains & stimulus.wanted:
        name = "when" if stimulus.wanted == HAS_TIME else "how many"
        parts[name, "kind of answer"] += sum(parts.values()) * (GAINS[stimulus.wanted] - 1)
    contributions = [Contribution(name, via, float(charge)) for (name, via), charge in parts.items() if charge]
    return sorted(contributions, key=lambda contribution: -contribution.charge)


def _name(cue: Cue) -> str:
    return cue.key if cue.kind == Kind.FRAGMENT else cue.word


def _route(cue: Cue, repeats: float) -> str:
    return "sub-word" if cue.kind == Kind.FRAGMENT or repeats < 1 or cue.term == UNHELD else "word"
