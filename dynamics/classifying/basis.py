"""Which records a calibration is computed from: a function of the live records that seldom changes."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np

from .arrays import scramble
from .cells import Cells, is_true
from .storage import Storage
from .values import AttributeKind, Embed

FIRST_RUNG = 128
LARGEST_BASIS, LARGEST_IMAGE_BASIS = 4096, 1024
MOST_CLASSES = 256
"""Further classes are judged by the most active records alone."""

_MOST_WHOLE_CATEGORIES = 20
_FEWEST_OF_CLASS, _FEWEST_OF_ATTRIBUTE = 8, 2
_RESERVED = 8
_LONGEST_CATCH_UP = 64
_LARGEST_BASIS_CELLS = 2**22
_MEASURED = (AttributeKind.NUMBER, AttributeKind.DATE)


class Task(Enum):
    CATEGORY = auto()
    LABELS = auto()
    NUMBER = auto()


@dataclass(frozen=True)
class Question:
    """Attributes that are judged together, and those that may not be used to judge them."""

    targets: tuple[str, ...]
    left_out: frozenset[str]
    needed: frozenset[str] = frozenset()
    """If there are any, only records that hold one of these attributes are learned from."""
    task: Task | None = None
    """Set for a question with fewer attributes than another, whose task it keeps."""


@dataclass(frozen=True)
class Plan:
    """All that a calibration depends on. `basis` is the bytes of an array of slots, in seeded random order."""

    question: Question
    task: Task
    kind: AttributeKind
    inputs: tuple[tuple[str, AttributeKind], ...]
    declared: frozenset[str]
    basis: bytes
    embed: Embed | None


def rung(count: int) -> int:
    """Return the highest rung, up to `count`, of a ladder that takes single steps at first, then grows by a quarter."""
    reached = min(count, FIRST_RUNG)
    while reached >= FIRST_RUNG and reached + reached // 4 <= count:
        reached += reached // 4
    return reached


def teachers(cells: Cells, question: Question, kind: AttributeKind | None) -> np.ndarray:
    """Return the rows that hold an answer to a question."""
    name = question.targets[0]
    answers = cells.quantities([name], kind is AttributeKind.DATE)[:, 0] if kind in _MEASURED else cells.column(name)
    rows = ~np.isnan(answers)
    if question.needed:
        rows &= ~cells.lacking(question.needed).all(axis=1)
    return rows.nonzero()[0]


def _random_ranks(digests: np.ndarray) -> np.ndarray:
    """Draw a number for each record from its content, and from how many equal ones came before it."""
    order = digests.argsort(kind="stable")
    copies = np.empty(len(order), np.uint64)
    copies[order] = np.arange(len(order)) - digests[order].searchsorted(digests[order])
    return scramble(digests + copies)


def _passes_power_of_two(before: Any, after: Any) -> Any:
    """Tell whether a count, or each in an array, has gained a binary digit."""
    return (before ^ after) > before


class Planner:
    """Keeps the plan for one question current, at next to no cost while records are only added.

    The basis is drawn from the oldest `rung(count)` records. That window stretches to hold at least a quarter of
    the records of each attribute, class and label, and a few of each are sure to be drawn. So additions move the
    plan only when the count reaches a rung or one of those counts reaches a power of two.
    """

    def __init__(
        self,
        storage: Storage,
        question: Question,
        kinds: dict[str, AttributeKind],
        declared: frozenset[str],
        embed: Embed | None,
    ) -> None:
        self._storage, self._question, self._kinds, self._declared = storage, question, kinds, declared
        unused = {*question.targets, *question.left_out}
        self._inputs = {
            name: kind for name, kind in kinds.items() if name not in unused and kind is not AttributeKind.IGNORED
        }
        self._seen, self._removed = storage.size, storage.removed
        self._kind = kinds[question.targets[0]]
        slots = teachers(storage.cells, question, self._kind)
        keys = storage.cells.column(question.targets[0])[slots]
        classes, members, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        self._task = self._choose_task(classes)
        traits = self._traits(storage.cells)[slots]
        self._count, self._trait_counts = len(slots), traits.sum(axis=0)
        self._class_counts: Counter[float] = Counter()
        groups = [(np.flatnonzero(trait), _FEWEST_OF_ATTRIBUTE) for trait in traits.T[: len(self._inputs)]]
        groups += [(np.flatnonzero(trait), _FEWEST_OF_CLASS) for trait in traits.T[len(self._inputs) :]]
        if self._task is Task.CATEGORY:
            self._class_counts.update(dict(zip(classes.tolist(), sizes.tolist(), strict=True)))
            if (sizes >= _FEWEST_OF_CLASS).sum() <= MOST_CLASSES:
                common = np.flatnonzero(sizes >= _FEWEST_OF_CLASS)
                groups += [(np.flatnonzero(members == index), _FEWEST_OF_CLASS) for index in common]
        basis = self._draw(slots, [rows for rows, fewest in groups if len(rows) >= fewest])
        held = np.count_nonzero(storage.cells.forms[basis], axis=0)
        inputs = tuple((name, kind) for name, kind in self._inputs.items() if held[storage.columns[name]])
        has_text = any(kind is AttributeKind.TEXT for _, kind in inputs)
        self.plan = Plan(
            question, self._task, self._kind, inputs, declared, basis.tobytes(), embed if has_text else None
        )

    def _choose_task(self, classes: np.ndarray) -> Task:
        name, *others = self._question.targets
        if others or self._question.task:
            return self._question.task or Task.LABELS
        few_whole = len(classes) <= _MOST_WHOLE_CATEGORIES and not (classes % 1).any()
        is_number = self._kind in _MEASURED and (name in self._declared or not few_whole)
        return Task.NUMBER if is_number else Task.CATEGORY

    def _traits(self, cells: Cells) -> np.ndarray:
        """Tell which inputs each row holds and which labels it carries."""
        held = ~cells.lacking(self._inputs)
        if self._task is not Task.LABELS:
            return held
        labels = [cells.columns[name] for name in self._question.targets]
        return np.hstack([held, is_true(cells.numbers.take(labels, axis=1))])

    def _draw(self, slots: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
        window = max([rung(len(slots)), *(rows[max(2 ** (len(rows).bit_length() - 2), 2) - 1] + 1 for rows in groups)])
        ranks = _random_ranks(self._storage.digests[slots[:window]])
        largest = LARGEST_IMAGE_BASIS if AttributeKind.IMAGE in self._inputs.values() else LARGEST_BASIS
        largest = min(largest, _LARGEST_BASIS_CELLS // max(len(self._inputs), 1))
        reserved = np.zeros(window, bool)
        for rows in groups if window > largest else ():
            rows = rows[: rows.searchsorted(window)]
            if len(rows) >= _RESERVED:
                rows = rows[ranks[rows].argpartition(_RESERVED - 1)[:_RESERVED]]
            reserved[rows] = True
        drawn = np.lexsort((ranks, ~reserved))[:largest]
        return slots[drawn[ranks[drawn].argsort()]]

    def is_current(self, kinds: dict[str, AttributeKind], declared: frozenset[str]) -> bool:
        """Count the records added since the last call, and tell whether the plan is sure to be unchanged."""
        storage = self._storage
        if (storage.removed, kinds, declared) != (self._removed, self._kinds, self._declared):
            return False
        if storage.size == self._seen:
            return True
        if storage.size > self._seen + _LONGEST_CATCH_UP:
            return False
        added = storage.cells.take(slice(self._seen, None))
        added = added.take(teachers(added, self._question, self._kind))
        keys = Counter(added.column(self._question.targets[0]).tolist() if self._task is Task.CATEGORY else ())
        trait_counts = self._trait_counts + self._traits(added).sum(axis=0)
        if (
            rung(self._count + len(added)) != rung(self._count)
            or np.count_nonzero(_passes_power_of_two(self._trait_counts, trait_counts))
            or any(_passes_power_of_two(self._class_counts[key], self._class_counts[key] + keys[key]) for key in keys)
        ):
            return False
        self._seen, self._count, self._trait_counts = storage.size, self._count + len(added), trait_counts
        self._class_counts.update(keys)
        return True
