"""The connections to one SQLite file: who writes, when the log is copied, and what happens at `fork()`.

They use apsw's own SQLite, because versions up to 3.51.2 can lose commits when processes write and checkpoint at once.
Two copies of SQLite in one process do not see each other's locks, so nothing here may open the file with `sqlite3`.
"""

import os
import stat
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import apsw

from ..errors import TransientError, UnavailableError
from .backend import ReadOnlyError

_LOCK_WAIT_SECONDS = 30
_ROWS_PER_PAGE = 4
"""A bulk write touches a page for every few rows."""
_PRAGMAS = """
    PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
    PRAGMA journal_size_limit = 16777216"""
_BULK_PRAGMAS = """
    PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0; PRAGMA cache_spill = 100000;
    PRAGMA journal_size_limit = -1"""
"""Up to 400 MB of pages stay in memory and go to the log once. A checkpoint or any commit makes them durable."""
_OUR_FAULTS = (apsw.ConstraintError, apsw.MisuseError, apsw.BindingsError, apsw.ThreadingViolationError)

_creating = threading.Lock()
_instances: "weakref.WeakSet[Connections]" = weakref.WeakSet()
_inherited: dict[Path, "Connections"] = {}
"""The files that were in use when this process was forked. Their connections may be neither used nor closed."""


