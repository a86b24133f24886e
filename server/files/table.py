"""Turning rows of cells into records: finding the header, and leaving out what is not a row of data."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ...graph import BadInputError
from .columns import CellError, Columns, Note, fold
from .options import FileOptions
from .spellings import read_number

Rows = dict[int, dict[str, Any]]
"""Records by the line on which each starts."""

UNNAMED = "unnamed"
"""The name for a first column that has none, as pandas and R write their row names."""

SAMPLE_LINES = 100

_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|sum|summe|gesamt|totaal|totale|итого|合计|合計")
_NAME_THE_HEADER = "give the line of the column names with --header-line"


@dataclass(frozen=True)
class Request:
    """What a table's reader is asked for."""

    options: FileOptions
    known: Sequence[Mapping[str, Any]]
    """Stored records, whose names, types and labels the table follows."""
    note: Note
    live: bool = False
    """Whether to yield rows as they arrive."""
    on_bad: Note | None = None
    """If given, it is told of each bad cell or row, and reading goes on."""
    one_table: bool = False
    """Whether all the sheets of a workbook must have the same columns."""
    storing: bool = False
    """Whether the values will be stored, so that none may lose its spelling to fit the known ones."""
    all_text: bool = False
    names_optional: bool = False
    """Whether a column that an option names may be absent."""

    def columns(self, delimiter: str = ",") -> Columns:
        return Columns(self.options, delimiter, self.known, self.note, self.storing, self.all_text)

    def refuse_row(self, fault: str, advice: str) -> None:
        if self.on_bad is None:
            raise BadInputError(f"{fault}; {advice}.") from None
        self.on_bad(fault)

    def refuse_cells(self, error: CellError, cells: Iterable[tuple[int, str]]) -> list[int]:
        """Refuse the first of a column's cells that an error is about, or report them all and return their lines."""
        bad = [(line, text) for line, text in cells if text in error.texts]
        if self.on_bad is None or error.is_ambiguous:
            raise BadInputError(f"line {bad[0][0]}: {error}") from None
        for line, text in bad:
            self.on_bad(f"line {line}: {error.describe(text)}")
        return [line for line, _ in bad]


class _Row(dict[str, Any]):
    """A record that also keeps its cells as they were written."""

    __slots__ = ("cells",)
    cells: Sequence[str]


def as_written(row: dict[str, Any]) -> dict[str, Any]:
    """Return a record that was read from a file with its cells as the file spells them."""
    return dict(zip(row, row.cells, strict=True)) if isinstance(row, _Row) else row


@contextmanager
def counting_by(word: str | None) -> Iterator[None]:
    """Call a line by another word in refusals, for a format that has rows or items instead."""
    try:
        yield
    except BadInputError as error:
        raise type(error)(re.sub(r"^line(?= \d)", word or "line", str(error))) from None


def read_table(
    rows: Iterator[tuple[int, list[str]]], request: Request, delimiter: str = ",", is_due: Callable[[], bool] = bool
) -> Iterator[Rows]:
    """Yield the records of numbered rows, of which the first is the header. A batch ends whenever one `is_due`."""
    header_line, header = next(((line, cells) for line, cells in rows if any(cells)), (0, []))
    if not header:
        return
    names = _names(header_line, header, request)
    columns, batch = request.columns(delimiter), {}
    for line, cells in rows:
        if any(cells) and cells != header and _fits(line, cells, header, request):
            batch[line] = cells
        if batch and is_due():
            yield _records(batch, names, columns, request)
            batch = {}
    if batch and not request.live:
        _drop_totals(batch, request.note)
    if batch:
        yield _records(batch, names, columns, request)


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """Return the name itself if it is among the names, or else one that differs only in case."""
    return min((name for name in names if fold(name) == fold(wanted)), key=wanted.__ne__, default=None)


def demand_name(option: str, wanted: str, names: Iterable[str]) -> str:
    names = list(names)
    if (found := find_name(wanted, names)) is None:
        raise BadInputError(f"{option} {wanted!r} is none of {', '.join(map(repr, names[:40]))}.")
    return found


