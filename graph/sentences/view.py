"""A memory's live sentences, loaded for asking, listing and filtering."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cache
from itertools import pairwise, starmap

import numpy as np

from ...dynamics.answering import Episode, EpisodeIndex, Vectors
from ..catalog import Catalog, Mask, Page
from .prose import NEW_BLOCK
from .selection import Selection, Tag, microseconds, tags_of
from .tables import EpisodeRow
from .types import Source

_BYTES_PER_ROW = 500
_BYTES_PER_TAG = 300


class SentenceView(Catalog[EpisodeRow]):
    """The rows, the index that answers questions, and the columns that filters read, all on the same slots."""

    def __init__(self) -> None:
        super().__init__()
        self.index = EpisodeIndex()
        self.vectors: dict[str, Vectors] = {}
        """By the fingerprint of their encoder."""
        self._encoded = "", 0
        """An encoder, and a serial up to which no live sentence lacks its vector."""
        self._times = array("q")
        self._tagged: dict[Tag, array[int]] = {}
        self._superseded = array("i")
        self._row_bytes = 0

    @property
    def nbytes(self) -> int:
        vectors = sum([each.nbytes for each in self.vectors.values()])
        return self._row_bytes + len(self._tagged) * _BYTES_PER_TAG + self.index.nbytes + vectors

    def add(self, rows: Sequence[EpisodeRow]) -> None:
        parse, instant = cache(datetime.fromisoformat), cache(lambda time: microseconds(parse(time)))
        slots = self._enter([row._replace(vector=None) if row.vector else row for row in rows])
        self.take_vectors(rows)
        for slot, row in zip(slots, rows, strict=True):
            self._times.append(instant(row.time or row.stored_at))
            self._row_bytes += _BYTES_PER_ROW + len(row.name) + len(row.metadata or "") + len(row.markup or "")
            if row.superseded:
                self._superseded.append(slot)
            for tag in tags_of(row):
                if tag not in self._tagged:
                    self._tagged[tag] = array("i")
                self._tagged[tag].append(slot)
        if rows:
            self.index.add(
                [
                    Episode(
                        row.name, row.place, row.source, row.speaker, parse(row.time) if row.time else None, _above(row)
                    )
                    for row in rows
                ]
            )

    def remove(self, serials: Collection[int]) -> None:
        if slots := self._strike(serials):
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
        lacking = self.live() & (np.array(self._serials) <= up_to)
        if self.vectors:
            lacking &= self.vectors[encoder].missing(len(lacking))
        self._encoded = ("", 0) if lacking.any() else (encoder, up_to)
        return self.serials(lacking)

    def select(self, selection: Selection) -> Mask:
        """Return a mask of the live sentences that meet every condition."""
        mask = self.live(selection.ids)
        for options in selection.tags:
            slots = array("i")
            for tag in options:
                slots.extend(self._tagged.get(tag, ()))
            mask &= self._mask(slots)
        if selection.since is not None:
            mask &= np.array(self._times) >= selection.since
        if selection.until is not None:
            mask &= np.array(self._times) < selection.until
        return mask

    def answering(self, selection: Selection) -> Mask | None:
        """Return a mask of the sentences that may answer under a filter, or None if all may."""
        if selection.include_superseded or not self._superseded:
            return None if selection.is_empty else self.select(selection)
        return self.select(selection) & ~self._mask(self._superseded)

    def sources(self, first: int, after: str | None) -> Page[Source]:
        """List the sources in the order of their first sentences."""
        sizes = self.index.sources.sizes()
        page = self.page(self._mask(list(sizes)), first, after)
        return Page([Source(str(row.source), sizes[self._slots[row.id]]) for row in page.items], page.total, page.next)

    def passage(self, sentence_id: str, before: int, after: int, selection: Selection) -> str | None:
        """Return a sentence among the neighbours that may answer, or None if it is gone."""
        if (slot := self._slots.get(sentence_id)) is None:
            return None
        rows = list(map(self.at, self.index.sources.stretch(slot, before, after, self.answering(selection))))
        leads = [(rows[0].lead or "").lstrip(), *starmap(_joint, pairwise(rows))]
        return "".join(lead + (row.markup or row.name) for lead, row in zip(leads, rows, strict=True))


def _joint(previous: EpisodeRow, row: EpisodeRow) -> str:
    """Return what stands between two sentences. If a paragraph's start is gone, its rest joins no other block."""
    if row.lead is None:
        return "\n"
    apart = previous.headings != row.headings or "\n" in (previous.markup or previous.name)
    return NEW_BLOCK if apart and "\n" not in row.lead else row.lead


def _above(row: EpisodeRow) -> str:
    """Return the headings that count for a sentence. The one that it stands right under counts twice."""
    if row.headings is None:
        return ""
    return f"{row.headings} {row.heading}" if "# " in (row.lead or "") else row.headings
