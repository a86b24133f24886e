"""Reading a layer. Its declared links say which nodes it has; a layer adds only how names pick some of them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain, product, starmap, zip_longest
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ...dynamics.answering import name_key
from ...dynamics.placement import CELL_BITS, Column
from ...dynamics.pulsing.neuron import permeability
from ...dynamics.synapses import efficiency
from ...dynamics.words import split_words
from .. import limits
from ..engine.kind import Kind
from ..engine.system_tables import Head
from ..kinds.goals.kind import GOALS
from ..kinds.records.kind import RECORDS
from ..kinds.records.tables import ATTRIBUTE
from ..kinds.sentences.kind import SENTENCES
from ..kinds.sentences.tables import (
    ABOUT,
    ASSOCIATES,
    CELL,
    EPISODE,
    HOLDS,
    IN_COLUMN,
    MENTIONS,
    NAME,
    NEXT,
    PREDICTS,
    REPLACES,
    WORD,
)
from ..kinds.sentences.weaving.axons import CELL_AXONS, WORD_AXONS
from ..kinds.sentences.weaving.parsed import number_of
from ..kinds.streams.kind import STREAMS
from ..kinds.streams.tables import CHECKPOINT, NODES, STREAM
from ..stores.backend import PAGE, Transaction
from ..stores.tables import Label, Link, Table, property_name
from .types import Edge, Layer, Node

Found = tuple[Label[Any], Any]
"""A node's label and row."""

_INTERNAL = {"axon", "column", "counts", "current", "digest", "encoder", "lead", "parts", "state", "vector"}
"""Columns that serve loading alone."""


class _SynapseRow(NamedTuple):
    source: int
    target: int
    gaps: list[int]
    efficiency: float


_WORD_SYNAPSES, _CELL_SYNAPSES = (
    Link(link.name, _SynapseRow, link.source, link.target) for link in (ASSOCIATES, PREDICTS)
)
_AXONS = {_WORD_SYNAPSES: WORD_AXONS, _CELL_SYNAPSES: CELL_AXONS}
"""Layers show the synapses of all gaps, so these links are read from the neurons' axons."""


class Reader:
    """One layer of one memory, within a transaction in which its graph stands still."""

    kind: ClassVar[Kind[Any, Any]]
    part: ClassVar[Sequence[Link[Any]]] = ()
    """The links of the layer, if they are not all of its kind's."""

    def __init__(self, tx: Transaction, head: Head) -> None:
        self.tx, self.head, self.key = tx, head, head.key
        self.links = self.part or [table for table in self.kind.tables if isinstance(table, Link)]
        self.labels = list(dict.fromkeys(label for link in self.links for label in (link.source, link.target)))

    def rows(self, label: Label[Any], page: int = PAGE) -> Iterator[Any]:
        """Yield a label's nodes in order of their keys."""
        # An item past the head's count may be part of a commit that is still under way.
        last = self.head.tally(self.kind.name).stored if label is self.kind.items else None
        return chain.from_iterable(self.tx.pages(label, self.key, last=last, size=page))

    def named(self, names: list[str], page: int) -> Iterator[Found]:
        """Yield the nodes that a caller's distinct names stand for, those that matter most first."""
        raise NotImplementedError

    def first(self, page: int) -> Iterator[Found]:
        """Yield every node, the labels taking turns."""
        turns = zip_longest(*(self.rows(label, page) for label in self.labels))
        return ((label, row) for turn in turns for label, row in zip(self.labels, turn, strict=True) if row)

    def leaving(
        self, link: Link[Any], sources: list[Any], limit: int | None = None, targets: Collection[Any] | None = None
    ) -> tuple[list[Any], bool]:
        """Return the links from some nodes, to any or to `targets`, and whether `limit` may have left some unread."""
        if link in _AXONS:
            synapses = _AXONS[link].read(self.tx, self.key, sources).synapses()
            chosen = np.arange(len(synapses.targets))
            if targets is not None and limit:  # The limit then counts only the synapses that are wanted.
                chosen = chosen[np.isin(synapses.targets, list(targets))]
            columns: list[Any] = [column[chosen[:limit]] for column in synapses]
            columns.append(efficiency(columns[-1]).round(6))
            rows = list(starmap(_SynapseRow, zip(*(column.tolist() for column in columns), strict=True)))
        elif link.keyed and targets is not None and limit and len(sources) * len(targets) <= limit:
            return self.tx.get(link, self.key, list(product(sources, targets))), False  # This reads no hub whole.
        else:
            rows = self.tx.find(link, self.key, "source", sources, limit)
        return [row for row in rows if targets is None or row[1] in targets], len(rows) == limit

    def weights(self, link: Link[Any], rows: Sequence[Any], sources: dict[Any, Any]) -> list[float]:
        """Return the weights of links, given the rows of the nodes that they leave."""
        if "efficiency" not in link.columns:
            return [float(getattr(row, "weight", 1)) for row in rows]
        activations = np.array([sources[row.source].activations for row in rows], np.float64)
        efficiencies = np.array([row.efficiency for row in rows], np.float64)
        return permeability(self.head.settings.mechanisms.permeability, activations, efficiencies).round(6).tolist()

    def _find(self, label: Label[Any], column: str, values: list[Any]) -> list[Found]:
        """Return the nodes whose column has one of the values, in the order of the values."""
        order = {value: at for at, value in enumerate(dict.fromkeys(values))}
        rows = self.tx.find(label, self.key, column, list(order))
        return [(label, row) for row in sorted(rows, key=lambda row: (order[getattr(row, column)], row[0]))]


