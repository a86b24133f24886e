"""The embedded store: one SQLite table for each label and link."""

import sqlite3
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

import orjson

from ..errors import TransientError, UnavailableError
from . import purge
from .backend import Backend, Mode, Transaction
from .tables import Label, Link, Row, Table, scope_number

_LOCK_WAIT_SECONDS = 30
_ROWS_PER_STATEMENT = 100
_ROWS_PER_PAGE = 4
"""A bulk write touches a page for every few rows."""
_PRAGMAS = """
    PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
    PRAGMA journal_size_limit = 16777216"""
_BULK_PRAGMAS = """
    PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0; PRAGMA cache_spill = 100000;
    PRAGMA journal_size_limit = -1"""
"""Up to 400 MB of pages stay in memory and go to the log once. A checkpoint or any commit makes them durable."""
_SQL_TYPES = {str: "TEXT", int: "INTEGER", float: "REAL", bool: "INTEGER", bytes: "BLOB", list: "TEXT"}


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
        self._path = path
        self._idle: list[sqlite3.Connection] = []
        # This process's writers queue here, which is fairer and quicker than SQLite's sleep and retry.
        self._writing = threading.Lock()
        self._bulk: sqlite3.Connection | None = None
        """Kept from one bulk write to the next, for the pages that it has cached."""
        self._checkpoint: threading.Thread | None = None
        self._watching = threading.Lock()
        self._watcher: sqlite3.Connection | None = None
        """It never writes, so it counts every commit."""

    def _prepare(self, tables: Sequence[Table[Any]]) -> None:
        with self._connection() as connection:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute(f"CREATE TABLE IF NOT EXISTS {purge.UNPURGED} (one INTEGER PRIMARY KEY, token INTEGER)")
            for table in tables:
                for statement in _definition(table):
                    connection.execute(statement)

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[Transaction]:
        writing = mode in (Mode.WRITE, Mode.BULK)
        with self._writer(mode) if writing else self._connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield _SqliteTransaction(connection, self)

    @contextmanager
    def _writer(self, mode: Mode) -> Iterator[sqlite3.Connection]:
        with self._writing:
            self._await_checkpoint()  # Or the log could not start again from its beginning, and would only grow.
            if mode is Mode.WRITE:
                self._close_bulk()
                with self._connection() as connection:
                    yield connection
                return
            with _translated():
                bulk = self._bulk = self._bulk or self._connect(_BULK_PRAGMAS)
                changes = bulk.total_changes
                yield bulk
                bulk.execute(f"PRAGMA cache_size = {(bulk.total_changes - changes) // _ROWS_PER_PAGE}")
            (checkpoint := threading.Thread(target=self._copy_log, name="pulsemem-checkpoint")).start()
            self._checkpoint = checkpoint

    def _copy_log(self) -> None:
        """Copy the log to the file, while the caller gets its next write ready. If this fails, that one tries again."""
        with suppress(UnavailableError), self._connection() as connection:
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def _close_bulk(self) -> None:
        if self._bulk:
            self._bulk.close()
            self._bulk = None

    def _await_checkpoint(self) -> None:
        if self._checkpoint:
            self._checkpoint.join()

    def version(self) -> object | None:
        with self._watching:
            try:
                watcher = self._watcher = self._watcher or self._connect()
                return watcher, watcher.execute("PRAGMA data_version").fetchall()
            except sqlite3.DatabaseError:  # A read will say what is wrong.
                return None

    def execute(self, statement: str, **parameters: Any) -> list[tuple[Any, ...]]:
        with self._connection() as connection:
            return connection.execute(statement, parameters).fetchall()

    def purge(self) -> None:
        self._await_checkpoint()
        with self._connection() as connection:
            if not connection.execute(f"SELECT * FROM {purge.UNPURGED}").fetchall():
                return
            path = connection.execute("PRAGMA database_list").fetchone()[2]
        with_text = [_name(table) for table in self.tables if str in table.columns.values()]
        ended = subprocess.run([sys.executable, "-IS", purge.__file__, path, *with_text], capture_output=True)
        if ended.returncode:
            cause = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise UnavailableError(f"Cannot purge what was erased from the SQLite store's files: {cause}.")

    def close(self) -> None:
        self._await_checkpoint()
        self._close_bulk()
        with self._watching:
            if self._watcher:
                self._idle.append(self._watcher)
            self._watcher = None
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with _translated():
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                self._idle.append(connection)

    def _connect(self, pragmas: str = "") -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.executescript(f"{_PRAGMAS}; {pragmas}")
        return connection


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if type(error) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise  # A broken constraint or a misuse is our own fault, not the store's.
        busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
        raise (TransientError if busy else UnavailableError)(f"Cannot use the SQLite store: {error}.") from error


