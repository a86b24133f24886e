"""Folding feeds into checkpoints, and erasing what is no longer needed.

A job takes one stream through three stages, each of as many batches as it needs: its feeds are replayed and their
history is stored; the new checkpoint is written beside the old one, and made current with its last rows; the old one
and the spent feeds are erased. The job's progress is in the mark's counters, so any process can take it up.
"""

from collections.abc import Sequence
from itertools import islice

from ....dynamics.cortex import Cortex
from ...engine.kind import Batch, GraphBuilder
from .checkpoints import Graph, digest, graph_of, read_graph
from .history import first_kept, pack
from .replay import Replay
from .tables import (
    CHANNEL,
    CHECKPOINT,
    END,
    FEED,
    HEBBIAN,
    KEPT_IDS,
    NODES,
    PLACED,
    PLACES,
    RECEIPT,
    STREAM,
    CheckpointRow,
    NoticeRow,
    StreamRow,
    placed,
)

CHECKPOINT_STEPS = 8_192
"""Replaying this many steps costs less than writing a checkpoint. A young stream gets one each time it doubles."""

_FEWEST_STEPS = 256
_CHANNEL_ROWS = 100
"""Writing a channel's node takes about as long as writing this many others."""
_ROW_BYTES = 250
_LINKS_PER_NODE = 4
_VALUES_PER_ROW = 5
"""Replaying this many values takes about as long as writing a row."""


