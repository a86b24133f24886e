"""The Neo4j store: real nodes and relationships, over Bolt."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property, partial
from itertools import compress, starmap
from typing import Any

import neo4j
from neo4j.exceptions import ClientError, ConfigurationError, ConstraintError, Neo4jError
from tenacity import retry, retry_if_exception, stop_after_delay, wait_random

from ..errors import BadInputError, ConflictError, TransientError, UnavailableError
from . import cypher
from .backend import Backend, Expected, Mode, ReadOnlyError, Result, Transaction, TransactionTooLargeError
from .neo4j_client import HEALTH_CHECK_SECONDS, Client, OpenTransaction, Rows
from .neo4j_errors import MemoryPoolFullError, TimedOutError, require_version, translated, translated_read_only
from .tables import Label, Link, Row, Table, scope_number

TRANSACTION_SECONDS = 20
"""After this long Neo4j ends a transaction. That frees the locks of a server that is frozen or cut off."""
SLOW_TRANSACTION_SECONDS = 600
"""The limit for a second try at work that was too large for the first."""
LONG_TRANSACTION_SECONDS = 7_200
"""The limit in `Mode.LONG`."""

_DEFAULT_DATABASE = "neo4j"
_IDLE_SECONDS = 10
"""The driver tests a connection before use if it has been idle this long, since a firewall may have dropped it."""
_NO_LIMIT = 2**62
_NODE_COST = 10
"""A node takes as much of a transaction's memory as this many links, for its text and its index entries."""
_LARGE_NODE_COST = 10_000

_is_slow_work: ContextVar[bool] = ContextVar("is_slow_work", default=False)

_retrying_schema_changes = retry(
    retry=retry_if_exception(
        lambda error: isinstance(error, TransientError) and isinstance(error.__cause__, Neo4jError)
    ),
    wait=wait_random(0, 1),
    stop=stop_after_delay(300),
    reraise=True,
)
"""Servers that make the indexes together deadlock again and again, for longer than the usual retries last."""


class _TooSlowError(UnavailableError):
    """Neo4j ended a transaction that had spent its time on its own work, and not in waiting for a lock."""


