"""The record table: what a memory keeps in RAM to compare and classify records."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from ..preset import Preset
from .basis import Plan, Planner, Question
from .cells import ARRAY, FRACTION, WHOLE, Cells
from .forms import Census, check_asked, count_forms, is_blank
from .literal import LiteralNetwork, most_charged
from .network import Calibration, Snapshot
from .routing import join_verdicts, split_attributes, split_records
from .storage import Storage
from .values import AttributeKind, Prediction, Record, RecordError, Value, Verdict

_KEPT_QUESTIONS = 32
_KEPT_BYTES = 2**28
"""Beyond either limit, the least recently used calibrations that the last request did not need are dropped."""
_LONGEST_BACKLOG = 1024
"""With more new records than this, a calibration is offered to the caller instead of catching up in `classify`."""


class RecordTable:
    """Records in numbered slots. Answers depend on the live records, their order and the settings alone.

    Not thread-safe. `classify` calibrates when it must, which can take seconds. To do that outside a lock,
    `attempt` under the lock, call `calibrate` on each snapshot without it, and `install` the results under it.
    """

    def __init__(self) -> None:
        self._storage = Storage()
        self._preset = Preset.DEFAULT
        self._declared: dict[str, AttributeKind] = {}
        self._literal: LiteralNetwork | None = None
        self._planners: dict[Question, Planner] = {}
        self._calibrations: dict[Question, Calibration] = {}

    @property
    def nbytes(self) -> int:
        """An estimate of the memory held."""
        parts = [self._storage, self._literal, *self._calibrations.values()]
        return sum(part.nbytes for part in parts if part)

    def configure(self, preset: Preset, kinds: Mapping[str, AttributeKind]) -> None:
        """Set the preset and all declared kinds. A value that does not fit its declared kind counts as missing."""
        if (preset, kinds) != (self._preset, self._declared):
            self._preset, self._literal = preset, None
            self._declared = {name: AttributeKind(kind) for name, kind in kinds.items()}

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
        return {name: self._declared.get(name, kind) for name, kind in self._storage.kinds().items()}

    def census(self) -> Census:
        """Count the forms of each attribute's values."""
        return self._storage.census()

    @property
    def spent_attributes(self) -> int:
        """How many attributes still take up room though no live record holds them."""
        return len(self._storage.columns) - len(self._storage.kinds())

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
            return [Verdict([Prediction(name, None, 0.0, []) for name in attributes], []) for _ in records], []
        asked = self._lay_out(records, attributes)
        if self._preset is Preset.PAPER:
            return self._literal_network().classify(asked, attributes), []
        current = cache(self._current)
        wholes, routes = self._questions(attributes) if records else [], []
        for whole in wholes:
            routes += split_records(calibration, asked).items() if (calibration := current(whole)) else [(whole, [])]
        if due := [question for question, _ in routes if not current(question)]:
            return [], Snapshot.take(self._storage, [self._plan(question) for question in due])
        answers: list[list[Verdict]] = [[] for _ in records]
        for question, rows in routes:
            calibration = self._calibrations[question]
            calibration.catch_up(self._storage)
            verdicts = calibration.classify(self._storage.cells, asked.take(np.array(rows)))
            for row, verdict in zip(rows, verdicts, strict=True):
                answers[row].append(verdict)
        self._trim({*wholes, *(question for question, _ in routes)})
        return [join_verdicts(verdicts, attributes) for verdicts in answers], []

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
        storage = self._storage
        for name in attributes:
            if name not in storage.kinds():
                raise RecordError(f"No stored record holds the attribute {name!r}.")
            if storage.holds(name, ARRAY):
                raise RecordError(f"Attribute {name!r} holds vectors or images, which cannot be asked for.")
            if self._declared.get(name) is AttributeKind.NUMBER and not storage.holds(name, FRACTION, WHOLE):
                raise RecordError(f"Attribute {name!r} is declared a number, but no stored record holds one for it.")
        ignored = {name for name, kind in self._declared.items() if kind is AttributeKind.IGNORED}.union(attributes)
        kinds = self.kinds()
        given = [self._usable(record, kinds, ignored) for record in records]
        check_asked(storage.census(), count_forms(given), self._declared)
        return Cells.of(given, storage.columns)

    @staticmethod
    def _usable(record: Record, kinds: Mapping[str, AttributeKind], ignored: set[str]) -> Record:
        """Return the values to judge a record by. One that names only unknown attributes has been mistyped."""
        names = [name for name in record if name not in ignored]
        if kinds.keys().isdisjoint(names) and any(record[name] is not None for name in names):
            listed = ", ".join(map(repr, names[:5]))
            raise RecordError(f"No stored record holds any of the attributes given: {listed}.")
        return {
            name: value
            for name, value in record.items()
            if name in kinds
            and name not in ignored
            and not (isinstance(value, str) and kinds[name] is not AttributeKind.CATEGORY and is_blank(value))
        }

    def _questions(self, attributes: Sequence[str]) -> list[Question]:
        numbers = {name for name, kind in self._declared.items() if kind is AttributeKind.NUMBER}
        return split_attributes(self._storage, attributes, numbers)

    def _plan(self, question: Question) -> Plan:
        kinds, declared = self.kinds(), frozenset(self._declared)
        for name in question.targets:
            if kinds[name] is AttributeKind.IGNORED:
                kinds[name], declared = self._storage.kinds()[name], declared - {name}
        planner = self._planners.get(question)
        if planner is None or not planner.is_current(kinds, declared):
            planner = self._planners[question] = Planner(self._storage, question, kinds, declared)
        return planner.plan

    def _current(self, question: Question) -> Calibration | None:
        calibration = self._calibrations.get(question)
        if calibration is None or self._storage.size - calibration.seen > _LONGEST_BACKLOG:
            return None
        return calibration if calibration.plan == self._plan(question) else None

    def _trim(self, needed: set[Question]) -> None:
        kept = self._calibrations
        for question in needed:
            kept[question] = kept.pop(question)
        for question in [question for question in kept if question not in needed]:
            if len(kept) <= _KEPT_QUESTIONS and sum(other.nbytes for other in kept.values()) <= _KEPT_BYTES:
                break
            del kept[question]
        self._planners = {question: planner for question, planner in self._planners.items() if question in kept}
