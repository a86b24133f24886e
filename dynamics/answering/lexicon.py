"""The terms of a memory, and the episodes that hold each."""

from array import array
from collections.abc import Iterator, Sequence

import numpy as np

from .arrays import Integers, Numbering, distinct, run_starts
from .spelling import Spellings
from .terms import VARIANT, Kind, Term
from .traits import traits_of


class Lexicon:
    """Terms by number. The numbers depend on history, so no result may depend on them."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.keys: list[str] = []
        self.fan_out: list[int] = []
        """How many live episodes hold each term."""
        self.traits = array("q")
        self.numbering = Numbering()
        self._spellings = Spellings(self.keys)
        self._holders: list[bytearray] = []
        """Packed 32-bit slots. Unlike arrays, these give the garbage collector nothing to visit."""
        self._links = 0

    @property
    def nbytes(self) -> int:
        """Estimate the memory in use."""
        return 270 * len(self.keys) + self._spellings.nbytes + 5 * self._links

    def alike(self, key: str) -> list[tuple[int, float]]:
        """Return the other terms that are spelled like a key, each with its likeness, most alike first."""
        return self._spellings.alike(key)

    def encode(self, terms: list[Term]) -> bytes:
        """Return the numbers of terms as packed 32-bit integers, numbering those that are new."""
        numbers = self.numbers
        return array(
            "i", [numbers[key] if key in numbers else self._new(key, kind) for key, kind, _ in terms]
        ).tobytes()

    def link(self, terms: Integers, slots: Integers) -> None:
        """Record that each slot holds the term beside it."""
        for term, holders in _holders_by_term(terms, slots):
            self._holders[term] += holders
            self.fan_out[term] += len(holders) // 4
            self._links += len(holders) // 4

    def unlink(self, terms: Integers, slots: Integers) -> None:
        """Stop counting removed episodes. They stay among the holders, since taking them out needs a search."""
        for term, holders in _holders_by_term(terms, slots):
            self.fan_out[term] -= len(holders) // 4

    def holders(self, terms: Sequence[int]) -> Integers:
        """Return the slots, live or not, that hold each term in turn."""
        return np.frombuffer(b"".join(map(self._holders.__getitem__, terms)), np.int32).astype(np.intp)

    def _new(self, key: str, kind: str) -> int:
        term = self.numbers[key] = len(self.keys)
        self.keys.append(key)
        self.fan_out.append(0)
        self._holders.append(bytearray())
        self.traits.append(traits_of(key, kind))
        if kind == Kind.WORD or key.startswith(VARIANT):
            self._spellings.add(key, term)
        return term


def _holders_by_term(terms: Integers, slots: Integers) -> Iterator[tuple[int, bytes]]:
    """Group pairs by term, and give each term its distinct slots as packed 32-bit integers."""
    pairs = distinct(terms.astype(np.int64) << 32 | slots)
    packed = pairs.astype(np.int32).tobytes()
    starts = run_starts(pairs >> 32).nonzero()[0]
    bounds = [*(4 * starts).tolist(), len(packed)]
    for term, start, end in zip((pairs[starts] >> 32).tolist(), bounds, bounds[1:], strict=False):
        yield term, packed[start:end]
