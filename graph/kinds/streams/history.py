"""Past observations, packed in runs: the same rows whether they are stored or still in a server's memory."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import datetime
from operator import itemgetter
from typing import Any

import orjson

from ....dynamics.cortex import AlarmReason, Skipped
from ...stores.tables import Label
from ..times import microseconds
from .tables import ALARMS, HISTORY, HistoryRow, StreamRow, place
from .types import Observation

Entry = tuple[Any, ...]
"""The fields of an `Observation`, and then when its step was stored and the serial of its feed."""

_RUN_VALUES = 2_048
_TIME, _ALARM = Observation._fields.index("time"), Observation._fields.index("alarm")


def observation(entry: Entry) -> Observation:
    return tuple.__new__(Observation, entry[:-2])


def instant(entry: Entry) -> int:
    """Return a step's time, or else when it was stored, in microseconds."""
    return entry[-2] if entry[_TIME] is None else microseconds(entry[_TIME])


def serial_of(entry: Entry) -> int:
    return entry[-1]


def first_kept(stream: StreamRow) -> dict[Label[HistoryRow], int]:
    """Return the first step that each of the two histories must hold."""
    return {HISTORY: stream.first_held, ALARMS: stream.first_alarm}


def pack(stream: StreamRow, entries: Sequence[Entry]) -> Iterator[tuple[Label[HistoryRow], HistoryRow]]:
    """Yield the rows for those entries, given in order, that are within the stream's retention."""
    size = max(_RUN_VALUES // max(len(stream.channels), 1), 1)
    for label, first in first_kept(stream).items():
        kept = entries[bisect_left(entries, first, key=itemgetter(0)) :]
        if label is ALARMS:
            kept = list(filter(itemgetter(_ALARM), kept))
        for start in range(0, len(kept), size):
            run = kept[start : start + size]
            yield label, row_of(stream.stream, run)


def row_of(stream: int, run: Sequence[Entry]) -> HistoryRow:
    instants, first, last = list(map(instant, run)), run[0][0], run[-1][0]
    text = orjson.dumps(run, default=datetime.isoformat, option=orjson.OPT_PASSTHROUGH_DATETIME).decode()
    return HistoryRow(
        place(stream, last), first, last, min(instants), max(instants), text, len(run), serial_of(run[-1])
    )


def unpack(row: HistoryRow) -> list[Entry]:
    parse = datetime.fromisoformat
    return [
        (
            step,
            time and parse(time),
            *rest,
            reason and AlarmReason(reason),
            skipped and Skipped(skipped),
            stored,
            serial,
        )
        for step, time, *rest, reason, skipped, stored, serial in orjson.loads(row.observations)
    ]
