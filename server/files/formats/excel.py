"""Excel's own workbooks, through openpyxl, which also tells a cell's format and its error."""

import io
import re
from collections.abc import Iterator
from typing import Any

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

    values: Any = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    sheets = []
    for sheet in values.worksheets:
        sheet.reset_dimensions()  # A sheet may claim any size.
        rows = {number: trimmed(list(map(_text, row))) for number, row in enumerate(sheet.rows, 1) if row}
        sheets.append(Sheet(sheet.title, sheet.sheet_state != "visible", rows))
    return sheets


def _text(cell: Any) -> str:
    if type(cell.value) is int and cell.value >= 0 and _ZERO_PADDED.fullmatch(cell.number_format):
        pattern = re.sub(r'["\\]', "", cell.number_format)
        if len(str(cell.value)) <= pattern.count("0"):
            digits = iter(str(cell.value).zfill(pattern.count("0")))
            return re.sub("0", lambda _: next(digits), pattern)
    return cell_text(cell.value)
