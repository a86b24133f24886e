"""Measuring how well an attribute is predicted, on stored records that are held out in turn."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import scramble
from .basis import Task
from .cells import Cells
from .dates import DAY
from .readouts import DIGITS, TOLERANCE
from .table import RecordTable
from .values import AttributeKind, Prediction, Record, RecordError, Scalar

_FOLDS = 5
_ENOUGH_TESTED, _LARGEST_FOLD = 2_000, 4_000
_SHUFFLED_RECORDS, _SHUFFLED_ATTRIBUTES = 400, 24
_BANDS = 10
_FEWEST_DISTINCT, _MOST_COPIES = 20, 3
"""Equal records are taken for copies in a table with this many distinct ones, that repeat at most so often."""


@dataclass(frozen=True)
class ClassScore:
    """How one value was predicted. `precision` is None if it never was."""

    value: Scalar
    count: int
    recall: float
    precision: float | None


@dataclass(frozen=True)
class ConfidenceBand:
    """The predictions with about the same confidence: its mean, and the share of them that were right."""

    confidence: float
    right: float
    count: int


@dataclass(frozen=True)
class Importance:
    """How far the accuracy falls, or the error rises, when an attribute's values are shuffled among the records."""

    attribute: str
    loss: float


@dataclass(frozen=True)
class Evaluation:
    """The scores of predictions for `tested` held-out records.

    A category has an `accuracy` and `classes`. A number has an `error`, the mean absolute one; a date's is in days.
    The `baseline` is the accuracy of always giving the commonest value, or the error of always giving the median.
    """

    attribute: str
    tested: int
    accuracy: float | None
    error: float | None
    baseline: float
    classes: list[ClassScore]
    calibration: list[ConfidenceBand]
    calibration_error: float
    importance: list[Importance]


def evaluate(table: RecordTable, name: str, without: Collection[str] = ()) -> Evaluation:
    """Cross-validate an attribute. A large table stops after the folds that test enough records."""
    slots, answers, digests = table.answered(name)
    if unknown := [other for other in without if other not in table.kinds()]:
        raise RecordError(f"No stored record holds the attribute {unknown[0]!r}.")
    folds = _folds(answers, digests)
    if len(folds) < 2:
        raise RecordError(f"Evaluating {name!r} needs at least two stored records that hold it.")
    declared = {other: AttributeKind.IGNORED for other in without if other != name}
    tested: list[int] = []
    predictions: list[Prediction] = []
    losses: Counter[str] = Counter()
    task, inputs, shuffled, planned = None, [], 0, min(len(slots), max(_ENOUGH_TESTED, len(folds[0])))
    for fold in folds:
        rest = table.copy(np.delete(slots, fold), declared)
        if task is None:
            task, shares = rest.attention(name)
            inputs = sorted(shares, key=lambda other: -shares[other])[:_SHUFFLED_ATTRIBUTES]
            # Every fold must predict in the same way.
            declared[name] = AttributeKind.CATEGORY if task is Task.CATEGORY else _measured_kind(table, slots, name)
        held = rest.kinds()
        records = table.records(slots[fold].tolist(), held)
        predicted = _predict(rest, records, name)
        count = min(len(fold), -(-_SHUFFLED_RECORDS * len(fold) // planned))
        before = _misses(predicted[:count], answers[fold[:count]], task).sum()
        for other in held.keys() & inputs:
            mixed = [record | {other: records[-1 - row][other]} for row, record in enumerate(records[:count])]
            losses[other] += _misses(_predict(rest, mixed, name), answers[fold[:count]], task).sum() - before
        tested, predictions, shuffled = tested + fold.tolist(), predictions + predicted, shuffled + count
        if len(tested) >= _ENOUGH_TESTED:
            break
    truth, is_number = answers[tested], task is Task.NUMBER
    unit = DAY if declared[name] is AttributeKind.DATE else 1
    misses = _misses(predictions, truth, task)
    right = misses <= TOLERANCE * answers.std() if is_number else misses == 0
    bands = _bands(np.array([each.confidence for each in predictions]), right)
    commonest = np.unique(truth, return_counts=True)[1].max()
    ranked = sorted(losses, key=lambda other: (-losses[other], other))
    return Evaluation(
        attribute=name,
        tested=len(tested),
        accuracy=None if is_number else _rounded(right.mean()),
        error=_rounded(misses.mean() / unit) if is_number else None,
        baseline=_rounded(np.abs(truth - np.median(truth)).mean() / unit if is_number else commonest / len(truth)),
        classes=[] if is_number else _class_scores(table, name, slots[tested], truth, _keys(predictions)),
        calibration=bands,
        calibration_error=_rounded(sum(band.count * abs(band.confidence - band.right) for band in bands) / len(truth)),
        importance=[Importance(other, _rounded(losses[other] / shuffled / unit)) for other in ranked],
    )


def _folds(answers: np.ndarray, digests: np.ndarray) -> list[np.ndarray]:
    """Deal rows into folds with a like mix of answers, each in random order. Copies of a record stay together."""
    _, first, units = np.unique(digests, return_index=True, return_inverse=True)
    if len(first) < _FEWEST_DISTINCT or len(digests) > _MOST_COPIES * len(first):
        first = units = np.arange(len(digests))
    count = min(max(_FOLDS, -(-len(digests) // _LARGEST_FOLD)), len(first))
    random = scramble(digests + np.arange(len(digests), dtype=np.uint64))
    dealt = np.lexsort((random[first], answers[first])).argsort()[units] % count
    order = scramble(random).argsort()
    return [order[dealt[order] == fold] for fold in range(min(count, _FOLDS))]


def _measured_kind(table: RecordTable, slots: np.ndarray, name: str) -> AttributeKind:
    is_date = isinstance(table.value(int(slots[0]), name), str)
    return AttributeKind.DATE if is_date else AttributeKind.NUMBER


def _predict(table: RecordTable, records: Sequence[Record], name: str) -> list[Prediction]:
    return [verdict.predictions[0] for verdict in table.classify(records, [name])]


def _keys(predictions: Sequence[Prediction]) -> np.ndarray:
    return Cells.of([{"": each.value} for each in predictions], {"": 0}).column("")


def _misses(predictions: Sequence[Prediction], truth: np.ndarray, task: Task | None) -> np.ndarray:
    """Return each absolute error of a number, or 1 for each wrong category."""
    keys = _keys(predictions)
    return np.abs(keys - truth) if task is Task.NUMBER else (keys != truth).astype(float)


def _bands(confidences: np.ndarray, right: np.ndarray) -> list[ConfidenceBand]:
    bands = np.minimum(confidences * _BANDS, _BANDS - 1).astype(int)
    members = (bands == band for band in np.unique(bands))
    return [
        ConfidenceBand(_rounded(confidences[at].mean()), _rounded(right[at].mean()), int(at.sum())) for at in members
    ]


def _class_scores(
    table: RecordTable, name: str, slots: np.ndarray, truth: np.ndarray, predicted: np.ndarray
) -> list[ClassScore]:
    scores = []
    for key, row, count in zip(*np.unique(truth, return_index=True, return_counts=True), strict=True):
        claimed = predicted == key
        hits = (truth[claimed] == key).sum()
        precision = _rounded(hits / claimed.sum()) if claimed.any() else None
        scores.append(ClassScore(table.value(int(slots[row]), name), int(count), _rounded(hits / count), precision))
    return sorted(scores, key=lambda score: (-score.count, str(score.value)))


def _rounded(number: Any) -> float:
    return float(f"{number:.{DIGITS}g}")
