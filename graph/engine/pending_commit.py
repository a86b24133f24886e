"""Gathering the writes of one commit, and storing them."""

import time
from collections.abc import Collection, Sequence
from typing import Any

from ..stores.backend import Transaction
from ..stores.tables import Label, Row
from .kind import Kind
from .system_tables import (
    CHANGE,
    MEMORY,
    ROOT,
    WEAVE,
    ChangeRow,
    MemoryRow,
    Tally,
    WeaveRow,
    pack_ranges,
    read_changes,
    read_tallies,
    unpack_ranges,
    write_tallies,
)

_NO_ITEMS = Tally()

_Nodes = dict[tuple[Label[Any], Any], Any]
"""Nodes that are not items, by label and key. None stands for one that is absent."""


class PendingCommit:
    """A memory at one revision, and the writes gathered for it. Its reads see those writes."""

    def __init__(self, tx: Transaction, memory: MemoryRow) -> None:
        self.memory = memory
        self.settings = memory.settings
        self.configured = False
        self._tx = tx
        self._tallies = read_tallies(memory)
        self._added: dict[Kind[Any, Any], list[Any]] = {}
        self._killed: dict[Kind[Any, Any], set[int]] = {}
        self._amended: dict[Kind[Any, Any], list[Any]] = {}
        self._stored: _Nodes = {}
        self._staged: _Nodes = {}

    def tally(self, kind: Kind[Any, Any]) -> Tally:
        stored, killed = before = self._tallies.get(kind.name, _NO_ITEMS)
        if kind not in self._added and kind not in self._killed:
            return before
        return Tally(stored + len(self._added.get(kind, ())), killed + len(self._killed.get(kind, ())))

    def live(self, kind: Kind[Row, Any], column: str, values: Collection[Any]) -> list[Row]:
        """Return the live items whose indexed column holds one of these distinct values."""
        if not values:
            return []
        key = self.memory.key
        rows = self._tx.find(kind.items, key, column, list(values))
        dead = kind.dead_near(self._tx, key, [row[0] for row in rows]) | self._killed.get(kind, set())
        # Read again, since an item that was erased between the two reads has lost its tombstone too.
        rows = self._tx.get(kind.items, key, [row[0] for row in rows if row[0] not in dead])
        wanted = set(values)
        rows += [row for row in self._added.get(kind, ()) if getattr(row, column) in wanted]
        return [row for row in rows if row[0] not in dead]

    def added_since(self, kind: Kind[Row, Any], serial: int) -> list[Row]:
        """Return the items stored after a serial. Some may be dead."""
        pages = self._tx.pages(kind.items, self.memory.key, serial, self._tallies.get(kind.name, _NO_ITEMS).stored)
        return [row for page in (*pages, self._added.get(kind, ())) for row in page]

    def killed_since(self, kind: Kind[Any, Any], revision: int) -> set[int] | None:
        """Return the serials killed after a revision, or None if the journal no longer reaches back to it."""
        changes = read_changes(self._tx, self.memory.key, revision, self.memory.revision)
        if changes is None:
            return None
        killed = {serial for change in changes if change.kind == kind.name for serial in unpack_ranges(change.killed)}
        return killed | self._killed.get(kind, set())

    def add(self, kind: Kind[Row, Any], rows: Sequence[Row]) -> None:
        """Store items whose serials continue from `tally(kind).stored`."""
        if rows:
            self._added.setdefault(kind, []).extend(rows)

    def kill(self, kind: Kind[Any, Any], serials: Collection[int]) -> None:
        """Kill live items."""
        if serials:
            self._killed.setdefault(kind, set()).update(serials)

    def amend(self, kind: Kind[Row, Any], rows: Sequence[Row]) -> None:
        """Overwrite items that this commit kills. No view will read them again, so no Change tells of it."""
        self._amended.setdefault(kind, []).extend(rows)

    def node(self, label: Label[Row], key: Any) -> Row | None:
        """Return a node that writers keep beside a kind's items."""
        if (label, key) not in self._stored:
            self._stored[label, key] = next(iter(self._tx.get(label, self.memory.key, [key])), None)
        return self._staged.get((label, key), self._stored[label, key])

    def nodes(self, label: Label[Row], column: str, value: Any) -> list[Row]:
        """Return such nodes by an indexed column. They must be of a label that is only ever created."""
        staged = (row for (owner, _), row in self._staged.items() if owner is label and getattr(row, column) == value)
        return [*self._tx.find(label, self.memory.key, column, [value]), *staged]

    def count(self, label: Label[Any]) -> int:
        """Count such nodes."""
        staged = ((self._stored[place], row) for place, row in self._staged.items() if place[0] is label)
        return self._tx.count(label, self.memory.key) + sum(bool(after) - bool(before) for before, after in staged)

    def put(self, label: Label[Row], key: Any, row: Row | None) -> None:
        """Store such a node, or with None remove it, along with an item. One that `node` has not read must be new."""
        self._stored.setdefault((label, key), None)
        self._staged[label, key] = row

    def configure(self, settings: str) -> None:
        self.settings, self.configured = settings, True

    @property
    def is_empty(self) -> bool:
        return not (self.configured or self._added or self._killed)

    def changes(self) -> list[tuple[Kind[Any, Any], list[Any], set[int]]]:
        """Return each changed kind, with the items added and the serials killed."""
        return [(kind, self._added.get(kind, []), self._killed.get(kind, set())) for kind in self._added | self._killed]

    def save(self, tx: Transaction, operation: str) -> MemoryRow:
        """Write what was gathered, with a Change for each kind. Return the memory's node as it then is."""
        memory = self.memory
        changed: list[tuple[str, list[int], list[int]]] = [("settings", [], [])] if self.configured else []
        tallies = dict(self._tallies)
        for kind, added, killed in self.changes():
            tx.create(kind.items, memory.key, added)
            if killed:
                tx.update(kind.items, memory.key, self._amended.get(kind, []))
                tombstones = kind.new_tombstones(killed, tallies.get(kind.name, _NO_ITEMS).killed)
                tx.create(kind.tombstones, memory.key, list(tombstones))
            tallies[kind.name] = self.tally(kind)
            changed.append((kind.name, pack_ranges(row[0] for row in added), pack_ranges(killed)))
        changes = [
            ChangeRow(revision, operation, *change, time.time())
            for revision, change in enumerate(changed, memory.revision + 1)
        ]
        tx.create(CHANGE, memory.key, changes)
        if memory.revision == 0:
            tx.create(WEAVE, ROOT, [WeaveRow(memory.name, memory.key)])
        after = MemoryRow(memory.name, memory.key, changes[-1].revision, self.settings, write_tallies(tallies), 1)
        tx.update(MEMORY, ROOT, [after])
        if self._staged:
            self._save_nodes(tx)
        return after

    def _save_nodes(self, tx: Transaction) -> None:
        created, updated, deleted = {}, {}, {}
        for (label, key), row in self._staged.items():
            if row != (before := self._stored[label, key]):
                rows = deleted if row is None else created if before is None else updated
                rows.setdefault(label, []).append(row or key)
        for write, changed in ((tx.update, updated), (tx.create, created)):
            for label, rows in changed.items():
                write(label, self.memory.key, rows)
        if deleted:
            tx.delete(self.memory.key, deleted)

    @property
    def removes_nodes(self) -> bool:
        return None in self._staged.values()

    @property
    def has_kills(self) -> bool:
        return bool(self._killed) or self.removes_nodes
