"""The Python API for streams."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import datetime
from itertools import islice
from typing import Any

from ....dynamics.cortex import Cortex, NameCell, StreamInputError, Value
from ... import limits
from ...engine.gateway import MemoryHandle
from ...errors import BadInputError, ConflictError
from ...stores.backend import Transaction
from ...validation import check_count, check_cursor, check_list, check_name, check_optional, check_time
from ..times import microseconds
from . import writing
from .history import Entry, instant, observation
from .tables import ALARMS, END, HISTORY, STREAM, StreamRow
from .types import Convergence, Observation, ObservationPage, StepInput, Stream, StreamPage
from .view import StreamView

_NAME = "The stream's name"


class StreamApi(MemoryHandle):
    """Feeding streams, and reading what they have learned."""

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
        gateway, head = self._gateway, self._gateway.head()
        with ExitStack() as stack:
            # The view is held from before the commit, so no other thread takes it past these steps.
            view = stack.enter_context(self._view(head.key if head else self.name, stream))
            if head and view.stale:
                gateway.read(view.follow)
            written = gateway.write(lambda pending: writing.feed_steps(pending, stream, batch, batch_id), batch.share)
            if written.key != view.key:
                view = stack.enter_context(self._view(written.key, stream))
            entries = self._entries(view, written)
        if len(entries) != batch.count:
            steps_taken = f"steps {written.steps[0]:,} to {written.steps[-1]:,}"
            raise ConflictError(f"The batch is stored as {steps_taken}, but their observations are no longer kept.")
        return list(map(observation, entries))

    def configure_stream(self, name: str, **changes: Any) -> Stream:
        """Change the named fields of `StreamSettings`, creating the stream if need be."""
        check_name(_NAME, name)
        row = self._gateway.write(lambda pending: writing.configure(pending, name, changes))
        return Stream.from_row(self.name, row)

    def sleep_stream(self, name: str) -> Stream:
        """Remove a stream's spent links now. The next consolidation also stores its checkpoint."""
        check_name(_NAME, name)
        return Stream.from_row(self.name, self._gateway.write(lambda d: writing.sleep(d, name)))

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
        start = -END if since is None else microseconds(check_time("since", since))
        stop = END if until is None else microseconds(check_time("until", until))
        cursor = None if after is None else check_cursor(after)

        with self._followed(stream) as (view, row):
            steps = range(row.first_alarm if alarms_only else row.first_shown, row.steps)
            if cursor is not None and newest_first:
                steps = range(steps.start, min(steps.stop, cursor))
            elif cursor is not None:
                steps = range(max(steps.start, cursor + 1), steps.stop)
            first = min(first, limits.CALL_STREAM_VALUES // max(len(row.channels), 1))

            def read(tx: Transaction) -> list[Entry]:
                label = ALARMS if alarms_only else HISTORY
                found = view.entries(tx, label, steps, lambda early, late: early < stop and late >= start, newest_first)
                return list(islice((entry for entry in found if start <= instant(entry) < stop), first + 1))

            entries = self._gateway.read(read)
        items = list(map(observation, entries[:first]))
        return ObservationPage(items, str(items[-1].step) if len(entries) > first else None)

    def convergence(self, stream: str) -> Convergence:
        """Return a stream's burst rates, and whether they have levelled out."""
        with self._cortex(stream) as cortex:
            return Convergence(cortex.burst_rates, cortex.converged)

    def name_cells(self, stream: str, limit: int = 100) -> list[NameCell]:
        """List a stream's permanent links from one column to the next, by layer and strongest first."""
        check_count("limit", limit)
        with self._cortex(stream) as cortex:
            return cortex.name_cells()[:limit]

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
        """Each stream has a key of its own in the cache, so a memory's idle streams can be let go."""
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

    def _entries(self, view: StreamView, written: writing.Written) -> list[Entry]:
        """Return what was made of a committed batch, after whatever other servers fed the stream before it."""
        stream, feeds = written.stream, written.feeds
        if not (feeds and view.precedes(stream, feeds)):
            row = self._gateway.read(lambda tx: view.follow(tx, stream.position - len(feeds)))
            if row is None or row.stream != stream.stream:
                return []
        if feeds and view.precedes(stream, feeds):
            return view.apply(stream, feeds)
        return self._gateway.read(lambda tx: list(view.entries(tx, HISTORY, written.steps)))
