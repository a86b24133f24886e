"""A memory's live records, loaded for classifying and filtering."""

import threading
from collections.abc import Collection, Sequence

import numpy as np

from ....dynamics.classifying import Calibration, Plan, Record, RecordTable, Snapshot
from ....dynamics.classifying.arrays import chunks
from ...engine.catalog import Catalog, Mask
from ...settings import Settings
from .tables import RecordRow
from .types import Classification
from .values import Values, comparable, unpack

_BYTES_PER_ROW = 400
_ROWS_AT_ONCE = 4_096
_TOLERATED_ATTRIBUTES = 256


class Job:
    """A calibration that concurrent requests share. The first to need it makes it, and the others wait."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.state: Snapshot | Calibration = snapshot
        self._lock = threading.Lock()

    def finish(self) -> None:
        with self._lock:
            if isinstance(self.state, Snapshot):
                self.state = self.state.calibrate()


class RecordView(Catalog[RecordRow]):
    """The rows and the table that classifies, on the same slots."""

    def __init__(self) -> None:
        super().__init__()
        self.table = RecordTable()
        self.settings = Settings()
        self._jobs: dict[Plan, Job] = {}
        self._row_bytes = 0

    @property
    def nbytes(self) -> int:
        return self._row_bytes + self.table.nbytes

    @property
    def wasteful(self) -> bool:
        return super().wasteful or self.table.spent_attributes > _TOLERATED_ATTRIBUTES

    @property
    def last_serial(self) -> int:
        return self._serials[-1] if self._serials else 0

    def add(self, rows: Sequence[RecordRow]) -> None:
        self._enter(rows)
        for part in chunks(len(rows), _ROWS_AT_ONCE):
            self.table.add(list(map(unpack, rows[part])))
        self._row_bytes += sum(_BYTES_PER_ROW + len(row.values) + len(row.arrays or b"") for row in rows)

    def remove(self, serials: Collection[int]) -> None:
        if slots := self._strike(serials):
            self.table.remove(slots)

    def configure(self, settings: Settings) -> None:
        self.settings = settings
        self.table.configure(settings.preset, settings.attributes or {})

    def rows(self) -> list[RecordRow]:
        return list(filter(None, self._rows))

    def attempt(self, records: Sequence[Record], attributes: Sequence[str]) -> tuple[list[Classification], list[Job]]:
        """Classify if that is quick, or else return the jobs that must finish first."""
        for plan, job in list(self._jobs.items()):
            if isinstance(job.state, Calibration):
                self.table.install(job.state)
                del self._jobs[plan]
        verdicts, due = self.table.attempt(records, attributes)
        results = [
            Classification(verdict.predictions, [(self.at(slot), weight) for slot, weight in verdict.evidence])
            for verdict in verdicts
        ]
        return results, [self._jobs.setdefault(snapshot.plan, Job(snapshot)) for snapshot in due]

    def select(self, ids: Sequence[str] | None, where: Values) -> Mask:
        """Return a mask of the live records that have one of the ids and every value asked for; None is missing."""
        mask = self.live(ids)
        for name, value in where.items():
            mask &= self.table.holding(name, value)
            if isinstance(value, np.ndarray):
                slots, wanted = np.flatnonzero(mask).tolist(), comparable(value)
                mask[slots] = [comparable(unpack(self.at(slot))[name]) == wanted for slot in slots]
        return mask
