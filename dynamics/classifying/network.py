"""The default classifier for one question: a smooth estimate from the basis, corrected by the nearest records."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import chunks, footprint, with_room
from .basis import Plan, Question, teachers
from .cells import Cells
from .familiarity import Familiarity
from .model import learn_model
from .neighbours import Neighbours
from .readouts import DIGITS, Response
from .storage import Storage
from .values import EVIDENCE, AttributeKind, Verdict

_ACTIVE = 64
"""Records that inhibit each other for one answer."""
_CHUNK, _ENCODED_AT_ONCE = 128, 512
_MOST_IN_ADVANCE = 2**16
"""A question's first calibration computes the residuals of this many records, so that its answers are quick.

With text that would take seconds, and save little of an answer's time.
"""


@dataclass(frozen=True)
class Snapshot:
    """A plan and a copy of the live records. It shares nothing that changes with its table.

    Plans are hashable, and equal plans of one table give equal calibrations.
    """

    plan: Plan
    cells: Cells
    slots: np.ndarray
    table_size: int
    is_first: bool
    """Whether the question has had no calibration before. This changes no answer."""

    @staticmethod
    def take(storage: Storage, plans: Sequence[Plan], calibrated: Container[Question]) -> list["Snapshot"]:
        """Return a snapshot for each plan. They share one copy of the records."""
        if not plans:
            return []
        slots = np.flatnonzero(storage.live)
        cells = storage.cells.take(slots)
        return [Snapshot(plan, cells, slots, storage.size, plan.question not in calibrated) for plan in plans]

    @property
    def nbytes(self) -> int:
        return self.cells.forms.nbytes + self.cells.numbers.nbytes + self.cells.originals.nbytes + self.slots.nbytes

    def calibrate(self) -> "Calibration":
        """Do the slow work, on any thread. The result goes to `RecordTable.install`."""
        return Calibration(self)


class Calibration:
    """The model of a plan's basis, and the codes of all records that hold the answer.

    A record's residual under the model costs many times as much as its code, so it is computed when it is needed.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self.plan = snapshot.plan
        self.seen, self._removed = snapshot.table_size, -1
        self._measured = [name for name, kind in self.plan.inputs if kind is not AttributeKind.CATEGORY]
        basis_rows = snapshot.slots.searchsorted(np.frombuffer(self.plan.basis, np.intp))
        basis = snapshot.cells.take(basis_rows).without_blanks(self._measured)
        self.model = learn_model(self.plan, basis)
        self.familiarity = Familiarity(self.model, basis)
        self.held = 1 - basis.lacking(self.model.shares).mean(axis=0)
        """The share of the basis that holds each attribute of `model.shares`."""
        self._neighbours = Neighbours(self.model.codes)
        self._size = 0
        self._slots, self._in_basis = np.zeros(0, np.intp), np.zeros(0, bool)
        self._residuals = np.zeros((0, self.model.residuals.shape[1]), np.float32)
        self._feature_bytes = basis.take(slice(_CHUNK)).feature_bytes / min(len(basis), _CHUNK)
        self._fixed_bytes = footprint(self, without=self.plan.embed)
        rows = teachers(snapshot.cells, self.plan.question, self.plan.kind)
        self._add(snapshot.cells, rows, snapshot.slots[rows], np.isin(rows, basis_rows))
        self._residuals[rows.searchsorted(basis_rows)] = self.model.residuals
        if snapshot.is_first and not self.model.codes.bags:
            early = np.arange(min(len(rows), _MOST_IN_ADVANCE))
            self._complete(early, snapshot.cells, rows[early])

    @property
    def feature_bytes(self) -> int:
        """About what the records keep of their features, which the calibrations of all questions share."""
        return int(self._feature_bytes * self._size)

    @property
    def nbytes(self) -> int:
        arrays = (self._residuals, self._slots, self._in_basis)
        return self._fixed_bytes + sum(array.nbytes for array in arrays) + self._neighbours.nbytes

    def _add(self, cells: Cells, rows: np.ndarray, slots: np.ndarray, in_basis: np.ndarray) -> None:
        shape = (self._size + len(slots),)
        self._slots, self._in_basis = with_room(self._slots, shape), with_room(self._in_basis, shape)
        self._residuals = with_room(self._residuals, shape, np.nan)
        self._slots[self._size : shape[0]], self._in_basis[self._size : shape[0]] = slots, in_basis
        parts = (cells.take(rows[part]).without_blanks(self._measured) for part in chunks(len(rows), _ENCODED_AT_ONCE))
        self._neighbours.add(map(self.model.encode, parts), len(rows))
        self._size = shape[0]

    def _complete(self, rows: np.ndarray, cells: Cells, places: np.ndarray) -> None:
        """Compute the residuals that some rows lack. `places` says where their records are among the cells."""
        if np.count_nonzero(lacking := np.isnan(self._residuals[rows, 0])):
            distinct = dict(zip(rows[lacking].tolist(), places[lacking].tolist(), strict=True))
            rows, places = np.array([list(distinct), list(distinct.values())])
            for part in chunks(len(rows), _CHUNK):
                estimates = self.model.estimate(self._neighbours.codes(rows[part]))
                self._residuals[rows[part]] = self.model.readout.targets(cells.take(places[part])) - estimates

    def catch_up(self, storage: Storage) -> None:
        """Take in the changes since the last call. The plan must still be this one."""
        if storage.size > self.seen:
            added = storage.cells.take(slice(self.seen, None))
            rows = teachers(added, self.plan.question, self.plan.kind)
            self._add(added, rows, self.seen + rows, np.zeros(len(rows), bool))
            self.seen = storage.size
        if storage.removed != self._removed:
            self._neighbours.keep_only(storage.live[self._slots[: self._size]])
            self._removed = storage.removed

    def classify(self, stored: Cells, asked: Cells, ceilings: np.ndarray) -> list[Verdict]:
        """Judge records, each of which is at most as familiar as its ceiling."""
        parts = chunks(len(asked), _CHUNK)
        return [verdict for part in parts for verdict in self._classify(stored, asked.take(part), ceilings[part])]

    def _classify(self, stored: Cells, asked: Cells, ceilings: np.ndarray) -> list[Verdict]:
        codes, kernel = self.model.encode(asked), self.model.kernel
        rows, distances = self._neighbours.nearest(codes, _ACTIVE)
        activity = kernel.activity(distances).astype(float)
        inhibition = kernel.activity(self._neighbours.mutual_distances(rows)).astype(float)
        inhibition.reshape(len(rows), -1)[:, :: rows.shape[1] + 1] += kernel.ridge
        influences = np.linalg.solve(inhibition, activity[..., None])[..., 0]
        # The estimate already includes the basis, so only other records bring a correction.
        self._complete(rows, stored, slots := self._slots[rows])
        residuals = self._residuals[rows]
        scores = self.model.estimate(codes) + ((influences * ~self._in_basis[rows])[:, None] @ residuals)[:, 0]
        familiarity, strange = self.familiarity.judge(asked, stored, slots, distances)
        familiarity = np.minimum(familiarity, ceilings).round(DIGITS)
        predictions = self.model.readout.predict(Response(scores, stored, slots, influences, residuals, familiarity))
        behind = np.sort(np.argsort(-influences.round(9), axis=1, kind="stable")[:, :EVIDENCE], axis=1)
        each = np.arange(len(behind))[:, None]
        evidence = map(zip, slots[each, behind].tolist(), activity[each, behind].round(DIGITS).tolist())
        return list(map(Verdict, predictions, map(list, evidence), familiarity.tolist(), strange))
