"""Excel's own workbooks, through openpyxl, which also tells a cell's format and its error."""

import io
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from ....graph import BadInputError
from ..archives import check_office_file
from ..lines import Lines
from ..table import Request, Rows
from ..workbooks import Sheet, cell_text, read_workbook, trimmed

_ZERO_PADDED = re.compile(r'0(?:[0 -]|\\.|"[^"]*")*0')
"""The number format of a zip code or a part number, whose leading zeros are shown but not stored."""


def read_rows(lines: Lines, request: Request) -> Iterator[Rows]:
    check_office_file(content := lines.read_bytes())
    return read_workbook(_sheets, content, request)


def _sheets(content: bytes) -> list[Sheet]:
    import openpyxl
    from openpyxl.cell.read_only import EMPTY_CELL

    def load(data_only: bool) -> Any:
        workbook: Any = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # A sheet may claim any size.
        return workbook

    sheets, formulas = [], None
    for sheet in load(data_only=True).worksheets:
        rows, blanks = {}, set()
        for number, row in enumerate(sheet.rows, 1):
            if cells := trimmed([_text(cell) if cell is not EMPTY_CELL else "" for cell in row]):
                rows[number] = cells
            blanks |= {(number, cell.column) for cell in row if cell is not EMPTY_CELL and _has_no_value(cell)}
        if blanks and sheet.sheet_state == "visible":
            formulas = formulas or load(data_only=False)
            for cell in (cell for row in formulas[sheet.title].rows for cell in row if cell.data_type == "f"):
                if (cell.row, cell.column) in blanks:
                    where = f"sheet {sheet.title!r}: {cell.coordinate}"
                    raise BadInputError(f"{where} is a formula with no saved result; open the workbook and save it.")
        sheets.append(Sheet(sheet.title, sheet.sheet_state != "visible", rows))
    return sheets


def _has_no_value(cell: Any) -> bool:
    """A formula whose result is an empty text has the type of text, and one that was never calculated has none."""
    return cell.value is None and cell.data_type == "n"


def _text(cell: Any) -> str:
    if type(cell.value) is int and cell.value >= 0 and _ZERO_PADDED.fullmatch(cell.number_format):
        pattern = re.sub(r'["\\]', "", cell.number_format)
        if len(str(cell.value)) <= pattern.count("0"):
            digits = iter(str(cell.value).zfill(pattern.count("0")))
            return re.sub("0", lambda _: next(digits), pattern)
    return cell_text(cell.value, shows_time=isinstance(cell.value, datetime) and "h" in cell.number_format.lower())
