"""Consolidation: batches that erase dead items and weave new ones into the graph."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

from ..errors import DamagedError, PulsememError, TransientError, describe_fault
from ..stores.backend import PAGE, Backend, Mode, Transaction, TransactionTooLargeError, retrying
from .backoff import Backoff
from .batch_plans import MIN_WEIGHT, Plan, enrich, erase, weave
from .batch_sizer import BatchSizer
from .cache import Cache
from .edits import Edits
from .kind import Batch, FoldedKind, GraphBuilder, Kind
from .pending_commit import PendingCommit
from .rebuilding import save_repair, start_rebuild
from .segment_upkeep import SegmentUpkeep
from .segments import SEGMENT, may_hold, read_headers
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
    damaged,
    settled_head,
)

_log = logging.getLogger("pulsemem")

KEPT_CHANGES = 1_000
"""A server that is further behind than this loads the memory again."""

KEPT_CHANGE_SECONDS = 120
"""Younger changes are never trimmed: they show whether a commit with an unknown outcome took place."""

_SHRINKING = 4
"""A batch that fails is tried again this many times smaller, down to one item."""
_REGROWTH = 1.1
"""Each batch that succeeds after that raises the limit by this factor, since the cause may have passed."""

_SHARE_OF_BUDGET = 0.5
"""The cache never evicts the memory in use, so a builder that outgrows this much of the budget starts afresh."""

_BUDGET_PER_ROW = 3_000
"""A batch has at most one row for this many bytes of the memory budget. A row uses about a fifth of them."""

_PAUSE_AFTER_BULK_SECONDS = 0.15
"""This is long enough for a waiting writer to get the lock, since SQLite retries ten times a second."""


class _CachedBuilder:
    """A cached builder, and the watermark that it is valid for."""

    def __init__(self) -> None:
        self.builder: GraphBuilder[Any] | None = None
        self.mark: Watermark | None = None
        self.sizer: BatchSizer | None = None
        """It is set while a backlog takes more than one batch."""
        self.size_limit: int | None = None
        """It is set once a batch has failed, and until the backlog is done."""

    @property
    def nbytes(self) -> int:
        return self.builder.nbytes if self.builder else 0


class Consolidator:
    """Computes each batch with no lock held, and commits it only if no other batch got there first."""

    def __init__(
        self, backend: Backend, cache: Cache, kinds: Sequence[Kind[Any, Any]], segments: SegmentUpkeep
    ) -> None:
        self._segments = segments
        self._backend = backend
        self._cache = cache
        self._kinds = kinds
        self._pause_until = 0.0
        self._revisions: SharedLru[str, int] = SharedLru(PAGE)
        """Each memory's revision at its last turn. They reveal writes that were woven before a backlog listed them."""
        self.batch_items = backend.batch_size // MIN_WEIGHT
        """About the most items that one batch takes."""

    def pending(self, head: Head, goal: Head | None = None, weaving: bool = True) -> int:
        """Count the items to erase, weave or enrich: all of them, or only those that `goal` already had."""
        total = len(head.clearing)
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

    def take_turn(self, name: str, weaving: bool = True, backoff: Backoff | None = None) -> bool:
        """Give a memory one batch of each sort of work, forgets first. Return False if another got there first.

        Work that fails does not stop the rest, and the first failure is raised at the end. `backoff` skips work that
        has failed lately.
        """
        if not (head := settled_head(self._backend, name)):
            return False
        memory, backoff, failures = head.memory, backoff or Backoff(), []
        self._revisions.put(memory.key, memory.revision)
        steps: list[tuple[Callable[..., Head | None], Kind[Any, Any]]] = []
        for kind in self._kinds:
            steps.append((self._erase_due, kind))
            steps += [(self._weave_growing, kind)] if weaving or isinstance(kind, FoldedKind) else []
        steps += [(self._enrich_due, kind) for kind in self._kinds if weaving]  # Last, since it is the slowest.
        for step, kind in steps:
            if not backoff.is_due(job := (head.key, head.generation, kind.name, step.__name__)):
                continue
            try:
                head = self._backend.retried(step, head, kind)
            except PulsememError as failure:
                backoff.failed(job)
                failures.append(failure)
                head = settled_head(self._backend, name)
            else:
                backoff.succeeded(job)
            if head is None:
                return False
        unsaved = weaving and self._save_segment(head, backoff, failures)
        if failures:
            raise failures[0]
        if not self._trim(memory) and memory.backlog and not unsaved and not self.pending(head):
            self.write(lambda tx: _clear_backlog(tx, memory))
        return True

    def advance(self, name: str, kind: Kind[Any, Any]) -> bool:
        """Erase and weave one small batch of one kind, and no more. Return False if another batch got there first."""

        def attempt() -> Head | None:
            head = settled_head(self._backend, name)
            head = head and self._erase_due(head, kind)
            return head and self._weave_due(head, kind)

        return retrying(attempt)() is not None

    def _save_segment(self, head: Head, backoff: Backoff, failures: list[PulsememError]) -> bool:
        """Write a segment if one is due, and return whether more may be."""
        if backoff.is_due(job := (head.key, head.generation, "segments")):
            try:
                return self._backend.retried(self._segments.save_next, head)
            except PulsememError as failure:
                backoff.failed(job)
                failures.append(failure)
        return True

    def _erase_due(self, head: Head, kind: Kind[Any, Any]) -> Head | None:
        if kind.name in head.clearing:
            return self._clear(head, kind)
        return self._erase(head, kind) if head.mark(kind.name).erased < head.tally(kind.name).killed else head

    def _weave_due(self, head: Head, kind: Kind[Any, Any], growing: bool = False) -> Head | None:
        tally, mark = head.tally(kind.name), head.mark(kind.name)
        wanted = (isinstance(kind, FoldedKind) or head.settings.weave) and kind.name not in head.clearing
        due = wanted and mark.erased >= tally.killed and mark.woven < tally.stored
        return self._batch(head, kind, weave, growing) if due else head

    def _weave_growing(self, head: Head, kind: Kind[Any, Any]) -> Head | None:
        return self._weave_due(head, kind, growing=kind.weaves_in_bulk)

    def _enrich_due(self, head: Head, kind: Kind[Any, Any]) -> Head | None:
        return self._batch(head, kind, enrich) if kind.enriched(head) < head.tally(kind.name).stored else head

    def _erase(self, head: Head, kind: Kind[Any, Any]) -> Head | None:
        """Erase one batch. A graph that is too damaged to subtract from is rebuilt, so that nothing forgotten stays."""

        def rebuild(tx: Transaction) -> tuple[Head | None, list[str]]:
            weave, memory = tx.lock(WEAVE, ROOT, name), tx.lock(MEMORY, ROOT, name)
            if memory is None or weave != head.weave:
                return None, []
            after, notes = start_rebuild(tx, Head(memory, head.weave), kind)
            return save_repair(tx, after, PendingCommit(tx, after.memory)), notes

        name = head.memory.name
        try:
            return self._batch(head, kind, erase)
        except DamagedError:
            if head.was_rebuilt and not head.mark(kind.name).woven:  # A rebuild has not helped.
                raise
        self._segments.delete_all(head)
        after, notes = self.write(rebuild)
        if after:
            _log.warning("%s", " ".join([f"The graph of {kind.name} in {name!r} is damaged, and is rebuilt.", *notes]))
        return after

    def _clear(self, head: Head, kind: Kind[Any, Any]) -> Head | None:
        """Delete one batch of a graph that is to be rebuilt."""

        def some(tx: Transaction) -> Head | None:
            if tx.lock(WEAVE, ROOT, head.memory.name) != head.weave:
                return None
            more = tx.clear(kind.graph, head.key, self._backend.batch_size)
            after = head.with_clearing(kind.name, more)
            tx.update(WEAVE, ROOT, [after.weave])
            tx.note_erasure()
            return after

        return self.write(some)

    def _batch(self, head: Head, kind: Kind[Any, Any], plan: Plan, growing: bool = False) -> Head | None:
        """Plan and commit a batch. Return the head after it, or None if the watermark had moved."""
        with self._cache.use(head.key, f"{kind.name} builder@{head.generation}", _CachedBuilder) as cached:
            size = self._bulk_size(cached.sizer) if growing and cached.sizer else self._backend.batch_size
            while True:
                size = min(size, cached.size_limit or size)
                try:
                    return self._try_batch(head, kind, plan, cached, size)
                except TransactionTooLargeError:
                    if size <= MIN_WEIGHT:
                        raise
                except (PulsememError, MemoryError):
                    raise
                except Exception as error:
                    if plan is not weave or isinstance(kind, FoldedKind):
                        cause = f"its {kind.name} cannot be consolidated ({describe_fault(error)})"
                        raise damaged(head.memory.name, cause) from error
                    if size <= MIN_WEIGHT:
                        raise self._stuck_at_item(head, kind, error) from error
                cached.size_limit = max(size // _SHRINKING, MIN_WEIGHT)

    def _stuck_at_item(self, head: Head, kind: Kind[Any, Any], error: Exception) -> DamagedError:
        """Name the item that cannot be woven. Either it or the graph around it is at fault."""
        woven = head.mark(kind.name).woven
        rows = self._backend.run(Mode.READ, lambda tx: tx.scan(kind.items, head.key, woven, 1))
        cause = f"its {kind.name} cannot be woven from the id {rows[0].id if rows else None!r} on"
        advice = damaged(head.memory.name, f"{cause} ({describe_fault(error)})")
        return DamagedError(f"{advice} If that does not help, forget that id.")

    def _try_batch(
        self, head: Head, kind: Kind[Any, Any], plan: Plan, cached: _CachedBuilder, size: int
    ) -> Head | None:
        def unchanged(tx: Transaction) -> bool:
            return tx.lock(WEAVE, ROOT, head.memory.name) == head.weave

        def commit(tx: Transaction) -> bool:
            if ours := unchanged(tx):
                tx.update(WEAVE, ROOT, [after.weave])
                if erased:  # Whatever else happens, no segment keeps an item that this commit erases.
                    holders = may_hold(read_headers(tx, head.key), erased, after.mark(kind.name).erased)
                    edits.deleted[SEGMENT] = [each.name for each in holders]
                edits.apply(tx, head.key)
            return ours

        builder = cached.builder if cached.builder and cached.mark == head.mark(kind.name) else kind.new_builder()
        sizer, cached.sizer, cached.builder, edits = cached.sizer, None, None, Edits()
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
        if erased := edits.deleted[kind.items] if kind is self._segments.kind else []:
            self._segments.scrub(head, erased, after.mark(kind.name).erased)
        if not self.write(commit, Mode.BULK if size > self._backend.batch_size else Mode.WRITE):
            return None
        cached.builder = builder if builder.nbytes <= self._cache.budget * _SHARE_OF_BUDGET else None
        cached.mark = after.mark(kind.name)
        if cached.mark.woven < head.tally(kind.name).stored:
            cached.sizer = sizer or BatchSizer()
            cached.size_limit = cached.size_limit and round(size * _REGROWTH)
        else:
            cached.size_limit = None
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
