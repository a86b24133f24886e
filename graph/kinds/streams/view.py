"""One stream as a server holds it: its cortex, and the history that no checkpoint has stored yet."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from ...stores.backend import Transaction
from ...stores.tables import Label
from .builder import CHECKPOINT_STEPS
from .history import Entry, first_kept, instant, pack, unpack
from .replay import Replay
from .tables import (
    ALARMS,
    CHECKPOINT,
    HISTORY,
    SPANS,
    STREAM,
    CheckpointRow,
    FeedRow,
    HistoryRow,
    SpanRow,
    StreamRow,
    placed,
)

_ROW_BYTES = 400

Run = SpanRow | HistoryRow


def overlaps(run: Run, times: range) -> bool:
    """Whether a run may hold an entry whose `instant` is among some times."""
    return run.earliest < times.stop and run.latest >= times.start


class StreamView:
    """A stream's cortex and recent history. Only committed feeds are applied, so it is never ahead of the store."""

    def __init__(self, key: str, name: str) -> None:
        self.key, self._name = key, name
        self.clear()

    def clear(self) -> None:
        self.replay: Replay | None = None
        self._recent: dict[Label[HistoryRow], deque[HistoryRow]] = {HISTORY: deque(), ALARMS: deque()}
        self._recent_bytes = 0
        self._first_recent = 0
        """The history before this step is read from the store."""
        self._followed_at = 0

    @property
    def nbytes(self) -> int:
        return self._recent_bytes + (self.replay.cortex.nbytes if self.replay else 0)

    @property
    def stale(self) -> bool:
        """Whether it is not loaded, or may hold much history that a checkpoint has stored since."""
        return self.replay is None or self.replay.cortex.steps >= self._followed_at + CHECKPOINT_STEPS

    def follow(self, tx: Transaction, position: int | None = None) -> StreamRow | None:
        """Catch up with the stream, or at least to a position. Return its node, or None if it does not exist."""
        streams, checkpoints = tx.gather([STREAM, CHECKPOINT], self.key, [self._name])
        if not streams:
            self.clear()
            return None
        stream: StreamRow = streams[0]
        ours = (row for row in checkpoints if row.stream == stream.stream)
        checkpoint = next(ours, CheckpointRow(self._name, stream.stream))
        position = min(stream.position if position is None else position, stream.position)
        replay = self.replay
        if replay is None or replay.stream != stream.stream or replay.position < checkpoint.position:
            self.clear()
            replay = self.replay = Replay.load(tx, self.key, checkpoint)
        for feeds in replay.missing(tx, self.key, position):
            self.apply(stream, feeds, lambda _: None)
        self._followed_at = replay.cortex.steps
        self._first_recent = max(self._first_recent, min(checkpoint.steps, replay.cortex.steps))
        self._forget(stream)
        return stream

    def precedes(self, stream: StreamRow, feeds: Sequence[FeedRow]) -> bool:
        """Whether the stream's latest feeds are all that it lacks."""
        held = self.replay and (self.replay.stream, self.replay.position + len(feeds))
        return held == (stream.stream, stream.position)

    def apply(self, stream: StreamRow, feeds: Sequence[FeedRow], collect: Callable[[list[Entry]], None]) -> None:
        """Apply the next feeds, and pass on what was made of their steps."""
        assert self.replay is not None
        try:
            for entries in self.replay.apply(feeds):
                collect(entries)
                for label, row in pack(stream, entries):
                    self._recent[label].append(row)
                    self._recent_bytes += _ROW_BYTES + sys.getsizeof(row.observations)
        except BaseException:  # A cortex that fails halfway is not kept.
            self.clear()
            raise
        self._forget(stream)

    def entries(
        self,
        tx: Transaction,
        label: Label[HistoryRow],
        steps: range,
        relevant: Callable[[Run], bool] = lambda _: True,
        newest_first: bool = False,
    ) -> Iterator[Entry]:
        """Yield a history's entries for some steps, passing over the runs that are not `relevant`."""
        order = -1 if newest_first else 1
        for run, wanted in self._runs(tx, label, steps)[::order]:
            if relevant(run):
                yield from self._entries_of(tx, label, run, wanted)[::order]

    def count(self, tx: Transaction, label: Label[HistoryRow], steps: range, times: range) -> int:
        """Count a history's entries for some steps whose `instant` is among some times."""
        total = 0
        for run, wanted in self._runs(tx, label, steps):
            if run.first in wanted and run.last in wanted and run.earliest in times and run.latest in times:
                total += run.size
            elif overlaps(run, times):
                total += sum(instant(entry) in times for entry in self._entries_of(tx, label, run, wanted))
        return total

    def _runs(self, tx: Transaction, label: Label[HistoryRow], steps: range) -> list[tuple[Run, range]]:
        """Return the runs that hold some steps, each with the steps that are to be taken from it."""
        assert self.replay is not None
        early = range(steps.start, min(steps.stop, self._first_recent))
        late = range(max(steps.start, self._first_recent), steps.stop)
        stored = placed(tx, SPANS[label], self.key, self.replay.stream, early.start) if early else ()
        runs = [*((span, early) for span in stored), *((row, late) for row in self._recent[label])]
        return [(run, wanted) for run, wanted in runs if run.first < wanted.stop and run.last >= wanted.start]

    def _entries_of(self, tx: Transaction, label: Label[HistoryRow], run: Run, wanted: range) -> list[Entry]:
        rows = [run] if isinstance(run, HistoryRow) else tx.get(label, self.key, [run.place])
        return [entry for row in rows for entry in unpack(row) if entry[0] in wanted]

    def _forget(self, stream: StreamRow) -> None:
        for label, first in first_kept(stream).items():
            recent = self._recent[label]
            while recent and recent[0].last < max(first, self._first_recent):
                self._recent_bytes -= _ROW_BYTES + sys.getsizeof(recent.popleft().observations)
