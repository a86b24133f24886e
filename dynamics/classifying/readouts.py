"""Readouts: what is learned for a category, for labels or for a number, and how scores become predictions."""

from collections import Counter
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .basis import MOST_CLASSES, Plan, Task
from .cells import STRING, WHOLE, Cells, is_true
from .confidence import default_contrast, default_curves, fit_contrast, fit_curve, label_chances
from .dates import DateFormat
from .values import ALTERNATIVES, AttributeKind, Prediction, Scalar, ScoredValue

DIGITS = 4
"""Decimals of a confidence or similarity."""

_THRESHOLD = 0.45
"""Just under even odds, a label is missed less often at next to no cost in Hamming loss."""
TOLERANCE = 0.25
"""A predicted number counts as right within this many standard deviations of its attribute."""
_BANDS = np.arange(-2, 3)
_PRIOR_NEIGHBOURS = 16
_FEWEST_FOR_OUTLIERS = 16
_OUTLYING = 5
"""A number is an outlier if it lies beyond nearly all the others by this many times their range."""


@dataclass(frozen=True)
class Response:
    """The network's response to a batch: scores, and each question's most active records as rows of matrices."""

    scores: np.ndarray
    stored: Cells
    slots: np.ndarray
    influences: np.ndarray
    residuals: np.ndarray
    familiarity: np.ndarray


class Readout(Protocol):
    def targets(self, cells: Cells) -> np.ndarray:
        """Return the scores that records should get."""
        ...

    def calibrate(self, held_out: np.ndarray, targets: np.ndarray) -> None:
        """Fit confidences to the scores that records got while left out."""
        ...

    def predict(self, response: Response) -> list[list[Prediction]]: ...


def _doubted(chances: np.ndarray, familiarity: np.ndarray, outcomes: int) -> np.ndarray:
    """Move chances towards those of a blind guess, as far as the record is unfamiliar."""
    return familiarity * chances + (1 - familiarity) / max(outcomes, 2)


class CategoryReadout:
    """One score for each common class of the basis. Any other class gets the influence of its active records."""

    def __init__(self, basis: Cells, name: str) -> None:
        self._name = name
        keys, rows, counts = np.unique(basis.column(name), return_index=True, return_counts=True)
        common = np.argsort(-counts, kind="stable")[:MOST_CLASSES]
        self._keys, self._values = keys[common], [basis.value(row, name) for row in rows[common]]
        spellings = Counter((basis.column(name)[row], text) for row, text in basis.objects(name, STRING).items())
        usual = {key: text for (key, text), _ in reversed(spellings.most_common())}
        self._values = [usual.get(key, value) for key, value in zip(self._keys, self._values, strict=True)]
        self._contrast = default_contrast(len(common))

    def targets(self, cells: Cells) -> np.ndarray:
        return (cells.column(self._name)[:, None] == self._keys).astype(float)

    def calibrate(self, held_out: np.ndarray, targets: np.ndarray) -> None:
        self._contrast = fit_contrast(held_out, targets)

    def predict(self, response: Response) -> list[list[Prediction]]:
        keys = response.stored.column(self._name)[response.slots]
        unknown = ~(keys[..., None] == self._keys).any(axis=2)
        predictions = []
        for index, scores in enumerate(response.scores):
            values = self._values
            if unknown[index].any():
                _, first, members = np.unique(keys[index, unknown[index]], return_index=True, return_inverse=True)
                slots = response.slots[index, unknown[index]][first]
                values = values + [response.stored.value(slot, self._name) for slot in slots]
                scores = np.append(scores, np.bincount(members, response.influences[index, unknown[index]]))
            chances = _doubted(self._contrast.chances(scores), response.familiarity[index], len(scores))
            chances = chances.round(DIGITS).tolist()
            ranked = (-scores.round(6)).argsort(kind="stable")[: ALTERNATIVES + 1].tolist()
            best, *others = (ScoredValue(values[place], chances[place]) for place in ranked)
            predictions.append([Prediction(self._name, best.value, best.score, others)])
        return predictions


class LabelReadout:
    """A label fires above a common threshold. The likeliest always does if every record of the basis has one."""

    def __init__(self, basis: Cells, names: tuple[str, ...]) -> None:
        self._names = names
        self._types: list[type] = [type(basis.value(0, name)) for name in names]
        self._always_one = bool(self.targets(basis).any(axis=1).all())
        self._curves = default_curves(len(names))

    def targets(self, cells: Cells) -> np.ndarray:
        return is_true(cells.numbers.take([cells.columns[name] for name in self._names], axis=1)).astype(float)

    def calibrate(self, held_out: np.ndarray, targets: np.ndarray) -> None:
        self._curves = np.array([fit_curve(*label) for label in zip(held_out.T, targets.T, strict=True)])

    def predict(self, response: Response) -> list[list[Prediction]]:
        chances = label_chances(response.scores, self._curves).round(9)
        fired = (chances >= _THRESHOLD) | (self._always_one & (chances == chances.max(axis=1, keepdims=True)))
        confidences = _doubted(np.where(fired, chances, 1 - chances), response.familiarity[:, None], 2).round(DIGITS)
        return [
            [
                Prediction(name, kind(fires), confidence, [ScoredValue(kind(not fires), round(1 - confidence, DIGITS))])
                for name, kind, fires, confidence in zip(self._names, self._types, *row, strict=True)
            ]
            for row in zip(fired.tolist(), confidences.tolist(), strict=True)
        ]


