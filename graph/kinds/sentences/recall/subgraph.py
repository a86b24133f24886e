"""The part of a memory's graph that has fired so far, and the network that reads the rest from the store."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from .....dynamics.placement import CELL_BITS, Column, Pair, unpack_paths
from .....dynamics.pulsing import Axon, Cell, Links, Word, axons_of
from ....stores.backend import Transaction
from ..tables import ASSOCIATES, CELL, HOLDS, WORD
from ..weaving.axons import CELL_AXONS, WORD_AXONS, PackedAxon
from ..weaving.spelling import held_cells, words_of

Key = TypeVar("Key")
Value = TypeVar("Value")

_ENTRY_BYTES = 300
_BYTES_PER_LINKED_CELL = 170

_READ_AHEAD = 60
"""If a cell that fires has at most this many synapses, their targets are read with the next cell that is missing."""

_MOST_FOLLOWED = 200
"""After more new sentences than this, most of a subgraph is outdated, so all of it is dropped."""


class _WordRow(NamedTuple):
    """A word without its packed columns."""

    number: int
    name: str
    activations: int
    starts: int
    ends: int


class _ColumnRow(NamedTuple):
    number: int
    column: bytes


class _CellRow(NamedTuple):
    """A cell without its packed synapses."""

    number: int
    activations: int
    starts: int
    ends: int


_WORDS, _COLUMNS, _CELLS = WORD.narrowed(_WordRow), WORD.narrowed(_ColumnRow), CELL.narrowed(_CellRow)


class Version(NamedTuple):
    """How far consolidation has come with the sentences. Their graph changes only when this does."""

    woven: int = 0
    erased: int = 0


class NotLoadedError(Exception):
    """A network with no transaction was asked for something that its subgraph lacks."""


class _Cache(Generic[Key, Value]):
    """Loaded values of one type, and the memory that they take."""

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
        self.names = _Cache[str, Word | None]()
        self.words = _Cache[int, Word]()
        self.cells = _Cache[int, Cell]()
        self.columns = _Cache[int, list[Cell]](lambda cells: _ENTRY_BYTES * len(cells))
        self.word_axons = _Cache[int, Axon](lambda axon: axon.nbytes)
        self.cell_axons = _Cache[int, Axon](lambda axon: axon.nbytes)
        self.packed_axons = _Cache[int, PackedAxon](lambda packed: len(packed[1]))
        """Those of the cells. They come with a cell's node, and are unpacked if it fires."""
        self.links = _Cache[Pair, Links](
            lambda links: _BYTES_PER_LINKED_CELL * (len(links.sources) + len(links.targets))
        )

    @property
    def nbytes(self) -> int:
        caches = self.names, self.words, self.cells, self.columns, self.word_axons, self.cell_axons, self.links
        return sum(cache.nbytes for cache in caches) + self.packed_axons.nbytes

    def follow(self, tx: Transaction, key: str, version: Version) -> None:
        """Drop what has changed up to the version that the transaction shows."""
        new = range(self.version.woven + 1, version.woven + 1)
        # An erased sentence leaves no record of the cells that held it.
        if version.erased != self.version.erased or len(new) > _MOST_FOLLOWED:
            self.clear()
        elif new and self.nbytes:
            self._drop_touched(list(held_cells(tx.find(HOLDS, key, "source", list(new))).values()))
        self.version = version

    def _drop_touched(self, held: list[list[int]]) -> None:
        """Drop the neurons that hold some new sentences, and the synapses that leave them."""
        cells = {cell for sentence in held for cell in sentence}
        words = {cell >> CELL_BITS for cell in cells}
        self.names.drop([name for name, word in self.names.values.items() if word is None or word.id in words])
        for cache in self.words, self.columns, self.word_axons:
            cache.drop(words)
        for cache in self.cells, self.cell_axons, self.packed_axons:
            cache.drop(cells)
        self.links.drop(pair for sentence in words_of(held) for pair in pairwise(sentence))


