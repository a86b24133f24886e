"""What a kind of stored item supplies, to share the one journal, cache and consolidation with the others."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from ...dynamics.answering.columns import Segment
from ..settings import Settings
from ..stores.backend import Transaction
from ..stores.tables import Label, Row, Table
from .edits import Edits
from .system_tables import Head, Watermark, pack_ranges, unpack_ranges

_BUCKET = 256


class View(Protocol):
    """The live items of a kind in one memory, loaded for answering."""

    @property
    def count(self) -> int: ...

    @property
    def nbytes(self) -> int: ...

    @property
    def wasteful(self) -> bool:
        """Whether so much of it is dead that loading it again is worth while."""
        ...

    def add(self, rows: Sequence[Any]) -> None:
        """Add items whose serials are above all earlier ones, in serial order."""

    def remove(self, serials: Collection[int]) -> None:
        """Drop items; a serial that is not held is ignored."""


class SegmentedView(View, Protocol):
    """A view that takes in items in two steps, the first of which is slow and can be stored."""

    def analyse(self, rows: Sequence[Any]) -> Segment:
        """Return the segment of some items, with their serials in the array `serial`. The view stays as it is."""
        ...

    def extend(self, coming: Iterable[Segment]) -> None:
        """Add the items of segments, as `add` would."""


Loaded = TypeVar("Loaded", bound=View)
LoadedFromSegments = TypeVar("LoadedFromSegments", bound=SegmentedView)


class Batch(NamedTuple):
    """One batch of consolidation while it is planned: it reads the store freely, and only plans its writes."""

    tx: Transaction
    key: str
    settings: Settings
    woven: int
    """The last serial woven before it."""
    size: int
    """About how many rows it may write."""
    counters: dict[str, int]
    edits: Edits


class GraphBuilder(ABC, Generic[Row]):
    """Weaves items into a memory's graph. It is reused only while no one else has woven, so it may cache."""

    @property
    def nbytes(self) -> int:
        return 0

    @abstractmethod
    def weave(self, batch: Batch, rows: Sequence[Row]) -> bool:
        """Plan the adding of items. Return False if the batch was used for work that must come first."""

    def unweave(self, batch: Batch, rows: Sequence[Row]) -> None:
        """Plan the subtracting of items that were woven. A builder whose items are never killed is not asked to."""
        raise NotImplementedError


class TombstoneRow(NamedTuple):
    """Items that are dead but not yet erased, all from one bucket of serials. Numbers rise in order of death."""

    number: int
    bucket: int
    serials: list[int]


class Kind(ABC, Generic[Row, Loaded]):
    """Items are immutable nodes whose key is a serial. Killing one leaves a tombstone until it is erased."""

    changing: Sequence[Label[Any]] = ()
    """The labels that writers keep beside the items. Only consolidation writes the rest of the graph."""

    weaves_in_bulk = False
    """Whether its batches may grow, which requires a `weight` that also bounds the size of the items themselves."""

    def __init__(self, name: str, items: Label[Row], graph: Sequence[Table[Any]]) -> None:
        self.name = name
        self.items = items
        self.tombstones = Label(f"Dead{items.name}", TombstoneRow, indexed=["bucket"])
        self.graph = graph
        self.tables = [items, self.tombstones, *graph]

    @abstractmethod
    def new_view(self) -> Loaded: ...

    @abstractmethod
    def new_builder(self) -> GraphBuilder[Row]: ...

    @abstractmethod
    def weight(self, row: Row) -> int:
        """Estimate how many rows of the graph an item touches."""

    @abstractmethod
    def check(self, tx: Transaction, head: Head) -> Iterator[str]:
        """Yield each way in which the stored graph differs from a recount of the woven items."""

    def unamended(self, row: Row) -> Row:
        """Return an item as it was before any writer that killed it amended it."""
        return row

    def enriched(self, head: Head) -> int:
        """Return the serial up to which items lack nothing that consolidation adds to their own nodes."""
        return head.tally(self.name).stored

    def enrich(self, batch: Batch, head: Head) -> Watermark:
        """Plan one batch of such additions. Only a kind whose `enriched` can lag is asked to."""
        raise NotImplementedError

    def new_tombstones(self, serials: Collection[int], killed_before: int) -> Iterator[TombstoneRow]:
        """Yield the tombstones of newly killed serials."""
        number = killed_before + 1
        for bucket, members in groupby(sorted(serials), lambda serial: serial // _BUCKET):
            dead = list(members)
            yield TombstoneRow(number, bucket, pack_ranges(dead))
            number += len(dead)

    def dead(self, tx: Transaction, key: str, up_to: int | None) -> set[int]:
        """Return the serials that have a tombstone, of the first `up_to` that were killed, or of all."""
        return _serials(row for page in tx.pages(self.tombstones, key, last=up_to) for row in page)

    def dead_near(self, tx: Transaction, key: str, serials: Iterable[int]) -> set[int]:
        """Return the serials that have a tombstone in the same buckets as the given ones."""
        return _serials(tx.find(self.tombstones, key, "bucket", list({serial // _BUCKET for serial in serials})))


class SegmentedKind(Kind[Row, LoadedFromSegments]):
    """Its view is loaded from stored segments. Only one kind can be such, as a segment does not name its kind."""

    segment_version: str
    """It changes with anything that changes the segments."""


class FoldedKind(Kind[Row, Any]):
    """Items are events that are never killed, and the graph is their fold.

    The graph is then primary data: it is woven whatever `weave` says, and woven items are trimmed.
    """

    kept: int
    """How many of the latest woven items stay."""

    def new_view(self) -> Any:
        raise NotImplementedError("Its state is loaded from the graph, and not from the items.")

    def weight(self, row: Row) -> int:
        return 1

    def trimmed(self, woven: int) -> int:
        """Return the last serial that is gone once these are woven."""
        return max(woven - self.kept, 0)


def _serials(tombstones: Iterable[TombstoneRow]) -> set[int]:
    return {serial for row in tombstones for serial in unpack_ranges(row.serials)}
