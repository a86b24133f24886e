"""Events that come at regular intervals. They become expected, and their absence is an anomaly."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from .arrays import Floats

OCCURRENCES = 5
"""An event keeps a timetable once it has come this many times at equal intervals."""
_TOLERANCE = 0.02
"""How early or late it may be, as a share of its period. One step is always allowed."""
_SHORTEST_PERIOD = 12
_MOST = 4
"""How many timetables a channel can have."""
_MISSES = 2
"""A timetable ends when its event has failed to come this many times in a row."""


@dataclass
class _Timetable:
    period: float
    due: float
    low: float
    high: float
    """The event has come if the channel has a value from `low` to `high`."""
    misses: int = 0
    watched: bool = False
    """Whether the channel has had a value since the event could first have come."""

    @property
    def tolerance(self) -> float:
        return 1 + _TOLERANCE * self.period


class Timetables:
    """Time is counted in ticks: the stream's steps, plus the rows that its times show to be missing."""

    def __init__(self) -> None:
        self._events: dict[int, list[list[float]]] = {}
        self._timetables: dict[int, list[_Timetable]] = {}

    @property
    def nbytes(self) -> int:
        return 200 * sum(map(len, (*self._events.values(), *self._timetables.values())))

    def record(self, channel: int, tick: int, low: float, high: float) -> bool:
        """Note the start of an event that is told by a value from `low` to `high`. Return whether it was on time.

        An event with NaN for its bounds can be on time, but is never missed.
        """
        events = self._events[channel] = [*self._events.get(channel, ()), [tick, low, high]][-OCCURRENCES * _MOST :]
        timetables = self._timetables.get(channel, [])
        if any(abs((tick - each.due + each.tolerance) % each.period) <= 2 * each.tolerance for each in timetables):
            return True
        for stride in range(1, min((len(events) - 1) // (OCCURRENCES - 1), _MOST) + 1):
            ticks, lows, highs = np.array(events[::-stride][:OCCURRENCES]).T
            period = float(ticks[0] - ticks[-1]) / (OCCURRENCES - 1)
            found = _Timetable(period, tick + period, float(lows.min()), float(highs.max()))
            if period >= _SHORTEST_PERIOD and np.abs(np.diff(ticks) + period).max() <= found.tolerance:
                alike = (lows == low).all() or (highs == high).all()
                if alike and found.low <= found.high and len(timetables) < _MOST:
                    self._timetables[channel] = [*timetables, found]
                return True
        return False

    def near(self, tick: int, steps: int) -> list[int]:
        """Return the channels that have an event due within some steps of a tick, before it or after."""
        return [
            channel
            for channel, timetables in self._timetables.items()
            for each in timetables
            if (each.due - tick + steps + each.tolerance) % each.period <= 2 * (steps + each.tolerance)
        ]

    def missed(self, ticks: list[int], values: Floats) -> list[tuple[int, int]]:
        """Follow some steps, whose values have a row for each channel. Return each channel and step of a miss."""
        misses = []
        for channel, timetables in self._timetables.items():
            for each in timetables:
                if ticks[-1] >= each.due - each.tolerance:
                    misses += [(channel, step) for step in _follow(each, ticks, values[channel].tolist())]
        for channel in {channel for channel, _ in misses}:
            self._timetables[channel] = [each for each in self._timetables[channel] if each.misses < _MISSES]
        return misses

    def stored(self) -> dict[str, Any]:
        """Return the state as JSON values. Bounds are text, since they can be NaN."""
        events = [
            [channel, tick, repr(low), repr(high)] for channel, all_ in self._events.items() for tick, low, high in all_
        ]
        timetables = [[channel, asdict(each)] for channel, found in self._timetables.items() for each in found]
        return {"events": events, "timetables": timetables}

    def restore(self, stored: dict[str, Any]) -> None:
        for channel, tick, low, high in stored["events"]:
            self._events.setdefault(channel, []).append([tick, float(low), float(high)])
        for channel, fields in stored["timetables"]:
            self._timetables.setdefault(channel, []).append(_Timetable(**fields))


def _follow(timetable: _Timetable, ticks: list[int], values: list[float]) -> list[int]:
    """Move a timetable past some steps, and return those at which its event had failed to come."""
    missed = []
    for step, (tick, value) in enumerate(zip(ticks, values, strict=True)):
        if tick < timetable.due - timetable.tolerance or timetable.misses == _MISSES:
            continue
        if timetable.low <= value <= timetable.high and tick <= timetable.due + timetable.tolerance + 1:
            timetable.due, timetable.misses, timetable.watched = tick + timetable.period, 0, False
        elif tick <= timetable.due + timetable.tolerance:
            timetable.watched |= value == value
        else:
            if timetable.watched and tick <= timetable.due + timetable.tolerance + 1:
                timetable.misses += 1
                missed.append(step)
            timetable.due += ((tick - timetable.due) // timetable.period + 1) * timetable.period
            timetable.watched = False
    return missed
