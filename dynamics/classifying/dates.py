"""Dates and times, which records hold as strings in ISO 8601."""

import re
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

DAY = 86_400
"""In seconds."""

_EPOCH = datetime(1970, 1, 1)
_CLOCK = re.compile(r"\d\d?:\d\d")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d.*)?)?")
_MONTH_LENGTH, _DATE_LENGTH = len("2031-03"), len("2031-03-15")


def read_moment(text: str) -> datetime | None:
    """Read a month, a date, a date with a time, or a time alone, which is put on 1 January 1970."""
    text = text.strip()
    if clock := _CLOCK.match(text):
        text = f"1970-01-01T{clock[0]:0>5}{text[clock.end() :]}"
    elif not _DATE.fullmatch(text):
        return None
    try:
        return datetime.fromisoformat(f"{text}-01" if len(text) == _MONTH_LENGTH else text)
    except ValueError:
        return None


def local_seconds(moment: datetime) -> float:
    """Return the seconds since 1970 on the moment's own clock."""
    return (moment.replace(tzinfo=None) - _EPOCH).total_seconds()


def utc_seconds(moment: datetime) -> float:
    """Return the seconds since 1970. A moment with no offset is taken to be in UTC."""
    return local_seconds(moment) - (moment.utcoffset() or timedelta()).total_seconds()


class DateFormat:
    """Writes seconds since 1970 as some examples are written: as a time, a date, or both."""

    def __init__(self, examples: Collection[str]) -> None:
        self._time_only = all(_CLOCK.match(text.strip()) for text in examples)
        self._date_only = not self._time_only and all(len(text.strip()) <= _DATE_LENGTH for text in examples)
        self._zone = UTC if any(moment and moment.tzinfo for moment in map(read_moment, examples)) else None

    def write(self, seconds: float) -> str:
        step = DAY if self._date_only else 1
        seconds = min(max(step * round(seconds / step), local_seconds(datetime.min)), local_seconds(datetime.max) - 1)
        moment = (_EPOCH + timedelta(seconds=seconds)).replace(tzinfo=self._zone)
        return (moment.timetz() if self._time_only else moment.date() if self._date_only else moment).isoformat()
