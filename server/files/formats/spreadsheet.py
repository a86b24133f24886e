"""Old and binary Excel workbooks and OpenDocument spreadsheets, through calamine."""

import io
from collections.abc import Iterator

from ....graph import BadInputError
from ..archives import ENCRYPTED, check_zip
from ..lines import Lines
from ..table import Request, Rows
from ..workbooks import Sheet, cell_text, read_workbook, trimmed


def read_rows(lines: Lines, request: Request) -> Iterator[Rows]:
    check_zip(content := lines.read_bytes())
    return read_workbook(_sheets, content, request)


def _sheets(content: bytes) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, PasswordError, SheetVisibleEnum

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except PasswordError:
        raise BadInputError(ENCRYPTED) from None
    sheets = []
    for sheet in workbook.sheets_metadata:
        grid = workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
        rows = {number: trimmed(list(map(cell_text, row))) for number, row in enumerate(grid, 1)}
        sheets.append(Sheet(sheet.name, sheet.visible != SheetVisibleEnum.Visible, rows))
    return sheets
