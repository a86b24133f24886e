"""Weaving episodes into words, cells and synapses, and subtracting them again."""

from collections.abc import Sequence
from itertools import chain

from .....dynamics.placement import CELL_BITS, INDEX_MASK, CellUse, Wiring, sorted_paths
from .....dynamics.synapses import Neurons, Synapses, count_neurons, count_synapses
from .....dynamics.words import split_words
from ....engine.kind import Batch, GraphBuilder
from ..tables import ASSOCIATES, CELL, HOLDS, IN_COLUMN, PREDICTS, WORD, EpisodeRow
from . import counting
from .next_links import NextLinks
from .totals import SynapseChange, Totals

_BYTES_PER_WORD = 700
_BYTES_PER_CELL = 200
_BYTES_PER_PAIR = 220
_BYTES_PER_PATH = 9


class SentenceGraphBuilder(GraphBuilder[EpisodeRow]):
    """A batch reads only the words, columns and synapses that it touches, unless the builder has cached them."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._names: dict[int, str] = {}
        self._words, self._cells = Totals(WORD, ASSOCIATES), Totals(CELL, PREDICTS)
        self._wiring = Wiring({}, {}, None)
        self._cell_count = self._path_count = 0
        self._chains = NextLinks()

    @property
    def nbytes(self) -> int:
        wiring = self._cell_count * _BYTES_PER_CELL + self._path_count * _BYTES_PER_PATH
        wiring += len(self._names) * _BYTES_PER_WORD + len(self._wiring.paths) * _BYTES_PER_PAIR
        return wiring + self._words.nbytes + self._cells.nbytes + self._chains.nbytes

    def weave(self, batch: Batch, rows: Sequence[EpisodeRow]) -> bool:
        spelled = [split_words(row.name) for row in rows]
        self._number_words(batch, list(dict.fromkeys(chain.from_iterable(spelled))))
        sequences = [list(map(self._numbers.__getitem__, names)) for names in spelled]
        words, synapses = self._count_words(batch, sequences, 1)

        self._load_columns(batch, words)
        if self._wiring.cells_per_column != batch.settings.cells_per_column:
            self._rewire(batch)
        cells = list(map(self._wiring.place, sequences))
        batch.edits.created[HOLDS] += counting.holds_rows((row.serial for row in rows), cells)
        self._count_cells(batch, cells, 1)
        self._write_word_synapses(batch, synapses)
        self._chains.relink(batch, rows, 1)
        return True

    def unweave(self, batch: Batch, rows: Sequence[EpisodeRow]) -> None:
        holds = batch.tx.find(HOLDS, batch.key, "source", [row.serial for row in rows])
        cells = list(counting.held_cells(holds).values())
        sequences = counting.words_of(cells)
        unnamed = list(set(chain.from_iterable(sequences)) - self._names.keys())
        self._name({row.number: row.name for row in batch.tx.get(WORD, batch.key, unnamed)})
        words, synapses = self._count_words(batch, sequences, -1)

        self._unwire(batch, *self._count_cells(batch, cells, -1))
        self._write_word_synapses(batch, synapses)
        for number in words.numbers[words.counts[:, 0] == 0].tolist():
            del self._numbers[self._names.pop(number)]
        self._chains.relink(batch, rows, -1)

    def _name(self, names: dict[int, str]) -> None:
        self._names |= names
        self._numbers.update(zip(names.values(), names, strict=True))

    def _number_words(self, batch: Batch, names: list[str]) -> None:
        """Look up the words' numbers, and give each new word the next one."""
        unmet = [name for name in names if name not in self._numbers]
        self._name({row.number: row.name for row in batch.tx.find(WORD, batch.key, "name", unmet)})
        last = batch.counters.get("lastWord", 0)
        self._name(new := dict(enumerate((name for name in unmet if name not in self._numbers), last + 1)))
        self._wiring.columns.update({number: {} for number in new})
        batch.counters["lastWord"] = last + len(new)

    def _load_columns(self, batch: Batch, words: Neurons) -> None:
        columns = self._wiring.columns
        missing = [number for number in words.numbers.tolist() if number not in columns]
        columns.update({number: {} for number in missing})
        for cell in batch.tx.find(CELL, batch.key, "word", missing):
            columns[cell.word][cell.index] = CellUse(cell.activations, cell.successors)
            self._cell_count += 1

    def _count_words(self, batch: Batch, sequences: list[list[int]], sign: int) -> tuple[Neurons, SynapseChange]:
        """Plan the words' rows. Those of their synapses must wait for the paths between their cells."""
        counted = count_neurons(sequences)
        self._words.meet(batch, counted.numbers)
        words, before = self._words.add_neurons(counted, sign)
        batch.edits.change(WORD, counting.word_rows(words, self._names), before, words.counts)
        gained = (words.counts[:, 0] > 0).sum() - (before[:, 0] > 0).sum()
        batch.counters["words"] = batch.counters.get("words", 0) + int(gained)

        synapses = self._words.add_synapses(batch, count_synapses(sequences), sign)
        paths = {row[:2]: sorted_paths(counting.paths_in(row)) for row in synapses.read if row.paths}
        self._wiring.paths.update(paths)
        self._path_count += sum(map(len, paths.values()))
        return words, synapses

    def _write_word_synapses(self, batch: Batch, synapses: SynapseChange) -> None:
        rows = counting.word_synapse_rows(synapses.after, self._wiring.paths)
        batch.edits.change(ASSOCIATES, rows, synapses.before, synapses.after.gaps)

    def _count_cells(self, batch: Batch, held: list[list[int]], sign: int) -> tuple[Neurons, Synapses]:
        """Plan the rows of cells and their synapses. Return the cells, and the synapses that gain or lose gap 1."""
        counted = count_neurons(held)
        self._cells.meet(batch, counted.numbers)
        synapses, gaps, _ = self._cells.add_synapses(batch, count_synapses(held), sign)
        batch.edits.change(PREDICTS, counting.cell_synapse_rows(synapses), gaps, synapses.gaps)

        turned = (gaps[:, 0] > 0) != (synapses.gaps[:, 0] > 0)
        cells, before = self._cells.add_neurons(counting.with_successors(counted, synapses, turned), sign)
        batch.edits.change(CELL, counting.cell_rows(cells, self._names), before, cells.counts)
        batch.edits.created[IN_COLUMN] += (new := counting.column_rows(cells.numbers[before[:, 0] == 0]))
        self._cell_count += len(new)
        self._path_count += sign * int(turned.sum())
        return cells, Synapses(*(column[turned] for column in synapses))

    def _unwire(self, batch: Batch, cells: Neurons, lost: Synapses) -> None:
        """Take out of the wiring what placement once put there."""
        for source, target in counting.pairs_of(lost):
            pair, path = counting.path_of(source, target)
            self._wiring.paths[pair].remove(path)
        for number, (activations, *_, successors) in zip(*(column.tolist() for column in cells), strict=True):
            if (column := self._wiring.columns.get(number >> CELL_BITS)) is None:
                continue
            if activations:
                column[number & INDEX_MASK] = CellUse(activations, successors)
            else:
                del column[number & INDEX_MASK]
                self._cell_count -= 1
        self._rewire(batch)

    def _rewire(self, batch: Batch) -> None:
        self._wiring = Wiring(self._wiring.columns, self._wiring.paths, batch.settings.cells_per_column)
