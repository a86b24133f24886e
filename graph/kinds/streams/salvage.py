"""Repairing streams. One whose cortex cannot be loaded starts again, and learns from the steps that are left."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import orjson

from ... import limits
from ...engine.checking import every
from ...engine.kind import Batch
from ...engine.pending_commit import PendingCommit
from ...engine.repairing import Mend
from ...engine.system_tables import Head
from ...stores.backend import Transaction
from ...stores.tables import Label
from . import writing
from .checkpoints import MissingPartError, digest, read_graph
from .history import observation, unpack
from .kind import STREAMS
from .recount import check_stream
from .settings import read_settings
from .sizes import most_steps
from .tables import (
    ALARMS,
    CHECKPOINT,
    FEED,
    HISTORY,
    NODES,
    NOTICE,
    PLACED,
    PLACES,
    SPANS,
    STREAM,
    CheckpointRow,
    StreamRow,
    placed,
)
from .types import StepInput

_VALUES_PER_WRITE = 20_000


def salvage_streams(tx: Transaction, head: Head) -> Mend:
    checkpoints = {row.stream: row for row in every(tx, CHECKPOINT, head.key)}
    broken = {
        stream.stream
        for stream in every(tx, STREAM, head.key)
        if not _can_be_loaded(tx, head.key, stream, _checkpoint_of(stream, checkpoints))
    }
    return lambda batch, pending: list(_mend(batch, pending, broken))


def _checkpoint_of(stream: StreamRow, checkpoints: dict[int, CheckpointRow]) -> CheckpointRow:
    return checkpoints.get(stream.stream) or CheckpointRow(stream.name, stream.stream)


def _can_be_loaded(tx: Transaction, key: str, stream: StreamRow, checkpoint: CheckpointRow) -> bool:
    if checkpoint.position and digest(checkpoint.state, read_graph(tx, key, checkpoint)) != checkpoint.digest:
        return False
    try:
        return not any(fault.startswith(f"{STREAM.name}:") for fault in check_stream(tx, key, stream, checkpoint))
    except (MissingPartError, ValueError, TypeError, LookupError):
        return False


def _mend(batch: Batch, pending: PendingCommit, broken: set[int]) -> Iterator[str]:
    tx, key, last_notice = batch.tx, batch.key, pending.tally(STREAMS).stored
    checkpoints = {row.stream: row for row in every(tx, CHECKPOINT, key)}
    streams = {row.stream: row for row in every(tx, STREAM, key)}
    sound = {number: _checkpoint_of(row, checkpoints) for number, row in streams.items() if number not in broken}
    for number, stream in streams.items():
        if number in broken:
            yield _learn_again(batch, pending, _checkpoint_of(stream, checkpoints), stream)
        elif (first := _first_unbroken_step(batch, stream, sound[number])) > stream.first_held:
            batch.edits.updated[STREAM].append(
                stream._replace(first_held=first, first_shown=max(first, stream.first_shown))
            )
            yield f"The history of stream {stream.name!r} had a gap, and now begins after it, at step {first:,}."
    # A deleted stream keeps an urgent notice until it is erased. If any notice is missing, it may be that one.
    notices = every(tx, NOTICE, key)
    accounted_for = streams.keys() | {row.stream for row in notices if row.urgent}
    for checkpoint in (row for number, row in checkpoints.items() if number not in accounted_for):
        if len(notices) == last_notice - batch.woven and pending.node(STREAM, checkpoint.name) is None:
            yield _learn_again(batch, pending, checkpoint, None)
    _erase_all_but(batch, sound, list(checkpoints.values()))


def _first_unbroken_step(batch: Batch, stream: StreamRow, checkpoint: CheckpointRow) -> int:
    """Return the step from which the stored history runs up to the checkpoint without a gap."""
    first = checkpoint.steps
    for span in reversed(list(placed(batch.tx, SPANS[HISTORY], batch.key, stream.stream, stop=first))):
        if span.last + 1 < first:
            break
        first = span.first
    return first


def _learn_again(batch: Batch, pending: PendingCommit, checkpoint: CheckpointRow, stream: StreamRow | None) -> str:
    tx, key, name = batch.tx, batch.key, checkpoint.name
    history = (observation(entry) for row in placed(tx, HISTORY, key, checkpoint.stream) for entry in unpack(row))
    steps = [(True, StepInput(o.values, None, o.time)) for o in history if not 0 < checkpoint.steps <= o.step]
    for feed in placed(tx, FEED, key, checkpoint.stream, checkpoint.position + 1):
        for values, label, time in orjson.loads(feed.content) if feed.action in ("learn", "judge") else ():
            steps.append((feed.action == "learn", StepInput(values, label, time and datetime.fromisoformat(time))))
    channels = max(len({channel for _, step in steps for channel in step.values}), 1)
    steps = steps[-(limits.CALL_STREAM_VALUES // channels) :]

    writing.delete(pending, name)
    writing.configure(pending, name, asdict(read_settings(stream.settings)) if stream else {})
    size = max(min(_VALUES_PER_WRITE // channels, most_steps(stream) if stream else limits.CALL_ITEMS), 1)
    for learn, run in groupby(steps, itemgetter(0)):
        while part := [step for _, step in islice(run, size)]:
            writing.feed_steps(pending, name, writing.Steps(part, learn), None)
    lost = "its older labels" if stream else "its settings and its older labels"
    return f"Stream {name!r} lost {lost}, and has learned again from the {len(steps):,} steps that were left."


def _erase_all_but(batch: Batch, sound: dict[int, CheckpointRow], checkpoints: list[CheckpointRow]) -> None:
    """Erase what no sound stream needs. That includes the work of an unfinished job, which then starts again."""
    tx, key, deleted = batch.tx, batch.key, batch.edits.deleted
    batch.edits.erasing = True
    for label in PLACED:
        for row in every(tx, PLACES[label], key):
            stream, number = (int(part, 16) for part in row.place.split(":"))
            if stream not in sound or (label in (HISTORY, ALARMS) and number >= sound[stream].steps):
                deleted[label].append(row.place)
    deleted[CHECKPOINT] += (row.name for row in checkpoints if row.stream not in sound)
    labels: list[Label[Any]] = list(NODES)
    numbers = {row[0] for label in labels for row in every(tx, label, key)}
    for row in checkpoints:
        (numbers.difference_update if row.stream in sound else numbers.update)(
            range(row.after_node + 1, row.last_node + 1)
        )
    deleted.update(dict.fromkeys(NODES, sorted(numbers)))
    last_node = max([batch.counters.get("lastNode", 0), *numbers, *(row.last_node for row in checkpoints)])
    batch.counters.clear()
    batch.counters["lastNode"] = last_node
