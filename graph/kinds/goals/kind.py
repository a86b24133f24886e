"""Outcomes and reports as a kind of stored item."""

from collections.abc import Iterator, Sequence
from typing import Any

from ....dynamics.motivation import Outcome, check_event
from ...engine.checking import every
from ...engine.kind import Batch, FoldedKind, GraphBuilder
from ...engine.system_tables import Head
from ...stores.backend import Transaction
from ...stores.tables import Table
from .tables import (
    ACTION,
    ACTS_ON,
    CONCEPT,
    EVENT,
    FIELDS,
    PAIN,
    TRIES,
    EventRow,
    Graph,
    checksum,
    graph_of,
    motivation_of,
)

_NODES = (PAIN, ACTION, CONCEPT)


class _GoalGraphBuilder(GraphBuilder[EventRow]):
    """An event changes only the nodes and links that it names, so only those are read."""

    def weave(self, batch: Batch, rows: Sequence[EventRow]) -> bool:
        events = [row.event() for row in rows]
        outcomes = [event for event in events if isinstance(event, Outcome)]
        named: dict[Table[Any], set[Any]] = {
            label: {getattr(event, label.name.lower(), None) for event in events} - {None} for label in _NODES
        }
        named |= {TRIES: {outcome[:2] for outcome in outcomes}, ACTS_ON: {outcome[1:3] for outcome in outcomes}}
        before = {table: batch.tx.get(table, batch.key, list(keys)) for table, keys in named.items()}
        motivation = motivation_of(before)
        for event in events:
            motivation.apply(event)
        for table, after in graph_of(motivation).items():
            changed = {table.key_of(row) for row in after}
            old = [row for row in before[table] if table.key_of(row) in changed]
            batch.edits.replace(table, old, after)
            batch.counters[table.name] = batch.counters.get(table.name, 0) + checksum(after) - checksum(old)
        return True


class _Goals(FoldedKind[EventRow]):
    kept = 10_000

    def new_builder(self) -> _GoalGraphBuilder:
        return _GoalGraphBuilder()

    def check(self, tx: Transaction, head: Head) -> Iterator[str]:
        """Old events are gone, so the weights are compared with checksums and not recounted."""
        counters = head.mark(self.name).counters
        for table, rows in read_graph(tx, head.key).items():
            if checksum(rows) != counters.get(table.name, 0) or tx.count(table, head.key) != len(rows):
                yield f"{table.name}: those stored do not match their checksum."
        for row in every(tx, EVENT, head.key):
            try:
                check_event(row.event())
            except (ValueError, TypeError, LookupError):
                yield f"{EVENT.name}: {row.serial} cannot be loaded."


def read_graph(tx: Transaction, key: str) -> Graph:
    nodes: dict[Table[Any], list[Any]] = {label: every(tx, label, key) for label in _NODES}
    sources: dict[Table[Any], list[str]] = {link: [row.name for row in nodes[link.source]] for link in (TRIES, ACTS_ON)}
    return nodes | {link: tx.find(link, key, "source", names) for link, names in sources.items()}


GOALS = _Goals("goals", EVENT, list(FIELDS))
