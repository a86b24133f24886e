"""Stored segments: a cache of what loading works out from the items, so that a load reads bytes and indexes few items.

A segment holds the items of a range of serials that were alive when it was written. Each version of the code that
makes them has segments of its own. They are written under the `Weave` lock, like the batches that erase items.
"""

from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ...dynamics.answering.arrays import Integers
from ...dynamics.answering.columns import Segment
from ..stores.backend import Backend, Mode, Transaction
from ..stores.tables import Label
from .kind import SegmentedKind, SegmentedView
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


SEGMENT = Label("IndexSegment", SegmentRow, large=True)
_HEADER = SEGMENT.narrowed(Header)


class Unsaved:
    """What a load had to index for want of stored segments. It is kept so that storing it need not do that again."""

    def __init__(self) -> None:
        self.serials = self.nbytes = 0
        self._segments: list[Segment] = []

    def keep(self, segment: Segment) -> Segment:
        self._segments.append(segment)
        self.nbytes += segment.array_bytes
        return segment

    def release(self) -> None:
        self._segments, self.nbytes = [], 0

    def segment_of(self, serials: Sequence[int]) -> Segment | None:
        """Return the segment of some items, if it has them all."""
        wanted = np.array(serials, np.int64)
        near = [each for each in self._segments if _overlap(each.arrays["serial"], wanted)]
        parts = [each.taken(np.isin(each.arrays["serial"], wanted)) for each in near]
        return reduce(Segment.joined, parts) if parts and sum(each.size for each in parts) == len(serials) else None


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
) -> Generator[tuple[Header, Segment], None, None]:
    """Yield the sound segments of this version, in order. Some are read while others are decompressed."""
    headers = backend.run(Mode.READ, lambda tx: read_headers(tx, key)) if stored >= STEP else []
    names = [each.name for each in headers if each.version == kind.segment_version]

    def read(name: str) -> tuple[Header, Segment] | None:
        return backend.run(Mode.READ, lambda tx: read_segment(tx, key, name))

    with ThreadPoolExecutor(_READERS, "pulsemem-load") as readers:
        yield from filter(None, (readers.map if len(names) > 1 else map)(read, names))


def with_gaps_filled(
    stored: Iterable[tuple[Header, Segment]],
    last: int,
    dead: set[int],
    pages: Callable[[int, int], Generator[list[Any], None, None]],
    view: SegmentedView,
    unsaved: Unsaved,
) -> Iterator[Segment]:
    """Yield the segments of all live items up to a serial. Where none is stored, one is made from `pages` of items."""

    def analysed(after: int, up_to: int) -> Iterator[Segment]:
        unsaved.serials += max(up_to - after, 0)
        with closing(pages(after, up_to)) as items:
            yield from map(unsaved.keep, map(view.analyse, items))

    covered = 0
    for header, segment in stored:
        if header.first > covered:  # Otherwise the one before has grown over it while they were read.
            yield from analysed(covered, min(header.first - 1, last))
            yield only_live(segment, dead, last)
            covered = header.last
    yield from analysed(covered, last)


def only_live(segment: Segment, dead: set[int], last: int) -> Segment:
    """Return a segment's items up to a serial, other than the dead."""
    serials = segment.arrays["serial"]
    live = serials <= last
    if dead:
        live &= ~np.isin(serials, list(dead) if len(dead) < len(serials) else list(dead.intersection(serials.tolist())))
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
    """Delete those that are left after `SegmentUpkeep.delete_all`, in the commit of a repair."""
    if headers := read_headers(tx, key):
        tx.note_erasure()
        delete_segments(tx, key, headers)


def _overlap(some: Integers, others: Integers) -> bool:
    """Whether the ranges of two ordered arrays meet."""
    return bool(len(some) and len(others) and some[0] <= others[-1] and others[0] <= some[-1])
