"""A memory's live sentences, loaded for asking, listing and filtering."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import orjson

from ....dynamics.answering import EpisodeIndex, Vectors
from ....dynamics.answering.columns import Segment, Values, gathered
from ....dynamics.answering.holders import LazyHolders
from ...engine.catalog import Listing, Mask, Page
from .rows import VECTORS, segment_of
from .selection import Selection
from .tables import EpisodeRow
from .types import Source

_BYTES_PER_SLOT = 18


class SentenceView(Listing[EpisodeRow]):
    """The rows, the index that answers questions, and the columns that filters read, all on the same slots."""

    def __init__(self) -> None:
        super().__init__()
        self.index = EpisodeIndex()
        self.vectors: dict[str, Vectors] = {}
        """By the fingerprint of their encoder."""
        self._encoded = "", 0
        """An encoder, and a serial up to which no live sentence lacks its vector."""
        self._ids, self._fields = Values(), Values()
        self._by_id, self._by_tag = LazyHolders(), LazyHolders()
        self._superseded = array("q")
        self._keyed = array("q")

    @property
    def nbytes(self) -> int:
        parts = self.index, self._ids, self._fields, self._by_id, self._by_tag, *self.vectors.values()
        return _BYTES_PER_SLOT * len(self._alive) + sum([part.nbytes for part in parts])

    def at(self, slot: int) -> EpisodeRow:
        return EpisodeRow(*self.fields([slot])[0])

    def fields(self, slots: Sequence[int]) -> list[tuple[Any, ...]]:
        """Return the rows of some slots as plain tuples, which end before `encoder`."""
        serials, ids, places, texts = self._serials, self._ids, self._places, self.index.table.texts
        others, loads = self._fields.encoded, orjson.loads
        return [(serials[slot], ids[slot], places[slot], texts[slot], *loads(others(slot))) for slot in slots]

    def slot_of(self, item_id: str) -> int | None:
        slots = self._by_id.of(item_id)
        return slot if len(slots) and self._alive[slot := slots.item(-1)] else None

    def add(self, rows: Sequence[EpisodeRow]) -> None:
        if rows:
            self.extend([self.analyse(rows)])

    def analyse(self, rows: Sequence[EpisodeRow]) -> Segment:
        with self.index.memos:
            return segment_of(rows, self.index.analyse)

    def extend(self, coming: Iterable[Segment]) -> None:
        if not (segments := self.index.extend(coming)):
            return
        first = self._append(gathered(segments, "serial"), gathered(segments, "place")).start
        for name, slots in (("keyed", self._keyed), ("superseded", self._superseded)):
            if len(rows := gathered(segments, name).nonzero()[0]):
                slots.frombytes(np.add(rows, first, dtype=np.int64).tobytes())
        for name, part in (("ids", self._ids), ("ids", self._by_id), ("fields", self._fields), ("tags", self._by_tag)):
            part.extend([segment.columns[name] for segment in segments])
        end = len(self._alive)
        for size, arrays, _ in reversed(segments):  # The last first, so that room for the vectors is made once.
            end -= size
            for name in arrays:
                if name.startswith(VECTORS) and len(rows := np.flatnonzero(arrays[name].any(axis=1))):
                    vectors = self.vectors.setdefault(name.removeprefix(VECTORS), Vectors(arrays[name].shape[1]))
                    vectors.put(rows + end, [arrays[name][rows].tobytes()])

    def remove(self, serials: Collection[int]) -> None:
        if slots := self._kill(serials):
            self._ids.drop(slots)
            self._fields.drop(slots)
            self.index.remove(slots)

    def take_vectors(self, rows: Sequence[EpisodeRow]) -> None:
        """Keep the vectors of sentences that the view holds."""
        by_encoder: defaultdict[str, dict[int, bytes]] = defaultdict(dict)
        for row in rows:
            if row.encoder and row.vector:
                by_encoder[row.encoder][bisect_left(self._serials, row.serial)] = row.vector
        for encoder, vectors in by_encoder.items():
            width = len(next(iter(vectors.values())))
            self.vectors.setdefault(encoder, Vectors(width)).put(list(vectors), list(vectors.values()))

    def without_vectors(self, encoder: str, up_to: int) -> list[int]:
        """Return the serials, up to one, that lack this encoder's vector. Let go of any other encoder's."""
        if self._encoded == (encoder, up_to):
            return []
        self.vectors = {name: vectors for name, vectors in self.vectors.items() if name == encoder}
        lacking = self.live() & (np.asarray(self._serials) <= up_to)
        if self.vectors:
            lacking &= self.vectors[encoder].missing(len(lacking))
        self._encoded = ("", 0) if lacking.any() else (encoder, up_to)
        return self.serials(lacking)

    def select(self, selection: Selection) -> Mask:
        """Return a mask of the live sentences that meet every condition."""
        mask = self.live(selection.ids)
        for options in selection.tags:
            mask &= self._mask(np.frombuffer(b"".join([self._by_tag.of(tag).data for tag in options]), np.int32))
        if selection.has_key is not None:
            mask &= self._mask(self._keyed) == selection.has_key
        moments = self.index.table.moment[: len(mask)]
        if selection.since is not None:
            mask &= moments >= selection.since
        if selection.until is not None:
            mask &= moments < selection.until
        return mask

    def answering(self, selection: Selection, superseded_too: bool = False) -> Mask | None:
        """Return a mask of the sentences that may answer under a filter, or None if all may."""
        if superseded_too or selection.include_superseded or not self._superseded:
            return None if selection.is_empty else self.select(selection)
        return self.select(selection) & ~self._mask(self._superseded)

    def sources(self, first: int, after: str | None) -> Page[Source]:
        """List the sources in the order of their first sentences."""
        sizes = self.index.sources.sizes()
        page = self.page(self._mask(list(sizes)), first, after)
        firsts = (bisect_left(self._serials, row.serial) for row in page.items)
        sources = [Source(str(row.source), sizes[slot]) for row, slot in zip(page.items, firsts, strict=True)]
        return Page(sources, page.total, page.next)
