"""JSON Lines: an object or a string on each line."""

from collections.abc import Iterator

from ....graph import BadInputError
from ..lines import Lines
from ..objects import as_object, parse_json, tidy_records
from ..table import Request, Rows

_ONE_A_LINE = "JSON Lines has one object on each line, and for an array give --format json"


def read_rows(lines: Lines, request: Request) -> Iterator[Rows]:
    columns = request.columns()
    return (tidy_records(rows, columns, request) for rows in read_objects(lines, request))


def read_objects(lines: Lines, request: Request) -> Iterator[Rows]:
    """Yield a file's objects all at once, or if it is live those that have arrived."""
    batch: Rows = {}
    for line, text in enumerate(lines, 1):
        try:
            if text := text.strip():
                batch[line] = as_object(parse_json(text), request.options.ignore)
        except BadInputError as error:
            request.refuse_row(f"line {line}: {text[:60]!r} {error}", _ONE_A_LINE)
        if request.live and batch and not lines.waiting:
            yield batch
            batch = {}
    if batch:
        yield batch
