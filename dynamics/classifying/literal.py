"""The associative pulsing neural network (APNN) of dissertation section 6.3, in closed form.

An object neuron pulses the faster the more charge its value neurons send it, so ranking by charge comes close
to the order of pulse rates with no simulation.
"""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from .arrays import chunks, footprint, strongest
from .bags import Bags, Postings
from .basis import Question, teachers
from .cells import ARRAY, STRING, Cells
from .kinds import usual_shape
from .texts import Rarity, count_keys
from .values import ALTERNATIVES, EVIDENCE, AttributeKind, Prediction, ScoredValue, Verdict


class _CategorySense:
    """Only an equal value sends charge."""

    def __init__(self, stored: Cells, name: str) -> None:
        self._name, self._keys = name, stored.column(name).copy()

    def charge(self, asked: Cells) -> np.ndarray | float:
        return self._keys == asked.column(self._name)[0]


class _NumberSense:
    """Equation 6-1 with q = 1. A missing value, or one further away than the range, sends nothing."""

    def __init__(self, stored: Cells, name: str, dates: bool = False) -> None:
        self._name, self._dates, self._numbers = name, dates, stored.quantities([name], dates)[:, 0]
        self._range = np.fmax.reduce(self._numbers) - np.fmin.reduce(self._numbers)

    def charge(self, asked: Cells) -> np.ndarray | float:
        distance = np.abs(self._numbers - asked.quantities([self._name], self._dates)[0, 0])
        if self._range > 0:
            return np.fmax(1 - np.minimum(distance, self._range) / self._range, 0)
        size = np.abs(self._numbers)
        return np.fmax(np.divide(size, size + distance, np.ones(len(size)), where=distance != 0), 0)


class _ArraySense:
    """The mean of equation 6-1 over the elements, each first brought into its stored range."""

    def __init__(self, stored: Cells, name: str) -> None:
        arrays = stored.objects(name, ARRAY)
        self._name, self._size = name, len(stored)
        self._shape = usual_shape(list(arrays.values())) if arrays else ()
        self._rows = [row for row, array in arrays.items() if array.shape == self._shape]
        self._levels = np.array([arrays[row].ravel() for row in self._rows], ndmin=2).T.astype(np.float32, order="C")
        self._low = self._levels.min(axis=1)
        self._range = np.maximum(self._levels.max(axis=1) - self._low, np.float32(1e-20))
        self._levels -= self._low[:, None]
        self._levels /= self._range[:, None]
        self._totals = self._levels.sum(axis=0, dtype=float)

    def charge(self, asked: Cells) -> np.ndarray | float:
        array = asked.objects(self._name, ARRAY).get(0)
        if array is None or array.shape != self._shape or not array.size:
            return 0.0
        levels = (array.ravel() - self._low).clip(0, self._range * (self._range > 1e-20)) / self._range
        # |a - b| = a + b - 2 min(a, b), and the minimum is 0 wherever the asked element is at its lowest.
        shared, lit = np.zeros(len(self._rows)), np.flatnonzero(levels)
        for part in chunks(len(lit), max(1, 2**16 // len(self._rows))):
            block = self._levels[lit[part]]
            shared += block.clip(0, levels[lit[part], None], out=block).sum(axis=0)
        charge = np.zeros(self._size)
        charge[self._rows] = 1 - (self._totals + levels.sum(dtype=float) - 2 * shared) / len(levels)
        return charge.round(6).clip(0, 1)


class _TextSense:
    """The cosine of two texts' keys. The dissertation has no text, so this is an extension."""

    def __init__(self, stored: Cells, name: str) -> None:
        counts = count_keys(stored, name)
        self._name, self._rarity, self._postings = name, Rarity(counts.take(stored.holders(name, STRING))), Postings()
        self._postings.add(self._unit(counts))

    def _unit(self, counts: Bags) -> Bags:
        bags = self._rarity.weigh(counts)
        return bags.weighted(bags.weights / np.sqrt(bags.norms)[bags.owners])

    def charge(self, asked: Cells) -> np.ndarray | float:
        (charge,) = self._postings.products(self._unit(count_keys(asked, self._name)))
        return charge.round(6).clip(0, 1)


_SENSES = {
    AttributeKind.CATEGORY: _CategorySense,
    AttributeKind.NUMBER: _NumberSense,
    AttributeKind.DATE: partial(_NumberSense, dates=True),
    AttributeKind.VECTOR: _ArraySense,
    AttributeKind.IMAGE: _ArraySense,
    AttributeKind.TEXT: _TextSense,
}


def most_charged(charge: np.ndarray, slots: np.ndarray, limit: int) -> list[tuple[int, float]]:
    """Return the (slot, charge) of the most charged among some slots."""
    return [(int(slot), float(charge[slot])) for slot in slots[strongest(charge[slots], limit)]]


class LiteralNetwork:
    """The network of a table as it is now. An attribute's sensory field is built when it is first stimulated."""

    def __init__(self, stored: Cells, kinds: Mapping[str, AttributeKind]) -> None:
        self._stored = stored
        self._kinds = {name: kind for name, kind in kinds.items() if kind in _SENSES}
        self._senses: dict[str, _CategorySense | _NumberSense | _ArraySense | _TextSense] = {}
        self.nbytes = 0

    def charges(self, asked: Cells) -> np.ndarray:
        """Return the mean charge that one record's values send to every stored record (equation 6-3)."""
        charge = np.zeros(len(self._stored))
        given = [name for name in self._kinds if asked.forms[0, asked.columns[name]]]
        for name in given:
            if name not in self._senses:
                self._senses[name] = _SENSES[self._kinds[name]](self._stored, name)
                self.nbytes += footprint(self._senses[name])
            charge += self._senses[name].charge(asked)
        return charge / max(len(given), 1)

    def classify(self, asked: Cells, attributes: Sequence[str]) -> list[Verdict]:
        """Give each attribute the value of the most charged record that holds it. Its charge is the confidence."""
        holders = {
            name: teachers(self._stored, Question((name,), frozenset()), self._kinds.get(name)) for name in attributes
        }
        verdicts = []
        for row in chunks(len(asked), 1):
            charge = self.charges(asked.take(row))
            winners = {name: most_charged(charge, slots, EVIDENCE) for name, slots in holders.items()}
            behind = np.unique([slot for matches in winners.values() for slot, _ in matches]).astype(np.intp)
            predictions = [self._winning_value(name, winners[name]) for name in attributes]
            evidence = most_charged(charge, behind, EVIDENCE)
            verdicts.append(Verdict(predictions, evidence, evidence[0][1], []))
        return verdicts

    def _winning_value(self, name: str, winners: list[tuple[int, float]]) -> Prediction:
        best: dict[float, ScoredValue] = {}
        for slot, charge in winners:
            best.setdefault(self._stored.column(name)[slot], ScoredValue(self._stored.value(slot, name), charge))
        winner, *others = best.values()
        return Prediction(name, winner.value, winner.score, others[:ALTERNATIVES])
