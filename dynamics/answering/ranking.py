"""The answer to a question, and where each match got its charge."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, repeat
from typing import NamedTuple

import numpy as np

from .charge import A_SPEAKER, GAINS, Charges
from .cues import UNHELD, Cue, Stimulus
from .episodes import EpisodeTable
from .terms import Kind
from .traits import HAS_TIME, UNINFORMATIVE

WHOLE_QUESTION = "the question"


class Contribution(NamedTuple):
    """The charge that one cue of the question gave a match by one route."""

    cue: str
    via: str
    charge: float


class Step(NamedTuple):
    """An episode that a chain passed through, and the name by which it went on."""

    part: int
    slot: int
    name: str


@dataclass(slots=True, eq=False)
class Found:
    """An episode that responds. Nothing in it is shared with the index, so it stays true when that changes."""

    part: int
    slot: int
    node: tuple[int, int]
    """Those two together."""
    score: float
    order: tuple[int, int]
    """Its time or else that of storing, and its place."""
    stimulus: Stimulus
    charges: Charges
    column: int
    """Where `charges` has the episode, or the first of its chain."""
    gains: int
    """The traits that counted in its score."""
    held: int
    """The set of topic cues that it holds, itself or through its chain."""
    additions: tuple[Contribution, ...] = ()
    """What was added to the score, or taken from it, after those charges."""
    chain: tuple[Step, ...] = ()
    outranked: bool = False
    """Whether it stands lower only because another match is its rival, or comes before it in time."""
    lasting: bool = False
    """Whether it is a fact that still held at the date that the question names."""
    replaced_by: tuple[int, int] | None = None

    def charged(self) -> list[float]:
        """Return its charge from each cue, and after those its source's charge from each topic cue."""
        stimulus, charges, column = self.stimulus, self.charges, self.column
        sourced = charges.sourced[: stimulus.topic_end, column].tolist()
        return charges.sensed[: len(stimulus.cues), column].tolist() + sourced

    def repeats(self) -> list[float]:
        """Return how often it holds each cue. Words spelled alike count as fractions."""
        return self.charges.repeats[: len(self.stimulus.cues), self.column].tolist()

    def at(self, node: tuple[int, int], order: tuple[int, int]) -> "Found":
        """Return a match of another episode that has this one's score, for the same reasons."""
        reasons = self.stimulus, self.charges, self.column, self.gains, self.held, self.additions, self.chain
        return Found(*node, node, self.score, order, *reasons)

    def merit(self) -> tuple[float, int, int]:
        """Return a key that sorts the best first. A tie goes to the newer."""
        return -self.score, -self.order[0], -self.order[1]

    def add(self, cue: str, via: str, charge: float) -> None:
        self.score += charge
        self.additions += (Contribution(cue, via, charge),)

    def move_to(self, score: float, via: str) -> None:
        """Give it the score that its rank needs, and say why."""
        self.add(WHOLE_QUESTION, via, score - self.score)
        self.score = score

    def because(self) -> list[Contribution]:
        """List charges that add up to the score, largest first."""
        parts = _explain(self.stimulus, self.charges, self.column)
        for cue, via, charge in self.additions:
            parts[cue, via] += charge
        contributions = [Contribution(cue, via, float(charge)) for (cue, via), charge in parts.items() if charge]
        return sorted(contributions, key=lambda contribution: -contribution.charge)


class Ranking(NamedTuple):
    """Matches, best first."""

    matches: list[Found]
    unknown_words: list[str]
    confidence: float = 0.0

    @property
    def slots(self) -> list[int]:
        return [match.slot for match in self.matches]

    @property
    def scores(self) -> list[float]:
        return [match.score for match in self.matches]