class _SqliteTransaction(Transaction):
    def __init__(self, connection: sqlite3.Connection, backend: Backend) -> None:
        self._connection = connection
        self._backend = backend

    def get(self, table: Table[Row], scope: str, keys: Sequence[Any]) -> list[Row]:
        if isinstance(table, Label):
            return self._select(table, _joined(table, f't."{table.key}" = j.value'), _json(keys), scope_number(scope))
        pair = "t.source = json_extract(j.value, '$[0]') AND t.target = json_extract(j.value, '$[1]')"
        return self._select(table, _joined(table, pair), _json(keys), scope_number(scope))

    def find(
        self, table: Table[Row], scope: str, column: str, values: Sequence[Any], limit: int | None = None
    ) -> list[Row]:
        index = f"INDEXED BY {_name(table, column)}" if isinstance(table, Label) else ""
        clauses = _joined(table, f't."{column}" = j.value LIMIT ?', index)
        return self._select(table, clauses, _json(values), scope_number(scope), -1 if limit is None else limit)

    def scan(self, label: Label[Row], scope: str, after: Any, limit: int) -> list[Row]:
        clauses = f'{_name(label)} t WHERE scope = ? AND "{label.key}" > ? ORDER BY "{label.key}" LIMIT ?'
        return self._select(label, clauses, scope_number(scope), after, limit)

    def count(self, table: Table[Any], scope: str) -> int:
        statement = f"SELECT count(*) FROM {_name(table)} WHERE scope = ?"
        return self._connection.execute(statement, [scope_number(scope)]).fetchone()[0]

    def lock(self, label: Label[Row], scope: str, key: Any, default: Row | None = None) -> Row | None:
        # A writer already holds the whole database, and a reader has a snapshot.
        if found := self.get(label, scope, [key]):
            return found[0]
        if default is not None:
            self.create(label, scope, [default])
        return default

    def create(self, table: Table[Row], scope: str, rows: Sequence[Row]) -> None:
        self._write("INSERT OR FAIL", table, scope, rows)

    def update(self, table: Table[Row], scope: str, rows: Sequence[Row]) -> None:
        self._write("REPLACE", table, scope, rows)

    def delete(self, scope: str, keys: Mapping[Any, Sequence[Any]]) -> None:
        for table, doomed in keys.items():
            if isinstance(table, Link):
                self._delete(table, scope, "source = ? AND target = ?", doomed)
                continue
            self._delete(table, scope, f'"{table.key}" = ?', zip(doomed))
            for link in self._backend.links:
                if link.source is table:
                    self._delete(link, scope, "source = ?", zip(doomed))

    def sweep(self, scope: str, limit: int) -> bool:
        left = limit
        for table in self._backend.tables:
            key = _listed(_primary_key(table))
            some = f"SELECT {key} FROM {_name(table)} WHERE scope = ? LIMIT ?"
            statement = f"DELETE FROM {_name(table)} WHERE ({key}) IN ({some})"
            left -= self._connection.execute(statement, [scope_number(scope), left]).rowcount
        return left < limit

    def note_erasure(self) -> None:
        self._connection.execute(f"REPLACE INTO {purge.UNPURGED} VALUES (1, random())")

    def abandon(self) -> None:
        self._connection.rollback()

    def execute(self, statement: str, **parameters: Any) -> list[tuple[Any, ...]]:
        return self._connection.execute(statement, parameters).fetchall()

    def _select(self, table: Table[Row], clauses: str, *parameters: Any) -> list[Row]:
        found = self._connection.execute(_selecting(table) + clauses, parameters).fetchall()
        return list(map(table.row, *_decoded(table, found))) if found else []

    def _write(self, verb: str, table: Table[Row], scope: str, rows: Sequence[Row]) -> None:
        """Write many rows with each statement, which takes half the time of one with each."""
        if not rows:
            return
        values, width = list(chain.from_iterable(rows)), len(table.columns)
        for at, kind in enumerate(table.columns.values()):
            if kind is list:
                values[at::width] = map(bytes.decode, map(orjson.dumps, values[at::width]))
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


def _primary_key(table: Table[Any]) -> list[str]:
    if isinstance(table, Label):
        return ["scope", table.key]
    return ["scope", "source", "target"] if isinstance(table, Link) and table.keyed else ["scope", *table.columns]


def _definition(table: Table[Any]) -> Iterator[str]:
    columns = ", ".join(f'"{column}" {_SQL_TYPES[kind]}' for column, kind in table.columns.items())
    key = _listed(_primary_key(table))
    yield f"CREATE TABLE IF NOT EXISTS {_name(table)} (scope INTEGER, {columns}, PRIMARY KEY ({key})) WITHOUT ROWID"
    for column in table.indexed if isinstance(table, Label) else ():
        index = f'{_name(table, column)} ON {_name(table)} (scope, "{column}") WHERE "{column}" IS NOT NULL'
        yield f"CREATE INDEX IF NOT EXISTS {index}"