class StreamGraphBuilder(GraphBuilder[NoticeRow]):
    """Holds the cortex or the rows of the current job, and nothing between jobs."""

    def __init__(self) -> None:
        self._replay: Replay | None = None
        self._new: tuple[CheckpointRow, Graph] | None = None

    @property
    def nbytes(self) -> int:
        held = self._replay.cortex.nbytes if self._replay else 0
        if self._new:
            held += _ROW_BYTES * self._new[0].rows + sum(len(row.state) for row in self._new[1][CHANNEL])
        return held

    def weave(self, batch: Batch, rows: Sequence[NoticeRow]) -> bool:
        job = batch.counters
        if "stream" not in job:
            return not _begin_job(batch, rows)
        (checkpoint,) = batch.tx.find(CHECKPOINT, batch.key, "stream", [job["stream"]])
        stream = next(
            (row for row in batch.tx.get(STREAM, batch.key, [checkpoint.name]) if row.stream == job["stream"]), None
        )
        if "staleAfter" in job:
            _erase(batch, checkpoint, stream)
        elif job["recorded"] < job["target"]:
            self._record(batch, checkpoint, stream)
        else:
            self._write(batch, checkpoint)
        return False

    def _replayed(self, batch: Batch, checkpoint: CheckpointRow) -> Replay:
        """Return the cortex as far as its history is recorded."""
        replay = self._replay = self._replay or self._load(batch, checkpoint)
        replay.catch_up(batch.tx, batch.key, batch.counters["recorded"])
        return replay

    def _load(self, batch: Batch, checkpoint: CheckpointRow) -> Replay:
        return Replay.load(batch.tx, batch.key, checkpoint)

    def _cortex(self, batch: Batch, checkpoint: CheckpointRow) -> Cortex:
        """Return the cortex that the new checkpoint is to hold."""
        return self._replayed(batch, checkpoint).cortex

    def _record(self, batch: Batch, checkpoint: CheckpointRow, stream: StreamRow | None) -> None:
        if stream is None:  # It was deleted, and a later notice says so.
            self._replay = None
            return _end_job(batch)
        replay, room = self._replayed(batch, checkpoint), batch.size * _VALUES_PER_ROW
        for feeds in replay.missing(batch.tx, batch.key, batch.counters["target"]):
            taken = 0
            while taken < len(feeds) and room > 0:
                room -= feeds[taken].content.count("[") * max(len(stream.channels), 1)  # Each step has a bracket.
                taken += 1
            for entries in replay.apply(feeds[:taken]):
                for label, row in pack(stream, entries):
                    batch.edits.created[label].append(row)
            if room <= 0:
                break
        batch.counters["recorded"] = replay.position

    def _write(self, batch: Batch, old: CheckpointRow) -> None:
        job = batch.counters
        if self._new is None:
            cortex = self._cortex(batch, old)
            self._new = graph_of(cortex, old.name, old.stream, job["target"], job.get("lastNode", 0))
            self._replay = None
        (new, graph), skip, room = self._new, job["written"], batch.size
        for table, rows in graph.items():
            weight = _CHANNEL_ROWS if table is CHANNEL else 1
            part = rows[skip : skip + max(-(-room // weight), 0)]
            batch.edits.created[table] += part
            job["written"] += len(part)
            skip, room = max(skip - len(rows), 0), room - weight * len(part)
        if job["written"] == new.rows:
            batch.edits.updated[CHECKPOINT].append(new)
            job.update(lastNode=new.last_node, staleAfter=old.after_node, staleLast=old.last_node)
            self._new = None


def _is_due(notice: NoticeRow, checkpoint: CheckpointRow) -> bool:
    enough = min(max(checkpoint.steps, _FEWEST_STEPS), CHECKPOINT_STEPS) if checkpoint.steps else 1
    return notice.position > checkpoint.position and (notice.urgent or notice.steps >= checkpoint.steps + enough)


def _is_whole(batch: Batch, checkpoint: CheckpointRow, position: int) -> bool:
    """Whether all of a checkpoint is stored, and the feeds from there up to a position."""
    tx, key = batch.tx, batch.key
    if checkpoint.position and digest(checkpoint.state, read_graph(tx, key, checkpoint)) != checkpoint.digest:
        return False
    feeds = placed(tx, PLACES[FEED], key, checkpoint.stream, checkpoint.position + 1, position + 1)
    return sum(1 for _ in feeds) == position - checkpoint.position


def _begin_job(batch: Batch, notices: Sequence[NoticeRow]) -> bool:
    """Begin the first job that the notices call for, and return whether there is one."""
    tx, job = batch.tx, batch.counters
    found = tx.gather([STREAM, CHECKPOINT], batch.key, list({notice.name for notice in notices}))
    streams, checkpoints = ({row.stream: row for row in rows} for rows in found)
    live = [notice for notice in notices if notice.stream in streams]
    batch.edits.erasing = len(live) < len(notices)  # A deleted stream's notices are erased after all its other nodes.
    damaged = set()
    # Deleted streams go first, since one made again needs the name of the old checkpoint.
    for notice in [*(notice for notice in notices if notice.stream not in streams), *live]:
        checkpoint = checkpoints.get(notice.stream) or CheckpointRow(notice.name, notice.stream)
        if stream := streams.get(notice.stream):
            if not _is_due(notice, checkpoint) or notice.stream in damaged:
                continue
            if not _is_whole(batch, checkpoint, min(notice.position, stream.position)):
                damaged.add(notice.stream)  # It is left for `pulsemem repair`, and holds up no other stream.
                continue
            job.update(target=stream.position, recorded=checkpoint.position, written=0)
        elif notice.stream in checkpoints or any(placed(tx, PLACES[FEED], batch.key, notice.stream)):
            job.update(staleAfter=checkpoint.after_node, staleLast=checkpoint.last_node)
        else:
            continue
        if notice.stream not in checkpoints:
            batch.edits.created[CHECKPOINT].append(checkpoint)
        job["stream"] = notice.stream
        return True
    return False


def _erase_nodes(batch: Batch) -> bool:
    """Erase some of the stale checkpoint, and return whether that is the last of it.

    Hebbian links run in circles, so they all go before any cell does: no link is ever without its nodes.
    """
    job, deleted = batch.counters, batch.edits.deleted

    def advance(counter: str) -> list[int]:
        after = job.get(counter, job["staleAfter"])
        job[counter] = min(job["staleLast"], after + batch.size // _LINKS_PER_NODE)
        return list(range(after + 1, job[counter] + 1))

    if sources := advance("unlinked"):
        deleted[HEBBIAN] += map(HEBBIAN.key_of, batch.tx.find(HEBBIAN, batch.key, "source", sources))
        return False
    deleted.update(dict.fromkeys(NODES, advance("staleAfter")))
    return job["staleAfter"] == job["staleLast"]


def _erase(batch: Batch, checkpoint: CheckpointRow, stream: StreamRow | None) -> None:
    """Erase stale nodes, spent feeds and what is past retention; of a deleted stream, everything."""
    job, deleted = batch.counters, batch.edits.deleted
    if not _erase_nodes(batch):
        return
    bounds = dict.fromkeys(PLACED, END)
    if stream:
        bounds = {FEED: checkpoint.position + 1, RECEIPT: max(stream.receipts - KEPT_IDS + 1, 0), **first_kept(stream)}
    room = most = batch.size // _LINKS_PER_NODE
    for label, bound in bounds.items():
        spent = placed(batch.tx, PLACES[label], batch.key, checkpoint.stream, stop=bound)
        deleted[label] += [row.place for row in islice(spent, most)]
        room -= len(deleted[label])
    if room > 0:
        if stream is None and checkpoint.last_node in (0, job["staleLast"]):
            deleted[CHECKPOINT].append(checkpoint.name)
        _end_job(batch)


def _end_job(batch: Batch) -> None:
    for name in batch.counters.keys() - {"lastNode"}:
        del batch.counters[name]
