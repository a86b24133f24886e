"""The export file: writing its lines, and reading them without trusting them.

A header comes first. Each memory is an object, followed by an array for each of its nodes and links: the table's name
and then its columns. The last line holds a checksum of all the others.
"""

import os
import tempfile
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, BinaryIO, NamedTuple, get_args, get_origin, get_type_hints

import orjson

from .. import limits
from ..errors import BadInputError, ConflictError, NotFoundError, UnavailableError
from ..kind import FoldedKind
from ..ledger import FORMAT_VERSION, Head, Mark, Tally
from ..memory import KINDS
from ..settings import Settings
from ..stores.tables import Label, Table
from ..validation import check_count, check_name, naming

_FORMAT = "pulsemem export"
_TABLES = {table.name: table for kind in KINDS for table in kind.tables if table is not kind.tombstones}
_LINE_CHARACTERS = 8 * limits.CALL_CHARACTERS
"""The most that one call stores, with room for its escapes."""
_KEY_BYTES = 4 * limits.SOURCE_CHARACTERS
_ROWS_PER_RUN, _CHARACTERS_PER_RUN = 2_000, 4_000_000
_HIGHEST = 2**63 - 1


class Opening(NamedTuple):
    """The line that begins a memory."""

    memory: str
    settings: dict[str, Any]
    tallies: dict[str, Tally]
    marks: dict[str, Mark]

    @classmethod
    def of(cls, head: Head) -> "Opening":
        tallies = {kind.name: head.tally(kind.name) for kind in KINDS}
        marks = {kind.name: head.mark(kind.name) for kind in KINDS}
        return cls(head.memory.name, orjson.loads(head.memory.settings), tallies, marks)


class Run(NamedTuple):
    """Some rows of one table."""

    table: Table[Any]
    rows: list[Any]


def _header() -> dict[str, Any]:
    columns = {name: list(table.columns) for name, table in _TABLES.items()}
    return {"format": _FORMAT, "version": FORMAT_VERSION, "columns": columns}


class Writer:
    """Writes lines, and sums them up."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.checksum = sha256()

    def write(self, values: Iterable[Any]) -> None:
        lines = b"".join(orjson.dumps(value, default=_plain, option=orjson.OPT_APPEND_NEWLINE) for value in values)
        self.checksum.update(lines)
        self._file.write(lines)

    def rows(self, table: Table[Any], rows: Iterable[Any]) -> None:
        self.write((table.name, *row) for row in rows)


def _plain(value: Any) -> Any:
    return b64encode(value).decode() if isinstance(value, bytes) else value._asdict()


@contextmanager
def writing(path: Path) -> Iterator[Writer]:
    """Write an export beside its path, and move it there once it is whole. Only an earlier export is replaced."""
    try:
        if path.exists() and not (path.is_file() and _starts_as_export(path)):
            raise ConflictError(f"{path} exists and is not an export, so it is left as it is.")
        handle, unfinished = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
        try:
            with open(handle, "wb") as file:
                writer = Writer(file)
                writer.write([_header()])
                yield writer
                writer.write([{"sha256": writer.checksum.hexdigest()}])
                file.flush()
                os.fsync(handle)
            os.replace(unfinished, path)
        finally:
            Path(unfinished).unlink(missing_ok=True)
    except OSError as error:
        raise UnavailableError(f"Cannot write {path}: {error.strerror}.") from None


def _starts_as_export(path: Path) -> bool:
    with path.open("rb") as file:
        return orjson.dumps({"format": _FORMAT}).startswith(file.read(len(_FORMAT) + 12))


class ExportFile:
    """An export that has been read through once, and found whole."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.names: list[str] = []
        """Its memories."""
        self.row_count = 0
        for part in self:
            if isinstance(part, Opening):
                self.names.append(part.memory)
            else:
                self.row_count += len(part.rows)
        if len(set(self.names)) < len(self.names):
            raise BadInputError(f"{self.path} holds a memory twice.")

    def __iter__(self) -> Iterator[Opening | Run]:
        """Yield each memory's opening and then its rows. Only the end of the file shows that they were sound."""
        try:
            with self.path.open(encoding="utf-8-sig") as file, naming(f"Cannot import {self.path}"):
                yield from _parts(_values(iter(partial(file.readline, _LINE_CHARACTERS), "")))
        except UnicodeDecodeError:
            raise BadInputError(f"Cannot import {self.path}: it is not UTF-8 text.") from None
        except OSError as error:
            raise NotFoundError(f"Cannot read {self.path}: {error.strerror}.") from None


