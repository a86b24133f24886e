"""A memory's live sentences, loaded for asking, listing and filtering."""

from array import array
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cache

import numpy as np

from ...dynamics.answering import Episode, EpisodeIndex
from ..catalog import Catalog, Mask
from .selection import Selection, Tag, microseconds, tags_of
from .tables import EpisodeRow

_BYTES_PER_ROW = 500
_BYTES_PER_TAG = 300


class SentenceView(Catalog[EpisodeRow]):
    """The rows, the index that answers questions, and the columns that filters read, all on the same slots."""

    def __init__(self) -> None:
        super().__init__()
        self.index = EpisodeIndex()
        self._times = array("q")
        self._tagged: dict[Tag, array[int]] = {}
        self._row_bytes = 0

    @property
    def nbytes(self) -> int:
        return self._row_bytes + len(self._tagged) * _BYTES_PER_TAG + self.index.nbytes

    def add(self, rows: Sequence[EpisodeRow]) -> None:
        parse, instant = cache(datetime.fromisoformat), cache(lambda time: microseconds(parse(time)))
        for slot, row in zip(self._enter(rows), rows, strict=True):
            self._times.append(instant(row.time or row.stored_at))
            self._row_bytes += _BYTES_PER_ROW + len(row.name) + len(row.metadata or "")
            for tag in tags_of(row):
                if tag not in self._tagged:
                    self._tagged[tag] = array("i")
                self._tagged[tag].append(slot)
        if rows:
            self.index.add(
                [
                    Episode(row.name, row.place, row.source, row.speaker, parse(row.time) if row.time else None)
                    for row in rows
                ]
            )

    def remove(self, serials: Collection[int]) -> None:
        if slots := self._strike(serials):
            self.index.remove(slots)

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
