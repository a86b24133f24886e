"""The program that removes the last copies of deleted rows from a SQLite store's files.

`secure_delete` zeroes a row where it is now. Older copies stay in the write-ahead log, and in the unused middle of
pages that the row was moved out of when its b-tree was balanced. SQL reaches those only through VACUUM, which holds up
writers while the whole file is rewritten. So this empties the log and zeroes those bytes, which SQLite never reads:
see "B-tree Pages" in https://sqlite.org/fileformat.html.

It is a process of its own because closing a file drops all of a process's POSIX locks on it, SQLite's among them.
"""

import os
import struct
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import BinaryIO

import apsw

UNPURGED = "pulsemem_unpurged"
"""The table that holds a random token from an erasure until its purge."""

_INTERIOR, _LEAF = (2, 5), (10, 13)
"""The page types of indexes and tables without a rowid, and of tables with one."""
_WAIT_SECONDS = 0.05
"""The longest that writers are held up for the sake of a reader."""
_TRIES = 10


class _Pages:
    """The database file. It may be used only in a transaction from `_begin_on_empty_log`."""

    def __init__(self, file: BinaryIO, connection: apsw.Connection) -> None:
        self._file = file
        ((self._size,),) = connection.execute("PRAGMA page_size")
        ((self._count,),) = connection.execute("PRAGMA page_count")

    def with_leftovers(self, roots: Sequence[int]) -> Iterator[int]:
        """Yield the pages of these b-trees that hold anything in their unused part."""
        numbers = list(roots)
        while numbers:
            page = self._read(number := numbers.pop())
            if page[self._unused(page)].strip(b"\0"):
                yield number
            if page[0] in _INTERIOR:
                cells = struct.unpack_from(f">{int.from_bytes(page[3:5])}H", page, 12)
                numbers += (int.from_bytes(page[at : at + 4]) for at in (8, *cells))

    def clean(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            unused = self._unused(self._read(number))
            self._file.seek((number - 1) * self._size + unused.start)
            self._file.write(bytes(unused.stop - unused.start))
        os.fsync(self._file.fileno())

    def _read(self, number: int) -> bytes:
        self._file.seek((number - 1) * self._size)
        return self._file.read(self._size)

    def _unused(self, page: bytes) -> slice:
        """Return what lies between a page's cell pointers and its cells: nothing, if it is no b-tree page now."""
        # Overflow and free-list pages start with a page's number, which is never as high as a b-tree page's header.
        if int.from_bytes(page[:4]) <= self._count or page[0] not in (*_INTERIOR, *_LEAF):
            return slice(0, 0)
        start = (12 if page[0] in _INTERIOR else 8) + 2 * int.from_bytes(page[3:5])
        stop = int.from_bytes(page[5:7]) or 65_536
        return slice(start, stop) if start <= stop <= self._size else slice(0, 0)


def _begin_on_empty_log(connection: apsw.Connection, begin: str) -> bool:
    """Begin a transaction on an empty log. Until it ends the file is the whole database, and no one writes to it."""
    log = connection.filename_wal
    for _ in range(_TRIES):
        with suppress(apsw.BusyError):
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            connection.execute(begin)
            connection.execute(f"SELECT * FROM {UNPURGED}").fetchall()
            if not os.path.getsize(log):
                return True
        if connection.in_transaction:
            connection.execute("ROLLBACK")
        time.sleep(2 * _WAIT_SECONDS)
    return False


def purge(path: str, tables: Sequence[str]) -> None:
    """Purge the tables and their indexes. If a long reader is in the way, the token stays for the next try."""
    with (
        open(path, "r+b", buffering=0) as file,
        closing(apsw.Connection(path)) as connection,
    ):
        connection.set_busy_timeout(round(1_000 * _WAIT_SECONDS))
        connection.execute("PRAGMA fullfsync = ON")
        if not _begin_on_empty_log(connection, "BEGIN"):
            return
        tokens = connection.execute(f"SELECT token FROM {UNPURGED}").fetchall()
        trees = connection.execute("SELECT tbl_name, rootpage FROM sqlite_master WHERE rootpage > 0")
        leftovers = list(_Pages(file, connection).with_leftovers([root for table, root in trees if table in tables]))
        connection.execute("ROLLBACK")
        if _begin_on_empty_log(connection, "BEGIN IMMEDIATE"):
            _Pages(file, connection).clean(leftovers)
            # This commit also makes every other connection drop the pages that it has cached.
            connection.executemany(f"DELETE FROM {UNPURGED} WHERE token = ?", tokens)
            connection.execute("COMMIT")


if __name__ == "__main__":
    try:
        purge(sys.argv[1], sys.argv[2:])
    except (apsw.Error, OSError) as error:
        sys.exit(str(error))
