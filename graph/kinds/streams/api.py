"""The Python API for streams."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime
from itertools import islice
from operator import attrgetter
from typing import Any

from ....dynamics.cortex import Cortex, Forecast, NameCell, StreamInputError, Value
from ...engine.gateway import MemoryHandle
from ...errors import BadInputError, ConflictError, TooLargeError
from ...stores.backend import Transaction
from ...stores.tables import Label
from ...validation import check_count, check_cursor, check_list, check_name, check_optional, check_time
from ..times import microseconds
from . import silence, writing
from .alarms import Activity, Cursor, place_of, silence_alarm, step_alarm
from .history import Entry, instant, observation, serial_of
from .kind import STREAMS
from .marks import marked_steps
from .sizes import most_steps
from .tables import ALARMS, END, HISTORY, STREAM, ActivityRow, HistoryRow, StreamRow
from .types import AlarmPage, Convergence, Mark, Observation, ObservationPage, StepInput, Stream, StreamPage
from .view import StreamView, overlaps

_NAME = "The stream's name"
_LONGEST_HORIZON = 2_500
_FORECAST_VALUES = 100_000
"""The most values in one forecast."""


class StreamApi(MemoryHandle):
    """Feeding streams, and reading what they have learned."""

    _last_key: str | None = None
    """The memory's key at the latest `observe`, which saves the next a query. The write shows if it has changed."""

    def observe(
        self, stream: str, steps: Iterable[Mapping[str, Value] | StepInput], learn: bool = True, id: str | None = None
    ) -> list[Observation]:
        """Feed steps to a stream, in order and all or nothing. Each is judged before it is learned.

        Without `learn` only the context moves on. A recent batch's `id` returns its observations again.
        """
        check_name(_NAME, stream)
        batch_id, batch = check_optional("id", id), writing.Steps(steps, learn)
        if not batch.count:
            return []
        gateway = self._gateway
        key = self._last_key or getattr(gateway.head(), "key", None)
        # The view is held from before the commit, so no other thread takes it past these steps.
        with self._view(key or self.name, stream) as view:
            if key and view.stale:
                gateway.read(view.follow)
            written = gateway.write(lambda pending: writing.feed_steps(pending, stream, batch, batch_id), batch.share)
            self._last_key = written.key
            with nullcontext(view) if written.key == view.key else self._view(written.key, stream) as current:
                observations = self._observations(current, written)
        if len(observations) != batch.count:
            steps_taken = f"steps {written.steps[0]:,} to {written.steps[-1]:,}"
            raise ConflictError(f"The batch is stored as {steps_taken}, but their observations are no longer kept.")
        return observations

    def configure_stream(self, name: str, **changes: Any) -> Stream:
        """Change the named fields of `StreamSettings`, creating the stream if need be."""
        check_name(_NAME, name)
        row = self._gateway.write(lambda pending: writing.configure(pending, name, changes))
        return Stream.from_row(self.name, row)

    def sleep_stream(self, name: str) -> Stream:
        """Remove a stream's spent links now. The next consolidation also stores its checkpoint."""
        check_name(_NAME, name)
        return Stream.from_row(self.name, self._gateway.write(lambda pending: writing.sleep(pending, name)))

    def delete_stream(self, name: str) -> bool:
        """Delete a stream and its history. Return whether it existed."""
        check_name(_NAME, name)
        key = self._gateway.write(lambda pending: writing.delete(pending, name))
        if key is not None:
            with self._view(key, name) as view:
                view.clear()
        return key is not None

    def stream(self, name: str) -> Stream | None:
        """Describe a stream, or return None if it does not exist."""
        check_name(_NAME, name)
        head = self._gateway.head()
        rows = self._gateway.read(lambda tx: tx.get(STREAM, head.key, [name])) if head else []
        return Stream.from_row(self.name, rows[0]) if rows else None

    def streams(self, first: int = 50, after: str | None = None) -> StreamPage:
        """List streams by name."""
        start, most = check_optional("after", after) or "", check_count("first", first) + 1
        head = self._gateway.head()
        rows = self._gateway.read(lambda tx: tx.scan(STREAM, head.key, start, most)) if head else []
        items = [Stream.from_row(self.name, row) for row in rows[:first]]
        return StreamPage(items, items[-1].name if len(rows) > first else None)

    def history(
        self,
        stream: str,
        *,
        alarms_only: bool = False,
        since: datetime | None = None,
        until: datetime | None = None,
        newest_first: bool = False,
        first: int = 500,
        after: str | None = None,
    ) -> ObservationPage:
        """List a stream's recent steps, or its alarms, in [since, until) by their time or else when they came."""
        check_count("first", first)
        times, cursor = _times(since, until), None if after is None else check_cursor(after)
        with self._followed(stream) as (view, row):
            label, steps = _kept(row, alarms_only)
            if cursor is not None and newest_first:
                steps = range(steps.start, min(steps.stop, cursor))
            elif cursor is not None:
                steps = range(max(steps.start, cursor + 1), steps.stop)
            first = min(first, most_steps(row))

            def read(tx: Transaction) -> list[Entry]:
                found = view.entries(tx, label, steps, lambda run: overlaps(run, times), newest_first)
                return list(islice((entry for entry in found if instant(entry) in times), first + 1))

            entries = self._gateway.read(read)
        items = list(map(observation, entries[:first]))
        return ObservationPage(items, str(items[-1].step) if len(entries) > first else None)

    def count_history(
        self, stream: str, *, alarms_only: bool = False, since: datetime | None = None, until: datetime | None = None
    ) -> int:
        """Count what `history` would list over all its pages."""
        times = _times(since, until)
        with self._followed(stream) as (view, row):
            return self._gateway.read(lambda tx: view.count(tx, *_kept(row, alarms_only), times))

    def alarms(self, after: str | None = None, streams: Iterable[str] | None = None, first: int = 500) -> AlarmPage:
        """List the alarms of all streams, or of some, in the order raised: after a cursor, or from the oldest kept.

        A cursor is valid on every server, and later calls with it give what has been raised since.
        """
        check_count("first", first)
        cursor = Cursor() if after is None else Cursor.read(after)
        names = None if streams is None else {check_name(_NAME, name) for name in check_list("streams", streams)}
        now = max(silence.now(), cursor.time)
        if (head := self._gateway.head()) is None:
            return AlarmPage([], str(Cursor(time=now)), more=False)
        serial = head.tally(STREAMS.name).stored
        if cursor.serial > serial:  # The memory has been deleted and made again.
            cursor = Cursor(time=cursor.time)
        with self._gateway.cached(head.key, "stream activity", Activity) as activity:
            if activity.is_behind(serial):
                self._gateway.read(lambda tx: activity.load(tx, head.key, serial))
            active = activity.of(names)

        found: list[tuple[ActivityRow, Entry]] = []
        for stream in (row for row in active if (row.serial, row.stream) >= cursor[:2]):
            entries, first = self._alarms_after(head.key, stream, cursor, serial, first)
            found += ((stream, entry) for entry in entries)
            found = sorted(found, key=lambda pair: place_of(*pair))[: first + 1]
        items, end = [step_alarm(*pair, cursor) for pair in found], Cursor.after_all(serial, now)
        silent = sorted((row for row in active if cursor.time < row.silent_at <= now), key=attrgetter("silent_at"))
        items += (silence_alarm(row, end) for row in silent[: first + 1])
        more = len(items) > first
        return AlarmPage(items[:first], items[first - 1].cursor if more else str(end), more)

    def alarm_cursor(self) -> str:
        """Return the cursor after which `alarms` lists only what is raised from now on."""
        now, head = silence.now(), self._gateway.head()
        return str(Cursor.after_all(head.tally(STREAMS.name).stored if head else 0, now))

    def mark_steps(
        self,
        stream: str,
        label: str | None = None,
        *,
        normal: bool = False,
        since: datetime | None = None,
        until: datetime | None = None,
        first_step: int | None = None,
        last_step: int | None = None,
    ) -> Mark:
        """Mark past steps as an incident with a label, to be recognised next time, or as `normal`, to be left alone.

        They are those of the history in [since, until), and from `first_step` to `last_step`.
        """
        if not isinstance(normal, bool) or normal == (check_optional("label", label) is not None):
            raise BadInputError("Give either the label of an incident, or normal as true.")
        if since is None and first_step is None:
            raise BadInputError("Say where the range begins, with since or firstStep.")
        start = 0 if first_step is None else check_count("firstStep", first_step, END, least=0)
        steps = range(start, END if last_step is None else check_count("lastStep", last_step, END, least=0) + 1)
        times = _times(since, until)
        with self._followed(stream) as (view, row):
            first, last, content = self._gateway.read(lambda tx: marked_steps(tx, view, row, steps, times, label))
        self._gateway.write(lambda pending: writing.mark(pending, row, first, last, label, content))
        return Mark(first, last, label, normal)

    def forecast(self, stream: str, horizon: int = 1, channels: Iterable[str] | None = None) -> list[Forecast]:
        """Return the next `horizon` values of all channels, or of some, with intervals. This changes nothing."""
        check_count("horizon", horizon, _LONGEST_HORIZON)
        names = None if channels is None else [check_name("channel", name) for name in check_list("channels", channels)]
        with self._cortex(stream) as cortex:
            names = cortex.channels if names is None else list(dict.fromkeys(names))
            if horizon * len(names) > _FORECAST_VALUES:
                raise TooLargeError(f"The horizon times the channels is more than {_FORECAST_VALUES:,}; name fewer.")
            try:
                return cortex.forecast(horizon, names)
            except StreamInputError as error:
                raise BadInputError(f"Cannot forecast: {error}.") from None

    def convergence(self, stream: str) -> Convergence:
        """Return a stream's burst rates, and whether they have levelled out."""
        with self._cortex(stream) as cortex:
            return Convergence(cortex.burst_rates, cortex.converged)

    def name_cells(self, stream: str, limit: int = 100) -> list[NameCell]:
        """List a stream's permanent links from one column to the next, by layer and strongest first."""
        check_count("limit", limit)
        with self._cortex(stream) as cortex:
            return cortex.name_cells(limit)

    def playback(self, stream: str, channel: str, cue: Sequence[Value], limit: int = 50) -> list[Value]:
        """Return the values that follow a cue in a channel's learned patterns. This changes nothing."""
        check_name("channel", channel)
        values, most = check_list("cue", cue), check_count("limit", limit)
        with self._cortex(stream) as cortex:
            try:
                return cortex.playback(channel, values, most)
            except StreamInputError as error:
                raise BadInputError(f"Cannot play back: {error}.") from None

    def _view(self, key: str, stream: str) -> AbstractContextManager[StreamView]:
        """Each stream has a key of its own in the cache, so a memory's idle streams can be evicted."""
        return self._gateway.cached(f"{key}/{stream}", f"stream {stream}", lambda: StreamView(key, stream))

    @contextmanager
    def _followed(self, stream: str) -> Iterator[tuple[StreamView, StreamRow]]:
        check_name(_NAME, stream)
        if head := self._gateway.head():
            with self._view(head.key, stream) as view:
                if row := self._gateway.read(view.follow):
                    yield view, row
                    return
        raise writing.no_stream(stream)

    @contextmanager
    def _cortex(self, stream: str) -> Iterator[Cortex]:
        with self._followed(stream) as (view, _):
            assert view.replay is not None
            yield view.replay.cortex

    def _observations(self, view: StreamView, written: writing.Written) -> list[Observation]:
        """Return what was made of a committed batch, after whatever other servers fed the stream before it."""
        stream, feeds = written.stream, written.feeds
        if not (is_next := feeds and view.precedes(stream, feeds)):
            row = self._gateway.read(lambda tx: view.follow(tx, stream.position - len(feeds)))
            if row is None or row.stream != stream.stream:
                return []
        if is_next or (feeds and view.precedes(stream, feeds)):
            observations: list[Observation] = []
            view.apply(stream, feeds, lambda entries: observations.extend(map(observation, entries)))
            return observations
        return self._gateway.read(lambda tx: list(map(observation, view.entries(tx, HISTORY, written.steps))))

    def _alarms_after(
        self, key: str, stream: ActivityRow, cursor: Cursor, serial: int, first: int
    ) -> tuple[list[Entry], int]:
        """Return a stream's alarms after a cursor and up to a serial, and how many alarms a page with them can hold."""

        def read(tx: Transaction) -> tuple[list[Entry], int]:
            if (row := view.follow(tx)) is None or row.stream != stream.stream:
                return [], first
            most = min(first, most_steps(row))
            entries = view.entries(tx, *_kept(row, alarms_only=True), lambda run: run.serial >= cursor.serial)
            new = (entry for entry in entries if place_of(stream, entry) > cursor[:3] and serial_of(entry) <= serial)
            return list(islice(new, most + 1)), most

        with self._view(key, stream.name) as view:
            return self._gateway.read(read)


def _times(since: datetime | None, until: datetime | None) -> range:
    start = -END if since is None else microseconds(check_time("since", since))
    return range(start, END if until is None else microseconds(check_time("until", until)))


def _kept(stream: StreamRow, alarms_only: bool) -> tuple[Label[HistoryRow], range]:
    """Return one of the two histories, and the steps that it shows."""
    label, first = (ALARMS, stream.first_alarm) if alarms_only else (HISTORY, stream.first_shown)
    return label, range(first, stream.steps)
