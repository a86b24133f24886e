"""The only way in which an operation reaches the engine. Each method first checks the grant that it needs."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol

from ..errors import describe_fault
from ..stores.backend import Mode, Result, Transaction
from ..validation import check_name
from .cache import Held
from .catching_up import catch_up
from .checking import check_memory
from .engine import Engine, Progress
from .kind import Kind, Loaded
from .loading import Snapshot
from .pending_commit import PendingCommit
from .repairing import Repaired, Salvage, repair_memory
from .system_tables import Head, damaged


class Grants(Protocol):
    """Decides what may be done to which memory. Each method raises if the grant is missing."""

    def admit(self, name: str, writing: bool) -> Head | None:
        """Check a grant against the store, and return the memory's head from the same query."""
        ...

    def require_read(self, name: str) -> None:
        """Check the read grant, without a query if the store has confirmed it already."""

    def write(self, name: str, plan: Callable[[PendingCommit], Result], share: float) -> Result:
        """Commit a plan, provided that the write grant still holds at that moment."""
        ...


class FullAccess:
    """The grants of the program that opened the store."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def admit(self, name: str, writing: bool) -> Head | None:
        return self._engine.loader.head(name)

    def require_read(self, name: str) -> None:
        pass

    def write(self, name: str, plan: Callable[[PendingCommit], Result], share: float) -> Result:
        return self._engine.journal.write(name, plan, share)


class Gateway:
    """One memory, as far as some grants allow."""

    def __init__(self, engine: Engine, grants: Grants, name: str) -> None:
        self._engine, self._grants = engine, grants
        self.name = check_name("The memory's name", name)
        self.encoder, self.memory_budget = engine.encoder, engine.cache.budget
        self._last_head: Head | None = None

    def to(self, name: str) -> "Gateway":
        """Return the gateway to another memory, under the same grants."""
        return Gateway(self._engine, self._grants, name)

    def head(self) -> Head | None:
        """Return the memory's head as it is now, or None if the memory does not exist."""
        if (head := self._grants.admit(self.name, writing=False)) is None:
            self._engine.loader.confirm_absent(self.name)
        self._last_head = head
        return head

    def snapshot(self, kind: Kind[Any, Loaded]) -> AbstractContextManager[Snapshot[Loaded]]:
        """Lend a view that holds every write acknowledged so far, by any server."""
        return self._engine.loader.lend(self.head(), kind)

    def read(self, work: Callable[[Transaction], Result]) -> Result:
        """Run work in a transaction that only reads."""
        self._grants.require_read(self.name)
        return self._engine.backend.run(Mode.READ, work)

    def read_steadily(self, work: Callable[[Transaction], Result]) -> Result:
        """Run work in a transaction that only reads, and may lock what it reads."""
        self._grants.require_read(self.name)
        try:
            return self._engine.backend.run(Mode.STEADY, work)
        except (KeyError, IndexError) as error:  # What is read under the lock fits together in a sound graph.
            raise damaged(self.name, f"its graph cannot be read ({describe_fault(error)})") from error

    def cached(self, key: str, part: str, make: Callable[[], Held]) -> AbstractContextManager[Held]:
        """Lend a cached part of the memory to one thread at a time. After a repair it is a new, empty one."""
        self._grants.require_read(self.name)
        head = self._last_head
        return self._engine.cache.use(key, f"{part}@{head.generation if head else ''}", make)

    def evict(self, key: str) -> None:
        """Drop what is cached for a key that has been deleted."""
        self._grants.require_read(self.name)
        self._engine.cache.drop(key)

    def catch_up(self, head: Head, kind: Kind[Any, Any]) -> Head:
        """Do the one batch of consolidation that may precede a read of the graph."""
        self._grants.require_read(self.name)
        return catch_up(self._engine, head, kind)

    def write(self, plan: Callable[[PendingCommit], Result], share: float = 0) -> Result:
        """Commit a plan through the journal. `Journal.write` describes the arguments."""
        return self._grants.write(self.name, plan, share)

    def consolidate(self, progress: Progress | None = None) -> Head | None:
        self._grants.admit(self.name, writing=True)
        return self._engine.consolidate(self.name, progress=progress)

    def check(self) -> list[str]:
        """Recount the graph. This takes the write grant, because it holds up consolidation."""
        self._grants.admit(self.name, writing=True)
        return check_memory(self._engine, self.name)

    def repair(self, salvagers: Mapping[Kind[Any, Any], Salvage], progress: Progress | None) -> Repaired:
        self._grants.admit(self.name, writing=True)
        return repair_memory(self._engine, self.name, salvagers, progress)

    def delete(self) -> bool:
        self._grants.admit(self.name, writing=True)
        if (key := self._engine.journal.delete(self.name)) is not None:
            self._engine.cache.drop(key)
        return key is not None

    def pending(self, head: Head) -> int:
        """Count the items that a head leaves to consolidate."""
        return self._engine.consolidator.pending(head)


class MemoryHandle:
    """The base of each kind's part of the Python API."""

    def __init__(self, gateway: Gateway) -> None:
        self.name = gateway.name
        self._gateway = gateway
