"""Joining the parts in which format 1 kept a large source: `NAME`, `NAME//part-2` and so on."""

import re
from itertools import groupby
from typing import Any, NamedTuple

import orjson

from ..engine.kind import Kind
from ..engine.system_tables import Head, pack_ranges, unpack_ranges
from ..stores.backend import Transaction

_PART = re.compile(r"//part-\d{1,3}$")
_MOST_PARTS = 200
_ITEMS_PER_BATCH = 2_000


class _PlaceRow(NamedTuple):
    serial: int
    place: int
    source: str | None


class _Cursor(NamedTuple):
    """The items scanned so far, and the rest of the plan for the source that is being joined."""

    scanned: int = 0
    source: str = ""
    serials: list[int] | None = None
    """In the order of the parts, packed as ranges."""
    places: list[int] | None = None
    """The same items' places, sorted: after an edit, an early part can hold later places than the next one."""


def join_parts(kind: Kind[Any, Any], tx: Transaction, head: Head, cursor: str) -> tuple[Head, str | None]:
    """Look for the next source that has parts, or move some of its items."""
    at = _Cursor(*orjson.loads(cursor or "[]"))
    following = _move(kind, tx, head, at) if at.serials else _search(kind, tx, head, at.scanned)
    return head, following and orjson.dumps(list(following)).decode()


def _search(kind: Kind[Any, Any], tx: Transaction, head: Head, after: int) -> _Cursor | None:
    label = kind.items.narrowed(_PlaceRow)
    page = tx.scan(label, head.key, after, _ITEMS_PER_BATCH)
    for source in dict.fromkeys(_PART.sub("", row.source) for row in page if row.source and _PART.search(row.source)):
        dead = kind.dead(tx, head.key, head.tally(kind.name).killed)
        names = [source, *(f"{source}//part-{number}" for number in range(2, _MOST_PARTS + 1))]
        parts = [
            [row for row in tx.find(label, head.key, "source", [name]) if row.serial not in dead] for name in names
        ]
        if parts[0] and any(parts[1:]):  # Without a first part, a user chose the name.
            rows = [row for part in parts for row in sorted(part, key=lambda row: row.place)]
            return _Cursor(after, source, _runs([row.serial for row in rows]), pack_ranges(row.place for row in rows))
    return _Cursor(page[-1].serial) if len(page) == _ITEMS_PER_BATCH else None


def _move(kind: Kind[Any, Any], tx: Transaction, head: Head, at: _Cursor) -> _Cursor:
    serials, places = (list(unpack_ranges(packed or [])) for packed in (at.serials, at.places))
    place_of = dict(zip(serials[:_ITEMS_PER_BATCH], places, strict=False))
    rows = tx.get(kind.items, head.key, list(place_of))
    moved = [row._replace(source=at.source, place=place_of[row.serial]) for row in rows]
    tx.update(kind.items, head.key, [new for new, old in zip(moved, rows, strict=True) if new != old])
    return at._replace(serials=_runs(serials[_ITEMS_PER_BATCH:]), places=pack_ranges(places[_ITEMS_PER_BATCH:]))


def _runs(serials: list[int]) -> list[int]:
    """Pack serials as ranges, keeping their order."""
    runs = ([serial for _, serial in run] for _, run in groupby(enumerate(serials), lambda pair: pair[1] - pair[0]))
    return [end for run in runs for end in (run[0], run[-1])]