class _Words(Reader):
    kind, part = SENTENCES, (_WORD_SYNAPSES,)

    def named(self, names: list[str], page: int) -> Iterator[Found]:
        return iter(self._find(WORD, "name", [word for name in names for word in split_words(name)]))


class _Minicolumns(_Words):
    part = (_CELL_SYNAPSES, IN_COLUMN)

    def named(self, names: list[str], page: int) -> Iterator[Found]:
        words = list(super().named(names, page))[:page]
        cells = [(index, row.number) for _, row in words for index in Column(row.column).indices()[:page]]
        numbers = [word << CELL_BITS | index for index, word in sorted(cells, key=lambda cell: cell[0])[:page]]
        rows = {row.number: row for row in self.tx.get(CELL, self.key, numbers)}
        return chain(words, ((CELL, rows[number]) for number in numbers))


class _Episodes(Reader):
    kind, part = SENTENCES, (NEXT, HOLDS, REPLACES)

    def named(self, names: list[str], page: int) -> Iterator[Found]:
        stored = self.head.tally(self.kind.name).stored
        return (found for found in self._find(EPISODE, "id", names) if found[1].serial <= stored)


class _Names(Reader):
    """Names, and the episodes that have any."""

    kind, part = SENTENCES, (ABOUT, MENTIONS, REPLACES)

    def named(self, names: list[str], page: int) -> Iterator[Found]:
        """Part of a name stands for the only name that contains it."""
        keys = [key for key in map(name_key, names) if key]
        rows = {row.number: row for row in self.tx.get(NAME, self.key, list(set(map(number_of, keys))))}
        if missing := [key for key in keys if number_of(key) not in rows]:
            stored = [(f" {name_key(row.name)} ", row) for row in self.rows(NAME)]
            for key in missing:
                if len(longer := [row for whole, row in stored if f" {key} " in whole]) == 1:
                    rows[number_of(key)] = longer[0]
        found = [rows[number] for number in map(number_of, keys) if number in rows]
        return ((NAME, row) for row in {row.number: row for row in found}.values())

    def rows(self, label: Label[Any], page: int = PAGE) -> Iterator[Any]:
        if label is not EPISODE:
            yield from super().rows(label, page)
            return
        for rows in self.tx.pages(EPISODE, self.key, last=self.head.mark(self.kind.name).woven, size=page):
            named = {link.source for link in self._links("source", [row.serial for row in rows])}
            yield from (row for row in rows if row.serial in named)

    def first(self, page: int) -> Iterator[Found]:
        """Yield a third of a page of the most used names, then their episodes, those that join most of them first."""
        names = sorted(self.rows(NAME), key=lambda row: (-row.sentences, row.name, row.number))
        size, seen = max(page // 3, 1), set[int]()
        for start in range(0, len(names), size):
            yield from ((NAME, row) for row in names[start : start + size])
            links = self._links("target", [row.number for row in names[start : start + size]], limits.SUBGRAPH_READS)
            joined, turns, taken = Counter(link.source for link in links), {}, Counter[int]()
            for serial, name in sorted(links, key=lambda link: (-joined[link.source], link)):
                taken[name] += 1  # The names take turns, so that the commonest does not fill the picture.
                turns[serial] = min(taken[name], turns.get(serial, taken[name]))
            serials = sorted(turns.keys() - seen, key=lambda serial: (turns[serial], -joined[serial], serial))[:page]
            seen.update(serials)
            rows = {row.serial: row for row in self.tx.get(EPISODE, self.key, serials)}
            yield from ((EPISODE, rows[serial]) for serial in serials)

    def _links(self, column: str, keys: list[int], limit: int | None = None) -> list[Any]:
        return [row for link in (ABOUT, MENTIONS) for row in self.tx.find(link, self.key, column, keys, limit)]


class _Records(Reader):
    kind = RECORDS

    def named(self, names: list[str], page: int) -> Iterator[Found]:
        return iter(self._find(ATTRIBUTE, "name", names))


class _Streams(Reader):
    """Only current checkpoints: the store may also hold half of the next, or what a deleted stream has left."""

    kind = STREAMS

    @cached_property
    def _checkpoints(self) -> list[Any]:
        found = []
        for page in self.tx.pages(CHECKPOINT, self.key):
            live = {row.stream for row in self.tx.get(STREAM, self.key, [row.name for row in page])}
            found += (row for row in page if row.stream in live)
        return found

    def rows(self, label: Label[Any], page: int = PAGE) -> Iterator[Any]:
        if label not in NODES:
            yield from self._checkpoints
            return
        for each in self._checkpoints:
            yield from chain.from_iterable(self.tx.pages(label, self.key, each.after_node, each.last_node, page))

    def named(self, names: list[str], page: int) -> Iterator[Found]:
        self._checkpoints = [each for each in self._checkpoints if each.name in names]
        return self.first(page)


class _Goals(Reader):
    kind = GOALS

    def named(self, names: list[str], page: int) -> Iterator[Found]:
        return ((label, row) for label in self.labels for row in sorted(self.tx.get(label, self.key, names)))


READERS: dict[Layer, type[Reader]] = {
    Layer.WORDS: _Words,
    Layer.MINICOLUMNS: _Minicolumns,
    Layer.EPISODES: _Episodes,
    Layer.NAMES: _Names,
    Layer.RECORDS: _Records,
    Layer.STREAMS: _Streams,
    Layer.GOALS: _Goals,
}


def node_of(label: Label[Any], row: Any) -> Node:
    name = row.name if "name" in label.columns else row.id
    return Node(_id(label, row[0]), label.name, name, _properties(label, row, 1))


def edge_of(link: Link[Any], row: Any, weight: float) -> Edge:
    return Edge(_id(link.source, row[0]), _id(link.target, row[1]), link.name, weight, _properties(link, row, 2))


def _id(label: Label[Any], key: Any) -> str:
    return f"{label.name}:{key}"


def _properties(table: Table[Any], row: Any, keys: int) -> dict[str, Any]:
    """Return the columns after the keys, named as Neo4j Browser shows them."""
    given = list(zip(table.columns, row, strict=True))[keys:]
    return {
        property_name(column): value
        for column, value in given
        if value is not None and column != "name" and column not in _INTERNAL
    }
