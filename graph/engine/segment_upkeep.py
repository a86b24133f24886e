"""Writing stored segments: for new items, for gaps, and without the items that are about to be erased."""

import atexit
import os
import threading
import time
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial, reduce
from itertools import chain
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

from ...dynamics.answering.columns import Segment
from ..errors import PulsememError
from ..stores.backend import Backend, Mode, Transaction
from .batch_plans import fitting
from .kind import SegmentedKind, SegmentedView
from .segment_bytes import pack_segment
from .segments import (
    SEGMENT,
    STEP,
    Header,
    SegmentRow,
    Unsaved,
    delete_segments,
    may_hold,
    only_live,
    read_headers,
    read_segment,
)
from .system_tables import MEMORY, ROOT, WEAVE, Head, MemoryRow, settled_head

MOST_WEIGHT = 8_192
"""A segment is full at this weight. An item weighs 1, and 1 more for each `_BYTES_PER_WEIGHT` of its fields."""
OTHER_VERSION_SECONDS = 86_400
"""The segments of another version stay while one of them is this recent, since a server may still be using them."""

LOCK_WAIT_SECONDS = 2.0

_BYTES_PER_WEIGHT = 1_024
_ITEMS_PER_READ = 1_024
_CONFLICTS = 3
_DELETED_AT_ONCE = 4

_processes: "WeakKeyDictionary[SegmentUpkeep, int]" = WeakKeyDictionary()
"""The process that opened each store."""


class _Gap(NamedTuple):
    """Serials that need a segment, and the segment before them if that has room."""

    after: int
    last: int
    before: Header | None


