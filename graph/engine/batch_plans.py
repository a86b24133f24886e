"""Planning one batch of consolidation: which items it takes, and the watermark after it."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

from ..stores.tables import Row
from .kind import Batch, FoldedKind, GraphBuilder, Kind
from .system_tables import Head, Watermark, unpack_ranges

Plan = Callable[[Kind[Any, Any], GraphBuilder[Any], Batch, Head], Watermark]

MIN_WEIGHT = 40
"""When a batch is filled, every item counts as at least this many rows."""

_READS_PER_BATCH = 6
"""A batch's items are read in up to this many pages, so that few are read and then left out."""


def fitting(rows: Iterable[Row], weight: Callable[[Row], int], room: int) -> tuple[list[Row], bool]:
    """Take the first rows that fit, and always one. Also return whether those are all."""
    taken: list[Row] = []
    for row in rows:
        if (room <= 0 or (room := room - weight(row)) < 0) and taken:
            return taken, False
        taken.append(row)
    return taken, True


def weave(kind: Kind[Row, Any], builder: GraphBuilder[Row], batch: Batch, head: Head) -> Watermark:
    mark, stored = head.mark(kind.name), head.tally(kind.name).stored
    pages = batch.tx.pages(kind.items, batch.key, mark.woven, stored, batch.size // MIN_WEIGHT // _READS_PER_BATCH + 1)
    rows, all_fit = fitting(chain.from_iterable(pages), lambda row: max(kind.weight(row), MIN_WEIGHT), batch.size)
    if not builder.weave(batch, rows):
        return Watermark(mark.woven, mark.erased, batch.counters)
    woven = stored if all_fit else rows[-1][0]  # Serials past the last row were erased before their turn.
    if isinstance(kind, FoldedKind):
        batch.edits.deleted[kind.items] += range(kind.trimmed(mark.woven) + 1, kind.trimmed(woven) + 1)
    return Watermark(woven, mark.erased, batch.counters)


def enrich(kind: Kind[Row, Any], _: GraphBuilder[Row], batch: Batch, head: Head) -> Watermark:
    return kind.enrich(batch, head)


def erase(kind: Kind[Row, Any], builder: GraphBuilder[Row], batch: Batch, head: Head) -> Watermark:
    """Erase the items that died first, and the tombstones that then have none left."""
    mark, killed = head.mark(kind.name), head.tally(kind.name).killed
    limit = max(batch.size // MIN_WEIGHT, 1)
    due = [row for row in batch.tx.scan(kind.tombstones, batch.key, 0, limit) if row.number <= killed]
    tombstones, _ = fitting(due, lambda row: len(list(unpack_ranges(row.serials))), limit)
    serials = [serial for row in tombstones for serial in unpack_ranges(row.serials)]
    left = {row[0]: row for row in batch.tx.get(kind.items, batch.key, serials)}
    in_order = (left[serial] for serial in serials if serial in left)
    rows, _ = fitting(in_order, lambda row: kind.weight(row) if row[0] <= mark.woven else 1, batch.size)
    if not rows:
        raise LookupError(f"Dead {kind.name} are missing from the store.")
    batch.edits.erasing = True
    builder.unweave(batch, [row for row in rows if row[0] <= mark.woven])
    for row in rows:
        batch.edits.deleted[kind.items].append(row[0])
        del left[row[0]]
    batch.edits.versioned.append(kind.items)
    spent = [row.number for row in tombstones if left.keys().isdisjoint(unpack_ranges(row.serials))]
    batch.edits.deleted[kind.tombstones] += spent
    return Watermark(mark.woven, mark.erased + len(rows), batch.counters)
