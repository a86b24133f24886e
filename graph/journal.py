"""The journal: every write is one short transaction under its memory's lock."""

import secrets
import time
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from . import limits
from .convoy import Convoy
from .edits import Edits
from .errors import PulsememError, UnavailableError
from .kind import Kind
from .ledger import (
    CHANGE,
    MEMORY,
    RETIRED,
    ROOT,
    WEAVE,
    ChangeRow,
    MemoryRow,
    RetiredRow,
    Tally,
    WeaveRow,
    keyring_at,
    memory_at,
    new_memory,
    pack_ranges,
    read_changes,
    read_tallies,
    unpack_ranges,
    write_tallies,
)
from .loading import Loader
from .stores.backend import Backend, Mode, Transaction
from .stores.tables import Label, Row

Result = TypeVar("Result")

_MOST_KNOWN = 20_000


class Draft:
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
        self._stored: dict[tuple[Label[Any], Any], Any] = {}
        self._drafted: dict[tuple[Label[Any], Any], Any] = {}
        """Nodes that are not items, by label and key. None stands for one that is absent."""

    def tally(self, kind: Kind[Any, Any]) -> Tally:
        stored, killed = self._tallies.get(kind.name, Tally())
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
        pages = self._tx.pages(kind.items, self.memory.key, serial, self._tallies.get(kind.name, Tally()).stored)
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
        """Overwrite items that this draft kills. No view will read them again, so no Change tells of it."""
        self._amended.setdefault(kind, []).extend(rows)

    def node(self, label: Label[Row], key: Any) -> Row | None:
        """Return a node that writers keep beside a kind's items."""
        if (label, key) not in self._stored:
            self._stored[label, key] = next(iter(self._tx.get(label, self.memory.key, [key])), None)
        return self._drafted.get((label, key), self._stored[label, key])

    def nodes(self, label: Label[Row], column: str, value: Any) -> list[Row]:
        """Return such nodes by an indexed column. They must be of a label that is only ever created."""
        drafted = (row for (owner, _), row in self._drafted.items() if owner is label and getattr(row, column) == value)
        return [*self._tx.find(label, self.memory.key, column, [value]), *drafted]

    def count(self, label: Label[Any]) -> int:
        """Count such nodes."""
        before, after = (len(rows) for rows in self._versions(label))
        return self._tx.count(label, self.memory.key) + after - before

    def put(self, label: Label[Row], key: Any, row: Row | None) -> None:
        """Store such a node, or with None remove it, along with an item. One that `node` has not read must be new."""
        self._stored.setdefault((label, key), None)
        self._drafted[label, key] = row

    def _versions(self, label: Label[Row]) -> tuple[list[Row], list[Row]]:
        """Return a label's changed nodes as they are stored, and as they are drafted."""
        changed = [key for key in self._drafted if key[0] is label]
        before, after = ([rows[key] for key in changed if rows[key]] for rows in (self._stored, self._drafted))
        return before, after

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
            tx.update(kind.items, memory.key, self._amended.get(kind, []))
            tx.create(kind.tombstones, memory.key, list(kind.bury(killed, tallies.get(kind.name, Tally()).killed)))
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
        edits = Edits()
        for label in {label for label, _ in self._drafted}:
            edits.replace(label, *self._versions(label))
        edits.apply(tx, memory.key)
        return after

    @property
    def removes_nodes(self) -> bool:
        return None in self._drafted.values()

    @property
    def has_kills(self) -> bool:
        return bool(self._killed) or self.removes_nodes


class KeysChangedError(Exception):
    """The API keys are not those under which a write was allowed. Nothing was changed."""


class _Write(NamedTuple):
    plan: Callable[[Draft], Any]
    share: float


