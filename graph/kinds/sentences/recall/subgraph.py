"""The part of a memory's graph that has fired so far, and the network that reads the rest from the store."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic, NamedTuple, TypeVar

from .....dynamics.placement import CELL_BITS
from .....dynamics.pulsing import Axon, Cell, Links, Word, WordSynapse
from .....dynamics.synapses import count_synapses
from ....stores.backend import Transaction
from ....stores.tables import Link
from ..tables import ASSOCIATES, CELL, HOLDS, PREDICTS, WORD, CellRow
from ..weaving import counting

Key = TypeVar("Key")
Value = TypeVar("Value")

_ENTRY_BYTES = 300
_BYTES_PER_LINKED_CELL = 170

_MOST_FOLLOWED = 200
"""After more new sentences than this, too little of a subgraph is left to be worth picking out."""


class _SynapseRow(NamedTuple):
    """As much of a synapse as an axon needs."""

    source: int
    target: int
    gaps: list[int]


_WORD_SYNAPSES, _CELL_SYNAPSES = (replace(link, row=_SynapseRow) for link in (ASSOCIATES, PREDICTS))


class Version(NamedTuple):
    """How far consolidation has come with the sentences. Their graph changes only when this does."""

    woven: int = 0
    erased: int = 0


class NotLoadedError(Exception):
    """A network with no transaction was asked for something that its subgraph lacks."""


class _Shelf(Generic[Key, Value]):
    """Loaded values of one sort, and the memory that they take."""

    def __init__(self, size: Callable[[Value], int] = lambda _: 0) -> None:
        self.values: dict[Key, Value] = {}
        self.nbytes = 0
        self._size = size

    def add(self, values: Mapping[Key, Value]) -> None:
        self.drop(values)
        self.values.update(values)
        self.nbytes += sum(_ENTRY_BYTES + self._size(value) for value in values.values())

    def drop(self, keys: Iterable[Key]) -> None:
        for key in keys:
            if key in self.values:
                self.nbytes -= _ENTRY_BYTES + self._size(self.values.pop(key))


class Subgraph:
    """What was read from one version of a graph, including what was looked for and is not there."""

    def __init__(self) -> None:
        self.version = Version()
        self.clear()

    def clear(self) -> None:
        self.names = _Shelf[str, Word | None]()
        self.words = _Shelf[int, Word]()
        self.cells = _Shelf[int, Cell]()
        self.columns = _Shelf[int, list[Cell]](lambda cells: _ENTRY_BYTES * len(cells))
        self.word_axons = _Shelf[int, Axon](lambda axon: axon.nbytes)
        self.cell_axons = _Shelf[int, Axon](lambda axon: axon.nbytes)
        self.synapses = _Shelf[counting.Pair, WordSynapse | None](_synapse_bytes)

    @property
    def nbytes(self) -> int:
        shelves = self.names, self.words, self.cells, self.columns, self.word_axons, self.cell_axons, self.synapses
        return sum(shelf.nbytes for shelf in shelves)

    def follow(self, tx: Transaction, key: str, version: Version) -> None:
        """Drop what has changed up to the version that the transaction shows."""
        new = range(self.version.woven + 1, version.woven + 1)
        # An erased sentence leaves no record of the cells that held it.
        if version.erased != self.version.erased or len(new) > _MOST_FOLLOWED:
            self.clear()
        elif new and self.nbytes:
            self._drop_touched(list(counting.held_cells(tx.find(HOLDS, key, "source", list(new))).values()))
        self.version = version

    def _drop_touched(self, held: list[list[int]]) -> None:
        """Drop the neurons that hold some new sentences, and the synapses that leave them."""
        cells = {cell for sentence in held for cell in sentence}
        words = {cell >> CELL_BITS for cell in cells}
        self.names.drop([name for name, word in self.names.values.items() if word is None or word.id in words])
        for shelf in self.words, self.columns, self.word_axons:
            shelf.drop(words)
        for shelf in self.cells, self.cell_axons:
            shelf.drop(cells)
        self.synapses.drop(counting.pairs_of(count_synapses(counting.words_of(held))))


class StoredNetwork:
    """The `Network` that recall runs on. What its subgraph lacks is read in the transaction, and kept."""

    def __init__(self, subgraph: Subgraph, key: str, tx: Transaction | None = None) -> None:
        self._subgraph, self._key, self._tx = subgraph, key, tx

    def words_named(self, names: Sequence[str]) -> Sequence[Word | None]:
        return self._take(self._subgraph.names, names, self._read_names)

    def words(self, ids: Sequence[int]) -> Sequence[Word]:
        return self._take(self._subgraph.words, ids, self._read_words)

    def cells(self, ids: Sequence[int]) -> Sequence[Cell]:
        return self._take(self._subgraph.cells, ids, self._read_cells)

    def column(self, word: int) -> Sequence[Cell]:
        return self._take(self._subgraph.columns, [word], self._read_column)[0]

    def word_axons(self, ids: Sequence[int]) -> Sequence[Axon]:
        return self._take(self._subgraph.word_axons, ids, lambda tx, ids: self._read_axons(tx, _WORD_SYNAPSES, ids))

    def cell_axons(self, ids: Sequence[int]) -> Sequence[Axon]:
        return self._take(self._subgraph.cell_axons, ids, lambda tx, ids: self._read_axons(tx, _CELL_SYNAPSES, ids))

    def word_synapses(self, pairs: Sequence[counting.Pair]) -> Sequence[WordSynapse | None]:
        return self._take(self._subgraph.synapses, pairs, self._read_synapses)

    def _take(
        self,
        shelf: _Shelf[Key, Value],
        keys: Sequence[Key],
        read: Callable[[Transaction, list[Key]], Mapping[Key, Value]],
    ) -> list[Value]:
        values = shelf.values
        try:
            return [values[key] for key in keys]
        except KeyError:
            if self._tx is None:
                raise NotLoadedError from None
        shelf.add(read(self._tx, [key for key in dict.fromkeys(keys) if key not in values]))
        return [values[key] for key in keys]

    def _read_names(self, tx: Transaction, names: list[str]) -> dict[str, Word | None]:
        words = {row.name: Word(*row) for row in tx.find(WORD, self._key, "name", names)}
        self._subgraph.words.add({word.id: word for word in words.values()})
        return {name: words.get(name) for name in names}

    def _read_words(self, tx: Transaction, ids: list[int]) -> dict[int, Word]:
        return {row.number: Word(*row) for row in tx.get(WORD, self._key, ids)}

    def _read_cells(self, tx: Transaction, ids: list[int]) -> dict[int, Cell]:
        return {row.number: _cell(row) for row in tx.get(CELL, self._key, ids)}

    def _read_column(self, tx: Transaction, words: list[int]) -> dict[int, list[Cell]]:
        return {word: list(map(_cell, tx.find(CELL, self._key, "word", [word]))) for word in words}

    def _read_axons(self, tx: Transaction, link: Link[Any], ids: list[int]) -> dict[int, Axon]:
        leaving: dict[int, list[_SynapseRow]] = {source: [] for source in ids}
        for row in tx.find(link, self._key, "source", ids):
            leaving[row.source].append(row)
        return {
            source: Axon([row.target for row in rows], [row.gaps for row in rows]) for source, rows in leaving.items()
        }

    def _read_synapses(self, tx: Transaction, pairs: list[counting.Pair]) -> dict[counting.Pair, WordSynapse | None]:
        rows = tx.get(ASSOCIATES, self._key, pairs)
        found = {(row.source, row.target): WordSynapse(row.gaps, Links(counting.paths_in(row))) for row in rows}
        return {pair: found.get(pair) for pair in pairs}


class EmptyNetwork(StoredNetwork):
    """The network of a memory that does not exist."""

    def __init__(self) -> None:
        super().__init__(Subgraph(), "")

    def words_named(self, names: Sequence[str]) -> Sequence[Word | None]:
        return [None] * len(names)


def _cell(row: CellRow) -> Cell:
    return Cell(row.number, row.activations, row.starts, row.ends)


def _synapse_bytes(synapse: WordSynapse | None) -> int:
    if synapse is None:
        return 0
    return _ENTRY_BYTES + _BYTES_PER_LINKED_CELL * (len(synapse.links.sources) + len(synapse.links.targets))
