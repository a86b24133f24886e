"""Reshaping the nodes and indexes of a Neo4j store. Every match names `memoryKey`, so only our nodes are touched."""

from functools import partial

from ..engine.system_tables import ROOT
from ..stores.backend import Backend, Transaction
from ..stores.tables import Link, property_name
from .format1 import RENAMED_COLUMNS, RENAMED_LABELS, WOVEN_LABELS, added_columns
from .steps import Step

_NODES, _LINKS = 2_000, 20_000
"""What one batch may change."""

_GUARDS = (
    f"MERGE (:Weave {{memoryKey: '{ROOT}', marks: '{{}}', guard: true}})",
    f"MERGE (:Retired {{memoryKey: '{ROOT}', guard: true}})",
    f"MERGE (:PendingImport {{memoryKey: '{ROOT}', guard: true}})",
)
_GUARD_CONSTRAINTS = (
    "CREATE CONSTRAINT pulsemem_no_format_1_memory IF NOT EXISTS FOR (n:Weave) "
    "REQUIRE (n.memoryKey, n.marks) IS UNIQUE",
    "CREATE CONSTRAINT pulsemem_no_format_1_deletion IF NOT EXISTS FOR (n:Retired) REQUIRE n.memoryKey IS UNIQUE",
    "CREATE CONSTRAINT pulsemem_no_format_1_import IF NOT EXISTS FOR (n:PendingImport) REQUIRE n.memoryKey IS UNIQUE",
)
"""Making, deleting or importing a memory reads none of the renamed properties, but it creates a twin of a guard."""

_DROP_LINK_INDEXES = ("DROP INDEX pulsemem_associates IF EXISTS", "DROP INDEX pulsemem_predicts IF EXISTS")
_DROP_NODE_INDEXES = (
    "DROP INDEX pulsemem_word_name IF EXISTS",
    "DROP INDEX pulsemem_cell_word IF EXISTS",
    "DROP CONSTRAINT pulsemem_word IF EXISTS",
    "DROP CONSTRAINT pulsemem_cell IF EXISTS",
    "DROP CONSTRAINT pulsemem_retired IF EXISTS",
    "DROP CONSTRAINT pulsemem_pendingimport IF EXISTS",
)


def neo4j_steps(backend: Backend) -> list[Step]:
    def changing_schema(statements: tuple[str, ...]) -> Step:
        return Step("changing indexes", partial(_change_schema, backend, statements))

    return [
        Step("shutting out older servers", partial(_shut_out, backend)),
        changing_schema(_DROP_LINK_INDEXES),
        *(Step(f"removing the old graph of sentences ({each} nodes)", partial(_delete, each)) for each in WOVEN_LABELS),
        Step("removing the old graph of sentences (NEXT links)", _delete_next_links),
        changing_schema(_DROP_NODE_INDEXES),
        Step("adding properties", _add_properties),
    ]


def _change_schema(backend: Backend, statements: tuple[str, ...], _tx: Transaction, _cursor: str) -> None:
    """Neo4j does not mix these with writes, so they run beside the transaction that holds the upgrade's lock."""
    for statement in statements:
        backend.execute(statement)


def _shut_out(backend: Backend, _tx: Transaction, _cursor: str) -> None:
    """Rename what format 1 needs, and set the guards. An older server may add to it until both stand."""
    _rename(backend)
    for statement in (*_GUARD_CONSTRAINTS, *_GUARDS):
        backend.execute(statement)
        _rename(backend)


def _rename(backend: Backend) -> None:
    statements = []
    for label, old, new in RENAMED_COLUMNS:
        some = f"MATCH (n:{label} {{memoryKey: '{ROOT}'}}) WHERE n.name IS NOT NULL AND n.{old} IS NOT NULL"
        # The first SET takes the node's lock, so that the value is read after any commit that is under way.
        move = f"SET n._lock = true WITH n SET n.{new} = n.{old} REMOVE n.{old}, n._lock"
        # A warm writer compares only the revision. With another one, it reads the node again, and fails.
        move += " SET n.revision = n.revision + 1" if label == "Memory" else ""
        statements.append(f"{some} WITH n LIMIT {_NODES} {move} RETURN count(*)")
    for old, new in RENAMED_LABELS:
        some = f"MATCH (n:{old} {{memoryKey: '{ROOT}'}}) WHERE n.guard IS NULL WITH n LIMIT {_NODES}"
        statements.append(f"{some} SET n:{new} REMOVE n:{old} RETURN count(*)")
    for statement in statements:
        while _count(backend, statement):
            pass


def _delete(label: str, tx: Transaction, cursor: str) -> str | None:
    """Delete some links of the first nodes, or those nodes once they have none."""
    first = f"MATCH (n:{label}) WHERE n.memoryKey IS NOT NULL AND n.number IS NOT NULL WITH n LIMIT {_NODES}"
    links = f"{first} MATCH (n)-[r]-() WITH DISTINCT r LIMIT {_LINKS} DELETE r RETURN count(*)"
    return cursor if _count(tx, links) or _count(tx, f"{first} DELETE n RETURN count(*)") else None


def _delete_next_links(tx: Transaction, cursor: str) -> str | None:
    ours = "MATCH (a:Episode)-[r:NEXT]->(b:Episode) WHERE a.memoryKey = b.memoryKey"
    return cursor if _count(tx, f"{ours} WITH r LIMIT {_LINKS} DELETE r RETURN count(*)") else None


def _add_properties(tx: Transaction, cursor: str) -> str | None:
    for table, added in added_columns():
        if isinstance(table, Link):
            ours = f"(a:{table.source.name})-[n:{table.name}]->(:{table.target.name}) WHERE a.memoryKey IS NOT NULL"
        else:
            key = property_name(next(iter(table.columns)))
            ours = f"(n:{table.name}) WHERE n.memoryKey IS NOT NULL AND n.{key} IS NOT NULL"
        if values := {property_name(column): value for column, value in added.items() if value is not None}:
            some = f"MATCH {ours} AND n.{next(iter(values))} IS NULL WITH n LIMIT {_NODES}"
            if tx.execute(f"{some} SET n += $values RETURN count(*)", values=values)[0][0]:
                return cursor
    return None


def _count(runner: Backend | Transaction, statement: str) -> int:
    return runner.execute(statement)[0][0]
