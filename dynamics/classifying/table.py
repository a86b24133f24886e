"""The record table: what a memory keeps in RAM to compare and classify records."""

from collections.abc import Sequence

import numpy as np

from .literal import classify_literally, most_charged, object_charges
from .storage import Storage
from .values import AttributeKind, Prediction, Record, RecordError, Verdict


class RecordTable:
    """Records in numbered slots. Answers depend on the live records and their order alone. Not thread-safe."""

    def __init__(self) -> None:
        self._storage = Storage()

    @property
    def nbytes(self) -> int:
        """An estimate of the memory held."""
        return self._storage.nbytes

    def add(self, records: Sequence[Record]) -> None:
        """Give records the next slots, counting from 0."""
        self._storage.add(records)

    def remove(self, slots: Sequence[int]) -> None:
        """Forget records. Their slots are never used again."""
        self._storage.remove(slots)

    def kinds(self) -> dict[str, AttributeKind]:
        """Return the kind of each attribute that a live record holds."""
        return self._storage.kinds()

    def similar(self, record: Record, limit: int) -> list[tuple[int, float]]:
        """Return the (slot, similarity from 0 to 1) of the most similar records, best first, ties to the newer."""
        storage = self._storage
        (charge,) = object_charges(storage.cells, self.kinds(), storage.lay_out([record]))
        return most_charged(charge, np.flatnonzero(storage.live), limit)

    def classify(self, records: Sequence[Record], attributes: Sequence[str]) -> list[Verdict]:
        """Fill in attributes of each record, ignoring the values given for them."""
        storage, kinds = self._storage, self.kinds()
        if not storage.live.any():
            return [Verdict([Prediction(name, None, 0.0, []) for name in attributes], []) for _ in records]
        for name in attributes:
            if name not in kinds:
                raise RecordError(f"No stored record holds the attribute {name!r}.")
        return classify_literally(storage.cells, kinds, storage.lay_out(records, attributes), attributes)
