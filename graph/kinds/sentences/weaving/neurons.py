"""Weaving episodes into words, cells and synapses, and subtracting them again.

Rows and sequences are plain tuples, which the garbage collector stops visiting after its first pass.
"""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np

from .....dynamics.placement import CELL_BITS, INDEX_MASK, Column, Pair, Wiring, pack_paths, unpack_paths
from .....dynamics.synapses import GapCounts, Neurons, count_sequences
from ....engine.kind import Batch
from ....stores.tables import Label
from ..tables import ASSOCIATES, CELL, HOLDS, IN_COLUMN, PREDICTS, WORD, EpisodeRow, WordRow
from .axons import CELL_AXONS, WORD_AXONS, AxonTables, PackedAxon
from .spelling import held_cells, words_of, woven_words

State = tuple[int, int, int, int, bytes]
"""What words and cells have in common: activations, starts, ends, parts and axon."""

_STATE = slice(2, 7)
_UNSTORED: State = 0, 0, 0, 0, b""

_BYTES_PER_WORD = 700
_BYTES_PER_CELL = 250
_BYTES_PER_PAIR = 300
_BYTES_PER_PATH = 20


class _States:
    """The stored state of the words, or of the cells, that the builder has cached."""

    def __init__(self, tables: AxonTables) -> None:
        self._tables = tables
        self.of: dict[int, State] = {}
        self.axon_bytes = 0

    def keep(self, rows: Sequence[Any]) -> None:
        self.of.update((row.number, row[_STATE]) for row in rows)
        self.axon_bytes += sum(len(row.axon) for row in rows)

    def add(self, batch: Batch, neurons: Neurons, counted: GapCounts) -> tuple[list[int], list[Sequence[Any]]]:
        """Add counts. Return the neurons' activations before that, and the columns of their new states."""
        numbers = neurons.numbers.tolist()
        old = list(map(self.of.get, numbers, repeat(_UNSTORED)))
        return self._set(numbers, old, neurons.counts, self._tables.add(batch, numbers, _axons(old), counted))

    def subtract(
        self, batch: Batch, neurons: Neurons, counted: GapCounts
    ) -> tuple[list[int], list[Sequence[Any]], GapCounts]:
        """Like `add`, but also return the counts that are left."""
        numbers = neurons.numbers.tolist()
        old = list(map(self.of.__getitem__, numbers))
        axons, left = self._tables.subtract(batch, numbers, _axons(old), counted)
        return *self._set(numbers, old, -neurons.counts, axons), left

    def _set(
        self, numbers: list[int], old: list[State], change: Any, axons: list[PackedAxon]
    ) -> tuple[list[int], list[Sequence[Any]]]:
        before: list[list[Any]] = [[state[at] for state in old] for at in range(3)]
        after = np.array(before, np.int64) + change.T
        if (after < 0).any():
            raise LookupError(f"{self._tables.neurons.name} nodes count too little; run `pulsemem repair`.")
        columns = [*after.tolist(), [parts for parts, _ in axons], [axon for _, axon in axons]]
        self.of.update(zip(numbers, zip(*columns, strict=True), strict=True))
        self.axon_bytes += sum(map(len, columns[-1])) - sum([len(state[-1]) for state in old])
        return before[0], columns


