"""Reading the records of a table in any format, for `classify` and `watch`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...graph import BadInputError
from .columns import Note
from .formats import READERS, Format, format_of, load_reader
from .lines import Lines
from .options import FileOptions
from .table import Request, Rows, counting_by

KNOWN_RECORDS = 2_000
"""How many stored records show how a memory spells its attributes and labels."""


def read_rows(
    file: str,
    lines: Lines,
    format: str | None,
    options: FileOptions,
    known: Sequence[Mapping[str, Any]],
    note: Note,
    live: bool = False,
    on_bad: Note | None = None,
) -> Iterator[Rows]:
    """Yield batches of records, of which there is one unless the input is `live`. Refuse an input that has none.

    With `on_bad`, a bad cell is missing and a bad row is left out, and each is reported there instead of refused.
    """
    chosen = Format(format) if format else format_of(file)
    chosen = chosen if chosen and READERS[chosen].row else Format.CSV
    lines.on_bad = on_bad
    with counting_by(READERS[chosen].row):
        batches = load_reader(chosen).read_rows(lines, Request(options, known, note, live, on_bad, one_table=True))
        if (first := next(batches, None)) is None:
            raise BadInputError(lines.remark or "It holds no rows of data.")
        yield first
        yield from batches