def find_header(sample: Mapping[int, list[str]], note: Note) -> int:
    """Pass over titles and remarks: rows that fill at most half of the columns that the data does."""
    filled = {line: {at for at, cell in enumerate(cells) if cell} for line, cells in sample.items() if any(cells)}
    later = list(filled.values())[len(filled) // 2 :]
    used = {at for at, count in Counter(at for row in later for at in row).items() if 2 * count >= len(later)}
    for position, (line, row) in enumerate(filled.items()):
        if used - {0} <= row or (2 * len(row) > len(used) and not sample[line][0].startswith("#")):
            if number := next((cell for cell in sample[line] if (n := read_number(cell)) and not n.unit), None):
                advice = f"add a line of names, or if these are the names give --header-line {line}"
                if position and len(sample[line]) == 2 and sample[line][1].isdecimal():
                    advice += "; for one column with decimal commas, give --delimiter ';'"
                raise BadInputError(f"line {line}: {number!r} looks like data, not a column's name; {advice}.")
            if position:
                note(f"The column names are taken from line {line}; what is above it is left out.")
            return line
    return 1


def _names(line: int, header: list[str], request: Request) -> dict[int, str]:
    """Return the columns to keep, by position."""
    options, known = request.options, request.known
    names = {at: name or UNNAMED for at, name in enumerate(header) if name or at == 0}
    if twice := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise BadInputError(f"line {line}: two columns are called {twice[0]!r}; rename one, or {_NAME_THE_HEADER}.")
    for option, given in () if request.names_optional else (("--text", options.text), ("--ignore", options.ignore)):
        for name in given:
            demand_name(option, name, names.values())
    ignored = {find_name(name, names.values()) for name in options.ignore}
    alike = Counter(map(fold, names.values()))
    stored = {fold(name): name for name in sorted({name for record in known for name in record} - {*names.values()})}
    return {
        at: stored.get(fold(name), name) if alike[fold(name)] == 1 else name
        for at, name in names.items()
        if name not in ignored
    }


def _fits(line: int, cells: list[str], header: list[str], request: Request) -> bool:
    """Refuse a row whose cells do not line up with the names."""
    if len(cells) != len(header) or "" in header:
        for at, cell in enumerate(cells[1:], 1):
            if cell and not (at < len(header) and header[at]):
                advice = f"name the column, quote a cell that holds the delimiter, or {_NAME_THE_HEADER}"
                request.refuse_row(f"line {line}: {cell[:60]!r} is in column {at + 1}, which has no name", advice)
                return False
        if any(header[len(cells) :]):
            sizes = f"has {len(cells)} of the header's {len(header)} cells"
            request.refuse_row(f"line {line}: the row of {cells[0][:60]!r} {sizes}", "complete it or remove it")
            return False
    return True


def _drop_totals(batch: dict[int, list[str]], note: Note) -> None:
    """Leave out a last row that is called a total, if it holds the sum of a column."""
    line, last = next(reversed(batch.items()))
    at, label = next((at, cell) for at, cell in enumerate(last) if cell)
    above = list(batch.values())[:-1]
    if not _TOTAL.fullmatch(fold(label)) or any(cells[at] == label for cells in above):
        return
    for *cells, total in zip(*above, last, strict=False):
        numbers: list[Any] = [number for number in map(read_number, cells) if number]
        claimed = read_number(total)
        for side, value in enumerate((claimed.first, claimed.second) if claimed and numbers else ()):
            if value is not None and math.isclose(value, sum(number[side] or 0 for number in numbers), rel_tol=0.005):
                note(f"Line {line} holds totals, and is left out.")
                del batch[line]
                return
    advice = "remove it, or move it up if it is data"
    raise BadInputError(f"line {line}: {label!r} looks like a row of totals, but sums no column; {advice}.")


def _records(batch: Mapping[int, list[str]], names: Mapping[int, str], columns: Columns, request: Request) -> Rows:
    cells = {name: [row[at] for row in batch.values()] for at, name in names.items()}
    written, values = list(zip(*cells.values(), strict=True)), None
    while values is None:
        try:
            values = columns.read(cells)
        except CellError as error:
            request.refuse_cells(error, zip(batch, cells[error.column], strict=True))
            cells[error.column] = ["" if text in error.texts else text for text in cells[error.column]]
    rows: Rows = {}
    for line, row, texts in zip(batch, zip(*values.values(), strict=True), written, strict=False):
        rows[line] = record = _Row(zip(values, row, strict=True))
        record.cells = texts
    return rows
