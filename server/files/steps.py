"""Turning a table's rows into the steps of a stream."""

import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any

from ...graph import BadInputError, StepInput
from .columns import Note, fold
from .spellings import CLOCK, read_date
from .table import UNNAMED, Rows, demand_name

_TIME_NAMES = {"time", "timestamp", "datetime", "date", "ts"}
_SERIAL_DAYS = range(30_000, 60_000)
"""A spreadsheet's dates, as numbers. They could be seconds too, so they are refused."""
_UNIX_SECONDS = range(10**8, 10**10)


class Steps:
    """Knows, from the first rows, which columns are the time and the label. The others are channels."""

    def __init__(self, rows: Rows, time: str | None, label: str | None, zone: tzinfo, note: Note) -> None:
        first: dict[str, Any] = {}
        for row in rows.values():
            first |= {name: value for name, value in row.items() if first.get(name) is None}
        self._zone = zone
        self._twice: datetime | None = None
        self._put_back = False
        self._label = label and demand_name("--label", label, first)
        named = [name for name in first if fold(name) in _TIME_NAMES]
        dated = [name for name, value in first.items() if isinstance(value, str) and read_date(value)]
        timed = [name for name in named if not _is_count(first[name])]
        self._time = demand_name("--time", time, first) if time else next(iter(dated + timed), None)
        clocks = [name for name, value in first.items() if isinstance(value, str) and CLOCK.fullmatch(value)]
        self._clock = clocks[0] if clocks and self._time in dated and ":" not in first[self._time] else None
        self._no_channels = {self._time, self._clock, self._label}
        for name in (name for name in first if name in (*named, UNNAMED) and name not in self._no_channels):
            note(f"Column {name!r} only counts the rows or the time, and is left out.")
            self._no_channels.add(name)
        if first.keys() <= self._no_channels:
            raise BadInputError("It has no column to watch, beside its time and label.")

    def of(self, rows: Rows, on_bad: Note | None = None) -> list[StepInput]:
        """Return the rows' steps. A row with no values is a step too, unless it lacks its time as well.

        With `on_bad`, a row whose time cannot be read is reported there and left out.
        """
        steps = []
        for line, row in rows.items():
            try:
                if not self._time or any(value is not None for value in row.values()):
                    steps.append(self._step(line, row))
            except BadInputError as error:
                if on_bad is None:
                    raise
                on_bad(str(error))
        return steps

    def _step(self, line: int, row: Mapping[str, Any]) -> StepInput:
        label = row.get(self._label) if self._label else None
        values = {name: value for name, value in row.items() if name not in self._no_channels}
        return StepInput(values, None if label is None else str(label), self._moment(line, row))

    def _moment(self, line: int, row: Mapping[str, Any]) -> datetime | None:
        if self._time is None or (value := row.get(self._time)) is None:
            return None
        if moment := _from_unix(value):
            return moment
        text = f"{value} {row[self._clock]}" if self._clock and row.get(self._clock) else str(value)
        if not (readings := read_date(text)) or readings.first != readings.second:
            advice = "write it like 2026-03-01T09:30:00Z, or leave the column out with --ignore"
            raise BadInputError(f"line {line}: {text[:60]!r} in column {self._time!r} is not a time; {advice}.")
        moment = datetime.fromisoformat(readings.first)
        if moment.tzinfo:
            return moment
        first, second = (moment.replace(tzinfo=self._zone, fold=time) for time in (0, 1))
        if first.timestamp() < second.timestamp():
            # Clocks were put back, so this hour is on the clock twice. It is the second once the times have gone back.
            self._put_back |= self._twice is not None and timedelta(0) < self._twice - moment < timedelta(hours=2)
            self._twice = moment
        else:
            self._put_back, self._twice = False, None
        chosen = second if self._put_back else first
        return chosen.astimezone(timezone(chosen.utcoffset() or timedelta(0)))


def in_order_of_time(steps: Sequence[StepInput]) -> list[StepInput]:
    """Sort steps by time. One without a time stays after the step before it."""
    key = -math.inf
    keys = [key := key if step.time is None else step.time.timestamp() for step in steps]
    return [steps[place] for place in sorted(range(len(steps)), key=keys.__getitem__)]


def _is_count(value: Any) -> bool:
    is_number = isinstance(value, int | float)
    return is_number and not (_from_unix(value) or _SERIAL_DAYS.start <= value < _SERIAL_DAYS.stop)


def _from_unix(value: Any) -> datetime | None:
    """Read seconds or milliseconds since 1970."""
    for seconds in (value, value / 1000) if isinstance(value, int | float) else ():
        if _UNIX_SECONDS.start <= seconds < _UNIX_SECONDS.stop:
            return datetime.fromtimestamp(seconds, UTC)
    return None
