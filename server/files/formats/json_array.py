"""A JSON array of objects or of strings."""

from collections.abc import Iterator

from ....graph import BadInputError
from ..lines import Lines
from ..objects import as_object, parse_json, tidy_records
from ..table import Request, Rows


class NoArrayError(BadInputError):
    """The file is no table at all. In a folder it is skipped, since it is most likely some program's settings."""


def read_rows(lines: Lines, request: Request) -> Iterator[Rows]:
    return (tidy_records(rows, request.columns(), request) for rows in read_objects(lines, request))


def read_objects(lines: Lines, request: Request) -> Iterator[Rows]:
    """Yield the array's items. The array may be the only value of an object, as in `{"data": [...]}`."""
    if not (text := "".join(lines)).strip():
        return
    try:
        items = parse_json(text)
    except BadInputError as error:
        refusal = BadInputError if text.lstrip().startswith("[") else NoArrayError
        raise refusal(f"It {error}; for an object on each line, give --format jsonl.") from None
    if isinstance(items, dict) and len(items) == 1:
        (inner,) = items.values()
        items = inner if isinstance(inner, list) and all(isinstance(each, dict) for each in inner) else items
    if not isinstance(items, list) or not all(isinstance(each, dict | str) for each in items):
        raise NoArrayError("It is not a JSON array of objects or of strings.")
    if items:
        yield {number: as_object(item, request.options.ignore) for number, item in enumerate(items, 1)}