class _Commit:
    """Writes that commit together, and how far they have come."""

    def __init__(self, backend: Backend, keyring: int | None, writes: list[_Write]) -> None:
        self._backend, self._writes = backend, writes
        self._allowed = [] if keyring is None else [keyring_at(keyring)]
        self._operation = secrets.token_hex(12)
        self.sent: Draft | None = None
        """The draft that is stored, or may be."""
        self.after: MemoryRow | None = None
        self.outcomes: list[Any] = []

    def try_unlocked(self, known: MemoryRow) -> bool:
        """Plan on the memory as it was last left, and commit in one round trip if it still is so."""
        try:
            with self._backend.transaction(Mode.READ) as tx:
                draft = self._plan(tx, known)
        except LookupError:  # Reads that straddle another's commit need not fit together.
            return False
        if draft.is_empty or draft.removes_nodes:
            return False
        self.sent = draft
        if not self._backend.write_if(ROOT, [memory_at(known), *self._allowed], partial(self._save, draft)):
            self.sent = None
        return self.sent is not None

    def try_locked(self, new: MemoryRow) -> None:
        """Plan and commit under the memory's lock. `new` is its node if it has none."""
        with self._backend.transaction(Mode.WRITE) as tx:
            memory = tx.lock(MEMORY, ROOT, new.name, default=new)
            assert memory is not None
            if self.sent and self._went_through(tx, self.sent.memory):
                return tx.abandon()
            self.sent = None
            if not all(each.is_met(tx, ROOT) for each in self._allowed):
                raise KeysChangedError
            if (draft := self._plan(tx, memory)).is_empty:
                return tx.abandon()  # So that a refused first write leaves no memory behind.
            self._save(draft, tx)
            self.sent = draft

    def _went_through(self, tx: Transaction, before: MemoryRow) -> bool:
        return any(each.operation == self._operation for each in tx.get(CHANGE, before.key, [before.revision + 1]))

    def _plan(self, tx: Transaction, memory: MemoryRow) -> Draft:
        draft = Draft(tx, memory)
        self.outcomes = [_outcome(write.plan, draft) for write in self._writes]
        return draft

    def _save(self, draft: Draft, tx: Transaction) -> None:
        self.after = draft.save(tx, self._operation)


class Journal:
    """Commits writes. Those queued for one memory commit together."""

    def __init__(self, backend: Backend, loader: Loader) -> None:
        self._backend, self._loader = backend, loader
        self._convoy = Convoy(self._commit)
        self._known: dict[str, MemoryRow] = {}
        """Each memory's node as this journal last left it."""
        self.first_settings = "{}"
        """The settings that a new memory starts with."""
        self.forgot_in: set[str] = set()
        """The memories in which this journal has killed items."""
        self.retired: set[str] = set()
        """The keys that it has retired."""

    def write(self, name: str, plan: Callable[[Draft], Result], share: float = 0, keyring: int | None = None) -> Result:
        """Run a plan as if under the memory's lock, and return its result once what it drafted is durable.

        A plan refuses before it drafts anything, and can be run again. `share` is the part of the limit on one
        call that it takes up: a commit holds no more than the largest call may. `keyring` is the revision that the
        API keys must still have.
        """
        return self._convoy.submit((name, keyring), _Write(plan, max(share, 1 / limits.CALL_ITEMS)))

    def delete(self, name: str) -> str | None:
        """Retire a memory's key and return it, or None if there is no such memory. Its nodes are swept later."""
        key = None

        def retire(tx: Transaction) -> None:
            nonlocal key
            # The Weave lock comes first: waiting for it with the other in hand would hold up writers.
            weave = tx.lock(WEAVE, ROOT, name)
            if weave is not None and key in (None, weave.key):  # Otherwise an earlier try did commit.
                key = weave.key
                tx.lock(MEMORY, ROOT, name)
                tx.create(RETIRED, ROOT, [RetiredRow(key)])
                tx.delete(ROOT, {MEMORY: [name], WEAVE: [name]})

        self._backend.run(Mode.WRITE, retire)
        if key is not None:
            self.retired.add(key)
        return key

    def _commit(self, lane: tuple[str, int | None], queued: list[_Write]) -> list[Any]:
        name, keyring = lane
        writes, room = queued[:1], 1 - queued[0].share
        for write in queued[1:]:
            if (room := room - write.share) < 0:
                break
            writes.append(write)
        commit = _Commit(self._backend, keyring, writes)

        def attempt() -> None:
            known = self._known.pop(name, None)
            if not (known and commit.sent is None and commit.try_unlocked(known)):
                commit.try_locked(new_memory(name)._replace(settings=self.first_settings))

        try:
            self._backend.retried(attempt)
        except UnavailableError as error:
            if commit.sent is None:
                raise
            advice = "The write may or may not have been stored; one that carries ids is safe to repeat."
            return [type(error)(f"{error} {advice}")] * len(writes)
        finally:
            if commit.sent and commit.sent.has_kills:
                self.forgot_in.add(name)
        if commit.sent and commit.after:
            if len(self._known) >= _MOST_KNOWN:
                self._known.clear()
            self._known[name] = commit.after
            for kind, added, killed in commit.sent.changes():
                self._loader.take_in(commit.sent.memory, commit.after, kind, added, killed)
        return commit.outcomes


def _outcome(plan: Callable[[Draft], Any], draft: Draft) -> Any:
    """Run a plan. Its refusal is its own outcome, and does not fail the writes beside it."""
    try:
        return plan(draft)
    except UnavailableError:
        raise
    except PulsememError as refusal:
        return refusal
