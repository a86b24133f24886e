"""What `watch` does with its steps: feeding them to their streams, and showing what comes back."""

import math
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any

from ...graph import (
    AlarmReason,
    BadInputError,
    Memory,
    Observation,
    Skipped,
    StepInput,
    StreamSettings,
    TooLargeError,
    UnavailableError,
    limits,
)
from ..files.stations import by_station, shows_stations, station_columns
from ..files.steps import in_order_of_time
from ..files.table import demand_name
from ..json_values import to_json
from ..output import counted, say, say_json, tell

_VALUES_AT_ONCE = 20_000
_KNOWN_STEPS = 200
"""This many of a stream's latest steps show how its values are spelled, and where its file goes on."""
_FIRST_ROWS = 200
"""A pipe's station column is looked for in this many rows."""
_POLL_SECONDS = 1
_REPORT_SECONDS = 60
"""A pipe's late rows, and its repeated ones, are reported at most this often."""
_REASONS = {
    AlarmReason.MISSED: "a regular event or reading is missing",
    AlarmReason.GAP: "after a gap",
    AlarmReason.INCIDENT: "a known incident",
}


class Watcher:
    """Feeds one table, either to the stream `name` or to one stream under that name for each station."""

    def __init__(
        self,
        memory: Memory,
        name: str,
        by: Sequence[str] | None,
        settings: dict[str, Any],
        learn: bool,
        every_step: bool,
        as_json: bool,
    ) -> None:
        StreamSettings(**settings)  # Refuses a bad one before anything is read.
        self.memory, self._name, self._by, self._settings = memory, name, by, settings
        self._learn, self._every_step, self._as_json = learn, every_step, as_json
        self._before = memory.stream(name)
        following = memory.streams(1, f"{name}/").items
        self._station = next((each for each in following if each.name.startswith(f"{name}/")), None)
        self._columns: list[str] = []
        self._reported: dict[Skipped, float] = {}
        self._streams: dict[str, None] = {}
        self._counts = Counter[str]()

    def known_values(self) -> list[dict[str, Any]]:
        """Return the latest values of the stream, or else of its first station's."""
        stream = self._station or self._before
        return [seen.values for seen in self._latest(stream.name)] if stream else []

    def feed_file(self, steps: list[StepInput], own_stream: bool, progress: Callable[[int, int], None]) -> None:
        """Feed a whole file in order of time. To streams of its own, feed only the rows that they have not had."""
        self._choose_columns(steps, complete=True)
        series = by_station(self._name, steps, self._columns)
        if len(series) > limits.STREAMS:
            raise TooLargeError(f"It has {len(series):,} stations; the limit is {limits.STREAMS:,}. See --by.")
        new = {name: in_order_of_time(self._not_fed(name, own) if own_stream else own) for name, own in series.items()}
        total = sum(map(len, new.values()))
        for name, own in new.items():
            self._open(name)
            for batch in _batches(own):
                self._feed(name, batch)
                progress(self._counts["steps"], total)

    def feed_live(self, batches: Iterable[list[StepInput]]) -> None:
        """Feed rows as they come, except that the first wait until it is clear which stream they belong to."""
        first: list[StepInput] = []
        waiting: list[StepInput] = []
        try:
            for steps in filter(None, batches):
                waiting += steps
                if len(first) < _FIRST_ROWS:
                    first += steps
                    if len(first) < _FIRST_ROWS and not self._knows_columns(first):
                        continue
                    self._choose_columns(first, complete=False)
                ready, waiting = waiting, []
                self._feed_stations(ready)
        finally:
            if waiting:
                self._choose_columns(first, complete=False)
                self._feed_stations(waiting)

    @contextmanager
    def showing_silences(self) -> Iterator[None]:
        """Show the silences of the streams from another thread, since this one then waits for the pipe."""
        stopped, cursor = threading.Event(), self.memory.alarm_cursor()

        def poll() -> None:
            nonlocal cursor
            while not stopped.wait(_POLL_SECONDS):
                with suppress(UnavailableError):
                    page = self.memory.alarms(cursor, list(self._streams) or [self._name])
                    cursor = page.cursor
                    for alarm in (alarm for alarm in page.items if alarm.observation is None):
                        self._counts["silences"] += 1
                        line = f"{alarm.stream}  {alarm.time.isoformat(timespec='seconds')}  ALARM  no rows are coming"
                        shown = {"stream": alarm.stream, "time": alarm.time, "alarm": True, "reason": alarm.reason}
                        say_json(shown) if self._as_json else say(line)

        thread = threading.Thread(target=poll, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()

    def summarise(self) -> None:
        counts = self._counts
        where = f"{counted(len(self._streams), 'streams')} under" if self._columns else "the stream"
        alarms = counted(counts["alarms"] + counts["silences"], "alarms")
        tell(f"{counted(counts['steps'], 'new steps')} and {alarms} in {where} {self._name!r}.")
        if skipped := [counted(counts[why], f"{why.lower()} rows") for why in Skipped if counts[why]]:
            tell(f"Not learned: {' and '.join(skipped)}.")
        if Skipped.LATE in self._reported and 2 * counts[Skipped.LATE] > counts["steps"]:
            tell("A pipe is fed as it comes. If its rows are newest first, watch them as a file, which is sorted.")

    def _knows_columns(self, first: list[StepInput]) -> bool:
        """Whether the columns that name stations are clear from an option, from earlier rows or from a pipe's first."""
        if self._by is not None or self._columns:
            return True
        if stream := self._station or self._before:
            lacking = [name for name in first[0].values if name not in stream.channels]
            if len(lacking) == stream.name.removeprefix(self._name).count("/"):
                self._columns = lacking
                return True
        return shows_stations(first)

    def _feed_stations(self, steps: list[StepInput]) -> None:
        """Feed each row to its stream. A reading that the stream refuses is reported and left out."""
        for name, own in by_station(self._name, steps, self._columns).items():
            self._open(name)
            for batch in _batches(own):
                self._feed_what_fits(name, batch)

    def _choose_columns(self, steps: list[StepInput], complete: bool) -> None:
        if self._by is not None:
            names = dict.fromkeys(name for step in steps for name in step.values)
            self._columns = [demand_name("--by", column, names) for column in self._by if column]
        elif (columns := station_columns(steps, complete)) and len(columns) > len(self._columns):
            self._columns = columns
            tell(f"Each value of {' and '.join(map(repr, columns))} has a stream of its own; see --by.")

    def _open(self, name: str) -> None:
        if name not in self._streams and self._settings:
            self.memory.configure_stream(name, **self._settings)
        self._streams[name] = None

    def _latest(self, name: str) -> list[Observation]:
        return self.memory.history(name, newest_first=True, first=_KNOWN_STEPS).items

    def _not_fed(self, name: str, steps: list[StepInput]) -> list[StepInput]:
        """Return the steps that a file's stream has not had, if the file still holds the latest that it has."""
        if (stream := self.memory.stream(name)) is None:
            return steps
        latest, count = self._latest(name), stream.steps
        for order in (in_order_of_time(steps), steps) if count <= len(steps) else ():
            if all((order[old.step].values, order[old.step].time) == (old.values, old.time) for old in latest):
                return order[count:]
        # The file may have lost its oldest rows, or gained some among those that were fed.
        rows = {(step.time, frozenset(step.values.items())) for step in steps}
        fed = {(old.time, frozenset(old.values.items())) for old in latest}
        if fed and fed <= rows and all(time for time, _ in rows):
            times: list[Any] = [old.time for old in latest if not old.skipped] or [old.time for old in latest]
            since: Any = min(times)
            return [
                step for step in steps if step.time > since and (step.time, frozenset(step.values.items())) not in fed
            ]
        advice = "add it to a stream with --stream NAME, or `pulsemem forget` the file to start again"
        raise BadInputError(f"It no longer begins with the {counted(count, 'rows')} watched before; {advice}.")

    def _feed_what_fits(self, name: str, steps: list[StepInput]) -> None:
        try:
            self._feed(name, steps, live=True)
        except BadInputError as error:
            if len(steps) > 1:
                self._feed_what_fits(name, steps[: len(steps) // 2])
                self._feed_what_fits(name, steps[len(steps) // 2 :])
            else:
                tell(f"A row is left out: {error}")

    def _feed(self, name: str, steps: list[StepInput], live: bool = False) -> None:
        for seen in self.memory.observe(name, steps, self._learn):
            self._counts["steps"] += 1
            self._counts["alarms"] += seen.alarm
            if seen.skipped:
                self._counts[seen.skipped] += 1
                if live:
                    self._report(seen, seen.skipped)
            if seen.alarm or self._every_step:
                self._show(name, seen)

    def _report(self, seen: Observation, why: Skipped) -> None:
        if (now := monotonic()) - self._reported.get(why, -math.inf) >= _REPORT_SECONDS:
            self._reported[why] = now
            so_far = f"{self._counts[why]:,} so far" if self._counts[why] > 1 else "more are reported once a minute"
            tell(f"The row of {seen.time and seen.time.isoformat()} is {why.lower()}: not learned ({so_far}).")

    def _show(self, name: str, seen: Observation) -> None:
        if self._as_json:
            return say_json({"stream": name} | to_json(seen))
        parts = (
            name.removeprefix(f"{self._name}/") if self._columns else None,
            f"step {seen.step}",
            seen.time and seen.time.isoformat(),
            seen.skipped.lower() if seen.skipped else f"anomaly {seen.anomaly:.2f}",
            "ALARM" if seen.alarm else None,
            seen.reason and _REASONS.get(seen.reason),
            ", ".join(f"{channel}={seen.values.get(channel)}" for channel, _ in seen.causes()),
            seen.label and f"state {seen.label}",
        )
        say("  ".join(filter(None, parts)))


def _batches(steps: list[StepInput]) -> Iterator[list[StepInput]]:
    size = _VALUES_AT_ONCE // max((len(step.values) + 1 for step in steps), default=1) + 1
    return (steps[start : start + size] for start in range(0, len(steps), size))
