"""The options of commands that read files. A file that needs one is refused with a message that names it."""

from typing import Annotated

import typer

from ..files.formats import RowFormat
from ..files.options import DateOrder, DecimalMark

RowsArgument = Annotated[str, typer.Argument(metavar="FILE", help="CSV, Excel, Parquet or JSON; - is standard input.")]
RowFormatOption = Annotated[RowFormat | None, typer.Option(help="By default from the name's ending, or else CSV.")]
EncodingOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="If it is not UTF-8 or UTF-16: windows-1252, shift_jis and so on.")
]
DelimiterOption = Annotated[
    str | None, typer.Option(metavar="CHARACTER", help="CSV: what is between cells, if not , ; | or tab.")
]
DecimalOption = Annotated[
    DecimalMark | None, typer.Option(help="Tables: the decimal mark, where 1,234 leaves it open.")
]
DatesOption = Annotated[DateOrder | None, typer.Option(help="Tables: the order, where 01/02/2026 leaves it open.")]
HeaderLineOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="Tables: the line of the column names.")]
SheetOption = Annotated[str | None, typer.Option(metavar="NAME", help="Workbooks: read only this sheet.")]
TextOption = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Keep this column or field as written. Can be repeated.")
]
IgnoreOption = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Leave out this column or field. Can be repeated.")
]