class Connections:
    """Lends connections to any thread. A file that is missing is created for its owner alone."""

    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))
        self._lent: set[object] = set()
        """A token for each connection that is lent out."""
        self._idle: list[apsw.Connection] = []
        self._bulk: list[apsw.Connection] = []
        """At most one, kept from one bulk write to the next for the pages that it has cached."""
        self._watcher: list[apsw.Connection] = []
        """At most one. It never writes, so its `data_version` changes with every commit."""
        self._checkpoint: threading.Thread | None = None
        self._make_locks()
        # Closing the new file would drop the locks of another thread that had opened it meanwhile. If creating it
        # fails, SQLite reports the cause. SQLite gives the log and its index the permissions of the file.
        with _creating, suppress(OSError):
            self.path.touch(0o600, exist_ok=False)
        _instances.add(self)

    @property
    def is_writable(self) -> bool:
        effective = os.access in os.supports_effective_ids
        return all(os.access(each, os.W_OK, effective_ids=effective) for each in (self.path, self.path.parent))

    def lend(self) -> AbstractContextManager[apsw.Connection]:
        """Lend a connection for anything but a transaction that writes."""
        return self._lend(self._idle)

    @contextmanager
    def lend_writer(self, bulk: bool) -> Iterator[apsw.Connection]:
        """Lend a connection to one of this process's writers at a time."""
        self._refuse_if_inherited()
        with self._writing:  # A queue is fairer and quicker than SQLite's sleep and retry.
            self.await_checkpoint()  # Otherwise the log could not start again from its beginning, and would only grow.
            if not bulk:
                _close_all(self._bulk)
                with self._lend(self._idle) as connection:
                    yield connection
                return
            with self._lend(self._bulk, _BULK_PRAGMAS) as connection:
                changes = connection.total_changes()
                yield connection
                connection.pragma("cache_size", (connection.total_changes() - changes) // _ROWS_PER_PAGE)
            (checkpoint := threading.Thread(target=self._copy_log, name="pulsemem-checkpoint")).start()
            self._checkpoint = checkpoint

    def version(self) -> object | None:
        """Return a value that changes with every commit, or None if the file cannot be read."""
        self._refuse_if_inherited()
        with self._watching:
            if not self._watcher and (stamp := self._immutable_stamp()):
                return stamp
            with suppress(UnavailableError), self._lend(self._watcher) as watcher:  # A read will say what is wrong.
                return watcher, watcher.execute("PRAGMA data_version").fetchall()

    def await_checkpoint(self) -> None:
        if self._checkpoint:
            self._checkpoint.join()

    def make_private(self) -> None:
        """Take away others' right to read the files, if they are ours and have the usual mode of a new file."""
        for path in (self.path, Path(f"{self.path}-wal"), Path(f"{self.path}-shm")):
            with suppress(OSError):
                status = path.stat()
                if stat.S_IMODE(status.st_mode) != 0o644 or status.st_uid != os.geteuid():
                    return
                path.chmod(0o600)

    def close(self) -> None:
        """Close the connections that are not lent out. More are opened if they are needed."""
        if self.path not in _inherited:
            self.await_checkpoint()
            for kept in (self._bulk, self._watcher, self._idle):
                _close_all(kept)

    @contextmanager
    def _lend(self, kept: list[apsw.Connection], pragmas: str = "") -> Iterator[apsw.Connection]:
        self._refuse_if_inherited()
        self._lent.add(token := object())
        connection = stamp = None
        try:
            try:
                connection = kept.pop()
            except IndexError:
                stamp = self._immutable_stamp()
                connection = self._connect(pragmas, immutable=bool(stamp))
            yield connection
            if stamp and stamp != _stamp(self.path):
                raise TransientError("The SQLite store was changed while it was being read.")
        except _OUR_FAULTS:
            raise
        except apsw.ReadOnlyError as error:
            cause = "this user may not write to the file or its folder"
            raise ReadOnlyError(f"The SQLite store is read-only: {cause}.") from error
        except apsw.Error as error:
            sort = TransientError if isinstance(error, apsw.BusyError) else UnavailableError
            denied = isinstance(error, apsw.CantOpenError) and not self.is_writable
            cause = "this user lacks permission for the file or its folder" if denied else error
            raise sort(f"Cannot use the SQLite store: {cause}.") from error
        finally:
            if connection is not None and stamp:  # It would never notice a change to the file.
                connection.close()
            elif connection is not None:
                kept.append(connection)
            self._lent.remove(token)

    def _connect(self, pragmas: str, immutable: bool) -> apsw.Connection:
        access = apsw.SQLITE_OPEN_READONLY if immutable else apsw.SQLITE_OPEN_READWRITE
        uri = f"{self.path.as_uri()}?immutable={immutable:d}"
        connection = apsw.Connection(uri, flags=access | apsw.SQLITE_OPEN_URI, statementcachesize=256)
        connection.set_busy_timeout(1_000 * _LOCK_WAIT_SECONDS)
        connection.execute(f"{_PRAGMAS}; {pragmas}").fetchall()
        return connection

    def _immutable_stamp(self) -> tuple[int, ...] | None:
        """Return the file's state if it has no log and we may not make one. It must then be read without locks."""
        return None if self.is_writable or os.path.exists(f"{self.path}-wal") else _stamp(self.path)

    def _copy_log(self) -> None:
        """Copy the log to the file, while the caller gets its next write ready. If this fails, that one tries again."""
        with suppress(UnavailableError), self.lend() as connection:
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def _refuse_if_inherited(self) -> None:
        if _inherited and self.path in _inherited:
            raise UnavailableError(
                "This process was forked while another thread was using the SQLite store, so it cannot lock the file. "
                "Fork before the store is used, or start processes with multiprocessing's `spawn` method."
            )

    def _make_locks(self) -> None:
        self._writing, self._watching = threading.Lock(), threading.Lock()

    def _after_fork(self) -> None:
        self._make_locks()
        if self._lent or self._idle or self._bulk or self._watcher:
            _inherited[self.path] = self


def _stamp(path: Path) -> tuple[int, ...] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns


def _close_all(kept: list[apsw.Connection]) -> None:
    while kept:
        with suppress(IndexError):  # Another thread may have taken the last one.
            kept.pop().close()


def _before_fork() -> None:
    """A child inherits SQLite's record of its locks but not the locks, so no connection may be open at a fork."""
    for connections in list(_instances):
        connections.close()


def _after_fork_in_child() -> None:
    global _creating
    _creating = threading.Lock()
    for connections in _instances:
        connections._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork_in_child)
