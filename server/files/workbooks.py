"""Reading a workbook's sheets as tables, whichever library gave their cells."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, datetime, time
from itertools import chain, islice
from typing import Any, NamedTuple

from ...graph import BadInputError
from ...graph.validation import naming
from .archives import check_unpacked
from .columns import cell_of
from .isolation import run_isolated
from .rows import KNOWN_RECORDS
from .spellings import TypedNumber
from .table import SAMPLE_LINES, Request, Rows, counting_by, demand_name, find_header, read_table

_BYTES_PER_CELL = 8


class Sheet(NamedTuple):
    name: str
    hidden: bool
    rows: dict[int, list[str]]


def cell_text(value: Any, shows_time: bool = False) -> str:
    """Spell a typed cell in the one way that reads back as the same value."""
    if isinstance(value, datetime) and value.time() == time() and not shows_time:
        value = value.date()
    if isinstance(value, float):
        return TypedNumber(f"{value:.15g}")  # A spreadsheet shows 15 digits, and the rest are rounding errors.
    return value.isoformat() if isinstance(value, date | time) else cell_of(value)


def trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def read_workbook(read_sheets: Callable[[bytes], list[Sheet]], content: bytes, request: Request) -> Iterator[Rows]:
    """Yield the records of the chosen sheet, or else of each visible one. Rows are numbered on from sheet to sheet."""
    sheets = run_isolated(read_sheets, content, len(content), "a workbook")
    sheets = [sheet for sheet in sheets if any(sheet.rows.values())]
    if request.options.sheet:
        chosen = demand_name("--sheet", request.options.sheet, (sheet.name for sheet in sheets))
        sheets = [sheet._replace(hidden=False) for sheet in sheets if sheet.name == chosen]
    if hidden := [sheet.name for sheet in sheets if sheet.hidden]:
        request.note(f"Hidden sheets are left out, unless named with --sheet: {', '.join(map(repr, hidden))}.")
    sheets = [sheet for sheet in sheets if not sheet.hidden]
    if remarks := [sheet.name for sheet in sheets if _is_one_column(sheet) and not all(map(_is_one_column, sheets))]:
        request.note(f"Sheets of one column are left out, unless named with --sheet: {', '.join(map(repr, remarks))}.")
    sheets = [sheet for sheet in sheets if sheet.name not in remarks]
    records: Rows = {}
    for sheet in sheets:
        known = [*request.known, *islice(records.values(), KNOWN_RECORDS)]
        rows = _read_sheet(sheet, len(content), replace(request, known=known, names_optional=len(sheets) > 1))
        if not rows:
            request.note(f"Sheet {sheet.name!r} has no rows of data, and is left out.")
        elif records and request.one_table and {*next(iter(rows.values()))} != {*next(iter(records.values()))}:
            names = ", ".join(repr(each.name) for each in sheets)
            raise BadInputError(f"Its sheets have different columns; choose one of {names} with --sheet.")
        before = max(records, default=0)
        records |= {before + number: row for number, row in rows.items()}
    if records:
        yield records


def _is_one_column(sheet: Sheet) -> bool:
    """Beside tables, such a sheet is a cover or a page of remarks."""
    return all(sum(map(bool, cells)) <= 1 for cells in sheet.rows.values())


def _read_sheet(sheet: Sheet, packed: int, request: Request) -> Rows:
    rows = {number: cells for number, cells in sheet.rows.items() if cells}
    width = max(map(len, rows.values()))
    check_unpacked(_BYTES_PER_CELL * len(rows) * width + sum(map(len, chain.from_iterable(rows.values()))), packed)
    with naming(f"sheet {sheet.name!r}"), counting_by("row"):
        first = request.options.header_line or find_header(dict(islice(rows.items(), SAMPLE_LINES)), request.note)
        rows = {number: cells for number, cells in rows.items() if number >= first}
        margin = min((next(at for at, cell in enumerate(cells) if cell) for cells in rows.values()), default=0)
        grid = ((number, cells[margin:] + [""] * (width - len(cells))) for number, cells in rows.items())
        return next(read_table(grid, request), {})