def _values(lines: Iterable[str]) -> Iterator[tuple[int, int, Any]]:
    """Yield the number, length and value of each line between the header and the checksum."""
    checksum, begun, ended = sha256(), False, False
    for number, line in enumerate(lines, 1):
        if not (data := line.strip().encode()):
            continue
        if ended:
            raise BadInputError(f"line {number:,} comes after the checksum, which ends an export.")
        value = None
        with suppress(orjson.JSONDecodeError):
            value = orjson.loads(data)
        if not begun:
            begun = _check_header(value)
        elif value is None:
            raise BadInputError(f"line {number:,} is not whole JSON; the file was cut short or edited.")
        elif isinstance(value, dict) and "sha256" in value:
            if value["sha256"] != checksum.hexdigest():
                raise BadInputError("its checksum does not match; the file was edited or damaged.")
            ended = True
        else:
            yield number, len(data), value
        checksum.update(data + b"\n")
    if not ended:
        raise BadInputError("it ends before its checksum; the file was cut short." if begun else "it is empty.")


def _check_header(header: Any) -> bool:
    if not isinstance(header, dict) or header.get("format") != _FORMAT or type(header.get("version")) is not int:
        raise BadInputError("it does not begin like a file from `pulsemem export`.")
    if header["version"] > FORMAT_VERSION:
        versions = f"it has format {header['version']}, and this pulsemem reads up to {FORMAT_VERSION}"
        raise BadInputError(f"{versions}: upgrade pulsemem.")
    if header != _header():
        raise BadInputError(f"its header is not that of format {FORMAT_VERSION}; the file was edited or damaged.")
    return True


def _parts(values: Iterable[tuple[int, int, Any]]) -> Iterator[Opening | Run]:
    run, room, opened = None, 0, False
    for number, length, value in values:
        table = _TABLES.get(value[0]) if isinstance(value, list) and value and isinstance(value[0], str) else None
        if run and (table is not run.table or len(run.rows) == _ROWS_PER_RUN or room < length):
            yield run
            run = None
        try:
            if table is None or not opened:
                part, opened = _opening(value), True
                yield part
                continue
            if run is None:
                run, room = Run(table, []), _CHARACTERS_PER_RUN
            run.rows.append(_row(table, value))
        except BadInputError as error:
            raise BadInputError(f"line {number:,}: {error}") from None
        room -= length
    if run:
        yield run


def _opening(line: Any) -> Opening:
    try:
        given = Opening(**line)
        Settings(**given.settings)
        tallies = {kind.name: Tally(**given.tallies[kind.name]) for kind in KINDS}  # pyright: ignore[reportCallIssue]
        marks = {kind.name: Mark(**given.marks[kind.name]) for kind in KINDS}  # pyright: ignore[reportCallIssue]
        for kind in KINDS:
            (stored, killed), (woven, erased, counters) = tallies[kind.name], marks[kind.name]
            for count in (stored, *counters.values()):
                check_count("A count", count, _HIGHEST // 2, least=0)
            check_count("The count of woven items", woven, stored, least=0)
            check_count("The count of dead items", killed, 0 if isinstance(kind, FoldedKind) else stored, least=0)
            check_count("The count of erased items", erased, killed, least=killed)
    except (TypeError, LookupError, AttributeError):
        raise BadInputError("it is neither a memory nor a row of one.") from None
    return Opening(check_name("The memory's name", given.memory), given.settings, tallies, marks)


def _row(table: Table[Any], line: list[Any]) -> Any:
    readers = _readers(table)
    if len(line) != len(readers) + 1:
        raise BadInputError(f"a row of {table.name} has {len(readers)} values, and this has {len(line) - 1}.")
    values = []
    try:
        for read, value in zip(readers, line[1:], strict=True):
            values.append(read(value))
    except (ValueError, TypeError):
        raise BadInputError(f"{table.name} cannot hold this {list(table.columns)[len(values)]}.") from None
    return table.row(*values)


@cache
def _readers(table: Table[Any]) -> Sequence[Callable[[Any], Any]]:
    """Return for each column what turns JSON into its value, or raises if one of the stores could not hold it."""
    indexed = (table.key, *table.indexed) if isinstance(table, Label) else ("source", "target")
    readers = [_reader(hint, column in indexed) for column, hint in get_type_hints(table.row).items()]
    first, nothing = readers[0], next(iter(table.columns.values()))()  # Scans begin after 0 or "".
    return [lambda value: _only(value, first(value) > nothing), *readers[1:]]


def _reader(hint: Any, indexed: bool) -> Callable[[Any], Any]:
    if get_origin(hint) in (UnionType, list):
        (inner,) = (_reader(each, indexed) for each in get_args(hint) if each is not NoneType)
        if get_origin(hint) is list:
            return lambda value: list(map(inner, _only(value, type(value) is list)))
        return lambda value: None if value is None else inner(value)
    if hint is bytes:
        return partial(b64decode, validate=True)
    if hint is int:
        return lambda value: _only(value, type(value) is int and abs(value) <= _HIGHEST)
    if hint is str:
        longest = _KEY_BYTES if indexed else 4 * _LINE_CHARACTERS
        return lambda value: _only(value, type(value) is str and "\0" not in value and len(value.encode()) <= longest)
    return lambda value: _only(value, type(value) is hint)


def _only(value: Any, sound: bool) -> Any:
    if not sound:
        raise ValueError
    return value
