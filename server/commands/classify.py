"""The `classify` command."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from ..files.formats import RowFormat
from ..files.options import FileOptions
from ..json_values import to_json
from ..options import json_option, memory_option, open_memory, store_option
from ..output import say_csv, say_json, tell
from . import file_options

if TYPE_CHECKING:
    from ...graph import Classification, Memory

_AT_ONCE = 2_000
_NAMED = 5
"""How many values a remark names."""


@click.command()
@file_options.rows_argument()
@click.option(
    "--attribute", multiple=True, required=True, metavar="NAME", help="The attribute to fill in. Can be repeated."
)
@store_option
@memory_option
@json_option
@file_options.row_format
@file_options.table_options
def classify(
    file: str, attribute: Sequence[str], store: str, memory: str, as_json: bool, format: RowFormat | None, **table: Any
) -> None:
    """Fill in an attribute of a table's rows from learned ones.

    Prints the rows as CSV, each with the value, its confidence, the most similar record, and how familiar the row is.
    Nothing is learned. Values that the table has for the attribute are not used, and are compared with the predictions.

    \b
      pulsemem classify new.csv --attribute species > classified.csv
    """
    from ...graph import BadInputError
    from ..files.lines import open_lines
    from ..files.rows import KNOWN_RECORDS, read_rows
    from ..files.table import demand_name
    from ..progress import progress_bar

    options = FileOptions(**table)
    with open_memory(store, memory) as opened:
        stored = stored_attributes(opened)
        asked = list(dict.fromkeys(demand_name("--attribute", name, stored) for name in attribute))
        known = [record.values for record in opened.records(first=KNOWN_RECORDS).items]
        with open_lines(file, options.encoding) as lines:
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
                    results += _classify_in_parts(opened, records[start : start + _AT_ONCE], asked)
    if as_json:
        judged = zip(rows, records, results, strict=True)
        say_json([{"line": line, "values": _typed(record), **to_json(result)} for line, record, result in judged])
    else:
        say_csv(_table(columns, asked, records, results))
    _tell_strangeness(results, unused)
    repeats = sum(map(_is_stored, records, results))
    for at, name in enumerate(asked):
        pairs = [(row.get(name), result.predictions[at].value) for row, result in zip(records, results, strict=True)]
        _compare(name, [pair for pair in pairs if pair[0] is not None], {row.get(name) for row in known}, repeats)


def stored_attributes(memory: "Memory") -> list[str]:
    """Return the names of a memory's attributes. Refuse a memory that has none."""
    from ...graph import BadInputError

    if not (names := [each.name for each in memory.attributes()]):
        raise BadInputError(f"The memory {memory.name!r} holds no records; learn a table first.")
    return names


def _classify_in_parts(memory: "Memory", records: list[dict[str, Any]], asked: list[str]) -> "list[Classification]":
    """Halve a batch that is too much for one call."""
    from ...graph import TooLargeError

    try:
        return memory.classify(records, asked)
    except TooLargeError:
        if not (half := len(records) // 2):
            raise
    return _classify_in_parts(memory, records[:half], asked) + _classify_in_parts(memory, records[half:], asked)


def _typed(record: dict[str, Any]) -> dict[str, Any]:
    """Return a row's values as they were read, except that a code such as 02134 stays as it was written."""
    from ..files.spellings import IDENTIFIER
    from ..files.table import as_written

    cells = as_written(record).items()
    return record | {name: cell for name, cell in cells if isinstance(cell, str) and IDENTIFIER.fullmatch(cell)}


def _table(
    columns: list[str], asked: list[str], records: list[dict[str, Any]], results: "list[Classification]"
) -> Iterator[Sequence[Any]]:
    from ..files.table import as_written

    predicted = (f"{name}_{part}" for name in asked for part in ("predicted", "confidence"))
    yield [*columns, *predicted, "most_like", "familiarity", "unseen"]
    for record, result in zip(records, results, strict=True):
        cells = as_written(record)
        filled = (part for each in result.predictions for part in (each.value, round(each.confidence, 3)))
        nearest = (pair for match in result.evidence(1) for pair in match.record.values.items())
        evidence = ", ".join(f"{name}={value}" for name, value in nearest if not isinstance(value, list | None))
        unseen = ", ".join(each.attribute for each in result.unseen)
        yield [*map(cells.get, columns), *filled, evidence[:200], round(result.familiarity, 3), unseen]


def _tell_strangeness(results: "list[Classification]", unused: list[str]) -> None:
    unseen = Counter(each for result in results for each in result.unseen if each.attribute not in unused)
    if unseen:
        named = ", ".join(f"{each.attribute}={each.value!r:.40}" for each, _ in unseen.most_common(_NAMED))
        tell(f"Unlike any learned value: {named}{f' and {len(unseen) - _NAMED:,} more' * (len(unseen) > _NAMED)}.")
    if unfamiliar := sum(result.unfamiliar for result in results):
        tell(f"Unlike any learned record, so not to be trusted: {unfamiliar:,} of the {len(results):,} rows.")


def _is_stored(record: dict[str, Any], result: "Classification") -> bool:
    """Tell whether a row, with its answers, is one of the records that it was judged by."""
    twins = (match.record.values for match in result.evidence(10) if match.similarity > 0.99)
    return any(all(twin.get(name) == value for name, value in record.items()) for twin in twins)


def _compare(name: str, pairs: list[tuple[Any, Any]], stored: set[Any], repeats: int) -> None:
    """Say how far the predictions are from the values that the file has. A placeholder such as `?` is not a value."""
    from ..files.columns import may_be_missing

    pairs = [pair for pair in pairs if not may_be_missing(str(pair[0])) or pair[0] in stored]
    if not pairs:
        return
    if repeats > max(len(pairs) / 2, 1):
        advice = "`pulsemem evaluate` tests on held-out records"
        tell(f"{name}: {repeats:,} of the rows are learned records, so their agreement would prove nothing; {advice}.")
    elif all(type(value) in (int, float) for pair in pairs for value in pair) and {p for _, p in pairs} - stored:
        error = sum(abs(given - predicted) for given, predicted in pairs) / len(pairs)
        tell(f"{name}: off by {error:.4g} on average, in the {len(pairs):,} rows that have it.")
    else:
        counts, found = Counter(given for given, _ in pairs), Counter(given for given, p in pairs if given == p)
        right = found.total()
        tell(f"{name}: {right:,} of the {len(pairs):,} rows that have it agree ({right / len(pairs):.1%}).")
        if missed := [value for value, count in counts.most_common() if 2 * found[value] < count][:_NAMED]:
            tell(f"{name}: found only {', '.join(f'{found[each]:,} of {counts[each]:,} {each!r}' for each in missed)}.")
