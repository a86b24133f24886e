"""The record table: what a memory keeps in RAM to compare and classify records."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..preset import Preset
from .asked import check_targets, find_unreadable, find_unseen, lay_out
from .basis import Plan, Planner, Question, Task, teachers
from .cells import ARRAY, Cells
from .forms import Census
from .literal import LiteralNetwork, most_charged
from .network import Calibration, Snapshot
from .routing import join_verdicts, split_attributes, split_records
from .storage import Storage
from .values import AttributeKind, Embed, Prediction, Record, Scalar, Value, Verdict

_KEPT_QUESTIONS = 32
_KEPT_BYTES = 2**28
"""Beyond either limit, the least recently used calibrations that the last request did not need are dropped."""
_LONGEST_BACKLOG, _MEANING_BACKLOG = 1024, 128
"""With more new records than this, a calibration is offered to the caller instead of catching up in `classify`."""
_PLANNER_BYTES, _BYTES_PER_INPUT = 2_000, 200

Routes = list[tuple[Question, list[int]]]
"""Questions, each with the rows that need it."""


class RecordTable:
    """Records in numbered slots. Answers depend on the live records, their order and the settings alone.

    Not thread-safe. `classify` calibrates when it must, which can take seconds. To do that outside a lock,
    `attempt` under the lock, call `calibrate` on each snapshot without it, and `install` the results under it.
    """

    def __init__(self) -> None:
        self._storage = Storage()
        self._preset = Preset.DEFAULT
        self._declared: dict[str, AttributeKind] = {}
        self._embed: Embed | None = None
        self._literal: LiteralNetwork | None = None
        self._planners: dict[Question, Planner] = {}
        self._calibrations: dict[Question, Calibration] = {}

    @property
    def nbytes(self) -> int:
        """An estimate of the memory held."""
        parts = [self._storage, self._literal, *self._calibrations.values()]
        planners = len(self._planners) * (_PLANNER_BYTES + _BYTES_PER_INPUT * len(self._storage.columns))
        features = max((each.feature_bytes for each in self._calibrations.values()), default=0)
        return planners + features + sum(part.nbytes for part in parts if part)

    def configure(self, preset: Preset, kinds: Mapping[str, AttributeKind], embed: Embed | None = None) -> None:
        """Set the preset, all declared kinds, and the encoder with which texts are also compared by meaning.

        A value that does not fit its declared kind counts as missing.
        """
        if (preset, kinds, embed) != (self._preset, self._declared, self._embed):
            self._preset, self._embed, self._literal, self._planners = preset, embed, None, {}
            self._declared = {name: AttributeKind(kind) for name, kind in kinds.items()}

    def copy(self, slots: np.ndarray, declared: Mapping[str, AttributeKind] | None = None) -> "RecordTable":
        """Return a table of the records in some slots, with the same settings and any further declared kinds."""
        copy = RecordTable()
        copy._storage = self._storage.copy(slots)
        copy.configure(self._preset, {**self._declared, **(declared or {})}, self._embed)
        return copy

    def add(self, records: Sequence[Record]) -> None:
        """Give records the next slots, counting from 0."""
        self._storage.add(records)
        self._literal = None

    def remove(self, slots: Sequence[int]) -> None:
        """Forget records. Their slots are never used again."""
        self._storage.remove(slots)
        self._literal = None

    def kinds(self) -> dict[str, AttributeKind]:
        """Return the declared or else the inferred kind of each attribute that a live record holds."""
        inferred = self._storage.kinds()
        return inferred | {name: kind for name, kind in self._declared.items() if name in inferred}

    def census(self) -> Census:
        """Count the forms of each attribute's values."""
        return self._storage.census()

    @property
    def spent_attributes(self) -> int:
        """How many attributes still take up room though no live record holds them."""
        return len(self._storage.columns) - len(self._storage.kinds())

    def values(self, name: str, limit: int) -> list[tuple[Scalar, int]]:
        """Return an attribute's commonest values with their counts. Spellings of one value count as the oldest."""
        if name not in self._storage.kinds() or self._storage.holds(name, ARRAY):
            return []
        cells = self._storage.cells
        holders = cells.holders(name)
        _, first, counts = np.unique(cells.column(name)[holders], return_index=True, return_counts=True)
        return [
            (cells.value(int(holders[first[at]]), name), int(counts[at])) for at in np.lexsort((first, -counts))[:limit]
        ]

    def answered(self, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the slots that hold an answer for an attribute, the answers as numbers, and the records' hashes."""
        check_targets(self._storage, [name], self._declared)
        cells = self._storage.cells
        slots = teachers(cells, Question((name,), frozenset()), self._kinds_for([name])[0][name])
        return slots, cells.column(name)[slots], self._storage.digests[slots]

    def value(self, slot: int, name: str) -> Scalar:
        """Return a stored value, or None if it is missing."""
        return self._storage.cells.value(slot, name)

    def records(self, slots: Sequence[int], names: Collection[str]) -> list[dict[str, Value]]:
        """Return some attributes of stored records, with None for a missing value."""
        cells = self._storage.cells
        return [{name: cells.value(slot, name) for name in names} for slot in slots]

    def attention(self, name: str) -> tuple[Task, Mapping[str, float]]:
        """Return how an attribute is predicted, and the share of attention that each other attribute gets for it."""
        question = Question((name,), frozenset())
        if self._preset is Preset.PAPER:
            plan = self._plan(question)
            return plan.task, {other: 1 / len(plan.inputs) for other, _ in plan.inputs}
        for snapshot in self._due([question]):
            self.install(snapshot.calibrate())
        model = self._calibrations[question].model
        return model.task, model.shares

    def holding(self, name: str, value: Value) -> np.ndarray:
        """Tell which slots hold a value; None is a missing one. Arrays are compared in single precision."""
        return self._storage.cells.holding(name, value)

    def similar(self, record: Record, limit: int) -> list[tuple[int, float]]:
        """Return the (slot, similarity from 0 to 1) of the most similar records, best first, ties to the newer."""
        asked = None if self._is_empty() else self._lay_out([record], ())
        if asked is None or not asked.forms.any():
            return []
        charge = self._literal_network().charges(asked)
        return most_charged(charge, np.flatnonzero(self._storage.live), limit)

    def classify(self, records: Sequence[Record], attributes: Sequence[str]) -> list[Verdict]:
        """Fill in attributes of each record, ignoring the values given for them."""
        while True:
            verdicts, due = self.attempt(records, attributes)
            if not due:
                return verdicts
            for snapshot in due:
                self.install(snapshot.calibrate())

    def attempt(self, records: Sequence[Record], attributes: Sequence[str]) -> tuple[list[Verdict], list[Snapshot]]:
        """Return what `classify` does if that is quick, or else snapshots for the slow work that must come first.

        Installing the results can reveal a second round, for records that lack an attribute found to matter.
        """
        if self._is_empty():
            return [Verdict([Prediction(name, None, 0.0, []) for name in attributes], [], 0.0, []) for _ in records], []
        asked = self._lay_out(records, attributes)
        unseen = self._unseen(asked)
        if self._preset is Preset.PAPER:
            return self._naming(self._literal_network().classify(asked, attributes), records, unseen), []
        wholes = self._questions(attributes) if records else []
        if due := self._due(wholes):
            return [], due
        asked = asked.with_unknown(unseen)
        routes = self._routes(wholes, asked)
        if due := self._due([question for whole, question, _ in routes if question is not whole]):
            return [], due
        ceilings = {whole: self._calibrations[whole].familiarity.with_unseen(asked, unseen) for whole in wholes}
        answers: list[list[Verdict]] = [[] for _ in records]
        for whole, question, rows in routes:
            calibration = self._calibrations[question]
            calibration.catch_up(self._storage)
            part = asked if len(rows) == len(asked) else asked.take(np.array(rows))
            verdicts = calibration.classify(self._storage.cells, part, ceilings[whole][rows])
            for row, verdict in zip(rows, verdicts, strict=True):
                answers[row].append(verdict)
        for model in (self._calibrations[whole].model for whole in wholes):
            codes = find_unseen(self._storage, asked, model.coded)
            identifiers = model.receptors.identifiers
            unseen = [
                [name for name in (*own, *new) if name not in identifiers]
                for own, new in zip(unseen, codes, strict=True)
            ]
        self._trim({*wholes, *(question for _, question, _ in routes)})
        return self._naming([join_verdicts(verdicts, attributes) for verdicts in answers], records, unseen), []

    def questions(self, attributes: Sequence[str]) -> list[Question]:
        """Return the questions, each with a calibration of its own, that some attributes make for a whole record."""
        if self._is_empty() or self._preset is Preset.PAPER:
            return []
        check_targets(self._storage, attributes, self._declared)
        return self._questions(attributes)

    def routes(self, records: Sequence[Record], attributes: Sequence[str]) -> tuple[Routes, list[Snapshot]]:
        """Return the questions that records need, or else snapshots for the calibrations that can tell."""
        wholes = self.questions(attributes)
        if (due := self._due(wholes)) or not wholes:
            return [], due
        asked = self._lay_out(records, attributes)
        return [route[1:] for route in self._routes(wholes, asked.with_unknown(self._unseen(asked)))], []

    def install(self, calibration: Calibration) -> None:
        """Keep a calibration made from this table's snapshot. It is used only while its plan is the current one."""
        question = calibration.plan.question
        kept = self._calibrations.pop(question, calibration)
        self._calibrations[question] = kept if kept.seen > calibration.seen else calibration

    def _is_empty(self) -> bool:
        return self._storage.size == self._storage.removed

    def _literal_network(self) -> LiteralNetwork:
        self._literal = self._literal or LiteralNetwork(self._storage.cells, self.kinds())
        return self._literal

    def _lay_out(self, records: Sequence[Record], attributes: Sequence[str]) -> Cells:
        check_targets(self._storage, attributes, self._declared)
        return lay_out(self._storage, records, attributes, self.kinds(), self._declared)

    def _unseen(self, asked: Cells) -> list[list[str]]:
        """Return each record's categories that were never stored, and its dates that cannot be read."""
        kinds, category, date = self.kinds().items(), AttributeKind.CATEGORY, AttributeKind.DATE
        unseen = find_unseen(self._storage, asked, [name for name, kind in kinds if kind is category])
        for name in [name for name, kind in kinds if kind is date]:
            for row in find_unreadable(self._storage, asked, name):
                unseen[row].append(name)
        return unseen

    def _naming(self, verdicts: list[Verdict], records: Sequence[Record], unseen: list[list[str]]) -> list[Verdict]:
        """Add to the verdicts these unseen attributes, and those that no stored record holds, in the order given."""
        held = self._storage.kinds().keys()
        for row, (record, names) in enumerate(zip(records, unseen, strict=True)):
            if strange := {*names, *verdicts[row].unseen, *(record.keys() - held - self._declared.keys())}:
                named = [name for name, value in record.items() if name in strange and value is not None]
                verdicts[row] = replace(verdicts[row], unseen=named)
        return verdicts

    def _routes(self, wholes: Sequence[Question], asked: Cells) -> list[tuple[Question, Question, list[int]]]:
        """Return each question that some rows need, after the question for a whole record that it stands in for."""
        return [
            (whole, *route) for whole in wholes for route in split_records(self._calibrations[whole], asked).items()
        ]

    def _questions(self, attributes: Sequence[str]) -> list[Question]:
        numbers = {name for name, kind in self._declared.items() if kind is AttributeKind.NUMBER}
        return split_attributes(self._storage, attributes, numbers)

    def _kinds_for(self, targets: Sequence[str]) -> tuple[dict[str, AttributeKind], frozenset[str]]:
        """Return the kinds, and the names of the declared ones. An ignored target gets its inferred kind."""
        kinds, declared = self.kinds(), frozenset(self._declared)
        for name in targets:
            if kinds[name] is AttributeKind.IGNORED:
                kinds[name], declared = self._storage.kinds()[name], declared - {name}
        return kinds, declared

    def _plan(self, question: Question) -> Plan:
        kinds, declared = self._kinds_for(question.targets)
        planner = self._planners.get(question)
        if planner is None or not planner.is_current(kinds, declared):
            planner = self._planners[question] = Planner(self._storage, question, kinds, declared, self._embed)
        return planner.plan

    def _due(self, questions: Sequence[Question]) -> list[Snapshot]:
        """Return a snapshot for each question that has no current calibration."""
        plans = [plan for plan in map(self._plan, questions) if not self._is_calibrated(plan)]
        return Snapshot.take(self._storage, plans, self._calibrations)

    def _is_calibrated(self, plan: Plan) -> bool:
        known, longest = self._calibrations.get(plan.question), _MEANING_BACKLOG if plan.embed else _LONGEST_BACKLOG
        return known is not None and known.plan == plan and self._storage.size - known.seen <= longest

    def _trim(self, needed: set[Question]) -> None:
        kept = self._calibrations
        for question in needed:
            kept[question] = kept.pop(question)
        for question in [question for question in kept if question not in needed]:
            if len(kept) <= _KEPT_QUESTIONS and sum(other.nbytes for other in kept.values()) <= _KEPT_BYTES:
                break
            del kept[question]
        self._planners = {question: planner for question, planner in self._planners.items() if question in kept}
