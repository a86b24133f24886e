"""What the times of a stream's steps show: gaps, missing rows, and rows that are repeated or late."""

from collections import deque
from collections.abc import Sequence
from enum import StrEnum
from hashlib import blake2b
from itertools import pairwise
from typing import Any

import numpy as np

from .arrays import Floats
from .channels import Channels
from .timetables import OCCURRENCES

GAP_FACTOR = 4
"""An interval is a gap if it is more than this many times the longest of the usual intervals."""

_KEPT_INTERVALS = 256
_UNUSUAL = 0.03
"""This share of the latest intervals, the longest, is not usual."""
_FEWEST_INTERVALS = 16
_KEPT_GAPS = 64
_KEPT_ROWS = 1_024
"""A repeat is recognised among this many steps that share a time."""
_DAY = 86_400 * 10**6
_HOUR = _DAY // 24
_NEVER = -(2**62)


class Skipped(StrEnum):
    """Why a step was neither judged nor learned."""

    REPEATED = "REPEATED"
    """It has the time and the values of one of its channels' latest steps."""
    LATE = "LATE"
    """Its time is before that of the latest step of each of its channels."""


class Timing:
    """Times are microseconds. A step without one is taken to be in order and on time."""

    def __init__(self, channels: Channels) -> None:
        self._state = channels.state
        channels.declare("latestTime", (), _NEVER)
        channels.declare("latestValue", (), np.nan)
        self._intervals: deque[int] = deque(maxlen=_KEPT_INTERVALS)
        self._gaps: list[list[int]] = []
        """The start and the length of the latest gaps."""
        self._rows: dict[str, None] = {}
        """Digests of the latest steps, oldest first, back to one that was the newest on every channel."""
        self._latest = _NEVER
        """The latest time that was learned."""
        self._previous: int | None = None
        self._before_gap: int | None = None
        """The time before the latest gap, until `_FEWEST_INTERVALS` steps have followed that."""
        self._since_gap = 0
        self._typical = self._longest = self._counted = self._tick = 0

    @property
    def nbytes(self) -> int:
        return 40 * len(self._intervals) + 150 * (len(self._gaps) + len(self._rows))

    def read(
        self, times: Sequence[int | None], values: Floats, learn: bool
    ) -> tuple[dict[int, Skipped], list[int], list[int]]:
        """Return the steps to skip and why, the tick of each other step, and which of those follow a gap.

        Ticks count the steps, and the rows that seem to be missing between them.
        """
        if times.count(None) == len(times):
            self._previous, self._before_gap, self._tick = None, None, self._tick + len(times)
            return {}, list(range(self._tick - len(times) + 1, self._tick + 1)), []
        timed: Any = times
        in_order = None not in times and all(early < late for early, late in pairwise([self._latest, *timed]))
        at_once = in_order and not np.isnan(values[-1]).any()
        skipped, ticks, gaps = {}, [], []
        for step, time in enumerate(times):
            if learn and not at_once and time is not None and (why := self._admit(time, values[step])):
                skipped[step] = why
                continue
            if self._follows_gap(time, learn):
                gaps.append(len(ticks))
            ticks.append(self._tick)
        if learn and at_once:
            self._latest = self._state["latestTime"][:] = timed[-1]
            self._state["latestValue"][:] = values[-1]
            self._rows = {_digest(timed[-1], values[-1]): None}
        return skipped, ticks, gaps

    def accept(self, times: Sequence[int | None]) -> None:
        """Take the gaps between some times as normal at their time of day."""
        for early, late in pairwise(time for time in times if time is not None):
            if self._longest and late - early > GAP_FACTOR * self._longest:
                self._gaps = [*self._gaps, *[[early, late - early]] * OCCURRENCES][-_KEPT_GAPS:]

    def _admit(self, time: int, values: Floats) -> Skipped | None:
        """Say why a step is to be skipped, or else make it its channels' latest."""
        latest, present = self._state["latestTime"], values == values
        reach = (GAP_FACTOR + self._since_gap) * self._longest
        if self._before_gap is not None and 0 < time - self._before_gap <= reach and time < sum(self._gaps[-1]):
            # The stream goes on from before the gap, so the times since then were wrong.
            self._tick -= round((self._latest - self._before_gap) / self._typical) - 1
            self._latest = self._previous = self._before_gap
            self._before_gap = None
            np.minimum(latest, self._latest, out=latest)
        earliest = latest[present].min() if present.any() else self._latest
        if time < earliest:
            return Skipped.LATE
        digest = _digest(time, values)
        if time == earliest and (digest in self._rows or (values == self._state["latestValue"])[present].all()):
            return Skipped.REPEATED
        if time > self._latest and present.all():
            self._rows.clear()
        self._rows[digest] = None
        if len(self._rows) > _KEPT_ROWS:
            del self._rows[next(iter(self._rows))]
        newer = present & (latest <= time)
        latest[newer], self._state["latestValue"][newer] = time, values[newer]
        self._latest = max(self._latest, time)
        return None

    def _follows_gap(self, time: int | None, learn: bool) -> bool:
        """Move on by one step, and return whether an unexpected gap lies before it."""
        previous, self._since_gap = self._previous, self._since_gap + 1
        if self._since_gap >= _FEWEST_INTERVALS:
            self._before_gap = None
        self._tick += 1
        if time is not None and previous is not None and time <= previous and learn:
            return False
        self._previous = time
        if time is None or previous is None or time <= previous:
            return False
        interval = time - previous
        gap = bool(self._longest) and interval > GAP_FACTOR * self._longest
        if self._typical and (gap or self._longest <= 1.5 * self._typical):
            self._tick += max(round(interval / self._typical) - 1, 0)
        expected = gap and self._is_expected(previous, interval)
        if learn:
            self._learn(interval)
            if gap:
                self._since_gap = 0
                self._gaps, self._before_gap = [*self._gaps, [previous, interval]][-_KEPT_GAPS:], previous
        return gap and not expected

    def _is_expected(self, start: int, length: int) -> bool:
        """Whether gaps as long as this one have often begun at its time of day, as nights and weekends do."""
        tolerance = min(length // 4, _HOUR) + self._longest
        alike = (
            abs((start - then + _DAY // 2) % _DAY - _DAY // 2) <= tolerance and abs(length - other) <= length / 4
            for then, other in self._gaps
        )
        return sum(alike) >= OCCURRENCES

    def _learn(self, interval: int) -> None:
        self._intervals.append(interval)
        self._counted += 1
        if self._counted % _FEWEST_INTERVALS == 0:
            ranked = sorted(self._intervals)
            self._typical, self._longest = ranked[len(ranked) // 2], ranked[-2 - int(_UNUSUAL * len(ranked))]

    _STORED = (
        "_gaps",
        "_latest",
        "_previous",
        "_before_gap",
        "_since_gap",
        "_typical",
        "_longest",
        "_counted",
        "_tick",
    )

    def stored(self) -> list[Any]:
        """Return the state as JSON values."""
        return [list(self._intervals), list(self._rows), *(getattr(self, name) for name in self._STORED)]

    def restore(self, stored: list[Any]) -> None:
        self._intervals.extend(stored[0])
        self._rows = dict.fromkeys(stored[1])
        vars(self).update(zip(self._STORED, stored[2:], strict=True))


def _digest(time: int, values: Floats) -> str:
    """Return what stands for a step's time and values, whatever channels the stream gains later."""
    places = np.flatnonzero(values == values)
    content = np.concatenate([places, values[places]]).astype("<f8").tobytes()
    return blake2b(b"%d " % time + content, digest_size=8).hexdigest()
