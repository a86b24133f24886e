"""What the engine has loaded, under one memory budget."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

_ENTRY_BYTES = 4_000
"""What an entry takes beside its value, as measured: its lock, its wrapper and the cached head of its memory."""


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Held = TypeVar("Held", bound=Sized)


@dataclass
class _Entry:
    value: Any
    lock: threading.Lock = field(default_factory=threading.Lock)
    users: int = 0
    nbytes: int = 0


class Cache:
    """Evicts the least recently used entries first, but never one in use or one of the memory that was used last."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.nbytes = 0
        self.hits = self.misses = self.evictions = 0
        self._lock = threading.Lock()
        self._entries: OrderedDict[tuple[str, str], _Entry] = OrderedDict()

    def __len__(self) -> int:
        return len(self._entries)

    @contextmanager
    def use(self, key: str, part: str, make: Callable[[], Held]) -> Iterator[Held]:
        """Lend one part of a memory to one thread at a time. `make` gives an empty one, and must be quick."""
        with self._lock:
            if (entry := self._entries.get((key, part))) is None:
                entry = self._entries[key, part] = _Entry(make())
                self.misses += 1
            else:
                self.hits += 1
            entry.users += 1
        entry.lock.acquire()
        try:
            yield entry.value
        finally:
            self._release(key, part, entry)

    @contextmanager
    def use_if_free(self, key: str, part: str) -> Iterator[Any]:
        """Lend a part that is loaded and not in use, or else None."""
        with self._lock:
            entry = self._entries.get((key, part))
            if entry := entry if entry and entry.lock.acquire(blocking=False) else None:
                entry.users += 1
        try:
            yield entry and entry.value
        finally:
            if entry:
                self._release(key, part, entry)

    def _release(self, key: str, part: str, entry: _Entry) -> None:
        try:
            nbytes = entry.value.nbytes + _ENTRY_BYTES
        finally:
            entry.lock.release()
        with self._lock:
            entry.users -= 1
            self.nbytes += nbytes - entry.nbytes
            entry.nbytes = nbytes
            self._entries.move_to_end((key, part))
            if self.nbytes > self.budget:
                self.evictions += self._evict(lambda other: other != key, self.budget)

    def drop(self, key: str) -> None:
        """Evict a deleted memory, with the entries whose keys begin with its key."""
        with self._lock:
            self._evict(lambda other: other.startswith(key), 0)

    def _evict(self, chosen: Callable[[str], bool], down_to: int) -> int:
        evicted = []
        for name, entry in self._entries.items():
            if self.nbytes <= down_to:
                break
            if not entry.users and chosen(name[0]):
                self.nbytes -= entry.nbytes
                evicted.append(name)
        for name in evicted:
            del self._entries[name]
        return len(evicted)
