"""Checking streams: each checkpoint against its checksum, and its replay against the `Stream` node."""

from collections import Counter
from collections.abc import Iterator

from ...engine.checking import every
from ...engine.system_tables import Watermark
from ...stores.backend import Transaction
from ...stores.tables import Label
from .checkpoints import MissingPartError, digest, read_graph
from .history import unpack
from .replay import Replay
from .settings import read_settings
from .tables import (
    ALARMS,
    CHECKPOINT,
    HISTORY,
    LINKS,
    NODES,
    NOTICE,
    PLACED,
    PLACES,
    SPANS,
    STREAM,
    CheckpointRow,
    HistoryRow,
    StreamRow,
    placed,
)


def recount(tx: Transaction, key: str, mark: Watermark) -> Iterator[str]:
    """Yield each way in which the stored streams do not fit together. Writers may be at work meanwhile."""
    owners = {
        label: {int(row.place.partition(":")[0], 16) for row in every(tx, PLACES[label], key)} for label in PLACED
    }
    checkpoints = {row.stream: row for row in every(tx, CHECKPOINT, key)}
    streams = every(tx, STREAM, key)
    known = {row.stream for row in (*streams, *every(tx, NOTICE, key))}
    for label, numbers in (*owners.items(), (CHECKPOINT, set(checkpoints))):
        if numbers - known:
            yield f"{label.name}: some are left over from a stream that does not exist."

    counted: Counter[object] = Counter()
    damaged = set()
    for checkpoint in checkpoints.values():
        graph = read_graph(tx, key, checkpoint)
        counted.update({table: len(rows) for table, rows in graph.items()})
        erasing = mark.counters.get("staleLast") == checkpoint.last_node
        if checkpoint.position and not erasing and digest(checkpoint.state, graph) != checkpoint.digest:
            damaged.add(checkpoint.stream)
            yield f"Checkpoint: that of stream {checkpoint.name!r} does not match its checksum."
    for table in () if "stream" in mark.counters else (*NODES, *LINKS):  # During a job, two checkpoints are stored.
        if (count := tx.count(table, key)) != counted[table]:
            yield f"{table.name}: {count:,} are stored, but the checkpoints have {counted[table]:,}."

    for stream in (row for row in streams if row.stream not in damaged):
        checkpoint = checkpoints.get(stream.stream) or CheckpointRow(stream.name, stream.stream)
        try:
            yield from check_stream(tx, key, stream, checkpoint)
        except (MissingPartError, ValueError, TypeError, LookupError):
            yield f"Stream: the feeds or the history of {stream.name!r} are missing or cannot be read."


def check_stream(tx: Transaction, key: str, stream: StreamRow, checkpoint: CheckpointRow) -> Iterator[str]:
    """Yield each way in which one stream's checkpoint, feeds and history do not fit its `Stream` node."""
    replay = Replay.load(tx, key, checkpoint)
    replay.catch_up(tx, key, stream.position)
    cortex = replay.cortex
    stored = stream.steps, stream.channels, stream.labels, read_settings(stream.settings).cortex
    if (cortex.steps, cortex.channels, cortex.labels, cortex.settings) != stored:
        yield f"Stream: {stream.name!r} differs from its checkpoint and feeds."

    def steps(label: Label[HistoryRow]) -> list[int]:
        spans = placed(tx, SPANS[label], key, stream.stream)
        return [entry[0] for span in spans for row in tx.get(label, key, [span.place]) for entry in unpack(row)]

    due = range(stream.first_held, checkpoint.steps)
    if [step for step in steps(HISTORY) if step in due] != list(due):
        yield f"{HISTORY.name}: some steps of stream {stream.name!r} are missing or doubled."
    if (alarms := steps(ALARMS)) != sorted(set(alarms)):
        yield f"{ALARMS.name}: some alarms of stream {stream.name!r} are doubled."
