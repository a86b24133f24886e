"""Reading CSV: finding the header, and leaving out what is not a row of data."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from ...graph import BadInputError
from .columns import CellError, Columns, Note, cell_of, fold
from .lines import Lines
from .options import FileOptions
from .spellings import read_number

Rows = dict[int, dict[str, Any]]
"""Records by the line on which each starts."""

UNNAMED = "unnamed"
"""The name for a first column that has none, as pandas and R write their row names."""

_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 20_000
_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|sum|summe|gesamt|totaal|totale|итого|合计|合計")
_QUOTED = re.compile(r'"[^"]*"')
_NAME_THE_HEADER = "give the line of the column names with --header-line"


def read_table(
    lines: Lines, options: FileOptions, known: Sequence[Mapping[str, Any]], note: Note, live: bool = False
) -> Iterator[Rows]:
    """Yield a table's records all at once, or if it is `live` those that have arrived.

    Names, types and labels follow the `known` records, so that this table joins them.
    """
    least = (options.header_line or 1) + 1 if live else _SAMPLE_LINES
    while len(lines.waiting) < least and lines.wait():
        pass
    skipped = [lines.waiting.popleft() for _ in range(min((options.header_line or 1) - 1, len(lines.waiting)))]
    sample = list(islice(lines.waiting, _SAMPLE_LINES))
    delimiter = _delimiter(sample, options.delimiter)
    if not (header_line := options.header_line):
        header_line = _find_header(split := dict(_split(sample, delimiter, strict=False)), note)
        _refuse_title(sample, split, header_line, delimiter)
    skipped += islice(lines, header_line - 1 - len(skipped))
    rows = _split(lines, delimiter, len(skipped))
    header_line, header = next(((line, cells) for line, cells in rows if any(cells)), (0, []))
    if not header:
        return
    names = _names(header_line, header, options, known)
    columns, batch = Columns(options, delimiter, known, note), {}
    for line, cells in rows:
        if any(cells) and cells != header:
            batch[line] = _fitted(line, cells, header)
        if live and batch and not lines.waiting:
            yield _records(batch, names, columns)
            batch = {}
    if batch and not live:
        _drop_totals(batch, note)
    if batch:
        yield _records(batch, names, columns)


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """Return the name itself if it is among the names, or else one that differs only in case."""
    return min((name for name in names if fold(name) == fold(wanted)), key=wanted.__ne__, default=None)


def demand_name(option: str, wanted: str, names: Iterable[str]) -> str:
    names = list(names)
    if (found := find_name(wanted, names)) is None:
        raise BadInputError(f"{option} {wanted!r} is none of {', '.join(map(repr, names[:40]))}.")
    return found


def _delimiter(sample: list[str], given: str | None) -> str:
    if given is None:
        import clevercsv  # It takes a quarter of a second, which a command that reads no CSV is spared.

        text = "".join(sample)
        end = text.find("\n", max(_SAMPLE_CHARACTERS, len("".join(sample[:2])) - 1))
        dialect = clevercsv.Detector().detect(text[:end], delimiters=list(",;\t|"))
        return (dialect and dialect.delimiter) or ","
    if len(given := "\t" if given in ("tab", r"\t") else given) != 1 or given in '"\r\n':
        raise BadInputError(f"--delimiter is one character or `tab`, not {given!r}.")
    return given


def _split(lines: Iterable[str], delimiter: str, read: int = 0, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = read + 1
    try:
        for cells in reader:
            yield line, list(map(cell_of, cells))
            line = read + reader.line_num + 1
    except csv.Error as error:
        advice = 'a quoted cell ends with a quote, and a quote inside it is written ""'
        raise BadInputError(f"line {line}: {error}; {advice}.") from None


def _find_header(sample: Mapping[int, list[str]], note: Note) -> int:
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


def _refuse_title(sample: list[str], split: Mapping[int, list[str]], line: int, delimiter: str) -> None:
    """Refuse a header that alone is punctuated like prose, if the next row could be the names as well."""
    spaced = [at for at, text in enumerate(sample, 1) if f"{delimiter} " in _QUOTED.sub("", text)]
    below = [at for at, cells in split.items() if at > line and any(cells)]
    if spaced == [line] and len(below) > 1 and not any(map(read_number, split[below[0]])):
        advice = f"give --header-line {below[0]} if it is, and --header-line {line} if it names the columns"
        raise BadInputError(f"line {line}: {sample[line - 1].strip()[:60]!r} may be a title; {advice}.")


def _names(line: int, header: list[str], options: FileOptions, known: Sequence[Mapping[str, Any]]) -> dict[int, str]:
    """Return the columns to keep, by position."""
    names = {at: name or UNNAMED for at, name in enumerate(header) if name or at == 0}
    if twice := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise BadInputError(f"line {line}: two columns are called {twice[0]!r}; rename one, or {_NAME_THE_HEADER}.")
    for name in options.text:
        demand_name("--text", name, names.values())
    ignored = {demand_name("--ignore", name, names.values()) for name in options.ignore}
    alike = Counter(map(fold, names.values()))
    stored = {fold(name): name for name in sorted({name for record in known for name in record} - {*names.values()})}
    return {
        at: stored.get(fold(name), name) if alike[fold(name)] == 1 else name
        for at, name in names.items()
        if name not in ignored
    }


def _fitted(line: int, cells: list[str], header: list[str]) -> list[str]:
    """Refuse a row whose cells do not line up with the names."""
    if len(cells) != len(header) or "" in header:
        for at, cell in enumerate(cells[1:], 1):
            if cell and not (at < len(header) and header[at]):
                advice = f"name the column, quote a cell that holds the delimiter, or {_NAME_THE_HEADER}"
                raise BadInputError(f"line {line}: {cell[:60]!r} is in column {at + 1}, which has no name; {advice}.")
        if any(header[len(cells) :]):
            sizes = f"has {len(cells)} of the header's {len(header)} cells"
            raise BadInputError(f"line {line}: the row of {cells[0][:60]!r} {sizes}; complete it or remove it.")
    return cells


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


def _records(batch: Mapping[int, list[str]], names: Mapping[int, str], columns: Columns) -> Rows:
    cells = {name: [row[at] for row in batch.values()] for at, name in names.items()}
    try:
        values = columns.read(cells)
    except CellError as error:
        raise BadInputError(f"line {list(batch)[cells[error.column].index(error.text)]}: {error}") from None
    rows = zip(batch, zip(*values.values(), strict=True), strict=False)
    return {line: dict(zip(values, row, strict=True)) for line, row in rows}
