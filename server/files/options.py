"""What a user can say about how a file is written. This module is light, since `--help` imports it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class Format(StrEnum):
    """JSON Lines holds sentences or records, as its fields suggest; the last two say which."""

    TEXT = "text"
    MARKDOWN = "markdown"
    CSV = "csv"
    JSONL = "jsonl"
    SENTENCES = "jsonl-sentences"
    RECORDS = "jsonl-records"


class RowFormat(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


class DateOrder(StrEnum):
    DAY = "day-first"
    MONTH = "month-first"


_SUFFIXES = {
    Format.TEXT: (".txt", ".text", ".rst"),
    Format.MARKDOWN: (".md", ".markdown", ".mdx"),
    Format.CSV: (".csv", ".tsv"),
    Format.JSONL: (".jsonl", ".ndjson"),
}


def format_of(file: str | Path) -> Format | None:
    return next((format for format, suffixes in _SUFFIXES.items() if Path(file).suffix.lower() in suffixes), None)


@dataclass(frozen=True)
class FileOptions:
    """The options of the same names. None leaves it to the file."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    header_line: int | None = None
    text: Sequence[str] = ()
    ignore: Sequence[str] = ()