class NumberReadout:
    """The confidence is the share of the active records that were themselves predicted within the tolerance.

    The alternatives are the middles of the adjacent bands of the same width, scored in the same way.
    An outlier is learned as the nearest usual number, and counts in full only where outliers lead the response.
    """

    def __init__(self, basis: Cells, name: str, dates: bool) -> None:
        self._name = name
        self._format = DateFormat(basis.objects(name, STRING).values()) if dates else None
        self._edges = _usual_edges(basis.column(name))
        numbers = self._clipped(basis.column(name))
        self._mean, self.deviation = numbers.mean(), numbers.std() or abs(numbers[0]) or 1.0
        self._range = numbers.min(), numbers.max()
        self._whole = bool((basis.forms[:, basis.columns[name]] == WHOLE).all()) and self.deviation > 5
        self._usual = self._bands(self.targets(basis)[:, 0]) / (len(basis) + 1)

    def targets(self, cells: Cells) -> np.ndarray:
        return ((self._clipped(cells.column(self._name))[:, None] - self._mean) / self.deviation).clip(-1e30, 1e30)

    def _clipped(self, numbers: np.ndarray) -> np.ndarray:
        low, high = self._edges
        nearest = numbers.clip(low, high)
        return np.where(np.abs(numbers - nearest) > _OUTLYING * (high - low), nearest, numbers)

    @staticmethod
    def _bands(errors: np.ndarray) -> np.ndarray:
        return (np.rint(errors / (2 * TOLERANCE))[..., None] == _BANDS).sum(axis=-2)

    def calibrate(self, held_out: np.ndarray, targets: np.ndarray) -> None:
        self._usual = self._bands((targets - held_out)[:, 0]) / (len(targets) + 1)

    def _value(self, number: float) -> Scalar:
        """Drop the digits that mean nothing beside the attribute's spread."""
        if self._format:
            return self._format.write(number)
        return round(number) if self._whole else round(number, 5 - int(np.log10(self.deviation)))

    def predict(self, response: Response) -> list[list[Prediction]]:
        nearby = response.stored.column(self._name)[response.slots]
        lows, highs = np.minimum(nearby.min(axis=1), self._range[0]), np.maximum(nearby.max(axis=1), self._range[1])
        excess = nearby - self._clipped(nearby)
        outlying, influences = excess != 0, response.influences
        two_lead = np.take_along_axis(outlying, influences.argsort(axis=1)[:, -2:], axis=1).all(axis=1)
        restored = (influences * excess).sum(axis=1) * (two_lead | ((influences * outlying).sum(axis=1) > 0.5))
        numbers = (self._mean + self.deviation * response.scores[:, 0] + restored).clip(lows, highs)
        counts = self._bands(response.residuals[..., 0]) + _PRIOR_NEIGHBOURS * self._usual
        counts[np.abs(restored) > TOLERANCE * self.deviation] = 0  # No residual measures the error of that part.
        chances = (response.familiarity[:, None] * counts / (nearby.shape[1] + _PRIOR_NEIGHBOURS)).round(DIGITS)
        predictions = []
        for number, low, high, row in zip(numbers, lows, highs, chances.tolist(), strict=True):
            middles = (number + 2 * TOLERANCE * self.deviation * _BANDS).tolist()
            bands = list(zip(middles, row, strict=True))
            best = ScoredValue(self._value(float(number)), bands.pop(len(bands) // 2)[1])
            others = [
                ScoredValue(self._value(middle), chance) for middle, chance in bands if chance and low <= middle <= high
            ]
            others.sort(key=lambda band: -band.score)
            predictions.append([Prediction(self._name, best.value, best.score, others)])
        return predictions


def _usual_edges(numbers: np.ndarray) -> tuple[float, float]:
    """Return the range of all but the few highest and lowest numbers, or no bounds if that says too little."""
    ordered, few = np.sort(numbers).tolist(), 1 + len(numbers) // 50
    if len(ordered) < _FEWEST_FOR_OUTLIERS or ordered[few] == ordered[-1 - few]:
        return -np.inf, np.inf
    return ordered[few], ordered[-1 - few]


def make_readout(plan: Plan, task: Task, basis: Cells) -> Readout:
    names = plan.question.targets
    if task is Task.LABELS:
        return LabelReadout(basis, names)
    if task is Task.NUMBER:
        return NumberReadout(basis, names[0], plan.kind is AttributeKind.DATE)
    return CategoryReadout(basis, names[0])
