"""A memory's live sentences, loaded for asking, listing and filtering."""

import marshal
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from ....dynamics.answering import EpisodeIndex, Vectors
from ...engine.catalog import Catalog, Mask, Page
from .episodes import episode_of
from .selection import Selection, Tag, tags_of
from .tables import EpisodeRow
from .types import Source

_VECTOR = EpisodeRow._fields.index("vector")
"""The last field, which is kept apart."""
_BYTES_PER_ROW = 255
_BYTES_PER_HOLDER = 5
_BYTES_PER_TAG = 300


class SentenceView(Catalog[EpisodeRow]):
    """The rows, the index that answers questions, and the columns that filters read, all on the same slots.

    A row is kept as one string of bytes: a third of the size, and nothing for the garbage collector to visit.
    """

    def __init__(self) -> None:
        super().__init__()
        self.index = EpisodeIndex()
        self.vectors: dict[str, Vectors] = {}
        """By the fingerprint of their encoder."""
        self._encoded = "", 0
        """An encoder, and a serial up to which no live sentence lacks its vector."""
        self._tagged: defaultdict[Tag, bytearray] = defaultdict(bytearray)
        """Packed 32-bit slots."""
        self._superseded = array("i")
        self._keyed = array("i")
        self._row_bytes = 0

    @property
    def nbytes(self) -> int:
        vectors = sum([each.nbytes for each in self.vectors.values()])
        return self._row_bytes + len(self._tagged) * _BYTES_PER_TAG + self.index.nbytes + vectors

    def at(self, slot: int) -> EpisodeRow:
        return EpisodeRow(*marshal.loads(self._rows[slot]))

    def add(self, rows: Sequence[EpisodeRow]) -> None:
        if not rows:
            return
        packed = [marshal.dumps(row[:_VECTOR]) for row in rows]
        slots = self._enter(rows, packed)
        self._row_bytes += _BYTES_PER_ROW * len(rows) + sum(map(len, packed))
        self.take_vectors(rows)
        held: defaultdict[tuple[str | None, ...], list[int]] = defaultdict(list)
        for slot, row in zip(slots, rows, strict=True):
            if row.key:
                self._keyed.append(slot)
            if row.superseded:
                self._superseded.append(slot)
            held[row.source, row.speaker, row.key, row.metadata].append(slot)
        for fields, holders in held.items():
            for tag in tags_of(*fields):
                self._tagged[tag] += array("i", holders)
                self._row_bytes += _BYTES_PER_HOLDER * len(holders)
        with self.index.memos:
            self.index.add(list(map(episode_of, rows)))

    def remove(self, serials: Collection[int]) -> None:
        if slots := self._drop_rows(serials):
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
            mask &= self._mask(np.frombuffer(b"".join([self._tagged.get(tag, b"") for tag in options]), np.int32))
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
        return Page([Source(str(row.source), sizes[self._slots[row.id]]) for row in page.items], page.total, page.next)

    def slot_of(self, sentence_id: str) -> int | None:
        return self._slots.get(sentence_id)
