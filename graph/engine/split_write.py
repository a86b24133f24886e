"""A change to some sources that may be too large for one commit: planned once, and committed in parts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from .. import limits
from ..errors import TooLargeError
from ..stores.backend import Transaction
from .engine import Progress
from .gateway import Gateway
from .items import characters_of
from .kind import Kind
from .pending_commit import PendingCommit
from .system_tables import new_memory

Check = Callable[[PendingCommit, Sequence[Any]], None]
"""Refuses a part, given the rows that the part replaces."""


def split_rows(kind: Kind[Any, Any], rows: Sequence[Any]) -> list[tuple[Sequence[Any], float]]:
    """Cut rows into parts that each fit one call. Return each with the share of that limit which it takes."""
    parts, start, size = [], 0, 0
    for at, row in enumerate(rows):
        if (length := characters_of([row])) > limits.CALL_CHARACTERS:
            raise TooLargeError(f"One item has {length:,} characters; the limit is {limits.CALL_CHARACTERS:,}.")
        if size + length > limits.CALL_CHARACTERS or at - start == limits.CALL_ITEMS:
            parts.append((rows[start:at], 1.0))
            start, size = at, 0
        size += length
    parts.append((rows[start:], max(size / limits.CALL_CHARACTERS, (len(rows) - start) / limits.CALL_ITEMS)))
    if len(parts) > limits.SOURCE_PARTS:
        raise TooLargeError(f"The {kind.name} would fill {len(parts):,} calls; the limit is {limits.SOURCE_PARTS:,}.")
    return parts


class _Part(NamedTuple):
    kind: Kind[Any, Any]
    rows: Sequence[Any]
    replaced: list[Any]
    share: float


class SplitWrite:
    """The plan runs on a commit that is never saved. What it staged is then stored a part at a time.

    An item is killed in the commit that stores its new version, so it is never absent. One that gets no new version
    is killed in the first commit.
    """

    def __init__(
        self,
        gateway: Gateway,
        kinds: Sequence[Kind[Any, Any]],
        sources: Sequence[str],
        plan: Callable[[PendingCommit], object],
    ) -> None:
        self._gateway, self._kinds, self._sources = gateway, kinds, sources
        head = gateway.head()
        self._memory = head.memory if head else new_memory(gateway.name)
        """The memory's node just before this write's latest commit, or when it was planned."""
        self._planned_after = {kind: head.tally(kind.name).stored if head else 0 for kind in kinds}

        def stage(tx: Transaction) -> tuple[PendingCommit, dict[Kind[Any, Any], list[Any]]]:
            pending = PendingCommit(tx, self._memory)
            held = {kind: pending.live(kind, "source", sources) for kind in kinds}
            plan(pending)
            return pending, held

        staged, held = gateway.read(stage)
        self._last_serials = dict(self._planned_after)
        self._live = {kind: {row.serial for row in rows} for kind, rows in held.items()}
        """The serials that the sources hold, unless another writer has changed them."""
        self._parts: list[_Part] = []
        for kind, added, killed in staged.changes():
            outdated = {row.id: row for row in held[kind] if row.serial in killed}
            first = len(self._parts)
            for rows, share in split_rows(kind, added):
                self._parts.append(_Part(kind, rows, [outdated.pop(r.id) for r in rows if r.id in outdated], share))
            self._parts[first].replaced.extend(outdated.values())
        self.added = sum(len(part.rows) for part in self._parts)
        self.changed = bool(self._parts)

    def commit(self, make_check: Callable[[Kind[Any, Any], Sequence[Any]], Check], progress: Progress | None) -> bool:
        """Store the parts. Return False, with some of them stored, if another writer has changed the sources."""
        done = 0
        if not self._parts:
            self._gateway.write(lambda pending: None)  # Even a write that changes nothing needs the grant.
        for part in self._parts:
            plan = partial(self._stage, part, make_check(part.kind, part.rows))
            if (outcome := self._gateway.write(plan, max(part.share, len(part.replaced) / limits.CALL_ITEMS))) is None:
                return False
            self._memory, self._last_serials = outcome
            last = self._last_serials[part.kind]
            self._live[part.kind].difference_update(row.serial for row in part.replaced)
            self._live[part.kind].update(range(last - len(part.rows) + 1, last + 1))
            done += len(part.rows)
            if progress:
                progress(done, self.added)
        return True

    def _stage(self, part: _Part, check: Check, pending: PendingCommit) -> Any:
        if self._interfered_with(pending):
            return None
        kind, rows, replaced, _ = part
        check(pending, replaced)
        planned_after = self._planned_after[kind]
        pending.kill(kind, [row.serial for row in replaced])
        numbered = enumerate(rows, pending.tally(kind).stored + 1)
        # A place above the serials that existed is the row's own planned serial, and follows its real one.
        pending.add(kind, [r._replace(serial=n, place=n if r.place > planned_after else r.place) for n, r in numbered])
        return pending.memory, {each: pending.tally(each).stored for each in self._kinds}

    def _interfered_with(self, pending: PendingCommit) -> bool:
        if pending.memory.key != self._memory.key and any(self._last_serials.values()):
            return True
        for kind in self._kinds:
            killed = pending.killed_since(kind, self._memory.revision) if self._live[kind] else set()
            if killed is None or not killed.isdisjoint(self._live[kind]):
                return True
            if any(row.source in self._sources for row in pending.added_since(kind, self._last_serials[kind])):
                return True
        return False
