"""The embedded store: one SQLite table for each label and link."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import chain, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

import apsw
import orjson

from ..errors import UnavailableError
from . import packed_links, purge
from .backend import Backend, Mode, ReadOnlyError, Transaction
from .sqlite_connections import Connections
from .tables import Label, Link, Row, Table, scope_number

_ROWS_PER_STATEMENT = 100
SQL_TYPES = {str: "TEXT", int: "INTEGER", float: "REAL", bool: "INTEGER", bytes: "BLOB", list: "TEXT"}


def _json(values: Any) -> str:
    return orjson.dumps(values).decode()


_DECODERS: dict[type, Callable[[Any], Any]] = {list: orjson.loads, bool: bool}


class SqliteBackend(Backend):
    """A database file in write-ahead mode, which several processes can share."""

    dialect = "sql"
    batch_size = 10_000
    bulk_factor = 32
    single_writer = True

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._connections = Connections(path)

    def _prepare(self, tables: Sequence[Table[Any]]) -> None:
        with suppress(ReadOnlyError):
            self.execute("PRAGMA journal_mode = WAL")
        with self._connections.lend() as connection:
            connection.execute(f"CREATE TABLE IF NOT EXISTS {purge.UNPURGED} (one INTEGER PRIMARY KEY, token INTEGER)")
            for table in tables:
                for statement in _definition(_stored_as(table)):
                    connection.execute(statement)

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[Transaction]:
        writing = mode in (Mode.WRITE, Mode.BULK)
        with self._connections.lend_writer(mode is Mode.BULK) if writing else self._connections.lend() as connection:
            tx = _SqliteTransaction(connection, self)
            try:
                connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                yield tx
                if connection.in_transaction:
                    connection.execute("COMMIT")
            finally:
                tx.abandon()

    def version(self) -> object | None:
        return self._connections.version()

    def execute(self, statement: str, **parameters: Any) -> list[tuple[Any, ...]]:
        with self._connections.lend() as connection:
            return connection.execute(statement, parameters).fetchall()

    def can_lock(self, label: Label[Any], scope: str, key: Any, seconds: float) -> bool:
        with suppress(UnavailableError), self._connections.lend() as connection:
            usual = connection.pragma("busy_timeout")
            connection.set_busy_timeout(round(1_000 * seconds))
            try:
                connection.execute("BEGIN IMMEDIATE; ROLLBACK")
            finally:
                connection.set_busy_timeout(usual)
            return self._connections.is_writable
        return False

    def make_private(self) -> None:
        if all(name.startswith(("pulsemem_", "sqlite_")) for (name,) in self.execute("SELECT name FROM sqlite_master")):
            self._connections.make_private()

    def purge(self) -> None:
        self._connections.await_checkpoint()
        if not self.execute(f"SELECT * FROM {purge.UNPURGED}") or not self._connections.is_writable:
            return
        with_text = [_name(table) for table in self.tables if str in table.columns.values()]
        # The program imports only the standard library and this process's apsw.
        command = [sys.executable, "-PS", purge.__file__, self._connections.path, *with_text]
        environment = os.environ | {"PYTHONPATH": str(Path(apsw.__file__).parent.parent)}
        ended = subprocess.run(command, capture_output=True, env=environment)
        if ended.returncode:
            cause = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise UnavailableError(f"Cannot purge what was erased from the SQLite store's files: {cause}.")

    def close(self) -> None:
        self._connections.close()


class _SqliteTransaction(Transaction):
    def __init__(self, connection: apsw.Connection, backend: Backend) -> None:
        self._connection = connection
        self._backend = backend

    def get(self, table: Table[Row], scope: str, keys: Sequence[Any]) -> list[Row]:
        if isinstance(table, Label) and len(keys) <= 2:  # Two plain look-ups take less time than reading JSON.
            return [row for key in keys for row in self._select(table, _by_key(table), scope_number(scope), key)]
        if isinstance(table, Label):
            return self._select(table, _joined(table, f't."{table.key}" = j.value'), _json(keys), scope_number(scope))
        pair = "t.source = json_extract(j.value, '$[0]') AND t.target = json_extract(j.value, '$[1]')"
        return self._select(table, _joined(table, pair), _json(keys), scope_number(scope))

    def find(
        self, table: Table[Row], scope: str, column: str, values: Sequence[Any], limit: int | None = None
    ) -> list[Row]:
        if isinstance(table, Link) and table.packed:
            return packed_links.find(self, table, scope, values, limit)
        index = f"INDEXED BY {_name(table, column)}" if column in _indexed(table) else ""
        clauses = _joined(table, f't."{column}" = j.value LIMIT ?', index)
        return self._select(table, clauses, _json(values), scope_number(scope), -1 if limit is None else limit)

    def scan(self, label: Label[Row], scope: str, after: Any, limit: int) -> list[Row]:
        clauses = f'{_name(label)} t WHERE scope = ? AND "{label.key}" > ? ORDER BY "{label.key}" LIMIT ?'
        return self._select(label, clauses, scope_number(scope), after, limit)

    def count(self, table: Table[Any], scope: str) -> int:
        if isinstance(table, Link) and table.packed:
            return packed_links.count(self, table, scope)
        statement = f"SELECT count(*) FROM {_name(table)} WHERE scope = ?"
        return self._connection.execute(statement, [scope_number(scope)]).get

    def lock(self, label: Label[Row], scope: str, key: Any, default: Row | None = None) -> Row | None:
        # A writer already holds the whole database, and a reader has a snapshot.
        if found := self.get(label, scope, [key]):
            return found[0]
        if default is not None:
            self.create(label, scope, [default])
        return default

    def create(self, table: Table[Row], scope: str, rows: Sequence[Row]) -> None:
        if isinstance(table, Link) and table.packed:
            packed_links.create(self, table, scope, rows)
        else:
            self._write("INSERT OR FAIL", table, scope, rows)

    def update(self, table: Table[Row], scope: str, rows: Sequence[Row]) -> None:
        self._write("REPLACE", table, scope, rows)

    def delete(self, scope: str, keys: Mapping[Any, Sequence[Any]]) -> None:
        for table, doomed in keys.items():
            if isinstance(table, Link) and table.packed:
                packed_links.delete(self, table, scope, doomed)
                continue
            if isinstance(table, Link):
                self._delete(table, scope, "source = ? AND target = ?", doomed)
                continue
            self._delete(table, scope, f'"{table.key}" = ?', zip(doomed))
            for link in self._backend.links:
                if link.source is table:
                    self._delete(link, scope, "source = ?", zip(doomed))

    def move_foreign_links(self, label: Label[Any], scope: str, keys: Sequence[Any], column: str) -> None:
        """Every link in our tables is our own, so there is nothing to move."""

    def clear(self, tables: Sequence[Table[Any]], scope: str, limit: int) -> bool:
        left = limit
        for table in map(_stored_as, tables):
            key = _listed(_primary_key(table))
            some = f"SELECT {key} FROM {_name(table)} WHERE scope = ? LIMIT ?"
            statement = f"DELETE FROM {_name(table)} WHERE ({key}) IN ({some})"
            self._connection.execute(statement, [scope_number(scope), left])
            left -= self._connection.changes()
        return left < limit

    def sweep(self, scope: str, limit: int) -> bool:
        return self.clear(self._backend.tables, scope, limit)

    def note_erasure(self) -> None:
        self._connection.execute(f"REPLACE INTO {purge.UNPURGED} VALUES (1, random())")

    def abandon(self) -> None:
        if self._connection.in_transaction:
            self._connection.execute("ROLLBACK")

    def execute(self, statement: str, **parameters: Any) -> list[tuple[Any, ...]]:
        return self._connection.execute(statement, parameters).fetchall()

    def _select(self, table: Table[Row], clauses: str, *parameters: Any) -> list[Row]:
        found = self._connection.execute(_selecting(table) + clauses, parameters).fetchall()
        if not (found and _converted(table)):
            return list(map(partial(tuple.__new__, table.row), found))
        return list(map(table.row, *_decoded(table, found)))

    def _write(self, verb: str, table: Table[Row], scope: str, rows: Sequence[Row]) -> None:
        """Write many rows with each statement, which takes half the time of one with each."""
        if not rows:
            return
        values, width = list(chain.from_iterable(rows)), len(table.columns)
        for at in _lists(table):
            values[at::width] = map(bytes.decode, map(orjson.dumps, values[at::width]))
        if len(rows) == 1:
            self._connection.execute(_inserting(verb, table, 1), (scope_number(scope), *values))
            return
        cut = width * (len(rows) - len(rows) % _ROWS_PER_STATEMENT)
        for count, some in ((_ROWS_PER_STATEMENT, values[:cut]), (1, values[cut:])):
            if some:
                groups = zip(repeat(scope_number(scope)), *[iter(some)] * (count * width))
                self._connection.executemany(_inserting(verb, table, count), groups)

    def _delete(self, table: Table[Any], scope: str, condition: str, keys: Iterable[Sequence[Any]]) -> None:
        statement = f"DELETE FROM {_name(table)} WHERE scope = {scope_number(scope)} AND {condition}"
        self._connection.executemany(statement, keys)


def _decoded(table: Table[Any], rows: Sequence[Sequence[Any]]) -> list[Iterable[Any]]:
    """Turn rows into columns, converting the types that SQLite lacks."""
    # Not zip(*rows), whose iterator for each row keeps the garbage collector busy during a load.
    columns = [(kind, map(itemgetter(at), rows)) for at, kind in enumerate(table.columns.values())]
    return [map(_DECODERS[kind], values) if kind in _DECODERS else values for kind, values in columns]


@cache
def _converted(table: Table[Any]) -> bool:
    return not _DECODERS.keys().isdisjoint(table.columns.values())


@cache
def _lists(table: Table[Any]) -> list[int]:
    return [at for at, kind in enumerate(table.columns.values()) if kind is list]


@cache
def _by_key(label: Label[Any]) -> str:
    return f'{_name(label)} t WHERE scope = ? AND "{label.key}" = ?'


@cache
def _selecting(table: Table[Any]) -> str:
    columns = ", ".join(f't."{column}"' for column in table.columns)
    return f"SELECT {columns} FROM "


@cache
def _inserting(verb: str, table: Table[Any], count: int) -> str:
    rows = ", ".join([f"(?1{', ?' * len(table.columns)})"] * count)
    return f"{verb} INTO {_name(table)} (scope, {_listed(table.columns)}) VALUES {rows}"


@cache
def _name(table: Table[Any], *index: str) -> str:
    return "_".join(["pulsemem", table.name.lower(), *index])


def _listed(columns: Iterable[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


def _joined(table: Table[Any], condition: str, index: str = "") -> str:
    return f"json_each(?) j CROSS JOIN {_name(table)} t {index} ON t.scope = ? AND {condition}"


def _stored_as(table: Table[Any]) -> Table[Any]:
    return packed_links.packed_table(table) if isinstance(table, Link) and table.packed else table


def _primary_key(table: Table[Any]) -> list[str]:
    if isinstance(table, Label):
        return ["scope", table.key]
    return ["scope", "source", "target"] if isinstance(table, Link) and table.keyed else ["scope", *table.columns]


def _indexed(table: Table[Any]) -> Sequence[str]:
    if isinstance(table, Label):
        return table.indexed
    return ["target"] if isinstance(table, Link) and table.by_target else []


def _definition(table: Table[Any]) -> Iterator[str]:
    columns = ", ".join(f'"{column}" {SQL_TYPES[kind]}' for column, kind in table.columns.items())
    key = _listed(_primary_key(table))
    # Without a rowid, SQLite reads a whole row to compare its key.
    layout = "" if isinstance(table, Label) and table.large else " WITHOUT ROWID"
    yield f"CREATE TABLE IF NOT EXISTS {_name(table)} (scope INTEGER, {columns}, PRIMARY KEY ({key})){layout}"
    for column in _indexed(table):
        index = f'{_name(table, column)} ON {_name(table)} (scope, "{column}") WHERE "{column}" IS NOT NULL'
        yield f"CREATE INDEX IF NOT EXISTS {index}"
