"""The answer to a question, and where each match got its charge."""

from collections.abc import Callable
from typing import NamedTuple


class Contribution(NamedTuple):
    """The charge that one cue of the question gave a match by one route."""

    cue: str
    via: str
    charge: float


class Ranking(NamedTuple):
    """Matches, best first. `because(rank)` lists charges that add up to `scores[rank]`."""

    slots: list[int]
    scores: list[float]
    confidence: float
    unknown_words: list[str]
    because: Callable[[int], list[Contribution]]
