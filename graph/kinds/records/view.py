"""A memory's live records, loaded for classifying and filtering."""

import sys
import threading
from collections.abc import Collection, Sequence

import numpy as np

from ....dynamics.classifying import Calibration, Plan, Record, RecordTable, Routes, Snapshot, Verdict
from ....dynamics.classifying.arrays import chunks
from ...engine.catalog import Catalog, Mask
from ...settings import Settings
from .meanings import Meanings
from .tables import RecordRow
from .types import Classification, UnseenValue
from .values import Values, comparable, unpack

_BYTES_PER_VIEW, _BYTES_PER_ROW = 8_000, 250
"""What an empty view takes, and a row beside its strings and arrays."""
_ROWS_AT_ONCE = 4_096
_TOLERATED_ATTRIBUTES = 256


def _row_bytes(row: RecordRow) -> int:
    return _BYTES_PER_ROW + sum(map(sys.getsizeof, (row.id, row.source, row.values, row.arrays)))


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
        self._meanings: Meanings | None = None
        self._jobs: dict[Plan, Job] = {}
        self._row_bytes = 0

    @property
    def nbytes(self) -> int:
        parts = [self.table, self._meanings, *(job.state for job in self._jobs.values())]
        return _BYTES_PER_VIEW + self._row_bytes + sum(part.nbytes for part in parts if part)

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
        self._row_bytes += sum(map(_row_bytes, rows))

    def remove(self, serials: Collection[int]) -> None:
        if slots := self._drop_rows(serials):
            self.table.remove(slots)

    def configure(self, settings: Settings) -> None:
        self.settings = settings
        # Records keep their vectors under this object, so it stays while meaning is off.
        if (identity := settings.encoder) and identity != (self._meanings and self._meanings.identity):
            self._meanings = Meanings(identity)
        self.table.configure(settings.preset, settings.attributes or {}, self._meanings if identity else None)

    def copy(self) -> "RecordView":
        """Return a view of the live records that no write reaches."""
        copy, slots = RecordView(), np.flatnonzero(self.live())
        copy._enter(list(map(self.at, slots.tolist())))
        copy.table = self.table.copy(slots)
        return copy

    def attempt(self, records: Sequence[Record], attributes: Sequence[str]) -> tuple[list[Classification], list[Job]]:
        """Classify if that is quick, or else return the jobs that must finish first."""
        self._install()
        verdicts, due = self.table.attempt(records, attributes)
        return list(map(self._classification, records, verdicts)), self._jobs_for(due)

    def routes(self, records: Sequence[Record], attributes: Sequence[str]) -> tuple[Routes, list[Job]]:
        """Return the questions that records need if that is quick, or else the jobs that must finish first."""
        self._install()
        routes, due = self.table.routes(records, attributes)
        return routes, self._jobs_for(due)

    def _install(self) -> None:
        for plan, job in list(self._jobs.items()):
            if isinstance(job.state, Calibration):
                self.table.install(job.state)
                del self._jobs[plan]

    def _jobs_for(self, snapshots: Sequence[Snapshot]) -> list[Job]:
        return [self._jobs.setdefault(snapshot.plan, Job(snapshot)) for snapshot in snapshots]

    def _classification(self, record: Record, verdict: Verdict) -> Classification:
        values = ((name, record[name]) for name in verdict.unseen)
        unseen = [UnseenValue(name, value if isinstance(value, str | int | float) else None) for name, value in values]
        evidence = [(self.at(slot), similarity) for slot, similarity in verdict.evidence]
        return Classification(verdict.predictions, verdict.familiarity, unseen, evidence)

    def select(self, ids: Sequence[str] | None, where: Values) -> Mask:
        """Return a mask of the live records that have one of the ids and every value asked for; None is missing."""
        mask = self.live(ids)
        for name, value in where.items():
            mask &= self.table.holding(name, value)
            if isinstance(value, np.ndarray):
                slots, wanted = np.flatnonzero(mask).tolist(), comparable(value)
                mask[slots] = [comparable(unpack(self.at(slot))[name]) == wanted for slot in slots]
        return mask