class SegmentUpkeep:
    """Plans each segment with no lock held, and commits it only if nothing was erased meanwhile."""

    def __init__(self, backend: Backend, kind: SegmentedKind[Any, Any]) -> None:
        self._backend, self.kind = backend, kind
        self.saved = 0
        """How many segments it has written for gaps."""
        self.in_background = False
        """Whether a worker of this process fills the gaps."""
        self._credit: Counter[str] = Counter()
        """By memory: about how many items this process has stored, or has had to index for want of segments."""
        self._suspect: set[str] = set()
        """The memories that may have a damaged segment."""
        self._unsaved: WeakValueDictionary[tuple[str, str], Unsaved] = WeakValueDictionary()
        """By a memory's key and generation. Each goes with its view."""
        _processes[self] = os.getpid()

    def note_write(self, name: str, before: int, after: int) -> None:
        """Note that this process has moved a memory's last serial."""
        if after // STEP > before // STEP:
            self._credit[name] += max(after - before, STEP)

    def note_load(self, memory: MemoryRow, generation: str, unsaved: Unsaved) -> None:
        """Note what a load found no segment for. The question that caused it never waits for a write."""
        if unsaved.serials < STEP or self.in_background:
            unsaved.release()
        if unsaved.serials < STEP:
            return
        if self.in_background:
            threading.Thread(target=self._hand_to_worker, args=[memory.name], daemon=True).start()
        else:
            self._credit[memory.name] += unsaved.serials
            self._suspect.add(memory.name)
            self._unsaved[memory.key, generation] = unsaved

    def finish(self) -> None:
        """Fill the gaps that this process has made or met, unless that is far more work than it has done itself."""
        while self._credit and not self.in_background:
            name, credit = self._credit.popitem()
            if not self._backend.can_lock(WEAVE, ROOT, name, LOCK_WAIT_SECONDS):  # A cache is no reason to wait.
                self.abandon()
                return
            with suppress(PulsememError):
                if name in self._suspect:
                    self._delete_damaged(name)
                self.save_all(name, 2 * (credit + STEP))

    def abandon(self) -> None:
        """Leave `finish` nothing to do."""
        self._credit.clear()

    def save_all(self, name: str, most: int | None = None) -> None:
        """Fill a memory's gaps, if they span no more than `most` serials. It gives way to another process at work."""
        view, conflicts = self.kind.new_view(), 0
        while conflicts < _CONFLICTS and (head := settled_head(self._backend, name)):
            headers = self._headers(head)
            gaps = self._gaps(head, headers)
            if not gaps or (most is not None and sum(gap.last - gap.after for gap in gaps) > most):
                return
            if (written := self._backend.retried(self._fill, head, headers, gaps[0], view)) is None:
                return
            conflicts += not written

    def save_next(self, head: Head) -> bool:
        """Write one segment if one is due. Return whether to call again."""
        headers = self._headers(head)
        if gaps := self._gaps(head, headers):
            return self._fill(head, headers, gaps[0], self.kind.new_view()) is not None
        return False

    def scrub(self, head: Head, serials: Collection[int], erased: int) -> None:
        """Write segments again without their dead items, so that the batch that erases these need not delete them."""
        headers = self._headers(head)
        with suppress(PulsememError):
            for header in may_hold(headers, serials, erased):
                if header.version == self.kind.segment_version:
                    self._write(head, self._headers(head), _Gap(header.last, header.last, header), None)
                else:
                    self._delete(head, [header])

    def delete_all(self, head: Head) -> None:
        """Delete a memory's segments, which may hold items that were changed or deleted from outside."""
        self._delete(head, self._backend.run(Mode.READ, lambda tx: read_headers(tx, head.key)))

    def _delete(self, head: Head, headers: Sequence[Header]) -> None:
        """Delete one segment at a time, since Neo4j holds all that a transaction deletes in its memory."""

        def delete(header: Header, tx: Transaction) -> None:
            tx.lock(WEAVE, ROOT, head.memory.name)
            tx.note_erasure()
            delete_segments(tx, head.key, [header])

        for each in headers:
            self._backend.run(Mode.WRITE, partial(delete, each))

    def _headers(self, head: Head) -> list[Header]:
        if head.tally(self.kind.name).stored < STEP:
            return []
        return self._backend.run(Mode.READ, lambda tx: read_headers(tx, head.key))

    def _enriched_by(self, head: Head, last: int) -> str:
        return (head.settings.encoder or "") if self.kind.enriched(head) >= last else ""

    def _gaps(self, head: Head, headers: Sequence[Header]) -> list[_Gap]:
        """A segment counts as a gap if it lacks vectors that its items now have, or should join the one before."""
        stored, gaps, after, before = head.tally(self.kind.name).stored, [], 0, None
        for header in headers:
            if header.version != self.kind.segment_version or header.first <= after:
                continue
            lacks_vectors = self._enriched_by(head, header.last) not in ("", header.enriched_by)
            if lacks_vectors or (before and before.weight + header.weight <= MOST_WEIGHT // 2):
                continue
            if header.first > after + 1:
                gaps.append(_Gap(after, min(header.first - 1, stored), before))
            after, before = header.last, header if header.weight <= MOST_WEIGHT - STEP else None
        if after < stored - stored % STEP:
            gaps.append(_Gap(after, stored, before))
        return [gap for gap in gaps if gap.after < gap.last]

    def _fill(self, head: Head, headers: Sequence[Header], gap: _Gap, view: SegmentedView) -> bool | None:
        """Write a gap's first segment. Return False after a conflict, and None if an item cannot be indexed."""
        try:
            written = self._write(head, headers, gap, view)
        except (LookupError, ValueError, TypeError, AttributeError):  # A load or `check` reports such an item.
            return None
        self.saved += written
        return written

    def _write(self, head: Head, headers: Sequence[Header], gap: _Gap, view: SegmentedView | None) -> bool:
        """Write the segment before a gap again, with as many of the gap's items as fit if there is a view for them."""
        kind, key = self.kind, head.key
        with self._backend.transaction(Mode.READ) as tx:
            old = gap.before and read_segment(tx, key, gap.before.name)
            if old and old[0] != gap.before:
                return False
            if gap.before and not old:  # It is damaged, so it becomes part of the gap.
                gap = _Gap(gap.before.first - 1, gap.last, None)
            room = MOST_WEIGHT - (old[0].weight if old else 0)
            pages = tx.pages(kind.items, key, gap.after, gap.last, _ITEMS_PER_READ) if view else ()
            rows, all_fit = fitting(chain.from_iterable(pages), _weight, room)
            serials = [*(old[1].arrays["serial"].tolist() if old else ()), *(row[0] for row in rows)]
            dead = kind.dead_near(tx, key, serials)
        last = gap.last if all_fit else rows[-1][0]
        rows = [row for row in rows if row[0] not in dead]
        parts = [self._analysed(head, rows, view)] if view else []
        first, weight, enriched_by = gap.after + 1, sum(map(_weight, rows)), self._enriched_by(head, last)
        if old:
            header, segment = old
            parts.insert(0, kept := only_live(segment, dead, last))
            first, weight = header.first, weight + header.weight * kept.size // max(segment.size, 1)
            enriched_by = enriched_by if enriched_by == header.enriched_by else ""
        if not parts:
            return False
        version, killed = kind.segment_version, head.tally(kind.name).killed
        data = pack_segment(reduce(Segment.joined, parts))
        row = SegmentRow(f"{version}:{first:019}", version, first, last, killed, weight, enriched_by, time.time(), data)
        return self._backend.run(Mode.WRITE, lambda tx: self._commit(tx, head, headers, row))

    def _analysed(self, head: Head, rows: Sequence[Any], view: SegmentedView) -> Segment:
        """Use a load's work if it is at hand. With an encoder, the items may have been given vectors since."""
        unsaved = None if head.settings.encoder else self._unsaved.get((head.key, head.generation))
        return (unsaved and unsaved.segment_of([row[0] for row in rows])) or view.analyse(rows)

    def _commit(self, tx: Transaction, head: Head, headers: Sequence[Header], row: SegmentRow) -> bool:
        weave = tx.lock(WEAVE, ROOT, head.memory.name)
        if weave is None or weave.key != head.key:
            return False
        now, name = Head(head.memory, weave), self.kind.name
        if (now.generation, now.mark(name).erased) != (head.generation, head.mark(name).erased):
            return False
        found = read_headers(tx, head.key)
        ours = [each for each in found if each.version == row.version]
        if ours != [each for each in headers if each.version == row.version]:
            return False
        (tx.update if any(each.name == row.name for each in ours) else tx.create)(SEGMENT, head.key, [row])
        in_use = {each.version for each in found if each.written_at > row.written_at - OTHER_VERSION_SECONDS}
        unused = [each for each in found if each.version != row.version and each.version not in in_use]
        delete_segments(
            tx, head.key, [*unused[:_DELETED_AT_ONCE], *(each for each in ours if row.first < each.first <= row.last)]
        )
        return True

    def _delete_damaged(self, name: str) -> None:
        if (head := settled_head(self._backend, name)) is None:
            return
        ours = [each for each in self._headers(head) if each.version == self.kind.segment_version]
        with self._backend.transaction(Mode.READ) as tx:
            damaged = [each for each in ours if read_segment(tx, head.key, each.name) is None]

        self._delete(head, damaged)

    def _hand_to_worker(self, name: str) -> None:
        def mark_backlog(tx: Transaction) -> None:
            if memory := tx.lock(MEMORY, ROOT, name):
                tx.update(MEMORY, ROOT, [memory._replace(backlog=1)])

        with suppress(PulsememError):
            self._delete_damaged(name)
            self._backend.run(Mode.WRITE, mark_backlog)


@atexit.register
def _finish_unclosed() -> None:
    """Give a program that never closes its store a quick start too. A forked child leaves that to its parent."""
    for upkeep, process in list(_processes.items()):
        if process == os.getpid():
            with suppress(RuntimeError):  # A driver cannot start a thread any more.
                upkeep.finish()


def _weight(row: Sequence[Any]) -> int:
    return 1 + sum([len(value) for value in row if isinstance(value, str | bytes)]) // _BYTES_PER_WEIGHT
