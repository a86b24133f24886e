"""Caches of functions of text. They belong to an index or a batch, so that no text outlives its owner in them."""

from collections.abc import Callable
from contextvars import ContextVar, Token
from functools import lru_cache
from typing import Any, Generic, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_in_use: ContextVar["Memos | None"] = ContextVar("memos", default=None)


class Memos:
    """One owner's caches. They are used by the code within `with memos:`, on one thread at a time."""

    def __init__(self) -> None:
        self.caches: dict[Memo[Any], Any] = {}
        self._entered: list[Token[Memos | None]] = []

    def __enter__(self) -> None:
        self._entered.append(_in_use.set(self))

    def __exit__(self, *_: object) -> None:
        _in_use.reset(self._entered.pop())

    @property
    def nbytes(self) -> int:
        """Estimate the memory in use."""
        return sum([memo.entry_bytes * cache.cache_info().currsize for memo, cache in self.caches.items()])

    def clear(self) -> None:
        self.caches.clear()


class Memo(Generic[Function]):
    """A pure function whose results are worth keeping. Callers must not change those results.

    >>> upper = Memo(str.upper, entries=10, entry_bytes=100)
    >>> with (memos := Memos()):
    ...     upper.function()("a"), memos.nbytes
    ('A', 100)
    """

    def __init__(self, function: Function, entries: int, entry_bytes: int) -> None:
        self._function, self._entries, self.entry_bytes = function, entries, entry_bytes

    def function(self) -> Function:
        """Return the function with its cache in the `Memos` that are in use, or without one if none are."""
        if (memos := _in_use.get()) is None:
            return self._function
        if (cached := memos.caches.get(self)) is None:
            cached = memos.caches[self] = lru_cache(self._entries)(self._function)
        return cached  # pyright: ignore[reportReturnType]
