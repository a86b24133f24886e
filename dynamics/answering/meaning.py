"""Meaning as one more receptor: how near each episode's vector is to the question's."""

import math
from collections.abc import Callable
from typing import NamedTuple

from .arrays import Integers, Mask
from .language import ASKS_IN_ENGLISH
from .vectors import Nearness

LEAST_FAMILIARITY, FULL_FAMILIARITY = 0.6, 0.8
LEAST_NEARNESS, FULL_NEARNESS = 0.2, 0.6
"""Above the first cosine, an episode matches whatever its words. The second is about that of a close rewording."""
MEANING_GAIN = 12
UNKNOWN_GAIN = 4
SHORTEST_QUESTION = 3
"""Meaning gains drive as a question gets shorter, until its drive is that of this many terms that no episode holds.

Without this bound, meaning would outweigh a question that is only a rare name or code.
"""


class Meaning(NamedTuple):
    """What the encoder makes of a question."""

    nearness: Nearness
    trust: float
    """0 to 1: how far the encoder knows the question's language."""
    compare: Callable[[str, str], float] | None = None
    """Returns the cosine of any two texts."""

    def nearest(self, count: int, places: Integers, allowed: Mask | None) -> Integers:
        """Return the nearest allowed slots, best first. A tie goes to the later place."""
        return self.nearness.nearest(count, places, allowed)


def meaning_drive(ideal: float, missing: float, unseen: float) -> float:
    """Return the drive of a question's meaning. It grows as the question gets shorter, and as its words are missing."""
    return (
        MEANING_GAIN
        * unseen**2
        / max(ideal, SHORTEST_QUESTION * unseen)
        * math.exp(UNKNOWN_GAIN * missing / (ideal or 1))
    )


def trust_in(question: str, familiarity: float) -> float:
    """Return how much meaning counts, given the share of a question's words that the encoder knows."""
    if ASKS_IN_ENGLISH.match(question):
        return 1
    return min(max((familiarity - LEAST_FAMILIARITY) / (FULL_FAMILIARITY - LEAST_FAMILIARITY), 0), 1)
