"""What a user can say about how a file is written. This module is light, since `--help` imports it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum


class RowsAs(StrEnum):
    RECORDS = "records"
    SENTENCES = "sentences"


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


class DateOrder(StrEnum):
    DAY = "day-first"
    MONTH = "month-first"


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
    sheet: str | None = None
    recent_years: bool = False
    """Whether a year of two digits is one of 1969 to 2068, as in a stream's times. This is not an option."""
