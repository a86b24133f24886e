"""The Neo4j store: real nodes and relationships, over Bolt."""

import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import compress, starmap
from typing import Any, LiteralString, cast

import neo4j
from neo4j.exceptions import AuthError, ConfigurationError, DriverError, Neo4jError
from tenacity import retry, retry_if_exception, stop_after_delay, wait_random

from ..errors import BadInputError, TransientError, UnavailableError
from . import cypher
from .backend import Backend, Expected, Mode, Transaction
from .liveness import BRIEF, CONNECT_SECONDS, SILENCE_SECONDS, Liveness
from .tables import Label, Link, Row, Table, scope_number

TRANSACTION_SECONDS = {Mode.WRITE: 60, Mode.BULK: 60, Mode.STEADY: 60, Mode.LONG: 7_200}
"""After this long Neo4j ends a transaction. Otherwise a server that is frozen or cut off would keep its locks."""

OLDEST_VERSION = (5, 26)

_NO_LIMIT = 2**62
_TIMED_OUT = ("TransactionTimedOut", "TransactionTimedOutClientConfiguration", "LockClientStopped", "Terminated")
_NODE_COST = 10
"""A node weighs on a transaction like this many links, for its text and its index entries."""
_RACES = ("EntityNotFound", "EquivalentSchemaRuleAlreadyExists", "IndexAlreadyExists", "ConstraintAlreadyExists")
_UNUSABLE = ("Neo.ClientError.Security", "Neo.ClientError.Database", "Neo.DatabaseError")

_outlasting_races = retry(
    retry=retry_if_exception(
        lambda error: isinstance(error, TransientError) and isinstance(error.__cause__, Neo4jError)
    ),
    wait=wait_random(0, 1),
    stop=stop_after_delay(300),
    reraise=True,
)
"""Servers that make the indexes together deadlock again and again, for longer than the usual retries last."""


