"""Turning JSON objects and other typed rows into records or sentences."""

import json
from collections.abc import Collection
from dataclasses import fields
from datetime import datetime
from typing import Any

from ...graph import BadInputError, SentenceInput
from .columns import CellError, Columns, cell_of
from .table import Request, Rows

_SENTENCE_FIELDS = {field.name for field in fields(SentenceInput)}
_DECODER = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else float(name))


def parse_json(text: str) -> Any:
    """A refusal's message lacks its subject, which the caller adds."""
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        raise BadInputError(f"is not JSON ({error.msg} at {line}column {error.colno})") from None
    except (ValueError, RecursionError):
        raise BadInputError("is not JSON (too deep or long)") from None


def as_object(value: Any, ignore: Collection[str]) -> dict[str, Any]:
    """Return an object without the ignored fields. A string is an object's text."""
    if not isinstance(value, dict | str):
        raise BadInputError("is not an object")
    given = value if isinstance(value, dict) else {"text": value}
    return {name: part for name, part in given.items() if name not in ignore}


def tidy_records(rows: Rows, columns: Columns, request: Request) -> Rows:
    """Spell labels and gaps as a table's, and refuse a word among numbers."""
    by_name: dict[str, dict[int, Any]] = {}
    for line, row in rows.items():
        for name, value in row.items():
            by_name.setdefault(name, {})[line] = value
    for name, given in by_name.items():
        values = None
        while values is None:
            try:
                values = columns.read_json(name, list(given.values()))
            except CellError as error:
                given |= dict.fromkeys(request.refuse_cells(error, ((at, cell_of(each)) for at, each in given.items())))
        for line, value in zip(given, values, strict=True):
            rows[line][name] = value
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
    """A line's own `id` and `source` join its metadata, as other fields do, since the file is the source."""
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
