"""How much an asked record is like the stored ones: 1 for an ordinary record, and towards 0 for a strange one."""

import numpy as np

from .cells import STRING, Cells
from .model import Model
from .receptors import CODE_LENGTH
from .texts import stems_of

_TOLERATED = 0.5
"""An excess of this much costs nothing, and one of twice as much halves the familiarity."""
_USUAL_SPACING = 0.99
_LEAST_SPACING = 0.25
"""As a share of a code's squared length. Records that repeat exactly would otherwise make any other strange."""
_SMALL_SAMPLE = 8
"""The range of n numbers is taken to be wider by this many nths than it has been seen to be."""


def _familiarity(excess: np.ndarray) -> np.ndarray:
    return 1 / (1 + (np.minimum(np.maximum(excess, _TOLERATED), 1e9) / _TOLERATED - 1) ** 2)


def _excess(number: float, low: float, high: float) -> float:
    """Return how many ranges a number lies outside a range. Below a positive range, ratios count too."""
    linear = max(low - number, number - high, 0) / (high - low)
    return max(linear, np.log(low / number) / max(np.log(high / low), 1e-9)) if 0 < number < low else linear


class Familiarity:
    """Judges a record by its numbers' ranges, its new categories and words, and its distance from the nearest."""

    def __init__(self, model: Model, basis: Cells) -> None:
        self._shares, self._rarities = model.shares, model.receptors.rarities
        self._numbers = model.receptors.numbers
        numbers = basis.quantities(self._numbers)
        self._low, self._high = np.nanmin(numbers, axis=0), np.nanmax(numbers, axis=0)
        self._slack = 1 + _SMALL_SAMPLE / (~np.isnan(numbers)).sum(axis=0)
        spacing = np.quantile(model.spacings, _USUAL_SPACING, method="higher")
        self._spacing = max(float(spacing), _LEAST_SPACING * CODE_LENGTH**2)
        self._names, self._weights = list(model.shares), np.array(list(model.shares.values()))
        self._surprises = self._weights * [(1 - self._novelty(basis, name)) ** 4 for name in self._names]
        self._places = {name: place for place, name in enumerate(self._names)}
        self._wordy = [] if model.receptors.uses_meaning else list(self._rarities)

    def _novelty(self, basis: Cells, name: str) -> float:
        """Estimate how often a new record has a value, or a text all of whose words, no earlier one had."""
        if name in self._rarities:
            return self._rarities[name].novelty
        counts = np.unique(basis.column(name)[basis.holders(name)], return_counts=True)[1]
        return (counts == 1).sum() / counts.sum()

    def with_unseen(self, asked: Cells, unseen: list[list[str]]) -> np.ndarray:
        """Return what is left of each record's familiarity, given the attributes whose values were never stored."""
        left = np.ones(len(asked))
        for row, names in enumerate(unseen):
            if places := [self._places[name] for name in names if name in self._places]:
                given = ~asked.take(slice(row, row + 1)).lacking(self._names)[0]
                given[places] = True
                left[row] = max(1 - self._surprises[places].sum() / self._weights[given].sum(), 0)
        return left

    def judge(
        self, asked: Cells, stored: Cells, slots: np.ndarray, distances: np.ndarray
    ) -> tuple[np.ndarray, list[list[str]]]:
        """Return each record's familiarity, and its attributes whose values are unlike any stored.

        `slots` are its nearest records, and `distances` their squared distances. They speak for the records that are
        not in the basis.
        """
        lacking = asked.lacking(self._names) @ self._weights
        familiarity = _familiarity(distances[:, 0] / (self._spacing + lacking * CODE_LENGTH**2) - 1)
        strange: list[list[str]] = [[] for _ in range(len(asked))]
        for name in self._wordy:
            for row in asked.holders(name, STRING).tolist():
                if not self._rarities[name].knows_any(stems := stems_of(asked.take(slice(row, row + 1)), name)):
                    strange[row] += [] if np.isin(stems, stems_of(stored.take(slots[row]), name)).any() else [name]
        if any(strange):
            familiarity = np.minimum(familiarity, self.with_unseen(asked, strange))
        numbers = asked.quantities(self._numbers)
        for row, place in zip(*np.nonzero((numbers < self._low) | (numbers > self._high)), strict=True):
            name, number = self._numbers[place], float(numbers[row, place])
            nearby = stored.numbers_at(slots[row], name)
            low, high = nearby.min(initial=self._low[place]), nearby.max(initial=self._high[place])
            own = _familiarity(_excess(number, low, high) / self._slack[place])
            familiarity[row] = min(familiarity[row], own)
            strange[row] += [name] if own < 0.5 else []
        return familiarity, strange
