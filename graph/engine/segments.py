"""Stored segments: a cache of what loading works out from the items, so that a load reads bytes and indexes few items.

A segment holds the items of a range of serials that were alive when it was written. Each version of the code that
makes them has segments of its own. They are written under the `Weave` lock, like the batches that erase items.
"""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ...dynamics.answering.columns import Segment
from ..stores.backend import Backend, Mode, Transaction
from ..stores.tables import Label
from .kind import SegmentedKind
from .segment_bytes import unpack_segment

STEP = 256
"""Segments are brought up to date whenever the serials pass a multiple of this, so a load indexes fewer items."""

_READERS = 2


class Header(NamedTuple):
    """All of a segment's node but its data."""

    name: str
    """Its version and its first serial."""
    version: str
    first: int
    last: int
    killed: int
    """It holds none of the items that were among the first so many to be killed."""
    weight: int
    enriched_by: str
    """The encoder whose vectors all its items have, if any."""
    written_at: float


class SegmentRow(NamedTuple):
    name: str
    version: str
    first: int
    last: int
    killed: int
    weight: int
    enriched_by: str
    written_at: float
    data: bytes


SEGMENT = Label("IndexSegment", SegmentRow)
_HEADER = SEGMENT.narrowed(Header)


def read_headers(tx: Transaction, key: str) -> list[Header]:
    """Return the headers of a memory's segments of every version. Those of one version are in order."""
    return list(chain.from_iterable(tx.pages(_HEADER, key)))


def read_segment(tx: Transaction, key: str, name: str) -> tuple[Header, Segment] | None:
    """Return a segment as it is now, or None if it is gone or damaged."""
    found = tx.get(SEGMENT, key, [name])
    segment = unpack_segment(found[0].data) if found else None
    return segment and (Header(*found[0][:-1]), segment)


def read_segments(
    backend: Backend, kind: SegmentedKind[Any, Any], key: str, stored: int
) -> Iterator[tuple[Header, Segment]]:
    """Yield the sound segments of this version, in order. Some are read while others are decompressed."""
    headers = backend.run(Mode.READ, lambda tx: read_headers(tx, key)) if stored >= STEP else []
    names = [each.name for each in headers if each.version == kind.segment_version]

    def read(name: str) -> tuple[Header, Segment] | None:
        return backend.run(Mode.READ, lambda tx: read_segment(tx, key, name))

    with ThreadPoolExecutor(_READERS, "pulsemem-load") as readers:
        yield from filter(None, (readers.map if len(names) > 1 else map)(read, names))


def only_live(segment: Segment, dead: Collection[int], last: int) -> Segment:
    """Return a segment's items up to a serial, other than the dead."""
    serials = segment.arrays["serial"]
    live = serials <= last
    if dead:
        live &= ~np.fromiter(map(dead.__contains__, serials.tolist()), np.bool_, len(serials))
    return segment.taken(live)


def may_hold(headers: Sequence[Header], serials: Collection[int], erased: int) -> list[Header]:
    """Return the segments that may hold any of these items, which are among the first `erased` that were killed."""
    ordered = np.sort(list(serials))
    return [
        each
        for each in headers
        if each.killed < erased and ordered.searchsorted(each.first) < ordered.searchsorted(each.last, "right")
    ]


def delete_segments(tx: Transaction, key: str, headers: Sequence[Header]) -> None:
    tx.delete(key, {SEGMENT: [each.name for each in headers]})


def delete_all_segments(tx: Transaction, key: str) -> None:
    """Delete a memory's segments, which may hold items that were changed or deleted from outside."""
    if headers := read_headers(tx, key):
        tx.note_erasure()
        delete_segments(tx, key, headers)