class StoredNetwork:
    """The `Network` that recall runs on. What its subgraph lacks is read in the transaction, and kept."""

    def __init__(self, subgraph: Subgraph, key: str, tx: Transaction | None = None) -> None:
        self._subgraph, self._key, self._tx = subgraph, key, tx
        self._likely: list[int] = []
        """Cells that may fire soon. Reading them ahead saves most of the round trips along a sentence."""

    def words_named(self, names: Sequence[str]) -> Sequence[Word | None]:
        return self._take(self._subgraph.names, names, self._read_names)

    def words(self, ids: Sequence[int]) -> Sequence[Word]:
        return self._take(self._subgraph.words, ids, self._read_words)

    def cells(self, ids: Sequence[int]) -> Sequence[Cell]:
        return self._take(self._subgraph.cells, ids, self._read_cells)

    def column(self, word: int) -> Sequence[Cell]:
        return self._take(self._subgraph.columns, [word], self._read_column)[0]

    def word_axons(self, ids: Sequence[int]) -> Sequence[Axon]:
        return self._take(self._subgraph.word_axons, ids, self._read_word_axons)

    def cell_axons(self, ids: Sequence[int]) -> Sequence[Axon]:
        return self._take(self._subgraph.cell_axons, ids, self._read_cell_axons)

    def links(self, pairs: Sequence[Pair]) -> Sequence[Links]:
        return self._take(self._subgraph.links, pairs, self._read_links)

    def _take(
        self,
        cache: _Cache[Key, Value],
        keys: Sequence[Key],
        read: Callable[[Transaction, list[Key]], Mapping[Key, Value]],
    ) -> list[Value]:
        values = cache.values
        try:
            return [values[key] for key in keys]
        except KeyError:
            if self._tx is None:
                raise NotLoadedError from None
        cache.add(read(self._tx, [key for key in dict.fromkeys(keys) if key not in values]))
        return [values[key] for key in keys]

    def _read_names(self, tx: Transaction, names: list[str]) -> dict[str, Word | None]:
        words = {row.name: Word(*row) for row in tx.find(_WORDS, self._key, "name", names)}
        self._subgraph.words.add({word.id: word for word in words.values()})
        return {name: words.get(name) for name in names}

    def _read_words(self, tx: Transaction, ids: list[int]) -> dict[int, Word]:
        return {row.number: Word(*row) for row in tx.get(_WORDS, self._key, ids)}

    def _read_cells(self, tx: Transaction, ids: list[int]) -> dict[int, Cell]:
        likely, self._likely = [cell for cell in self._likely if cell not in self._subgraph.cells.values], []
        rows = tx.get(CELL, self._key, list({*ids, *likely}))
        self._subgraph.packed_axons.add({row.number: (row.parts, row.axon) for row in rows})
        return {row.number: Cell(row.number, row.activations, row.starts, row.ends) for row in rows}

    def _read_column(self, tx: Transaction, words: list[int]) -> dict[int, list[Cell]]:
        columns = {}
        for word, column in tx.get(_COLUMNS, self._key, words):
            ids = [word << CELL_BITS | index for index in Column(column).indices()]
            columns[word] = [Cell(*row) for row in tx.get(_CELLS, self._key, ids)]
        return columns

    def _read_word_axons(self, tx: Transaction, ids: list[int]) -> dict[int, Axon]:
        return dict(zip(ids, axons_of(ids, WORD_AXONS.read(tx, self._key, ids).synapses()), strict=True))

    def _read_cell_axons(self, tx: Transaction, ids: list[int]) -> dict[int, Axon]:
        self.cells(ids)
        counts = CELL_AXONS.counts(tx, self._key, {cell: self._subgraph.packed_axons.values[cell] for cell in ids})
        axons = axons_of(ids, counts.synapses())
        if len(targets := axons[-1].targets) <= _READ_AHEAD:
            self._likely += targets.tolist()
        return dict(zip(ids, axons, strict=True))

    def _read_links(self, tx: Transaction, pairs: list[Pair]) -> dict[Pair, Links]:
        paths = {row[:2]: row.paths for row in tx.get(ASSOCIATES, self._key, pairs)}
        return {pair: Links(unpack_paths(paths.get(pair, b""))) for pair in pairs}


class EmptyNetwork(StoredNetwork):
    """The network of a memory that does not exist."""

    def __init__(self) -> None:
        super().__init__(Subgraph(), "")

    def words_named(self, names: Sequence[str]) -> Sequence[Word | None]:
        return [None] * len(names)
