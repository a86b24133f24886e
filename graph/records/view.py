"""A memory's live records, loaded for classifying and filtering."""

import threading
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import orjson

from ...dynamics.classifying import Calibration, Plan, Record, RecordTable, Snapshot
from ..catalog import Catalog, Mask
from ..settings import Settings
from ..validation import comparable
from .tables import RecordRow
from .types import Classification

_BYTES_PER_ROW = 400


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

    def add(self, rows: Sequence[RecordRow]) -> None:
        if self._enter(rows):
            self.table.add([orjson.loads(row.values) for row in rows])
            self._row_bytes += sum(_BYTES_PER_ROW + len(row.values) for row in rows)

    def remove(self, serials: Collection[int]) -> None:
        if slots := self._strike(serials):
            self.table.remove(slots)

    def configure(self, settings: Settings) -> None:
        self.settings = settings
        self.table.configure(settings.preset, settings.attributes or {})

    def rows(self) -> list[RecordRow]:
        return list(filter(None, self._rows))

    def calibrations_due(self, records: Sequence[Record], attributes: Sequence[str]) -> list[Job]:
        """Take in the finished jobs, and return those that must finish before `classify` is quick."""
        for plan, job in list(self._jobs.items()):
            if isinstance(job.state, Calibration):
                self.table.install(job.state)
                del self._jobs[plan]
        due = self.table.calibrations_due(records, attributes)
        return [self._jobs.setdefault(snapshot.plan, Job(snapshot)) for snapshot in due]

    def classify(self, records: Sequence[Record], attributes: Sequence[str]) -> list[Classification]:
        return [
            Classification(verdict.predictions, [(self.at(slot), weight) for slot, weight in verdict.evidence])
            for verdict in self.table.classify(records, attributes)
        ]

    def select(self, ids: Sequence[str] | None, where: Mapping[str, Any]) -> Mask:
        """Return a mask of the live records that have one of the ids and every value asked for; None is missing."""
        mask = self.live(ids)
        wanted = [(name, comparable(value)) for name, value in where.items()]
        for slot in np.flatnonzero(mask).tolist() if wanted else ():
            values = orjson.loads(self.at(slot).values)
            mask[slot] = all(comparable(values.get(name)) == value for name, value in wanted)
        return mask
