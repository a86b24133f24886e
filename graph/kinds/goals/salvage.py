"""Repairing goals. The graph is folded again if all events are left, and otherwise filled in from those that are."""

from itertools import compress
from typing import Any

from ....dynamics.motivation import Motivation
from ...engine.checking import LOST_UP_TO, every
from ...engine.kind import Batch
from ...engine.pending_commit import PendingCommit
from ...engine.repairing import Mend
from ...engine.system_tables import Head
from ...stores.backend import Transaction
from ...stores.tables import Link, Table
from .kind import GOALS, read_graph
from .tables import ACTS_ON, EVENT, TRIES, Graph, checksum, graph_of


def salvage_goals(tx: Transaction, head: Head) -> Mend:
    graph_is_damaged = any(GOALS.check(tx, head))

    def mend(batch: Batch, pending: PendingCommit) -> list[str]:
        events, notes = every(batch.tx, EVENT, batch.key), []
        first = max(GOALS.trimmed(batch.woven), batch.counters.get(LOST_UP_TO, 0)) + 1
        if lost := set(range(first, pending.tally(GOALS).stored + 1)) - {row.serial for row in events}:
            batch.counters[LOST_UP_TO] = max(lost)
            notes.append(f"{len(lost):,} of the outcomes and reports had been deleted from the store.")
        if not graph_is_damaged:
            return notes
        motivation, woven = Motivation(), [row for row in events if row.serial <= batch.woven]
        for row in woven:
            motivation.apply(row.event())
        graph = graph_of(motivation)
        if len(woven) < batch.woven:
            graph = _filled_in(read_graph(batch.tx, batch.key), graph)
            notes.append(f"Anything missing from the goals was learned again from their last {len(woven):,} events.")
        while batch.tx.clear(list(graph), batch.key, batch.size):
            pass
        for table, rows in graph.items():
            batch.edits.created[table] += rows
            batch.counters[table.name] = checksum(rows)
        return notes

    return mend


def _filled_in(stored: Graph, refolded: Graph) -> Graph:
    """Return the stored rows with the refolded ones that they lack, and without any link to a missing node."""
    rows: dict[Table[Any], dict[Any, Any]] = {
        table: {table.key_of(row): row for row in (*refolded[table], *stored[table])} for table in stored
    }
    for link in (table for table in rows if isinstance(table, Link)):
        rows[link] = {key: row for key, row in rows[link].items() if row.target in rows[link.target]}
    for key, row in rows[TRIES].items():
        kept = [(row.target, concept) in rows[ACTS_ON] for concept in row.concepts]
        rows[TRIES][key] = row._make(list(compress(each, kept)) if isinstance(each, list) else each for each in row)
    return {table: list(found.values()) for table, found in rows.items()}
