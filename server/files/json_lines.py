"""Reading JSON Lines, as records or as sentences."""

import json
from collections.abc import Collection, Iterator
from dataclasses import fields
from datetime import datetime
from typing import Any

from ...graph import BadInputError, SentenceInput
from .columns import CellError, Columns, cell_of
from .lines import Lines
from .table import Rows

_SENTENCE_FIELDS = {field.name for field in fields(SentenceInput)}
_DECODER = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else float(name))
_ONE_A_LINE = "JSON Lines has one object on each line, which `jq -c '.[]'` makes of an array"


def read_objects(lines: Lines, ignore: Collection[str] = (), live: bool = False) -> Iterator[Rows]:
    """Yield a file's objects all at once, or if it is `live` those that have arrived. A string is an object's text."""
    batch: Rows = {}
    for line, text in enumerate(lines, 1):
        if text := text.strip():
            batch[line] = {name: value for name, value in _object(line, text).items() if name not in ignore}
        if live and batch and not lines.waiting:
            yield batch
            batch = {}
    if batch:
        yield batch


def _object(line: int, text: str) -> dict[str, Any]:
    try:
        value = _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        cause = (
            f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else "too deep or long"
        )
        raise BadInputError(f"line {line}: {text[:60]!r} is not JSON ({cause}); {_ONE_A_LINE}.") from None
    if not isinstance(value, dict | str):
        raise BadInputError(f"line {line}: {text[:60]!r} is not an object; {_ONE_A_LINE}.")
    return value if isinstance(value, dict) else {"text": value}


def tidy_records(rows: Rows, columns: Columns) -> Rows:
    """Spell labels and gaps as a table's, and refuse a word among numbers."""
    for name in dict.fromkeys(name for row in rows.values() for name in row):
        given = {line: row[name] for line, row in rows.items() if name in row}
        try:
            for line, value in zip(given, columns.read_json(name, list(given.values())), strict=True):
                rows[line][name] = value
        except CellError as error:
            line = next(line for line, value in given.items() if cell_of(value) == error.text)
            raise BadInputError(f"line {line}: {error}") from None
    return rows


def are_sentences(rows: Rows) -> bool:
    """Tell whether objects have a text and no field that a sentence lacks. Refuse a file that has both sorts."""
    like = {line: row.keys() <= _SENTENCE_FIELDS for line, row in rows.items() if "text" in row}
    if any(like.values()) and not all(like.values()):
        line = next(line for line, fits in like.items() if not fits)
        field = min(rows[line].keys() - _SENTENCE_FIELDS)
        advice = "give --format jsonl-sentences or --format jsonl-records"
        raise BadInputError(
            f"line {line}: {field!r} is not a field of a sentence, as those of other lines are; {advice}."
        )
    return any(like.values())


def to_sentence(line: int, row: dict[str, Any]) -> SentenceInput:
    """The file is the source and ids are made for it, so a line's own join its metadata, as other fields do."""
    rest = dict(row)
    text, speaker, time, metadata, key = (
        rest.pop(name, None) for name in ("text", "speaker", "time", "metadata", "key")
    )
    if text is None:
        raise BadInputError(f"line {line}: there is no 'text'; add it, or give --format jsonl-records.")
    if not isinstance(metadata, dict | None):
        raise BadInputError(f"line {line}: metadata must be an object, not {metadata!r:.60}.")
    try:
        time = None if time is None else datetime.fromisoformat(time)
    except (TypeError, ValueError):
        raise BadInputError(f"line {line}: write the time {time!r:.60} like 2026-03-01T09:30:00Z.") from None
    return SentenceInput(text, key=key, speaker=speaker, time=time, metadata=rest | (metadata or {}) or None)
