"""The options of commands that read files. A file that needs one is refused with a message that names it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from ..files.formats import RowFormat
from ..files.options import DateOrder, DecimalMark
from ..options import EnumValues, encoding_option

rows_argument = partial(click.argument, "file", help="CSV, Excel, Parquet or JSON; - is standard input.")
row_format = click.option(
    "--format", type=EnumValues(RowFormat), help="By default from the name's ending, or else CSV."
)

_TABLE_OPTIONS = [
    encoding_option,
    click.option("--delimiter", metavar="CHARACTER", help="CSV: what is between cells, if not , ; | or tab."),
    click.option(
        "--decimal", type=EnumValues(DecimalMark), help="Tables: the decimal mark, where 1,234 leaves it open."
    ),
    click.option("--dates", type=EnumValues(DateOrder), help="Tables: the order, where 01/02/2026 leaves it open."),
    click.option("--header-line", type=click.IntRange(1), metavar="N", help="Tables: the line of the column names."),
    click.option("--sheet", metavar="NAME", help="Workbooks: read only this sheet."),
    click.option(
        "--text", multiple=True, metavar="COLUMN", help="Keep this column or field as written. Can be repeated."
    ),
    click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave out this column or field. Can be repeated."),
]


def table_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that are the fields of `FileOptions`."""
    for option in reversed(_TABLE_OPTIONS):
        command = option(command)
    return command
