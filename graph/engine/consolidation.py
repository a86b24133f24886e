"""Consolidation: batches that erase dead items and weave new ones into the graph."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, takewhile
from typing import Any

from ..errors import TransientError
from ..stores.backend import PAGE, Backend, Mode, Transaction, retrying
from ..stores.tables import Row
from .batch_sizer import BatchSizer
from .cache import Cache
from .edits import Edits
from .kind import Batch, FoldedKind, GraphBuilder, Kind
from .shared_lru import SharedLru
from .system_tables import (
    CHANGE,
    IMPORT,
    MEMORY,
    RETIRED,
    ROOT,
    WEAVE,
    Head,
    MemoryRow,
    Watermark,
    abandon_import,
    settled_memory,
    unpack_ranges,
)

KEPT_CHANGES = 1_000
"""A server that is further behind than this loads the memory again."""

KEPT_CHANGE_SECONDS = 120
"""Younger changes are never trimmed: they show whether a commit with an unknown outcome took place."""

_MIN_WEIGHT = 40
"""When a batch is filled, every item counts as at least this many rows."""

_READS_PER_BATCH = 6
"""A batch's items are read in up to this many pages, so that few are read and then left out."""

_SHARE_OF_BUDGET = 0.5
"""The cache never evicts the memory in use, so a builder that outgrows this much of the budget starts afresh."""

_BUDGET_PER_ROW = 3_000
"""A batch has at most one row for this many bytes of the memory budget. A row uses about a fifth of them."""

_PAUSE_AFTER_BULK_SECONDS = 0.15
"""This is long enough for a waiting writer to get the lock, since SQLite retries ten times a second."""

_Plan = Callable[[Kind[Any, Any], GraphBuilder[Any], Batch, Head], Watermark]


class _CachedBuilder:
    """A cached builder, and the watermark that it is valid for."""

    def __init__(self) -> None:
        self.builder: GraphBuilder[Any] | None = None
        self.mark: Watermark | None = None
        self.sizer: BatchSizer | None = None
        """It is set while a backlog takes more than one batch."""

    @property
    def nbytes(self) -> int:
        return self.builder.nbytes if self.builder else 0


