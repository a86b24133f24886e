"""The export file: writing its lines, and reading them without trusting them.

A header comes first. Each memory is an object, followed by an array for each of its nodes and links: the table's name
and then its columns. The last line holds a checksum of all the others.
"""

import os
import tempfile
from base64 import b64decode, b64encode
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from hashlib import sha256
from itertools import chain
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, BinaryIO, NamedTuple, get_args, get_origin, get_type_hints

import orjson

from .. import limits
from ..engine.kind import FoldedKind
from ..engine.system_tables import FORMAT_VERSION, Head, Tally, Watermark
from ..errors import BadInputError, ConflictError, NotFoundError, UnavailableError
from ..memory import KINDS
from ..migration import upgraded_lines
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
_hints = cache(get_type_hints)


class Opening(NamedTuple):
    """The line that begins a memory."""

    memory: str
    settings: dict[str, Any]
    tallies: dict[str, Tally]
    marks: dict[str, Watermark]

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
    """Writes lines, and keeps their checksum."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file = file
        self.path = path
        """Where the file goes once it is whole."""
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
        _refuse_other_files(path)
        handle, unfinished = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
        try:
            with open(handle, "wb") as file:
                writer = Writer(file, path)
                writer.write([_header()])
                yield writer
                writer.write([{"sha256": writer.checksum.hexdigest()}])
                file.flush()
                os.fsync(handle)
            _refuse_other_files(writer.path)
            os.replace(unfinished, writer.path)
        finally:
            Path(unfinished).unlink(missing_ok=True)
    except OSError as error:
        raise UnavailableError(f"Cannot write {path}: {error.strerror}.") from None


def _refuse_other_files(path: Path) -> None:
    if path.exists() and not (path.is_file() and _starts_as_export(path)):
        raise ConflictError(f"{path} exists and is not an export, so it is left as it is.")


def _starts_as_export(path: Path) -> bool:
    """Whether a file begins like an export, or like one that was cut short."""
    with path.open("rb") as file:
        return orjson.dumps({"format": _FORMAT}).startswith(file.read(len(_FORMAT) + 12))


def is_export(path: Path) -> bool:
    """Whether a file is for `ExportFile` to read. One that cannot be opened is, so that it names the cause."""
    try:
        with path.open("rb") as file:
            return _FORMAT.encode() in file.read(len(_FORMAT) + 32)
    except OSError:
        return True


class ExportFile:
    """An export that has been read through once, and found whole."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.names: list[str] = []
        """Its memories."""
        self.row_count = 0
        self.version = FORMAT_VERSION
        """The format that it was written in."""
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
                values = _values(iter(partial(file.readline, _LINE_CHARACTERS), ""))
                header = next(values)[2]
                self.version = header["version"]
                yield from _parts(values if self.version == FORMAT_VERSION else upgraded_lines(header, values))
        except UnicodeDecodeError:
            raise BadInputError(f"Cannot import {self.path}: it is not UTF-8 text.") from None
        except OSError as error:
            raise NotFoundError(f"Cannot read {self.path}: {error.strerror}.") from None


def _values(lines: Iterable[str]) -> Iterator[tuple[int, int, Any]]:
    """Yield the number, length and value of each line but the checksum."""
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
            yield number, len(data), value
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
    if header["version"] == FORMAT_VERSION and header != _header():
        raise BadInputError(f"its header is not that of format {FORMAT_VERSION}; the file was edited or damaged.")
    return True


def _parts(values: Iterable[tuple[int, int, Any]]) -> Iterator[Opening | Run]:
    current, lines, room, opened = None, {}, 0, False
    for number, length, value in values:
        table = _TABLES.get(value[0]) if isinstance(value, list) and value and isinstance(value[0], str) else None
        if current and (table is not current or len(lines) == _ROWS_PER_RUN or room < length):
            yield _run(current, lines)
            current = None
        if table is None or not opened:
            with naming(f"line {number:,}"):
                part, opened = _opening(value), True
            yield part
            continue
        if current is None:
            current, lines, room = table, {}, _CHARACTERS_PER_RUN
        lines[number] = value
        room -= length
    if current:
        yield _run(current, lines)


def _opening(line: Any) -> Opening:
    try:
        given = Opening(**line)
        Settings(**given.settings)
        tallies = {kind.name: Tally(**given.tallies[kind.name]) for kind in KINDS}  # pyright: ignore[reportCallIssue]
        marks = {kind.name: Watermark(**given.marks[kind.name]) for kind in KINDS}  # pyright: ignore[reportCallIssue]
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


def _run(table: Table[Any], lines: dict[int, list[Any]]) -> Run:
    """Read lines a column at a time, and one by one only to name the first that is wrong."""
    try:
        return Run(table, _rows(table, lines.values()))
    except BadInputError:
        for number, line in lines.items():
            with naming(f"line {number:,}"):
                _rows(table, [line])
        raise


def _rows(table: Table[Any], lines: Collection[list[Any]]) -> list[Any]:
    if wrong := set(map(len, lines)) - {len(table.columns) + 1}:
        raise BadInputError(f"a row of {table.name} has {len(table.columns)} values, and this has {min(wrong) - 1}.")
    indexed = (table.key, *table.indexed) if isinstance(table, Label) else ("source", "target")
    _, *columns = zip(*lines, strict=True)
    for at, (name, hint) in enumerate(_hints(table.row).items()):
        try:
            if table.columns[name] is bytes:
                columns[at] = tuple(None if each is None else b64decode(each, validate=True) for each in columns[at])
            # Scans begin after 0 or "".
            sound = _fit(columns[at], hint, name in indexed) and (at or min(columns[0]) > table.columns[name]())
        except (ValueError, TypeError):
            sound = False
        if not sound:
            raise BadInputError(f"{table.name} cannot hold this {name}.")
    return list(map(table.row, *columns))


def _fit(values: Sequence[Any], hint: Any, indexed: bool) -> bool:
    """Tell whether both stores can hold all of these values in a column of this type."""
    if get_origin(hint) is UnionType:
        (inner,) = (each for each in get_args(hint) if each is not NoneType)
        return _fit([value for value in values if value is not None], inner, indexed)
    if not set(map(type, values)) <= {get_origin(hint) or hint}:
        return False
    if get_origin(hint) is list:
        return _fit(list(chain.from_iterable(values)), get_args(hint)[0], indexed)
    if hint is int:
        return max(map(abs, values), default=0) <= _HIGHEST
    if hint is str:
        too_long = indexed and max(map(len, map(str.encode, values)), default=0) > _KEY_BYTES
        return not too_long and "\0" not in "".join(values)
    return True
