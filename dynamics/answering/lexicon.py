"""The terms of a memory, and the episodes that hold each."""

from array import array
from collections.abc import Iterable, Sequence

import numpy as np

from .arrays import Integers, Scratch
from .columns import Column, number_keys
from .holders import Postings, Run
from .spelling import Spellings, spelling_mark
from .traits import traits_of


def term_marks(key: str, kind: str) -> tuple[int, int]:
    """Return the marks that a term has in a segment."""
    return traits_of(key, kind), spelling_mark(key, kind)


class Lexicon:
    """Terms by number. The numbers depend on history, so no result may depend on them."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.keys: list[str] = []
        self.fan_out: list[int] = []
        """How many live episodes hold each term."""
        self.traits = array("q")
        self.scratch = Scratch()
        self._spellings = Spellings(self.keys, self.numbers)
        self._holders = Postings()

    @property
    def nbytes(self) -> int:
        """Estimate the memory in use."""
        return 160 * len(self.keys) + self._spellings.nbytes + self._holders.nbytes

    def alike(self, key: str) -> list[tuple[int, float]]:
        """Return the other terms that are spelled like a key, each with its likeness, most alike first."""
        return self._spellings.alike(key)

    def extend(self, first_slot: int, columns: Iterable[Column]) -> list[Integers]:
        """Take in the terms of new episodes. Return, for each column, the numbers of its strings."""
        known, numbered, runs, marks = len(self.keys), [], [], []
        for column in columns:
            before = len(self.keys)
            numbers, new = number_keys(column.keys(), self.numbers, before)
            self.keys += new
            marks.append(column.marks[numbers >= before])
            numbered.append(numbers)
            codes, counts, rows = Run.of(
                column.codes, np.arange(len(column.sizes), dtype=np.int32).repeat(column.sizes)
            )
            runs.append(Run(numbers[codes], counts, np.add(rows, first_slot, out=rows)))
            first_slot += len(column.sizes)
        if len(self.keys) > known:
            traits, spellings = np.concatenate(marks, dtype=np.int64).T
            self.traits.frombytes(traits.tobytes())
            self.fan_out += [0] * len(traits)
            self._spellings.extend(spellings)
        self._holders.add(runs, len(self.keys))
        self._count(runs, 1)
        return numbered

    def unlink(self, terms: Integers, slots: Integers) -> None:
        """Stop counting removed episodes. They stay among the holders, since taking them out needs a search."""
        self._count([Run.of(terms, slots)], -1)

    def holders(self, terms: Iterable[int]) -> Integers:
        """Return the slots, live or not, that hold each term in turn."""
        return np.frombuffer(self._holders.packed(terms), np.int32).astype(np.intp)

    def _count(self, runs: Sequence[Run], sign: int) -> None:
        if sum([len(run.keys) for run in runs]) > len(self.keys):
            fan_out = np.array(self.fan_out, np.int64)
            for terms, counts, _ in runs:
                fan_out[terms] += sign * counts
            self.fan_out[:] = fan_out.tolist()
            return
        for terms, counts, _ in runs:
            for term, count in zip(terms.tolist(), counts.tolist(), strict=True):
                self.fan_out[term] += sign * count
