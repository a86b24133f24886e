"""The `classify` command."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..files.options import FileOptions
from ..options import DEFAULT_MEMORY, DEFAULT_STORE, JsonOption, MemoryOption, StoreOption, open_memory
from ..output import say_csv, say_json, tell
from . import file_options

if TYPE_CHECKING:
    from ...graph import Classification

_AT_ONCE = 2_000


def classify(
    file: file_options.RowsArgument,
    attribute: Annotated[list[str], typer.Option(metavar="NAME", help="The attribute to fill in. Can be repeated.")],
    store: StoreOption = DEFAULT_STORE,
    memory: MemoryOption = DEFAULT_MEMORY,
    as_json: JsonOption = False,
    format: file_options.RowFormatOption = None,
    encoding: file_options.EncodingOption = None,
    delimiter: file_options.DelimiterOption = None,
    decimal: file_options.DecimalOption = None,
    dates: file_options.DatesOption = None,
    header_line: file_options.HeaderLineOption = None,
    text: file_options.TextOption = None,
    ignore: file_options.IgnoreOption = None,
) -> None:
    """Fill in an attribute of a file's rows from learned ones.

    Prints the rows as CSV, each with the value, its confidence and the likest record. Nothing is learned. Values that
    the file has for the attribute are not used, and are compared with the predictions.

    \b
      pulsemem classify new.csv --attribute species > classified.csv
    """
    from ...graph import BadInputError
    from ..files.lines import open_lines
    from ..files.rows import KNOWN_RECORDS, read_rows
    from ..files.table import demand_name
    from ..progress import progress_bar
    from ..views import classification_view

    options = FileOptions(encoding, delimiter, decimal, dates, header_line, text or (), ignore or ())
    with open_memory(store, memory) as opened:
        if not (stored := [each.name for each in opened.attributes()]):
            raise BadInputError(f"The memory {memory!r} holds no records; learn a table first.")
        asked = list(dict.fromkeys(demand_name("--attribute", name, stored) for name in attribute))
        known = [record.values for record in opened.records(first=KNOWN_RECORDS).items]
        with open_lines(file, encoding) as lines:
            (rows,) = read_rows(file, lines, format, options, known, tell)
            records = list(rows.values())
            columns = list(dict.fromkeys(name for record in records for name in record))
            if not {*columns} & {*stored} - {*asked}:
                raise BadInputError(
                    f"It has none of the memory's other attributes: {', '.join(map(repr, stored[:40]))}."
                )
            if unused := [name for name in columns if name not in stored]:
                tell(f"Not used, since no learned record has them: {', '.join(map(repr, unused))}.")
            results: list[Classification] = []
            with progress_bar("Classifying") as progress:
                for start in range(0, len(records), _AT_ONCE):
                    progress(start, len(records))
                    results += opened.classify(records[start : start + _AT_ONCE], asked)
    if as_json:
        views = zip(rows, records, map(classification_view, results), strict=True)
        say_json([{"line": line, "values": values, **view} for line, values, view in views])
    else:
        say_csv(_table(columns, asked, records, results))
    for at, name in enumerate(asked):
        pairs = [
            (record.get(name), result.predictions[at].value) for record, result in zip(records, results, strict=True)
        ]
        _compare(name, [pair for pair in pairs if pair[0] is not None], {record.get(name) for record in known})


def _table(
    columns: list[str], asked: list[str], records: list[dict[str, Any]], results: "list[Classification]"
) -> Iterator[Sequence[Any]]:
    yield [*columns, *(f"{name}_{part}" for name in asked for part in ("predicted", "confidence")), "most_like"]
    for record, result in zip(records, results, strict=True):
        filled = (part for each in result.predictions for part in (each.value, round(each.confidence, 3)))
        likest = (pair for match in result.evidence(1) for pair in match.record.values.items())
        evidence = ", ".join(f"{name}={value}" for name, value in likest if not isinstance(value, list | None))
        yield [*map(record.get, columns), *filled, evidence[:200]]


def _compare(name: str, pairs: list[tuple[Any, Any]], stored: set[Any]) -> None:
    """Say how far the predictions are from the values that the file has. A placeholder such as `?` is none."""
    from ..files.columns import may_be_missing

    pairs = [pair for pair in pairs if not may_be_missing(str(pair[0])) or pair[0] in stored]
    if not pairs:
        return
    if all(type(value) in (int, float) for pair in pairs for value in pair) and {p for _, p in pairs} - stored:
        error = sum(abs(given - predicted) for given, predicted in pairs) / len(pairs)
        tell(f"{name}: off by {error:.4g} on average, in the {len(pairs):,} rows that have it.")
    else:
        right = sum(given == predicted for given, predicted in pairs)
        tell(f"{name}: {right:,} of the {len(pairs):,} rows that have it agree ({right / len(pairs):.1%}).")