class Neo4jBackend(Backend):
    """A Neo4j database, reached as `NEO4J_USERNAME` with `NEO4J_PASSWORD` and named by `NEO4J_DATABASE`."""

    dialect = "cypher"
    batch_size = 30_000
    bulk_factor = 2
    single_writer = False

    def __init__(self, url: str) -> None:
        super().__init__()
        password = os.environ.get("NEO4J_PASSWORD")
        self._named_database = os.environ.get("NEO4J_DATABASE") or None
        open_driver = partial(
            neo4j.AsyncGraphDatabase.driver,
            url,
            auth=(os.environ.get("NEO4J_USERNAME") or "neo4j", password) if password else None,
            connection_timeout=3,
            connection_acquisition_timeout=HEALTH_CHECK_SECONDS,
            liveness_check_timeout=_IDLE_SECONDS,
            max_connection_pool_size=-1,  # The threads that call it are bounded.
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
        try:
            self._client = Client(open_driver)
        except (ConfigurationError, ValueError):
            # The driver's own message can repeat the URL, and a password in it.
            advice = "write it like neo4j://host:7687, with credentials in NEO4J_USERNAME and NEO4J_PASSWORD"
            raise BadInputError(f"The Neo4j URL is not valid: {advice}.") from None

    @cached_property
    def database(self) -> str:
        """The database that is named, or else `neo4j` if it holds a store, or else the user's home database."""
        with translated(self._named_database):
            name, version = self._client.describe(self._named_database)
        require_version(version)
        name = self._named_database or name or _DEFAULT_DATABASE
        if self._named_database or name == _DEFAULT_DATABASE:
            return name
        # A ClientError says that there is no such database, or that this user may not see it.
        with translated(_DEFAULT_DATABASE), suppress(ClientError):
            if self._client.query(_DEFAULT_DATABASE, cypher.OUR_INDEXES, {}):
                return _DEFAULT_DATABASE
        return name

    def _prepare(self, tables: Sequence[Table[Any]]) -> None:
        states = dict(self.execute(cypher.OUR_INDEXES))
        needed = [each for table in tables for each in cypher.definitions(table) if states.get(each[0]) != "ONLINE"]
        for _, statement in needed:
            _retrying_schema_changes(self.execute)(statement)
        for name, _ in needed:
            _retrying_schema_changes(self.execute)("CALL db.awaitIndex($name)", name=name)

    def retried(self, attempt: Callable[..., Result], *arguments: Any) -> Result:
        try:
            return super().retried(attempt, *arguments)
        except MemoryPoolFullError as error:  # It stayed full, so the work itself may be what fills it.
            raise TransactionTooLargeError(str(error)) from error
        except _TooSlowError:
            if _is_slow_work.get():
                raise
            token = _is_slow_work.set(True)
            try:
                return self.retried(attempt, *arguments)
            finally:
                _is_slow_work.reset(token)

    def gather(self, labels: Sequence[Label[Any]], scope: str, keys: Sequence[Any]) -> list[list[Any]]:
        if found := self._client.try_quick_read(self.database, cypher.gather(*labels), {"rows": keys, "scope": scope}):
            self._failing = False
            with suppress(TransientError):
                return list(map(_rows, labels, found[0][0]))
        return super().gather(labels, scope, keys)

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[Transaction]:
        seconds = LONG_TRANSACTION_SECONDS if mode is Mode.LONG else _time_limit()
        tx = _Neo4jTransaction(self, partial(self._client.query, self.database, seconds=seconds), mode)
        try:
            with self._translated():
                if mode is Mode.READ:  # One round trip a statement, and none to begin or commit.
                    yield tx
                    return
                with self._client.transaction(self.database, seconds) as tx.explicit:
                    yield tx
                    tx.finish()
        except TimedOutError as error:
            if tx.lock_seconds > seconds / 2:
                raise TransientError("Neo4j ended the work, which waited for a lock for too long.") from error
            raise _TooSlowError(f"Neo4j ended the work, which took more than {seconds:,} seconds.") from error

    def write_if(self, scope: str, expected: Sequence[Expected], write: Callable[[Transaction], object]) -> bool:
        statements: list[str] = []
        parameters = {
            "scope": scope,
            "keys": [each.key for each in expected],
            "expected": [_lists(each.rows) for each in expected],
        }

        def collect(statement: str, given: Mapping[str, Any]) -> Rows:
            parameters.update({f"{name}{len(statements)}": value for name, value in given.items()})
            statements.append(statement)
            return []

        write(_Neo4jTransaction(self, collect, Mode.WRITE))
        joined = cypher.write_if(tuple(each.label for each in expected), tuple(statements))
        with self._translated():
            return bool(self._client.query(self.database, joined, parameters, _time_limit()))

    def execute(self, statement: str, **parameters: Any) -> Rows:
        with self._translated():
            return self._client.query(self.database, statement, parameters)

    def can_lock(self, label: Label[Any], scope: str, key: Any, seconds: float) -> bool:
        with suppress(UnavailableError), self._translated(), translated_read_only():
            self._client.query(self.database, cypher.lock(label, False), {"scope": scope, "key": key}, seconds)
            return True
        return False

    def purge(self) -> None:
        """A client cannot reach Neo4j's files, so there is nothing to do."""

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        with translated(self.database):
            try:
                yield
            except ConstraintError as error:
                # Neo4j's message names the label but not the constraint, and it can quote stored text.
                ours = [table.name for table in self.tables if f"`{table.name}`" in (error.message or "")]
                found = self._client.query(self.database, cypher.OTHER_CONSTRAINTS, {"labels": ours})
                if not found:
                    raise
                named = " or ".join(f"`{name}` on {label}({', '.join(keys)})" for name, label, keys in found)
                raise ConflictError(
                    f"Neo4j refused the write because of the constraint {named}, which is not pulsemem's. "
                    "Drop it, or give pulsemem a database of its own."
                ) from None


class _Neo4jTransaction(Transaction):
    def __init__(self, backend: Backend, query: Callable[[str, Mapping[str, Any]], Rows], mode: Mode) -> None:
        self._backend, self._query = backend, query
        self._writing = mode in (Mode.WRITE, Mode.BULK)
        self.explicit: OpenTransaction | None = None
        """Where statements run. Without it, each goes to `query` by itself."""
        self.lock_seconds = 0.0
        """How long it has waited for locks."""
        self._refused_lock: Callable[[], Any] | None = None

    def finish(self) -> None:
        if self.explicit:
            self.explicit.end(commit=self._writing)
        elif self._refused_lock:
            with suppress(ReadOnlyError):
                self._refused_lock()
                raise TransientError("The database stopped being read-only while it was being read.")

    def get(self, table: Table[Row], scope: str, keys: Sequence[Any]) -> list[Row]:
        return _rows(table, self._run(cypher.get(table), scope, rows=keys)) if keys else []

    def gather(self, labels: Sequence[Label[Any]], scope: str, keys: Sequence[Any]) -> list[list[Any]]:
        return list(map(_rows, labels, self._run(cypher.gather(*labels), scope, rows=keys)))

    def find(
        self, table: Table[Row], scope: str, column: str, values: Sequence[Any], limit: int | None = None
    ) -> list[Row]:
        limit = _NO_LIMIT if limit is None else limit
        return _rows(table, self._run(cypher.find(table, column), scope, rows=values, limit=limit)) if values else []

    def scan(self, label: Label[Row], scope: str, after: Any, limit: int) -> list[Row]:
        return _rows(label, self._run(cypher.scan(label), scope, after=after, limit=limit))

    def count(self, table: Table[Any], scope: str) -> int:
        return self._run(cypher.count(table), scope)

    def lock(self, label: Label[Row], scope: str, key: Any, default: Row | None = None) -> Row | None:
        statement, began = cypher.lock(label, default is not None), time.monotonic()

        def take() -> list[Row]:
            with translated_read_only():
                return _rows(label, self._run(statement, scope, key=key, default=default and list(default)))

        try:
            found = take()
        except ReadOnlyError:
            if self._writing:
                raise
            # A lock is a write, but a read-only database needs none. The refusal has ended the transaction.
            self.explicit, self._refused_lock = None, take
            found = self.get(label, scope, [key])
        finally:
            self.lock_seconds += time.monotonic() - began
        return next(iter(found), None)

    def create(self, table: Table[Row], scope: str, rows: Sequence[Row]) -> None:
        if rows:
            self._run(
                cypher.create(table),
                scope,
                **(_by_position(rows) if isinstance(table, Link) else {"rows": _lists(rows)}),
            )

    def update(self, table: Table[Row], scope: str, rows: Sequence[Row]) -> None:
        if rows:
            self._run(cypher.update(table), scope, rows=_lists(rows))

    def delete(self, scope: str, keys: Mapping[Any, Sequence[Any]]) -> None:
        nodes, links = [], []
        for table, doomed in keys.items():
            if doomed and isinstance(table, Link):
                parameters = {"rows": _lists(doomed)} if table.keyed else _by_position(doomed)
                links += self._run(cypher.locate(table), scope, **parameters)
            elif doomed:
                nodes += self._run(cypher.locate(table), scope, rows=doomed)
        for statement, ids in ((cypher.DELETE_LINKS, links), (cypher.DELETE_NODES, nodes)):
            if ids:
                self._run(statement, scope, rows=ids)

    def move_foreign_links(self, label: Label[Any], scope: str, keys: Sequence[Any], column: str) -> None:
        for statement in cypher.move_foreign_links(label, column) if keys else ():
            self._run(statement, scope, rows=keys, types=[link.name for link in self._backend.links])

    def sweep(self, scope: str, limit: int) -> bool:
        return self.clear(self._backend.tables, scope, limit)

    def clear(self, tables: Sequence[Table[Any]], scope: str, limit: int) -> bool:
        labels = [table for table in tables if isinstance(table, Label)]
        for link in tables:  # The other links are deleted with their nodes.
            alone = isinstance(link, Link) and link.source not in labels and link.target not in labels
            if alone and self._run(cypher.clear(link), scope, limit=limit):
                return True
        occupied = list(compress(labels, self._run(cypher.occupied(*labels), scope)))
        for label in occupied:
            links, nodes = cypher.sweep(label)
            cost = _LARGE_NODE_COST if label.large else _NODE_COST
            some = max(limit // cost, 1)
            if (limit := limit - self._run(links, scope, nodes=some, limit=limit)) <= 0:
                break
            if (limit := limit - cost * self._run(nodes, scope, nodes=some)) <= 0:
                break
        return bool(occupied)

    def note_erasure(self) -> None:
        """Neo4j has no purge, so there is nothing to note."""

    def abandon(self) -> None:
        if self.explicit:
            self.explicit.end(commit=False)

    def execute(self, statement: str, **parameters: Any) -> Rows:
        return (self.explicit.query if self.explicit else self._query)(statement, parameters)

    def _run(self, statement: str, scope: str, **parameters: Any) -> Any:
        """Run a statement and return its one value, if it has one."""
        records = self.execute(statement, **parameters, scope=scope, number=scope_number(scope))
        return records[0][0] if records else None


def _time_limit() -> float:
    return SLOW_TRANSACTION_SECONDS if _is_slow_work.get() else TRANSACTION_SECONDS


def _rows(table: Table[Row], found: list[list[Any]]) -> list[Row]:
    if any(row[0] is None for row in found):
        raise TransientError("A node was deleted while it was being read.")
    return list(starmap(table.row, found))


def _lists(rows: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """The driver does not send NamedTuples."""
    return list(map(list, rows))


def _by_position(rows: Sequence[Sequence[Any]]) -> dict[str, list[Any]]:
    """Return the links' distinct sources and targets, and the links with positions in those lists as their ends."""
    sources: dict[Any, int] = {}
    targets: dict[Any, int] = {}
    placed = [
        [sources.setdefault(source, len(sources)), targets.setdefault(target, len(targets)), *rest]
        for source, target, *rest in rows
    ]
    return {"rows": placed, "sources": list(sources), "targets": list(targets)}
