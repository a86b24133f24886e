"""Sentence vectors at one byte a dimension, and the search for those nearest to a question's."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Integers, Mask, grown

LEAST_CANDIDATES = 2_000
CANDIDATES_PER_RESULT = 50
CANDIDATE_SHARE = 1 / 100
"""The greatest of these three says how many vectors the scan of signs passes on to be compared exactly."""

_BLOCK = 256
"""Vectors widened at once: few enough to stay in the processor's cache."""
_EXACT_WIDTH = 1024
"""Up to this width, a product of two vectors is a whole number that float32 holds exactly, in any order of adding."""


def pack_vector(vector: Floats) -> bytes:
    """Return a vector's direction, at one byte a dimension."""
    return np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8).tobytes()


def cosine(first: bytes, second: bytes) -> float:
    """Return the cosine of two packed vectors."""
    return _cosines(np.frombuffer(first, np.int8)[None], np.frombuffer(second, np.int8)).item()


class Vectors:
    """The packed vectors of one encoder, by slot. The last row stays blank, so slot -1 has none."""

    def __init__(self, width: int) -> None:
        self.rows = np.zeros((1, width), np.int8)
        self.present = np.zeros(1, np.bool_)
        """Marks the slots that have a vector."""
        self._signs = _bits(self.rows > 0).T.copy()
        """A row for each 64 dimensions, so that a scan reads whole rows."""

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.present.nbytes + self._signs.nbytes

    def put(self, slots: Sequence[int] | Integers, vectors: Sequence[bytes]) -> None:
        """Give one slot or more their vectors. Each of the byte strings may hold several, end to end."""
        rows = np.frombuffer(b"".join(vectors), np.int8).reshape(len(slots), -1)
        slots = np.asarray(slots)
        self._make_room(slots.max() + 1)
        self.rows[slots], self.present[slots], self._signs[:, slots] = rows, True, _bits(rows > 0).T

    def missing(self, size: int) -> Mask:
        """Mark which of the first slots have no vector."""
        self._make_room(size)
        return ~self.present[:size]

    def nearness(self, vector: bytes, alive: Mask) -> "Nearness | None":
        """Return how near the live episodes are to a question's vector, or None if none of them has a vector."""
        self._make_room(len(alive))
        any_live = (alive & self.present[: len(alive)]).any()
        return Nearness(self, np.frombuffer(vector, np.int8), alive) if any_live else None

    def disagreements(self, asked: NDArray[np.int8], size: int) -> NDArray[np.uint16]:
        """Count, for each of the first slots, in how many of a question's larger dimensions its sign differs."""
        magnitudes = np.abs(asked)
        signs, larger = _bits(np.array([asked > 0, magnitudes >= np.median(magnitudes)]))
        counts, differing = np.zeros(size, np.uint16), np.empty(size, np.uint64)
        for stored, sign, counted in zip(self._signs, signs, larger, strict=True):
            np.bitwise_xor(stored[:size], sign, out=differing)
            differing &= counted
            counts += np.bitwise_count(differing)
        return counts

    def _make_room(self, size: int) -> None:
        if size >= len(self.rows):
            self.rows, self.present = grown(self.rows, size + 1), grown(self.present, size + 1)
            self._signs = grown(self._signs.T, size + 1).T.copy()


class Nearness:
    """By slot: the cosine with one question, worked out when it is asked for.

    It is 0 for a removed episode, one without a vector, and slot -1.
    """

    def __init__(self, vectors: Vectors, asked: NDArray[np.int8], alive: Mask) -> None:
        self._vectors, self._asked, self._alive = vectors, asked, alive

    def __getitem__(self, slots: Integers) -> Floats:
        flat = slots.ravel()
        cosines = np.empty(len(flat), np.float32)
        for start in range(0, len(flat), _BLOCK):
            block = slice(start, start + _BLOCK)
            cosines[block] = _cosines(self._vectors.rows.take(flat[block], 0), self._asked)
        return (cosines * self._alive[flat]).reshape(slots.shape)

    def item(self, slot: int) -> float:
        return self[np.array([slot])].item()

    def nearest(self, count: int, places: Integers, allowed: Mask | None = None) -> Integers:
        """Return the nearest allowed slots with a positive cosine, best first. A tie goes to the later place."""
        usable = self._alive & self._vectors.present[: len(self._alive)]
        slots = self._candidates(count, usable if allowed is None else usable & allowed)
        cosines = self[slots]
        best = np.lexsort((places[slots], cosines))[: -count - 1 : -1]
        return slots[best[cosines[best] > 0]]

    def _candidates(self, count: int, allowed: Mask) -> Integers:
        """Return the allowed slots whose signs agree best with the question's. All that tie are kept."""
        total = np.count_nonzero(allowed)
        wanted = max(LEAST_CANDIDATES, CANDIDATES_PER_RESULT * count, int(CANDIDATE_SHARE * total))
        if total <= wanted:
            return allowed.nonzero()[0]
        counts = self._vectors.disagreements(self._asked, len(allowed))
        most = np.partition(counts[allowed], wanted)[wanted]
        return (allowed & (counts <= most)).nonzero()[0]


def _bits(marks: Mask) -> NDArray[np.uint64]:
    """Pack each row into words of 64 bits."""
    packed = np.packbits(marks, axis=1)
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)


def _cosines(rows: NDArray[np.int8], asked: NDArray[np.int8]) -> Floats:
    exact = np.float32 if len(asked) <= _EXACT_WIDTH else np.float64
    wide, other = rows.astype(exact), asked.astype(exact)
    return wide @ other / np.sqrt(np.maximum(np.vecdot(wide, wide) * (other @ other), 1))
