"""Weaving episodes into words, cells and synapses, and subtracting them again."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from ...dynamics.placement import CELL_BITS, INDEX_MASK, CellUse, Wiring
from ...dynamics.synapses import count_synapses
from ...dynamics.words import split_words
from ..kind import Batch, Loom
from ..stores.tables import PairRow
from . import counting
from .chains import Chains
from .counting import Pair
from .tables import ASSOCIATES, CELL, HOLDS, IN_COLUMN, PREDICTS, WORD, EpisodeRow, HoldsRow, WordRow

_BYTES_PER_CELL = 250


class _WordSynapses:
    """The synapses between a batch's words: what the batch counts, and what is stored."""

    def __init__(self, batch: Batch, sequences: list[list[int]], words: dict[int, WordRow]) -> None:
        self.counted = count_synapses(sequences)
        known = [(a, b) for a, b in counting.pairs_of(self.counted) if words[a].activations and words[b].activations]
        self.stored = batch.tx.get(ASSOCIATES, batch.key, known)
        self.paths: dict[Pair, set[int]] = {
            (row.source, row.target): set(row.paths) for row in self.stored if row.paths
        }


class SentenceLoom(Loom[EpisodeRow]):
    """A batch reads only the words, cells and synapses that it touches. Whole columns are read once, and kept."""

    def __init__(self) -> None:
        self._columns: dict[int, dict[int, CellUse]] = {}
        self._cell_count = 0
        self._chains = Chains()

    @property
    def nbytes(self) -> int:
        return self._cell_count * _BYTES_PER_CELL + self._chains.nbytes

    def weave(self, batch: Batch, rows: Sequence[EpisodeRow]) -> bool:
        spelled = [split_words(row.name) for row in rows]
        by_name = _number_words(batch, list(dict.fromkeys(chain.from_iterable(spelled))))
        words = {row.number: row for row in by_name.values()}
        sequences = [[by_name[name].number for name in names] for names in spelled]
        synapses = _WordSynapses(batch, sequences, words)

        self._load_columns(batch, words)
        wiring = Wiring(self._columns, synapses.paths, batch.settings.cells_per_column)
        cells = [wiring.place(sequence) for sequence in sequences]
        batch.edits.created[HOLDS] += (
            HoldsRow(row.serial, cell, position)
            for row, held in zip(rows, cells, strict=True)
            for position, cell in enumerate(held)
        )
        self._count(batch, cells, words, synapses, 1)
        self._chains.relink(batch, rows, 1)
        return True

    def unweave(self, batch: Batch, rows: Sequence[EpisodeRow]) -> None:
        holds = batch.tx.find(HOLDS, batch.key, "source", [row.serial for row in rows])
        cells = list(counting.held_cells(holds).values())
        sequences = counting.words_of(cells)
        words = {row.number: row for row in batch.tx.get(WORD, batch.key, list(set(chain.from_iterable(sequences))))}
        self._count(batch, cells, words, _WordSynapses(batch, sequences, words), -1)
        self._chains.relink(batch, rows, -1)

    def _load_columns(self, batch: Batch, words: dict[int, WordRow]) -> None:
        missing = [row for number, row in words.items() if number not in self._columns]
        self._columns |= {row.number: {} for row in missing}
        for cell in batch.tx.find(CELL, batch.key, "word", [row.number for row in missing if row.activations]):
            self._columns[cell.word][cell.index] = CellUse(cell.activations, cell.successors)
            self._cell_count += 1

    def _count(
        self, batch: Batch, cells: list[list[int]], words: dict[int, WordRow], synapses: _WordSynapses, sign: int
    ) -> None:
        """Plan the adding or subtracting of sentences, given the cells that hold them."""
        self._count_cells(batch, cells, words, synapses.paths, sign)
        stored = [row for row in words.values() if row.activations]
        counted = counting.count_neurons(words, counting.words_of(cells), sign)
        batch.edits.replace(WORD, stored, counted)
        batch.counters["words"] = batch.counters.get("words", 0) + len(counted) - len(stored)
        summed = counting.add_gaps(synapses.counted, synapses.stored, sign)
        batch.edits.replace(ASSOCIATES, synapses.stored, counting.word_synapse_rows(summed, synapses.paths))

    def _count_cells(
        self, batch: Batch, cells: list[list[int]], words: dict[int, WordRow], paths: dict[Pair, set[int]], sign: int
    ) -> None:
        numbers = list(set(chain.from_iterable(cells)))
        stored = {row.number: row for row in batch.tx.get(CELL, batch.key, numbers)}
        synapses = count_synapses(cells)
        known = [(a, b) for a, b in counting.pairs_of(synapses) if a in stored and b in stored]
        before = batch.tx.get(PREDICTS, batch.key, known)
        after = counting.cell_synapse_rows(counting.add_gaps(synapses, before, sign))
        batch.edits.replace(PREDICTS, before, after)

        successors: Counter[int] = Counter()
        adjacent = [{(row.source, row.target) for row in rows if row.gaps[0]} for rows in (before, after)]
        for source, target in adjacent[0] ^ adjacent[1]:
            successors[source] += sign
            if sign < 0:  # Placement has already added the new paths.
                pair, path = counting.path_of(source, target)
                paths[pair].remove(path)

        neurons = {number: stored.get(number) or counting.unused_cell(number, words) for number in numbers}
        counted = {
            row.number: row._replace(successors=row.successors + successors[row.number])
            for row in counting.count_neurons(neurons, cells, sign)
        }
        batch.edits.replace(CELL, stored.values(), counted.values())
        batch.edits.created[IN_COLUMN] += (PairRow(number, number >> CELL_BITS) for number in counted.keys() - stored)

        for number in numbers:
            if (column := self._columns.get(number >> CELL_BITS)) is None:
                continue
            if row := counted.get(number):
                column[row.index] = CellUse(row.activations, row.successors)
            else:
                del column[number & INDEX_MASK]
            self._cell_count += (number in counted) - (number in stored)


def _number_words(batch: Batch, names: list[str]) -> dict[str, WordRow]:
    """Return the stored words, and for each new one a row with the next number and no activations."""
    words = {row.name: row for row in batch.tx.find(WORD, batch.key, "name", names)}
    for name in names:
        if name not in words:
            batch.counters["lastWord"] = batch.counters.get("lastWord", 0) + 1
            words[name] = WordRow(batch.counters["lastWord"], name)
    return words
