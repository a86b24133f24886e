"""The embedded store: one SQLite table for each label and link."""

import sqlite3
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from itertools import repeat
from pathlib import Path
from typing import Any

import orjson

from ..errors import TransientError, UnavailableError
from . import purge
from .backend import Backend, Mode, Transaction
from .tables import Label, Link, Row, Table, scope_number

_LOCK_WAIT_SECONDS = 30
_SQL_TYPES = {str: "TEXT", int: "INTEGER", float: "REAL", bool: "INTEGER", bytes: "BLOB", list: "TEXT"}


def _json(values: Any) -> str:
    return orjson.dumps(values).decode()


_ENCODERS: dict[type, Callable[[Any], Any]] = {list: _json}
_DECODERS: dict[type, Callable[[Any], Any]] = {list: orjson.loads, bool: bool}


class SqliteBackend(Backend):
    """A database file in write-ahead mode, which several processes can share."""

    batch_size = 10_000
    single_writer = True

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._idle: list[sqlite3.Connection] = []
        # This process's writers queue here, which is fairer and quicker than SQLite's sleep and retry.
        self._writing = threading.Lock()

    def _prepare(self, tables: Sequence[Table[Any]]) -> None:
        with self._connection() as connection:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute(f"CREATE TABLE IF NOT EXISTS {purge.UNPURGED} (one INTEGER PRIMARY KEY, token INTEGER)")
            for table in tables:
                for statement in _definition(table):
                    connection.execute(statement)

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[Transaction]:
        writing = mode is Mode.WRITE
        with self._writing if writing else nullcontext(), self._connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield _SqliteTransaction(connection, self)

    def purge(self) -> None:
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
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = sqlite3.connect(
                    self._path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
                )
                connection.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
            try:
                yield connection
            finally:
                self._idle.append(connection)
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
        self._write("INSERT", table, scope, rows)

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

    def _select(self, table: Table[Row], clauses: str, *parameters: Any) -> list[Row]:
        columns = ", ".join(f't."{column}"' for column in table.columns)
        found = self._connection.execute(f"SELECT {columns} FROM {clauses}", parameters).fetchall()
        return list(map(table.row, *_converted(table, found, _DECODERS))) if found else []

    def _write(self, verb: str, table: Table[Row], scope: str, rows: Sequence[Row]) -> None:
        if rows:
            columns = ["scope", *table.columns]
            self._connection.executemany(
                f"{verb} INTO {_name(table)} ({_listed(columns)}) VALUES ({', '.join('?' * len(columns))})",
                zip(repeat(scope_number(scope)), *_converted(table, rows, _ENCODERS)),
            )

    def _delete(self, table: Table[Any], scope: str, condition: str, keys: Iterable[Sequence[Any]]) -> None:
        statement = f"DELETE FROM {_name(table)} WHERE scope = {scope_number(scope)} AND {condition}"
        self._connection.executemany(statement, keys)


def _converted(
    table: Table[Any], rows: Sequence[Sequence[Any]], converters: dict[type, Callable[[Any], Any]]
) -> list[Iterable[Any]]:
    """Turn rows into columns, converting the types that SQLite lacks."""
    columns = zip(table.columns.values(), zip(*rows, strict=True), strict=True)
    return [map(converters[kind], values) if kind in converters else values for kind, values in columns]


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
