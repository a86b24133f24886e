"""The journal: every write is one short commit, which raises its memory's revision."""

import secrets
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from .. import limits
from ..errors import PulsememError, UnavailableError
from ..stores.backend import Backend, Mode, ReadOnlyError, Transaction
from .loading import Loader
from .pending_commit import PendingCommit
from .request_batcher import RequestBatcher
from .shared_lru import SharedLru
from .system_tables import (
    CHANGE,
    MEMORY,
    RETIRED,
    ROOT,
    WEAVE,
    MemoryRow,
    RetiredRow,
    damaged,
    keyring_at,
    memory_at,
    new_memory,
)

Result = TypeVar("Result")

_CACHED_MEMORIES = 20_000


class KeysChangedError(Exception):
    """The API keys have changed since the write was allowed. Nothing was stored."""


class _Write(NamedTuple):
    plan: Callable[[PendingCommit], Any]
    share: float


class _Attempt:
    """One attempt at a commit. Each has its own operation id, because each generates different item ids."""

    def __init__(self, tx: Transaction, memory: MemoryRow, writes: list[_Write]) -> None:
        self.pending = PendingCommit(tx, memory)
        self.outcomes = [_outcome(write.plan, self.pending) for write in writes]
        self.after: MemoryRow | None = None
        self._operation = secrets.token_hex(12)

    def save(self, tx: Transaction) -> None:
        self.after = self.pending.save(tx, self._operation)

    def was_committed(self, tx: Transaction) -> bool:
        before = self.pending.memory
        return any(each.operation == self._operation for each in tx.get(CHANGE, before.key, [before.revision + 1]))


class _Commit:
    """Writes that commit together, however many attempts that takes."""

    def __init__(self, backend: Backend, keyring: int | None, writes: list[_Write]) -> None:
        self._backend, self._writes = backend, writes
        self._allowed = [] if keyring is None else [keyring_at(keyring)]
        self._unsent: _Attempt | None = None
        self.sent: list[_Attempt] = []
        """The attempts that may have been committed. An unlocked one can commit late, until the revision changes."""

    def try_unlocked(self, known: MemoryRow) -> _Attempt | None:
        """Plan against the cached Memory node, and commit in one round trip if the stored node still equals it."""
        try:
            with self._backend.transaction(Mode.READ) as tx:
                planned = _Attempt(tx, known, self._writes)
        except LookupError:  # Reads during another process's commit can be inconsistent.
            return None
        if planned.pending.is_empty or planned.pending.removes_nodes:
            self._unsent = planned
            return None
        self.sent.append(planned)
        if self._backend.write_if(ROOT, [memory_at(known), *self._allowed], planned.save):
            return planned
        self.sent.pop()
        return None

    def try_locked(self, new: MemoryRow) -> _Attempt:
        """Plan and commit under the memory's lock. `new` becomes its node if the memory does not exist."""
        planned, self._unsent = self._unsent, None
        with self._backend.transaction(Mode.WRITE) as tx:
            memory = tx.lock(MEMORY, ROOT, new.name, default=new)
            assert memory is not None
            if memory.revision == 0 and tx.get(WEAVE, ROOT, [new.name]):
                raise damaged(new.name, "its Memory node is missing")
            if stored := next((each for each in self.sent if each.was_committed(tx)), None):
                tx.abandon()
                return stored
            if not all(each.is_met(tx, ROOT) for each in self._allowed):
                raise KeysChangedError
            if planned is None or memory_at(planned.pending.memory) != memory_at(memory):
                planned = _Attempt(tx, memory, self._writes)
            if planned.pending.is_empty:
                tx.abandon()  # So that a refused first write leaves no memory behind.
            else:
                planned.save(tx)
                self.sent.append(planned)
            return planned


class Journal:
    """Commits writes. Those queued for one memory commit together."""

    def __init__(self, backend: Backend, loader: Loader) -> None:
        self._backend, self._loader = backend, loader
        self._batcher = RequestBatcher(self._commit)
        self._known: SharedLru[str, MemoryRow] = SharedLru(_CACHED_MEMORIES)
        """Each memory's node after this journal's last commit to it."""
        self.first_settings = "{}"
        """The settings that a new memory starts with."""
        self.forgot_in: set[str] = set()
        """The memories in which this journal has killed items."""
        self.retired: set[str] = set()
        """The keys that it has retired."""

    def write(
        self, name: str, plan: Callable[[PendingCommit], Result], share: float = 0, keyring: int | None = None
    ) -> Result:
        """Run a plan as if under the memory's lock, and return its result once what it staged is durable.

        A plan refuses before it stages anything, and can be run again. `share` is the part of the limit on one
        call that it takes up: a commit holds no more than the largest call may. `keyring` is the revision that the
        API keys must still have.
        """
        return self._batcher.submit((name, keyring), _Write(plan, max(share, 1 / limits.CALL_ITEMS)))

    def delete(self, name: str) -> str | None:
        """Retire a memory's key and return it, or None if there is no such memory. Its nodes are swept later."""
        key = None

        def retire(tx: Transaction) -> None:
            nonlocal key
            # The Weave lock comes first: waiting for it while holding the Memory lock would hold up writers.
            weave, memory = tx.lock(WEAVE, ROOT, name), tx.lock(MEMORY, ROOT, name)
            node = weave or memory  # A damaged memory has only one of them.
            if node is not None and key in (None, node.key):  # Otherwise an earlier try did commit.
                key = node.key
                tx.create(RETIRED, ROOT, [RetiredRow(key)])
                tx.delete(ROOT, {MEMORY: [name], WEAVE: [name]})

        self._backend.run(Mode.WRITE, retire)
        if key is not None:
            self.retired.add(key)
        return key

    def _commit(self, group: tuple[str, int | None], queued: list[_Write]) -> list[Any]:
        name, keyring = group
        writes, room = queued[:1], 1 - queued[0].share
        for write in queued[1:]:
            if (room := room - write.share) < 0:
                break
            writes.append(write)
        commit = _Commit(self._backend, keyring, writes)

        def attempt() -> _Attempt:
            known = self._known.pop(name)
            unlocked = commit.try_unlocked(known) if known and not commit.sent else None
            return unlocked or commit.try_locked(new_memory(name)._replace(settings=self.first_settings))

        try:
            done = self._backend.retried(attempt)
        except UnavailableError as error:
            if not commit.sent or isinstance(error, ReadOnlyError):
                raise
            advice = "The write may or may not have been stored; one that carries ids is safe to repeat."
            return [type(error)(f"{error} {advice}")] * len(writes)
        finally:
            if any(each.pending.has_kills for each in commit.sent):
                self.forgot_in.add(name)
        if done.after:
            self._known.put(name, done.after)
            for kind, added, killed in done.pending.changes():
                self._loader.apply_write(done.pending.memory, done.after, kind, added, killed)
        return done.outcomes


def _outcome(plan: Callable[[PendingCommit], Any], pending: PendingCommit) -> Any:
    """Run a plan. If it refuses its input, return the error, so that the other writes of the commit go ahead."""
    try:
        return plan(pending)
    except UnavailableError:
        raise
    except PulsememError as refusal:
        return refusal