class NeuronBuilder:
    """A batch reads only the words, cells and pairs of words that it touches, unless they are cached."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._names: dict[int, str] = {}
        self._words, self._cells = _States(WORD_AXONS), _States(CELL_AXONS)
        self._wiring = Wiring({}, {})
        self._followed: dict[Pair, int] = {}
        """How often one word directly followed another."""
        self._last_older_word: int | None = None
        """The builder made every word with a higher number, so it has all their cells and pairs cached."""
        self._wiring_bytes = 0

    @property
    def nbytes(self) -> int:
        entries = len(self._names) * _BYTES_PER_WORD + len(self._cells.of) * _BYTES_PER_CELL
        axons = self._words.axon_bytes + self._cells.axon_bytes
        return entries + axons + len(self._followed) * _BYTES_PER_PAIR + self._wiring_bytes

    def weave(self, batch: Batch, rows: Sequence[EpisodeRow]) -> None:
        spelled = [tuple(woven_words(row)) for row in rows]
        self._number_words(batch, list(dict.fromkeys(chain.from_iterable(spelled))))
        sequences = [tuple(map(self._numbers.__getitem__, names)) for names in spelled]
        words, word_counts = count_sequences(sequences)
        pairs, times = self._load_pairs(batch, word_counts)

        held = [tuple(self._wiring.place(each, batch.settings.cells_per_column)) for each in sequences]
        for row, cells in zip(rows, held, strict=True):
            batch.edits.created[HOLDS] += zip(repeat(row.serial), cells, range(len(cells)))
        batch.edits.created[PREDICTS] += self._wiring.new_synapses
        self._wiring_bytes += _BYTES_PER_PATH * len(self._wiring.new_synapses)
        self._wiring.new_synapses.clear()

        cells, cell_counts = count_sequences(held)
        self._load_cells(batch, cells, added=True)
        self._plan_cells(batch, cells, *self._cells.add(batch, cells, cell_counts))
        self._plan_words(batch, words, *self._words.add(batch, words, word_counts))
        self._plan_pairs(batch, pairs, times)

    def unweave(self, batch: Batch, rows: Sequence[EpisodeRow]) -> None:
        found = held_cells(batch.tx.find(HOLDS, batch.key, "source", [row.serial for row in rows]))
        held = [found.get(row.serial, []) for row in rows]
        if list(map(len, held)) != [len(woven_words(row)) for row in rows]:
            raise LookupError("Episodes are not spelled by their cells; run `pulsemem repair`.")
        words, word_counts = count_sequences(words_of(held))
        unread = [number for number in words.numbers.tolist() if number not in self._names]
        self._keep_words(batch, batch.tx.get(WORD, batch.key, unread))
        pairs, times = self._load_pairs(batch, word_counts)

        cells, cell_counts = count_sequences(held)
        self._load_cells(batch, cells, added=False)
        before, states, left = self._cells.subtract(batch, cells, cell_counts)
        lost = sorted(set(adjacent(cell_counts)[0]).difference(adjacent(left)[0]))
        batch.edits.deleted[PREDICTS] += lost
        for source, target in lost:
            self._wiring.unlink(source, target)
        for cell, activations in zip(cells.numbers.tolist(), cells.counts[:, 0].tolist(), strict=True):
            self._wiring.columns[cell >> CELL_BITS].change(cell & INDEX_MASK, -activations, 0)
        self._plan_cells(batch, cells, before, states)
        self._plan_words(batch, words, *self._words.subtract(batch, words, word_counts)[:2])
        self._plan_pairs(batch, pairs, [-count for count in times])

        for cell in cells.numbers.tolist():
            if not self._cells.of[cell][0]:
                del self._cells.of[cell]
        for word in words.numbers.tolist():
            if not self._words.of[word][0]:
                del self._numbers[self._names.pop(word)], self._words.of[word], self._wiring.columns[word]

    def _keep_words(self, batch: Batch, rows: list[WordRow]) -> None:
        if self._last_older_word is None:
            self._last_older_word = batch.counters.get("lastWord", 0)
        self._words.keep(rows)
        for row in rows:
            self._name(row.number, row.name, Column(row.column))
            self._wiring_bytes += len(row.column)

    def _name(self, number: int, name: str, column: Column) -> None:
        self._numbers[name], self._names[number], self._wiring.columns[number] = number, name, column

    def _number_words(self, batch: Batch, names: list[str]) -> None:
        """Look up the words' numbers, and give each new word the next one."""
        unknown = [name for name in names if name not in self._numbers]
        self._keep_words(batch, batch.tx.find(WORD, batch.key, "name", unknown) if self._last_older_word != 0 else [])
        last = batch.counters.get("lastWord", 0)
        for name in unknown:
            if name not in self._numbers:
                self._name(last := last + 1, name, Column())
        batch.counters["lastWord"] = last

    def _load_pairs(self, batch: Batch, counted: GapCounts) -> tuple[list[Pair], list[int]]:
        """Read what is stored of the adjacent words among some counts. Return those pairs, and their counts."""
        pairs, times = adjacent(counted)
        if older := self._last_older_word:
            unread = [pair for pair in pairs if max(pair) <= older and pair not in self._followed]
            for row in batch.tx.get(ASSOCIATES, batch.key, unread):
                self._followed[pair := row[:2]], self._wiring.paths[pair] = row.gaps[0], unpack_paths(row.paths)
                self._wiring_bytes += len(row.paths)
        return pairs, times

    def _load_cells(self, batch: Batch, cells: Neurons, added: bool) -> None:
        """Read the cells that are stored and not cached. If `added`, the columns count these activations already."""
        if self._last_older_word:
            columns, cached = self._wiring.columns, self._cells.of
            unread = [
                cell
                for cell, activations in zip(cells.numbers.tolist(), cells.counts[:, 0].tolist(), strict=True)
                if cell not in cached
                and columns[cell >> CELL_BITS].activations(cell & INDEX_MASK) > added * activations
            ]
            if len(rows := batch.tx.get(CELL, batch.key, unread)) < len(unread):
                raise LookupError("Cell nodes are missing from the store; run `pulsemem repair`.")
            self._cells.keep(rows)

    def _plan_cells(self, batch: Batch, cells: Neurons, before: list[int], states: list[Sequence[Any]]) -> None:
        numbers, words = cells.numbers.tolist(), (cells.numbers >> CELL_BITS).tolist()
        indices = (cells.numbers & INDEX_MASK).tolist()
        successors = map(Column.successors, map(self._wiring.columns.__getitem__, words), indices)
        rows = zip(numbers, map(self._names.__getitem__, words), *states, indices, successors, strict=True)
        _plan(batch, CELL, list(rows), before)
        batch.edits.created[IN_COLUMN] += [
            (cell, word) for cell, word, was in zip(numbers, words, before, strict=True) if not was
        ]

    def _plan_words(self, batch: Batch, words: Neurons, before: list[int], states: list[Sequence[Any]]) -> None:
        numbers = words.numbers.tolist()
        columns = map(bytes, map(self._wiring.columns.__getitem__, numbers))
        _plan(
            batch,
            WORD,
            list(zip(numbers, map(self._names.__getitem__, numbers), *states, columns, strict=True)),
            before,
        )
        batch.counters["words"] = batch.counters.get("words", 0) + before.count(0) - states[0].count(0)

    def _plan_pairs(self, batch: Batch, pairs: list[Pair], changes: list[int]) -> None:
        followed, paths, edits = self._followed, self._wiring.paths, batch.edits
        created, updated = edits.created[ASSOCIATES], edits.updated[ASSOCIATES]
        gaps: dict[int, tuple[int]] = {}  # A row is only left alone by the garbage collector if its parts are.
        for pair, change in zip(pairs, changes, strict=True):
            was = followed.get(pair, 0)
            if count := was + change:
                followed[pair] = count
                row = *pair, gaps.get(count) or gaps.setdefault(count, (count,)), float(count), pack_paths(paths[pair])
                (updated if was else created).append(row)
            else:
                edits.deleted[ASSOCIATES].append(pair)
                del followed[pair], paths[pair]


def adjacent(counted: GapCounts) -> tuple[list[Pair], list[int]]:
    """Return the sources and targets of summed gap-1 counts, and those counts."""
    sources, targets, _, counts = counted.where((counted.gaps == 0).nonzero()[0])
    return list(zip(sources.tolist(), targets.tolist(), strict=True)), counts.tolist()


def _axons(states: list[State]) -> list[PackedAxon]:
    return [state[3:] for state in states]


def _plan(batch: Batch, label: Label[Any], rows: list[tuple[Any, ...]], before: list[int]) -> None:
    """Plan the writing of neurons, given their earlier activations. A neuron is stored while it has any."""
    created, updated, deleted = batch.edits.created[label], batch.edits.updated[label], batch.edits.deleted[label]
    for row, was in zip(rows, before, strict=True):
        if row[2]:
            (updated if was else created).append(row)
        else:
            deleted.append(row[0])
