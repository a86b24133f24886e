"""Reading records from CSV or JSON Lines."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...graph import BadInputError
from .columns import Columns, Note
from .json_lines import read_objects, tidy_records
from .lines import Lines
from .options import FileOptions, Format, RowFormat, format_of
from .table import Rows, read_table

KNOWN_RECORDS = 2_000
"""How many stored records show how a memory spells its attributes and labels."""


def read_rows(
    file: str,
    lines: Lines,
    format: RowFormat | None,
    options: FileOptions,
    known: Sequence[Mapping[str, Any]],
    note: Note,
    live: bool = False,
) -> Iterator[Rows]:
    """Yield batches of records, of which there is one unless the input is `live`. Refuse an input that has none."""
    if (format or format_of(file)) == Format.JSONL:
        columns = Columns(options, ",", known, note)
        batches = (tidy_records(rows, columns) for rows in read_objects(lines, options.ignore, live))
    else:
        batches = read_table(lines, options, known, note, live)
    if (first := next(batches, None)) is None:
        raise BadInputError(lines.remark or "It holds no rows of data.")
    yield first
    yield from batches