def best_of(
    part: int,
    stimuli: Sequence[Stimulus],
    sizes: Iterable[int],
    charges: Charges,
    table: EpisodeTable,
    limit: int | None,
) -> list[list[Found]]:
    """Return the best that respond of each question's `sizes` columns, or with no limit all. The newer wins a tie."""
    slots, scores = charges.around[0, :-1], charges.scores[:-1]
    moments, places = table.moment[slots], table.place[slots]
    order = np.lexsort((places, moments, scores, charges.questions[:-1]))
    if limit is not None and charges.responds is not None:
        order = order.compress(charges.responds.take(order))
        sizes = np.bincount(charges.questions.take(order), minlength=len(stimuli)).tolist()
    ranks: list[int] = []
    asked: list[Stimulus] = []
    ends: list[int] = [0]
    for stimulus, (start, end) in zip(stimuli, pairwise(accumulate(sizes, initial=-1)), strict=True):
        ranks += range(end, start if limit is None else max(start, end - limit), -1)
        asked += [stimulus] * (len(ranks) - ends[-1])
        ends.append(len(ranks))
    best = order.take(np.array(ranks, np.intp))
    slots, scores, moments, places, gains, held = [
        each.take(best).tolist() for each in (slots, scores, moments, places, charges.gains, charges.held)
    ]
    nodes, orders = zip(repeat(part), slots), zip(moments, places, strict=True)
    found = [
        *map(Found, repeat(part), slots, nodes, scores, orders, asked, repeat(charges), best.tolist(), gains, held)
    ]
    return [found[start:end] for start, end in pairwise(ends)]


def drop_other_charges(matches: Iterable[Found]) -> None:
    """Let matches keep only their own columns of their charges, so that those of the losing episodes are freed."""
    sharing: defaultdict[int, list[Found]] = defaultdict(list)
    for match in matches:
        sharing[id(match.charges)].append(match)
    for group in sharing.values():
        columns = np.array([match.column for match in group])
        kept = Charges._make(None if each is None else each.take(columns, -1) for each in group[0].charges)
        for column, match in enumerate(group):
            match.charges, match.column = kept, column


def _explain(stimulus: Stimulus, charges: Charges, column: int) -> defaultdict[tuple[str, str], float]:
    """Split one episode's score by cue and route."""
    cues, (_, *neighbours) = stimulus.cues, charges.around[:, column].tolist()
    charged, sourced = charges.sensed[:, column].tolist(), charges.sourced[:, column].tolist()
    parts: defaultdict[tuple[str, str], float] = defaultdict(float)
    for index, cue in enumerate(cues):
        if stimulus.topic_end <= index < stimulus.label_end:
            parts[cue.word, cue.kind] += charged[index]
            continue
        own, route = cue.drive * charges.own.item(index, column), _route(cue, charges.repeats.item(index, column))
        parts[_name(cue), "heading" if charges.first[index, column] >= charges.heading_start[column] else route] += own
        parts[_name(cue), "neighbour"] += charged[index] - own
        if index < stimulus.topic_end:
            parts[_name(cue), route if max(neighbours) < 0 else "source"] += sourced[index]
    for index, charge in enumerate(charges.ordered[: max(stimulus.topic_end - 1, 0), column].tolist()):
        parts[f"{_name(cues[index])} {_name(cues[index + 1])}", "order"] += charge

    if charges.meant is not None:
        own, sensed = charges.meant[:, column]
        parts[WHOLE_QUESTION, "meaning"], parts[WHOLE_QUESTION, "neighbour's meaning"] = own, sensed - own

    gains = charges.gains.item(column)
    if kind := gains & UNINFORMATIVE:
        parts = defaultdict(float, {key: charge * GAINS[kind] for key, charge in parts.items()})
    if gains & A_SPEAKER:
        named = next(key for key, charge in parts.items() if key[1] == Kind.SPEAKER and charge)
        parts[named] += sum(parts.values()) * (GAINS[A_SPEAKER] - 1)
    if gains & stimulus.wanted:
        name = "when" if stimulus.wanted == HAS_TIME else "how many"
        parts[name, "kind of answer"] += sum(parts.values()) * (GAINS[stimulus.wanted] - 1)
    return parts


def _name(cue: Cue) -> str:
    return cue.key if cue.kind == Kind.FRAGMENT else cue.word


def _route(cue: Cue, repeats: float) -> str:
    return "sub-word" if cue.kind == Kind.FRAGMENT or repeats < 1 or cue.term == UNHELD else "word"
