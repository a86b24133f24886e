"""Upgrading the streams of a memory.

The history gets the fields that format 1 lacked. Then each stream gets a new checkpoint, through the job by which
consolidation writes one. The feeds since its last checkpoint are first replayed as format 1 judged them, so that the
history holds what callers were told. The links carry over, and anomalies and forecasts are learned from the history.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import orjson

from ...dynamics.cortex import AlarmReason, Cortex, Step
from ..engine.edits import Edits
from ..engine.kind import Batch
from ..engine.system_tables import Head
from ..kinds.streams.builder import StreamGraphBuilder
from ..kinds.streams.checkpoints import read_rows
from ..kinds.streams.history import Entry, observation, unpack
from ..kinds.streams.kind import STREAMS
from ..kinds.streams.replay import Replay, StoredStep
from ..kinds.streams.tables import (
    ALARMS,
    CHECKPOINT,
    END,
    HISTORY,
    NODES,
    SPANS,
    STREAM,
    CheckpointRow,
    FeedRow,
    HistoryRow,
    NoticeRow,
    StreamRow,
    placed,
)
from ..kinds.times import microseconds
from ..stores.backend import Transaction
from .stream_cortex import Format1Cortex

_HISTORY_ROWS = 100
_BATCH_ROWS = 20_000
_RELEARNED_STEPS, _RELEARNED_VALUES = 10_000, 1_000_000
"""The most of a stream's latest steps, and of their values, that the new cortex learns from."""

_builders: dict[tuple[str, str], "_Converter"] = {}
"""The builder of the current job, under the memory and the cursor that it is valid for. It only saves work."""


def upgrade_history(tx: Transaction, head: Head, cursor: str) -> tuple[Head, str | None]:
    """Add the new fields to one batch of history. It needs only the memory's key, so it runs on damaged ones too."""
    places = orjson.loads(cursor or '["", ""]')
    for number, label in enumerate((HISTORY, ALARMS)):
        if rows := tx.scan(label, head.key, places[number], _HISTORY_ROWS):
            tx.update(label, head.key, list(map(_with_new_fields, rows)))
            places[number] = rows[-1].place
            return head, orjson.dumps(places).decode()
    return head, None


def upgrade_streams(tx: Transaction, head: Head, cursor: str) -> tuple[Head, str | None]:
    """Upgrade one batch from a cursor, which is empty at first. Return the head after it, and the next cursor."""
    progress: dict[str, Any] = orjson.loads(cursor or '{"after": "", "batches": 0}')
    mark, builder = head.mark(STREAMS.name), _builders.pop((head.key, cursor), None) or _Converter()
    batch = Batch(tx, head.key, head.settings, mark.woven, _BATCH_ROWS, dict(mark.counters), Edits())
    if not progress["batches"] and "target" in batch.counters and "staleAfter" not in batch.counters:
        progress["recorded"] = [batch.counters["stream"], batch.counters["recorded"]]
        _abandon_job(batch)
    if "stream" in batch.counters:
        builder.weave(batch, [])
    elif streams := tx.scan(STREAM, head.key, progress["after"], 1):
        _begin_job(builder, batch, streams[0], progress)
    else:
        return head, None
    batch.edits.apply(tx, head.key)
    progress["batches"] += 1
    cursor = orjson.dumps(progress).decode()
    if "stream" in batch.counters:
        _builders[head.key, cursor] = builder
    return head.marked(STREAMS.name, mark._replace(counters=batch.counters)), cursor


def _with_new_fields(row: HistoryRow) -> HistoryRow:
    entries = [
        [*fields, *_new_fields(fields[4]), stored_at, 0] for *fields, stored_at in orjson.loads(row.observations)
    ]
    return row._replace(observations=orjson.dumps(entries).decode(), size=len(entries))


def _new_fields(alarm: bool) -> tuple[Any, ...]:
    """Return an observation's margins, reason and why it was skipped."""
    return {}, AlarmReason.ANOMALY if alarm else None, None


def _abandon_job(batch: Batch) -> None:
    """Turn a job that format 1 left half done into the erasing of the nodes that it had written."""
    job = batch.counters
    first = job.get("lastNode", 0)
    last = max((page[-1][0] for label in NODES for page in batch.tx.pages(label, batch.key, first)), default=first)
    job.update(staleAfter=first, staleLast=last, lastNode=last)


def _begin_job(builder: "_Converter", batch: Batch, stream: StreamRow, progress: dict[str, Any]) -> None:
    """Begin converting a stream, or first erasing a deleted one whose checkpoint has its name."""
    checkpoint = next(
        iter(batch.tx.get(CHECKPOINT, batch.key, [stream.name])), CheckpointRow(stream.name, stream.stream)
    )
    if checkpoint.stream == stream.stream:
        progress["after"] = stream.name
    builder.weave(batch, [NoticeRow(0, stream.name, checkpoint.stream, END, 0, urgent=True)])
    number, recorded = progress.get("recorded", (None, 0))
    if batch.counters.get("stream") == stream.stream == number:
        batch.counters["recorded"] = recorded


class _Format1Replay(Replay):
    """Judges feeds as format 1 did, and remembers their latest steps."""

    def __init__(self, checkpoint: CheckpointRow, old: Format1Cortex) -> None:
        cortex: Any = old
        super().__init__(checkpoint, cortex)
        self.old = old
        self.steps: deque[tuple[Step, bool]] = deque()
        """Each with whether it was learned."""

    def _observe(self, stored: list[tuple[StoredStep, FeedRow]], learn: bool) -> list[Entry]:
        entries = super()._observe(stored, learn)
        self.steps += ((_step(entry, step[1]), learn) for entry, (step, _) in zip(entries, stored, strict=True))
        while len(self.steps) > self.most_steps:
            self.steps.popleft()
        return entries

    @property
    def most_steps(self) -> int:
        return min(_RELEARNED_STEPS, _RELEARNED_VALUES // max(len(self.old.inputs), 1))


class _Converter(StreamGraphBuilder):
    """Loads a checkpoint of format 1, and writes one of the present format."""

    def _load(self, batch: Batch, checkpoint: CheckpointRow) -> Replay:
        rows = read_rows(batch.tx, batch.key, checkpoint) if checkpoint.position else None
        return _Format1Replay(checkpoint, Format1Cortex(rows))

    def _cortex(self, batch: Batch, checkpoint: CheckpointRow) -> Cortex:
        replay = self._replayed(batch, checkpoint)
        assert isinstance(replay, _Format1Replay)
        earlier = islice(_stored_history(batch, checkpoint), replay.most_steps - len(replay.steps))
        # The history has no taught labels. Those that were judged stand in where the links' counts cannot be kept.
        relabel = not replay.old.keeps_counts
        steps = [(_step(entry, observation(entry).label if relabel else None), True) for entry in earlier]
        return replay.old.converted([*steps[::-1], *replay.steps])


def _step(entry: Entry, label: str | None) -> Step:
    seen = observation(entry)
    return Step(seen.values, label, seen.time and microseconds(seen.time))


def _stored_history(batch: Batch, checkpoint: CheckpointRow) -> Iterator[Entry]:
    """Yield the history of the steps that a checkpoint covers, latest first."""
    spans: Sequence[Any] = list(placed(batch.tx, SPANS[HISTORY], batch.key, checkpoint.stream, stop=checkpoint.steps))
    for span in spans[::-1]:
        for row in batch.tx.get(HISTORY, batch.key, [span.place]):
            yield from unpack(row)[::-1]
