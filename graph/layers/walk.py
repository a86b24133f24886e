"""Picking a bounded part of a layer: some nodes, those that they lead to, and the edges between them all."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from .. import limits
from ..stores.tables import Label, Link
from .readers import Found, Reader, edge_of, node_of
from .types import Subgraph

WeightedLink = tuple[Link[Any], Any, float]
"""A link's table, row and weight."""


class Walk:
    """Gathers up to `limit` nodes. It records whether a limit left anything out."""

    def __init__(self, reader: Reader, limit: int) -> None:
        self._reader, self._room = reader, limit
        self._nodes: dict[Label[Any], dict[Any, Any]] = {label: {} for label in reader.labels}
        self._truncated = False

    def take(self, candidates: Iterable[Found]) -> list[Found]:
        """Take new nodes while there is room, and return them."""
        taken = []
        for label, row in candidates:
            if not self._room:
                self._truncated = True
                break
            self._nodes[label][row[0]] = row
            self._room -= 1
            taken.append((label, row))
        return taken

    def spread(self, sources: list[Found]) -> list[Found]:
        """Take the nodes that some nodes link to. Each source gives its strongest, then each its second, and so on.

        Links that can be found by their target are followed backwards too, the newest first.
        """
        if not sources or self._truncated:
            return []
        ranks = {(label, row[0]): 0 for label, row in sources}
        leaving = (
            each
            for link in self._reader.links
            for each in self._weigh(link, self._leaving(link, [key for label, key in ranks if label is link.source]))
        )
        steps = [(link.source, row[0], link.target, row[1]) for link, row, _ in _strongest_first(leaving)]
        for link in (link for link in self._reader.links if link.by_target):
            arriving = self._arriving(link, [key for label, key in ranks if label is link.target])
            steps += ((link.target, row[1], link.source, row[0]) for row in sorted(arriving, reverse=True))
        turns = []
        for start_label, start, label, key in steps:
            if key not in self._nodes[label]:
                ranks[start_label, start] += 1
                turns.append((ranks[start_label, start], label, key))
        turns.sort(key=lambda turn: turn[0])
        wanted = list(dict.fromkeys(turn[1:] for turn in turns))[: self._room + 1]
        rows = {
            (label, row[0]): row
            for label in self._nodes
            for row in self._reader.tx.get(label, self._reader.key, [key for each, key in wanted if each is label])
        }
        return self.take((label, rows[label, key]) for label, key in wanted)

    def finish(self, pending: int) -> Subgraph:
        between = _strongest_first(each for link in self._reader.links for each in self._between(link))
        nodes = [node_of(label, row) for label, rows in self._nodes.items() for row in rows.values()]
        edges = [edge_of(*each) for each in between[: limits.RESULTS]]
        return Subgraph(nodes, edges, self._truncated or len(between) > len(edges), pending)

    def _between(self, link: Link[Any]) -> Iterator[WeightedLink]:
        sources, targets = self._nodes[link.source], self._nodes[link.target]
        return self._weigh(link, self._leaving(link, list(sources) if targets else [], targets))

    def _leaving(self, link: Link[Any], sources: list[Any], targets: Collection[Any] | None = None) -> list[Any]:
        rows, cut = self._reader.leaving(link, sources, limits.SUBGRAPH_READS, targets)
        self._truncated |= cut
        return rows

    def _arriving(self, link: Link[Any], targets: list[Any]) -> list[Any]:
        rows = self._reader.tx.find(link, self._reader.key, "target", targets, limits.SUBGRAPH_READS)
        self._truncated |= len(rows) == limits.SUBGRAPH_READS
        return rows

    def _weigh(self, link: Link[Any], rows: list[Any]) -> Iterator[WeightedLink]:
        rows.sort()
        weights = self._reader.weights(link, rows, self._nodes[link.source])
        return ((link, row, weight) for row, weight in zip(rows, weights, strict=True))


def _strongest_first(links: Iterable[WeightedLink]) -> list[WeightedLink]:
    return sorted(links, key=lambda each: -each[2])