class Neo4jBackend(Backend):
    """A Neo4j database, reached as `NEO4J_USERNAME` with `NEO4J_PASSWORD` and named by `NEO4J_DATABASE`."""

    dialect = "cypher"
    batch_size = 30_000
    bulk_factor = 2
    single_writer = False

    def __init__(self, url: str) -> None:
        super().__init__()
        password = os.environ.get("NEO4J_PASSWORD")
        self._database = os.environ.get("NEO4J_DATABASE") or "neo4j"
        open_driver = partial(
            neo4j.GraphDatabase.driver,
            url,
            auth=(os.environ.get("NEO4J_USERNAME") or "neo4j", password) if password else None,
            connection_timeout=2,
            connection_acquisition_timeout=CONNECT_SECONDS,
            max_connection_pool_size=-1,  # The threads that call it are bounded.
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
        self._liveness = Liveness(open_driver, self._database)
        try:
            self._driver = self._liveness.watched_driver()
        except (ConfigurationError, ValueError):
            # The driver's own message can repeat the URL, and a password in it.
            advice = "write it like neo4j://host:7687, with credentials in NEO4J_USERNAME and NEO4J_PASSWORD"
            raise BadInputError(f"The Neo4j URL is not valid: {advice}.") from None

    def _prepare(self, tables: Sequence[Table[Any]]) -> None:
        _outlasting_races(self._make_indexes)(tables)

    def _make_indexes(self, tables: Sequence[Table[Any]]) -> None:
        with self._session() as session:
            states = dict((indexes := session.run("SHOW INDEXES YIELD name, state")).values())
            _demand_version(indexes.consume().server.agent)
            needed = [each for table in tables for each in cypher.definitions(table) if states.get(each[0]) != "ONLINE"]
            for _, statement in needed:
                session.run(cast(LiteralString, statement)).consume()
            for name, _ in needed:
                session.run("CALL db.awaitIndex($name)", name=name).consume()

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[Transaction]:
        with self._session() as session:
            if mode is Mode.READ:  # One round trip a statement, and none to begin or commit.
                yield _Neo4jTransaction(session, self)
                return
            with session.begin_transaction(None if mode is Mode.LONG else BRIEF, TRANSACTION_SECONDS[mode]) as tx:
                yield _Neo4jTransaction(tx, self)
                if mode not in (Mode.WRITE, Mode.BULK):
                    tx.rollback()

    def write_if(self, scope: str, expected: Sequence[Expected], write: Callable[[Transaction], object]) -> bool:
        with self._session() as session:
            write(gathered := _Gathered(session, self))
            statement = cypher.write_if(tuple(each.label for each in expected), tuple(gathered.statements))
            query = neo4j.Query(cast(LiteralString, statement), timeout=TRANSACTION_SECONDS[Mode.WRITE])
            keys, rows = [each.key for each in expected], [_lists(each.rows) for each in expected]
            return bool(list(session.run(query, gathered.parameters, scope=scope, keys=keys, expected=rows)))

    def execute(self, statement: str, **parameters: Any) -> list[tuple[Any, ...]]:
        with self.transaction(Mode.READ) as tx:
            return tx.execute(statement, **parameters)

    def purge(self) -> None:
        """Neo4j's files are out of a client's reach."""

    def close(self) -> None:
        self._driver.close()

    @contextmanager
    def _session(self) -> Iterator[neo4j.Session]:
        self._liveness.demand_presence()
        began = time.monotonic()
        # Reads go to a cluster's leader too: bookmarks would not cover a write made through another server.
        try:
            with self._driver.session(database=self._database, default_access_mode=neo4j.WRITE_ACCESS) as session:
                yield session
        except AuthError as error:
            raise UnavailableError("Neo4j refused the login: set NEO4J_USERNAME and NEO4J_PASSWORD.") from error
        except Neo4jError as error:
            if "Memory" in error.code:  # Neo4j calls this transient, but the same work would fail again.
                raise UnavailableError("Neo4j ran out of transaction memory: give it a larger heap.") from error
            if error.code.endswith(_TIMED_OUT):
                raise TransientError("Neo4j ended the work, which took too long or waited for a lock.") from error
            if error.is_retryable() or error.code.endswith(_RACES):
                raise TransientError(f"Neo4j could not finish the work ({error.code}).") from error
            if error.code.startswith(_UNUSABLE):
                raise UnavailableError(f"Neo4j cannot use the database {self._database!r} ({error.code}).") from error
            raise
        except (DriverError, BufferError) as error:  # The latter can hide a timeout, as the driver cleans up after it.
            _demand_version(str(error))  # The driver itself refuses a much older server, and names it.
            if time.monotonic() - began >= SILENCE_SECONDS:
                self._liveness.suspect()
            raise TransientError("Neo4j cannot be reached.") from error


class _Neo4jTransaction(Transaction):
    def __init__(self, runner: neo4j.Session | neo4j.Transaction, backend: Backend) -> None:
        self._runner = runner
        self._backend = backend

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
        found = self._run(cypher.lock(label, default is not None), scope, key=key, default=default and list(default))
        return next(iter(_rows(label, found)), None)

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

    def sweep(self, scope: str, limit: int) -> bool:
        labels = [table for table in self._backend.tables if isinstance(table, Label)]
        occupied = list(compress(labels, self._run(cypher.occupied(*labels), scope)))
        for label in occupied:
            links, nodes = cypher.sweep(label)
            some = max(limit // _NODE_COST, 1)
            if (limit := limit - self._run(links, scope, nodes=some, limit=limit)) <= 0:
                break
            if (limit := limit - _NODE_COST * self._run(nodes, scope, nodes=some)) <= 0:
                break
        return bool(occupied)

    def note_erasure(self) -> None:
        """No purge can follow."""

    def abandon(self) -> None:
        if isinstance(self._runner, neo4j.Transaction):
            self._runner.rollback()

    def execute(self, statement: str, **parameters: Any) -> list[tuple[Any, ...]]:
        return list(map(tuple, self._runner.run(cast(LiteralString, statement), parameters)))

    def _run(self, statement: str, scope: str, **parameters: Any) -> Any:
        """Run a statement and return its one value, if it has one."""
        result = self._runner.run(cast(LiteralString, statement), parameters, scope=scope, number=scope_number(scope))
        records = list(result)
        return records[0][0] if records else None


class _Gathered(_Neo4jTransaction):
    """Keeps its statements, to be sent as one."""

    def __init__(self, runner: neo4j.Session, backend: Backend) -> None:
        super().__init__(runner, backend)
        self.statements: list[str] = []
        self.parameters: dict[str, Any] = {}

    def _run(self, statement: str, scope: str, **parameters: Any) -> None:
        given = parameters | {"scope": scope, "number": scope_number(scope)}
        self.parameters |= {f"{name}{len(self.statements)}": value for name, value in given.items()}
        self.statements.append(statement)


def _demand_version(agent: str) -> None:
    """An older server would refuse the statements one by one, as bad syntax."""
    if (found := re.search(r"Neo4j/(\d+)\.(\d+)", agent)) and tuple(map(int, found.groups())) < OLDEST_VERSION:
        oldest = ".".join(map(str, OLDEST_VERSION))
        raise UnavailableError(f"The server is {found[0]}: upgrade it to {oldest} or newer.")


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
