"""Meaning as one more receptor: how near each episode's vector is to the question's."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Integers, Mask, grown, nth_largest
from .language import ASKS_IN_ENGLISH

LEAST_FAMILIARITY, FULL_FAMILIARITY = 0.6, 0.8
LEAST_NEARNESS, FULL_NEARNESS = 0.2, 0.6
"""An episode nearer than the first matches whatever its words. The second is about that of a close rewording."""
MEANING_GAIN = 12
UNKNOWN_GAIN = 4
SHORTEST_QUESTION = 3
"""In unseen terms. A shorter one gives meaning no more drive, so that a rare name or code still finds its holder."""

_BLOCK = 256
"""Vectors widened at once: few enough to stay in the processor's cache."""
_EXACT_WIDTH = 1024
"""Up to this width, a product of two vectors is a whole number that float32 holds exactly, in any order of adding."""


class Meaning(NamedTuple):
    """What the encoder makes of a question."""

    nearness: Floats
    """By slot: the cosine with the question, and 0 for a removed episode, one without a vector, and slot -1."""
    trust: float
    """0 to 1: how far the encoder knows the question's language."""
    compare: Callable[[str, str], float] | None = None
    """Returns the cosine of any two texts."""

    def nearest(self, count: int, places: Integers, allowed: Mask | None) -> Integers:
        """Return the nearest allowed slots, best first. A tie goes to the later place."""
        nearness = self.nearness[:-1] if allowed is None else self.nearness[:-1] * allowed
        least = nth_largest(nearness, count) if count < len(nearness) else 0
        slots = (nearness >= least if least > 0 else nearness > 0).nonzero()[0]
        return slots[np.lexsort((places[slots], nearness[slots]))[: -count - 1 : -1]]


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


def pack_vector(vector: Floats) -> bytes:
    """Return a vector's direction, at one byte a dimension."""
    return np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8).tobytes()


def cosine(first: bytes, second: bytes) -> float:
    """Return the cosine of two packed vectors."""
    one, other = np.frombuffer(first, np.int8), np.frombuffer(second, np.int8)
    return float(one.astype(np.int64) @ other * _inverse_norm(one) * _inverse_norm(other))


class Vectors:
    """The packed vectors of one encoder, by slot."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._float = np.float32 if width <= _EXACT_WIDTH else np.float64
        self._packed = np.zeros(0, np.int8)
        self._inverse_norms = np.zeros(0, np.float32)

    @property
    def nbytes(self) -> int:
        return self._packed.nbytes + self._inverse_norms.nbytes

    def put(self, slots: Sequence[int], vectors: Sequence[bytes]) -> None:
        """Give one slot or more their vectors."""
        rows = np.frombuffer(b"".join(vectors), np.int8).reshape(-1, self._width)
        self._rows(max(slots) + 1)[slots] = rows
        self._inverse_norms[slots] = _inverse_norm(rows)

    def missing(self, size: int) -> Mask:
        """Mark which of the first slots have no vector."""
        self._rows(size)
        return self._inverse_norms[:size] == 0

    def nearness(self, vector: bytes, alive: Mask) -> Floats:
        """Return `Meaning.nearness` for a question's vector."""
        asked = np.frombuffer(vector, np.int8)
        rows, wide = self._rows(len(alive)), asked.astype(self._float)
        products = np.zeros(len(alive) + 1, self._float)
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK].astype(self._float)
            np.dot(block, wide, out=products[start : start + len(block)])
        products[:-1] *= self._inverse_norms[: len(alive)] * alive * _inverse_norm(asked)
        return products

    def _rows(self, size: int) -> Integers:
        self._packed = grown(self._packed, size * self._width)
        self._inverse_norms = grown(self._inverse_norms, size)
        return self._packed[: size * self._width].reshape(size, self._width)


def _inverse_norm(rows: Integers) -> Floats:
    return (1 / np.sqrt(np.maximum(np.square(rows, dtype=np.int16).sum(axis=-1), 1))).astype(np.float32)