class Consolidator:
    """Computes each batch with no lock held, and commits it only if no other batch got there first."""

    def __init__(self, backend: Backend, cache: Cache, kinds: Sequence[Kind[Any, Any]]) -> None:
        self._backend = backend
        self._cache = cache
        self._kinds = kinds
        self._pause_until = 0.0
        self._revisions: SharedLru[str, int] = SharedLru(PAGE)
        """Each memory's revision at its last turn. They reveal writes that were woven before a backlog listed them."""
        self.batch_items = backend.batch_size // _MIN_WEIGHT
        """About the most items that one batch takes."""

    def pending(self, head: Head, goal: Head | None = None, weaving: bool = True) -> int:
        """Count the items to erase, weave or enrich: all of them, or only those that `goal` already had."""
        total = 0
        for kind in self._kinds:
            tally, mark = (goal or head).tally(kind.name), head.mark(kind.name)
            total += max(tally.killed - mark.erased, 0)
            if isinstance(kind, FoldedKind):
                total += max(tally.stored - mark.woven, 0)
            elif weaving:
                woven = mark.woven if head.settings.weave else tally.stored
                total += max(tally.stored - min(woven, kind.enriched(head)), 0)
        return total

    def backlog(self) -> list[str]:
        """Name the memories that were written to since consolidation last found nothing to do in them."""
        return [row.name for row in self._backlog()]

    def _backlog(self) -> list[MemoryRow]:
        return self._backend.run(Mode.READ, lambda tx: tx.find(MEMORY, ROOT, "backlog", [1]))

    def retired(self, limit: int) -> list[str]:
        return [row.key for row in self._backend.run(Mode.READ, lambda tx: tx.scan(RETIRED, ROOT, "", limit))]

    def retire_abandoned(self) -> None:
        """Retire the keys of imports that have stopped renewing their lease."""
        for row in self._backend.run(Mode.READ, lambda tx: tx.scan(IMPORT, ROOT, "", PAGE)):
            if row.expires_at < time.time():
                self.write(partial(abandon_import, token=row.token))

    def sweep(self, key: str) -> bool:
        """Delete one batch of a retired key's nodes. Return whether to call again."""

        def some(tx: Transaction) -> bool:
            if tx.lock(RETIRED, ROOT, key) is None:
                return False
            if not (more := tx.sweep(key, self._backend.batch_size)):
                tx.note_erasure()
                tx.delete(ROOT, {RETIRED: [key]})
            return more

        return self.write(some)

    def take_turn(self, name: str, weaving: bool = True) -> bool:
        """Give a memory one batch of each sort of work, forgets first. Return False if another got there first."""
        return retrying(self._turn)(name, weaving)

    def advance(self, name: str, kind: Kind[Any, Any]) -> bool:
        """Erase and weave one small batch of one kind, and no more. Return False if another batch got there first."""
        return retrying(lambda: (head := self._locked_head(name)) and self._advance(head, kind, True))() is not None

    def _locked_head(self, name: str) -> Head | None:
        memory = settled_memory(self._backend, name)
        weave = self._backend.run(Mode.STEADY, lambda tx: tx.lock(WEAVE, ROOT, name))
        return Head(memory, weave) if memory and weave and weave.key == memory.key else None

    def _advance(self, head: Head, kind: Kind[Any, Any], weaving: bool, growing: bool = False) -> Head | None:
        tally = head.tally(kind.name)
        after = self._batch(head, kind, _erase) if head.mark(kind.name).erased < tally.killed else head
        if after is None:
            return None
        mark = after.mark(kind.name)
        wanted = isinstance(kind, FoldedKind) or (weaving and head.settings.weave)
        due = wanted and mark.erased >= tally.killed and mark.woven < tally.stored
        return self._batch(after, kind, _weave, growing) if due else after

    def _turn(self, name: str, weaving: bool) -> bool:
        if not (head := self._locked_head(name)):
            return False
        memory = head.memory
        self._revisions.put(memory.key, memory.revision)
        for kind in self._kinds:
            if not (head := self._advance(head, kind, weaving, growing=kind.weaves_in_bulk)):
                return False
        for kind in self._kinds:  # Last, so that a missing encoder holds up nothing else.
            due = weaving and kind.enriched(head) < head.tally(kind.name).stored
            if due and not (head := self._batch(head, kind, _enrich)):
                return False
        if not self._trim(memory) and memory.backlog and not self.pending(head):
            self.write(lambda tx: _clear_backlog(tx, memory))
        return True

    def _batch(self, head: Head, kind: Kind[Any, Any], plan: _Plan, growing: bool = False) -> Head | None:
        """Plan and commit a batch. Return the head after it, or None if the watermark had moved."""

        def unchanged(tx: Transaction) -> bool:
            return tx.lock(WEAVE, ROOT, head.memory.name) == head.weave

        def commit(tx: Transaction) -> bool:
            if ours := unchanged(tx):
                tx.update(WEAVE, ROOT, [after.weave])
                edits.apply(tx, head.key)
            return ours

        with self._cache.use(head.key, f"{kind.name} builder", _CachedBuilder) as cached:
            builder = cached.builder if cached.builder and cached.mark == head.mark(kind.name) else kind.new_builder()
            sizer, cached.sizer, cached.builder, edits = cached.sizer, None, None, Edits()
            size = self._bulk_size(sizer) if growing and sizer else self._backend.batch_size
            try:
                with self._backend.transaction(Mode.READ) as tx:
                    woven, _, counters = head.mark(kind.name)
                    batch = Batch(tx, head.key, head.settings, woven, size, counters, edits)
                    after = head.marked(kind.name, plan(kind, builder, batch, head))
            except (LookupError, ValueError, TransientError):
                # Reads during another process's batch can be inconsistent.
                if self._backend.run(Mode.STEADY, unchanged):
                    raise
                return None
            if not self.write(commit, Mode.BULK if size > self._backend.batch_size else Mode.WRITE):
                return None
            cached.builder = builder if builder.nbytes <= self._cache.budget * _SHARE_OF_BUDGET else None
            cached.mark = after.mark(kind.name)
            cached.sizer = (sizer or BatchSizer()) if cached.mark.woven < head.tally(kind.name).stored else None
            return after

    def _bulk_size(self, sizer: BatchSizer) -> int:
        least = self._backend.batch_size
        most = min(least * self._backend.bulk_factor, self._cache.budget // _BUDGET_PER_ROW)
        revisions = self._revisions.copy() | {row.key: row.revision for row in self._backlog()}
        return sizer.next_size(revisions, least, most)

    def _trim(self, memory: MemoryRow) -> bool:
        """Delete one batch of old changes. Return whether there may be more."""
        last, limit = memory.revision - KEPT_CHANGES, self._backend.batch_size // 10
        if last <= 0:
            return False
        before = time.time() - KEPT_CHANGE_SECONDS

        def old(tx: Transaction, most: int) -> list[int]:
            first = tx.scan(CHANGE, memory.key, 0, most)
            return [row.revision for row in takewhile(lambda c: c.revision <= last and c.committed_at < before, first)]

        revisions = self._backend.run(Mode.READ, lambda tx: old(tx, 1) and old(tx, limit))
        if revisions:
            self.write(lambda tx: tx.delete(memory.key, {CHANGE: revisions}))
        return len(revisions) == limit

    def write(self, work: Callable[[Transaction], Any], mode: Mode = Mode.WRITE) -> Any:
        """Write. On a single-writer store, first pause for as long as the last write held the lock."""
        time.sleep(max(self._pause_until - time.monotonic(), 0))
        began = time.monotonic()

        def timed(tx: Transaction) -> Any:
            nonlocal began
            began = time.monotonic()
            return work(tx)

        result = self._backend.run(mode, timed)
        if self._backend.single_writer:
            held = time.monotonic() - began
            self._pause_until = time.monotonic() + (min(held, _PAUSE_AFTER_BULK_SECONDS) if mode is Mode.BULK else held)
        return result


def _clear_backlog(tx: Transaction, memory: MemoryRow) -> None:
    if tx.lock(MEMORY, ROOT, memory.name) == memory:
        tx.update(MEMORY, ROOT, [memory._replace(backlog=0)])


def _fitting(rows: Iterable[Row], weight: Callable[[Row], int], room: int) -> tuple[list[Row], bool]:
    """Take the first rows that fit, and always one. Also return whether those are all."""
    taken: list[Row] = []
    for row in rows:
        if (room := room - weight(row)) < 0 and taken:
            return taken, False
        taken.append(row)
    return taken, True


def _weave(kind: Kind[Row, Any], builder: GraphBuilder[Row], batch: Batch, head: Head) -> Watermark:
    mark, stored = head.mark(kind.name), head.tally(kind.name).stored
    pages = batch.tx.pages(kind.items, batch.key, mark.woven, stored, batch.size // _MIN_WEIGHT // _READS_PER_BATCH + 1)
    rows, all_fit = _fitting(chain.from_iterable(pages), lambda row: max(kind.weight(row), _MIN_WEIGHT), batch.size)
    if not builder.weave(batch, rows):
        return Watermark(mark.woven, mark.erased, batch.counters)
    woven = stored if all_fit else rows[-1][0]  # Serials past the last row were erased before their turn.
    if isinstance(kind, FoldedKind):
        batch.edits.deleted[kind.items] += range(kind.trimmed(mark.woven) + 1, kind.trimmed(woven) + 1)
    return Watermark(woven, mark.erased, batch.counters)


def _enrich(kind: Kind[Row, Any], _: GraphBuilder[Row], batch: Batch, head: Head) -> Watermark:
    return kind.enrich(batch, head)


def _erase(kind: Kind[Row, Any], builder: GraphBuilder[Row], batch: Batch, head: Head) -> Watermark:
    """Erase the items that died first, and the tombstones that then have none left."""
    mark, killed = head.mark(kind.name), head.tally(kind.name).killed
    limit = max(batch.size // _MIN_WEIGHT, 1)
    due = [row for row in batch.tx.scan(kind.tombstones, batch.key, 0, limit) if row.number <= killed]
    tombstones, _ = _fitting(due, lambda row: len(list(unpack_ranges(row.serials))), limit)
    serials = [serial for row in tombstones for serial in unpack_ranges(row.serials)]
    left = {row[0]: row for row in batch.tx.get(kind.items, batch.key, serials)}
    in_order = (left[serial] for serial in serials if serial in left)
    rows, _ = _fitting(in_order, lambda row: kind.weight(row) if row[0] <= mark.woven else 1, batch.size)
    if not rows:
        raise LookupError(f"Dead {kind.name} are missing from the store; run `pulsemem check`.")
    batch.edits.erasing = True
    builder.unweave(batch, [row for row in rows if row[0] <= mark.woven])
    for row in rows:
        batch.edits.deleted[kind.items].append(row[0])
        del left[row[0]]
    spent = [row.number for row in tombstones if left.keys().isdisjoint(unpack_ranges(row.serials))]
    batch.edits.deleted[kind.tombstones] += spent
    return Watermark(mark.woven, mark.erased + len(rows), batch.counters)
