"""The default classifier for one question: a smooth estimate from the basis, corrected by the nearest records."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import chunks, with_room
from .attention import equal_weights, learn_weights
from .basis import Plan, Task, teachers
from .cells import Cells
from .kernel import Kernel, choose_kernel, inhibit
from .neighbours import Neighbours
from .readouts import DIGITS, Response, make_readout
from .receptors import CODE_LENGTH, Codes, Receptors, Signals
from .storage import Storage
from .texts import Postings
from .values import EVIDENCE, AttributeKind, Verdict

_ACTIVE = 64
"""Records that inhibit each other for one answer."""
_FEWEST_TO_TUNE = 16
_KERNEL_SAMPLE = 640
_USUALLY_HELD = 0.98
_CHUNK = 128


@dataclass(frozen=True)
class Snapshot:
    """A plan and a copy of the live records. It shares nothing that changes with its table.

    Plans are hashable, and equal plans of one table give equal calibrations.
    """

    plan: Plan
    cells: Cells
    slots: np.ndarray
    table_size: int

    @staticmethod
    def take(storage: Storage, plans: Sequence[Plan]) -> list["Snapshot"]:
        """Return a snapshot for each plan, over one copy."""
        if not plans:
            return []
        slots = np.flatnonzero(storage.live)
        cells = storage.cells.take(slots)
        return [Snapshot(plan, cells, slots, storage.size) for plan in plans]

    def calibrate(self) -> "Calibration":
        """Do the slow work, on any thread. The result goes to `RecordTable.install`."""
        return Calibration(self)


class Calibration:
    """What was learned from a plan's basis, and the codes and residuals of all records that hold the answer."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.plan = snapshot.plan
        self.seen, self._removed = snapshot.table_size, -1
        basis = snapshot.slots.searchsorted(np.frombuffer(self.plan.basis, np.intp))
        self._measured = [name for name, kind in self.plan.inputs if kind is not AttributeKind.CATEGORY]
        held_out_residuals = self._learn(snapshot.cells.take(basis).without_blanks(self._measured))
        self._neighbours = Neighbours(self._basis)
        # One code is multiplied with the basis nearly twice as fast when that lies in columns.
        self._basis = replace(self._basis, dense=np.asfortranarray(self._basis.dense))
        self._size = 0
        self._slots, self._in_basis = np.zeros(0, np.intp), np.zeros(0, bool)
        self._residuals = np.zeros((0, len(self._mean)), np.float32)
        rows = teachers(snapshot.cells, self.plan.question, self.plan.kind)
        self._add(snapshot.cells, rows, snapshot.slots[rows], np.isin(rows, basis))
        self._residuals[rows.searchsorted(basis)] = held_out_residuals

    def _learn(self, basis: Cells) -> np.ndarray:
        """Fit receptors, attention, kernel, strengths and confidence. Return the leave-one-out residuals."""
        self._readout = make_readout(self.plan, basis)
        self._receptors = Receptors(basis, dict(self.plan.inputs), self.plan.declared)
        signals, targets = self._receptors.sense(basis), self._readout.targets(basis)
        self._mean = targets.mean(axis=0)
        centred = targets - self._mean
        # Leaving a record out says nothing while there are few, or while most are alone in their class.
        sizes = np.unique(basis.column(self.plan.question.targets[0]), return_counts=True)[1]
        alone = (sizes == 1).sum() if self.plan.task is Task.CATEGORY else 0
        tunable = len(basis) >= _FEWEST_TO_TUNE and 2 * alone <= len(basis)
        self._tune(signals, centred, tunable)
        self._basis_postings = Postings()
        self._basis_postings.add(self._basis.bags)
        activity = np.empty((len(basis), len(basis)))
        for part in chunks(len(basis), _CHUNK):
            activity[part] = self._basis_activity(self._basis.take(part))
        self._strengths, residuals = inhibit(activity, self._kernel.ridge, centred)
        if tunable:
            self._readout.calibrate(targets - residuals, targets)
        elif signals.texts and self.plan.task is Task.CATEGORY:
            # A few texts share so few words that class sizes would decide. Make an unrelated text favour no class.
            unrelated = self._kernel.activity(self._basis.norms + np.float32(CODE_LENGTH**2))
            self._mean = 1 / len(self._mean) - unrelated @ self._strengths
        self.used = {group.attribute for group in self._receptors.groups}
        self.identifiers = self._receptors.identifiers
        self.reliance: Counter[str] = Counter()
        """The share of attention on each attribute that nearly all of the basis holds."""
        for group, weight in zip(self._receptors.groups, self._weights.tolist(), strict=True):
            if len(basis.holders(group.attribute)) >= _USUALLY_HELD * len(basis):
                self.reliance[group.attribute] += weight
        return residuals

    def _tune(self, signals: Signals, centred: np.ndarray, tunable: bool) -> None:
        weights = equal_weights(self._receptors)
        if self.plan.task is Task.LABELS:
            # A rare label has little variance, and would have little say in what gets attention.
            centred = centred / np.sqrt(centred.std(axis=0) + 0.01)
        if tunable and len(weights) > 1:
            weights = learn_weights(self._receptors, signals, centred)
        self._weights = weights / weights.sum()
        self._basis = self._receptors.encode(signals, self._weights)
        self._kernel = Kernel()
        if tunable and len(weights):
            sample = slice(_KERNEL_SAMPLE)
            distances = self._basis.take(sample).mutual_distances()
            self._kernel = choose_kernel(distances, centred[sample], float(weights.sum()))

    @property
    def nbytes(self) -> int:
        arrays = (self._basis.dense, self._strengths, self._residuals, self._slots)
        return sum(array.nbytes for array in arrays) + self._neighbours.nbytes + 2 * self._basis_postings.nbytes

    def _encode(self, cells: Cells) -> Codes:
        return self._receptors.encode(self._receptors.sense(cells.without_blanks(self._measured)), self._weights)

    def _basis_activity(self, codes: Codes) -> np.ndarray:
        distances = codes.dense @ self._basis.dense.T
        for products, bag in zip(distances, codes.bags, strict=False):
            products += self._basis_postings.products(bag)
        distances *= -2
        distances += codes.norms[:, None]
        distances += self._basis.norms
        return self._kernel.activity(distances)

    def _estimate(self, codes: Codes) -> np.ndarray:
        return self._mean + self._basis_activity(codes).astype(float) @ self._strengths

    def _add(self, cells: Cells, rows: np.ndarray, slots: np.ndarray, in_basis: np.ndarray) -> None:
        shape = (self._size + len(slots),)
        self._slots, self._in_basis = with_room(self._slots, shape), with_room(self._in_basis, shape)
        self._residuals = with_room(self._residuals, shape)
        self._slots[self._size : shape[0]], self._in_basis[self._size : shape[0]] = slots, in_basis
        self._neighbours.reserve(len(slots))
        for part in chunks(len(slots), _CHUNK):
            added = cells.take(rows[part])
            codes = self._encode(added)
            self._neighbours.add(codes)
            if not in_basis[part].all():  # those of the basis get their leave-one-out residuals
                self._residuals[self._size :][part] = self._readout.targets(added) - self._estimate(codes)
        self._size = shape[0]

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

    def classify(self, stored: Cells, asked: Cells) -> list[Verdict]:
        return [verdict for part in chunks(len(asked), _CHUNK) for verdict in self._classify(stored, asked.take(part))]

    def _classify(self, stored: Cells, asked: Cells) -> list[Verdict]:
        codes = self._encode(asked)
        rows, distances = self._neighbours.nearest(codes, _ACTIVE)
        activity = self._kernel.activity(distances).astype(float)
        rivalry = self._kernel.activity(self._neighbours.mutual_distances(rows)).astype(float)
        rivalry += self._kernel.ridge * np.eye(rows.shape[1])
        influences = np.linalg.solve(rivalry, activity[..., None])[..., 0]
        # The estimate already holds what the basis has to say, so only other records bring a correction.
        residuals, slots = self._residuals[rows], self._slots[rows]
        corrections = (influences * ~self._in_basis[rows])[:, None] @ residuals
        response = Response(self._estimate(codes) + corrections[:, 0], stored, slots, influences, residuals)
        behind = np.sort(np.argsort(-influences.round(9), axis=1, kind="stable")[:, :EVIDENCE], axis=1)
        similarities = np.take_along_axis(activity, behind, axis=1).round(DIGITS).tolist()
        evidence = map(zip, np.take_along_axis(slots, behind, axis=1).tolist(), similarities)
        return list(map(Verdict, self._readout.predict(response), map(list, evidence)))
