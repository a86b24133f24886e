"""A small bounded cache that threads can share."""

import threading
from collections.abc import Hashable
from typing import Generic, TypeVar

from cachetools import LRUCache

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class SharedLru(Generic[Key, Value]):
    """An `LRUCache` behind a lock. Even a look-up changes one, so it is not safe without."""

    def __init__(self, size: int) -> None:
        self._cache: LRUCache[Key, Value] = LRUCache(size)
        self._lock = threading.Lock()

    def get(self, key: Key) -> Value | None:
        with self._lock:
            return self._cache.get(key)

    def pop(self, key: Key) -> Value | None:
        with self._lock:
            return self._cache.pop(key, None)

    def put(self, key: Key, value: Value) -> None:
        with self._lock:
            self._cache[key] = value

    def copy(self) -> dict[Key, Value]:
        with self._lock:
            return dict(self._cache)
