"""The order of all alarms of a memory, and the cursors that mark a place in it."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from ....dynamics.cortex import AlarmReason
from ...errors import BadInputError
from ...stores.backend import Transaction
from .history import Entry, instant, observation, serial_of
from .tables import ACTIVITY, END, ActivityRow
from .types import Alarm

_ROW_BYTES = 400


class Cursor(NamedTuple):
    """Steps are in the order of their writes. Silences have no write, and are in order of time beside them."""

    serial: int = 0
    stream: int = 0
    step: int = 0
    time: int = 0
    """Silences up to this moment are before the cursor."""

    @classmethod
    def after_all(cls, serial: int, time: int) -> "Cursor":
        return cls(serial, END, 0, time)

    @classmethod
    def read(cls, text: object) -> "Cursor":
        parts = text.split(".") if isinstance(text, str) else []
        if len(parts) != len(cls._fields) or not all(part.isdecimal() and len(part) < 20 for part in parts):
            raise BadInputError("after is not a cursor; pass the `cursor` of an alarm or of a page of alarms.")
        return cls._make(map(int, parts))

    def __str__(self) -> str:
        return ".".join(map(str, self))


class Activity:
    """When each stream of a memory was last written to, so that looking for new alarms reads no idle stream."""

    def __init__(self) -> None:
        self._serial = -1
        self._rows: list[ActivityRow] = []

    @property
    def nbytes(self) -> int:
        return _ROW_BYTES * len(self._rows)

    def is_behind(self, serial: int) -> bool:
        return self._serial < serial

    def load(self, tx: Transaction, key: str, serial: int) -> None:
        self._rows, self._serial = [row for page in tx.pages(ACTIVITY, key) for row in page], serial

    def of(self, names: set[str] | None) -> list[ActivityRow]:
        return [row for row in self._rows if names is None or row.name in names]


def place_of(stream: ActivityRow, entry: Entry) -> tuple[int, int, int]:
    """Return the part of a cursor that orders steps."""
    return serial_of(entry), stream.stream, entry[0]


def step_alarm(stream: ActivityRow, entry: Entry, cursor: Cursor) -> Alarm:
    seen = observation(entry)
    assert seen.reason is not None
    time = seen.time or _moment(instant(entry))
    return Alarm(stream.name, seen.reason, time, seen, str(Cursor(*place_of(stream, entry), cursor.time)))


def silence_alarm(stream: ActivityRow, cursor: Cursor) -> Alarm:
    after = str(cursor._replace(time=stream.silent_at))
    return Alarm(stream.name, AlarmReason.SILENCE, _moment(stream.silent_at), None, after)


def _moment(microseconds: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=microseconds)
