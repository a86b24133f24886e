"""The answer to a question, and where each match got its charge."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .arrays import Integers
from .charge import Charges, gains
from .cues import Cue, Stimulus
from .meaning import FULL_NEARNESS, LEAST_NEARNESS, Meaning
from .terms import Kind
from .traits import HAS_TIME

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
    stimulus: Stimulus, charges: Charges, places: Integers, limit: int, meaning: Meaning | None
) -> Ranking:
    """Rank the episodes that respond. A tie goes to the later place."""
    order = np.lexsort((places, charges.scores))[::-1]
    best = order[charges.responds[order]][:limit]
    scores = charges.scores[best].tolist()
    return Ranking(
        charges.around[0][best].tolist(),
        scores,
        _confidence(stimulus, charges, best.item(0), meaning) if scores else 0.0,
        stimulus.unknown_words,
        lambda rank: _explain(stimulus, charges, best.item(rank)),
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


def _explain(stimulus: Stimulus, charges: Charges, column: int) -> list[Contribution]:
    """Split one episode's score by cue and route."""
    cues = stimulus.cues
    alone = (charges.around[1:, column] < 0).all()
    parts: defaultdict[tuple[str, str], float] = defaultdict(float)
    for index, cue in enumerate(cues):
        own, route = charges.own[index, column], _route(cue, charges.repeats[index, column])
        in_heading = index < stimulus.text_end and charges.first[index, column] >= charges.heading_start[column]
        parts[_name(cue), "heading" if in_heading else route] += cue.drive * own
        parts[_name(cue), "neighbour"] += cue.drive * (charges.sensed[index, column] - own)
        if index < stimulus.topic_end:
            parts[_name(cue), route if alone else "source"] += cue.drive * charges.from_source[index, column]
    for index, charge in enumerate(charges.in_order[:, column]):
        parts[f"{_name(cues[index])} {_name(cues[index + 1])}", "order"] += charge

    if charges.meant is not None:
        own, sensed = charges.meant[:, column]
        parts[WHOLE_QUESTION, "meaning"], parts[WHOLE_QUESTION, "neighbour's meaning"] = own, sensed - own

    for via, applies, gain in gains(stimulus, charges.sensed, charges.traits):
        if not applies[column]:
            continue
        if gain < 1:
            parts = defaultdict(float, {key: charge * gain for key, charge in parts.items()})
            continue
        if via == Kind.SPEAKER:
            name = next(name for (name, route), charge in parts.items() if route == via and charge)
        else:
            name = "when" if stimulus.wanted == HAS_TIME else "how many"
        parts[name, via] += sum(parts.values()) * (gain - 1)
    contributions = [Contribution(name, via, float(charge)) for (name, via), charge in parts.items() if charge]
    return sorted(contributions, key=lambda contribution: -contribution.charge)


def _name(cue: Cue) -> str:
    return cue.key if cue.kind == Kind.FRAGMENT else cue.word


def _route(cue: Cue, repeats: float) -> str:
    kind = cue.kind
    if kind in (Kind.SPEAKER, Kind.DATE):
        return kind
    return "sub-word" if kind == Kind.FRAGMENT or repeats < 1 or cue.reaches[0][1] < 1 else "word"
