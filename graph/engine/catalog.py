"""Loaded items by slot, serial and id, listed in the order stored."""

from abc import ABC, abstractmethod
from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...dynamics.answering.arrays import grown
from ..validation import check_count, check_cursor

Mask = NDArray[np.bool_]
Entry = TypeVar("Entry")
"""A row with a `serial`, an `id` and a `place`: the serial of its first version."""

_TOLERATED_DEAD = 1_000


@dataclass(frozen=True)
class Page(Generic[Entry]):
    """Part of a list. Pass `next` as `after` for the following part; it is None on the last."""

    items: list[Entry]
    total: int
    next: str | None


class Listing(ABC, Generic[Entry]):
    """Items in slots, which are dense, follow the serials and are never reused. A subclass keeps the items."""

    def __init__(self) -> None:
        self.count = 0
        self._alive = bytearray()
        self._serials = array("q")
        self._places = array("q")

    @property
    def wasteful(self) -> bool:
        return len(self._alive) > 2 * self.count + _TOLERATED_DEAD

    @abstractmethod
    def at(self, slot: int) -> Entry: ...

    @abstractmethod
    def slot_of(self, item_id: str) -> int | None:
        """Return the slot of the live item that has an id."""

    def with_id(self, item_id: str) -> Entry | None:
        return None if (slot := self.slot_of(item_id)) is None else self.at(slot)

    def serials(self, mask: Mask) -> list[int]:
        return np.asarray(self._serials)[mask].tolist()

    def live(self, ids: Iterable[str] | None = None) -> Mask:
        """Return a mask of the live items, or of those among them that have one of these ids."""
        if ids is None:
            return np.array(self._alive, dtype=np.bool_)
        return self._mask([slot for slot in map(self.slot_of, ids) if slot is not None])

    def page(self, mask: Mask, first: int, after: str | None, newest_first: bool = False) -> Page[Entry]:
        """List masked items by place. A cursor is a place, so it survives any write."""
        check_count("first", first)
        sign = -1 if newest_first else 1
        slots = np.flatnonzero(mask)
        total, order = len(slots), sign * np.asarray(self._places)[slots]
        if after is not None:
            slots, order = slots[later := order > sign * check_cursor(after)], order[later]
        chosen = slots[np.argsort(order, kind="stable")[:first]].tolist()
        cursor = str(self._places[chosen[-1]]) if len(slots) > first else None
        return Page(list(map(self.at, chosen)), total, cursor)

    def _mask(self, slots: ArrayLike) -> Mask:
        mask = np.zeros(len(self._alive), np.bool_)
        mask[np.array(slots, dtype=np.int64)] = True
        return mask

    def _append(self, serials: ArrayLike, places: ArrayLike) -> range:
        """Give items the next slots."""
        self._serials.frombytes(np.asarray(serials, np.int64).tobytes())
        self._places.frombytes(np.asarray(places, np.int64).tobytes())
        slots = range(len(self._alive), len(self._serials))
        self._alive += b"\x01" * len(slots)
        self.count += len(slots)
        return slots

    def _kill(self, serials: Collection[int]) -> list[int]:
        """Mark the items that are held under these serials as dead, and return their slots."""
        slots = []
        for serial in sorted(serials):
            slot = bisect_left(self._serials, serial)
            if slot < len(self._alive) and self._serials[slot] == serial and self._alive[slot]:
                self._alive[slot] = 0
                slots.append(slot)
        self.count -= len(slots)
        return slots


class Catalog(Listing[Entry]):
    """A listing that keeps its rows as they are."""

    def __init__(self) -> None:
        super().__init__()
        self._rows = np.zeros(0, object)
        """An array is used because the garbage collector would traverse a list."""
        self._slots: dict[str, int] = {}

    def at(self, slot: int) -> Entry:
        return self._rows[slot]

    def slot_of(self, item_id: str) -> int | None:
        return self._slots.get(item_id)

    def _enter(self, rows: Sequence[Any]) -> range:
        slots = self._append([row.serial for row in rows], [row.place for row in rows])
        self._rows = grown(self._rows, slots.stop)
        self._rows[slots.start : slots.stop] = np.fromiter(rows, object, len(rows))
        self._slots.update(zip(map(attrgetter("id"), rows), slots, strict=True))
        return slots

    def _drop_rows(self, serials: Collection[int]) -> list[int]:
        """Drop the rows that are held under these serials, and return their slots."""
        slots = self._kill(serials)
        for slot in slots:
            del self._slots[self._rows[slot].id]
            self._rows[slot] = None
        return slots
