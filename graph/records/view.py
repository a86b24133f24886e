"""A memory's live records, loaded for classifying and filtering."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import orjson

from ...dynamics.classifying import RecordTable
from ..catalog import Catalog, Mask
from ..validation import comparable
from .tables import RecordRow

_BYTES_PER_ROW = 400


class RecordView(Catalog[RecordRow]):
    """The rows and the table that classifies, on the same slots."""

    def __init__(self) -> None:
        super().__init__()
        self.table = RecordTable()
        self._row_bytes = 0

    @property
    def nbytes(self) -> int:
        return self._row_bytes + self.table.nbytes

    def add(self, rows: Sequence[RecordRow]) -> None:
        if self._enter(rows):
            self.table.add([orjson.loads(row.values) for row in rows])
            self._row_bytes += sum(_BYTES_PER_ROW + len(row.values) for row in rows)

    def remove(self, serials: Collection[int]) -> None:
        if slots := self._strike(serials):
            self.table.remove(slots)

    def select(self, ids: Sequence[str] | None, where: Mapping[str, Any]) -> Mask:
        """Return a mask of the live records that have one of the ids and every value asked for; None is missing."""
        mask = self.live(ids)
        wanted = [(name, comparable(value)) for name, value in where.items()]
        for slot in np.flatnonzero(mask).tolist() if wanted else ():
            values = orjson.loads(self.at(slot).values)
            mask[slot] = all(comparable(values.get(name)) == value for name, value in wanted)
        return mask
