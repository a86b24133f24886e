"""The associative pulsing neural network (APNN) of dissertation section 6.3, in closed form.

An object neuron pulses the faster the more charge its value neurons send it, so ranking by charge gives the
order of pulse rates with no simulation.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .arrays import strongest
from .cells import Cells
from .values import ALTERNATIVES, EVIDENCE, AttributeKind, Prediction, ScoredValue, Verdict


def _receptor_charge(stored: np.ndarray, given: float, span: float) -> np.ndarray:
    """Equation 6-1 with q = 1. A missing value, or one further away than the range, sends nothing."""
    distance = np.abs(stored - given)
    if span > 0:
        return np.fmax(1 - distance / span, 0)
    return np.fmax(np.divide(np.abs(stored), np.abs(stored) + distance, np.ones(len(stored)), where=distance != 0), 0)


def object_charges(stored: Cells, kinds: Mapping[str, AttributeKind], asked: Cells) -> Iterator[np.ndarray]:
    """Yield, for each asked record, the mean charge that its values send to every stored one (equation 6-3)."""
    columns = {name: np.ascontiguousarray(stored.numbers[:, stored.columns[name]]) for name in kinds}
    spans = {name: np.nanmax(column) - np.nanmin(column) for name, column in columns.items()}
    for row in range(len(asked)):
        charge = np.zeros(len(stored))
        given = [name for name in kinds if asked.forms[row, asked.columns[name]]]
        for name in given:
            number = asked.numbers[row, asked.columns[name]]
            if kinds[name] is AttributeKind.NUMBER:
                charge += _receptor_charge(columns[name], number, spans[name])
            else:
                charge += columns[name] == number
        yield charge / max(len(given), 1)


def most_charged(charge: np.ndarray, slots: np.ndarray, limit: int) -> list[tuple[int, float]]:
    """Return the (slot, charge) of the most charged among some slots."""
    return [(int(slot), float(charge[slot])) for slot in slots[strongest(charge[slots], limit)]]


def _winning_value(stored: Cells, name: str, winners: list[tuple[int, float]]) -> Prediction:
    best: dict[float, ScoredValue] = {}
    for slot, charge in winners:
        best.setdefault(stored.numbers[slot, stored.columns[name]], ScoredValue(stored.value(slot, name), charge))
    winner, *others = best.values()
    return Prediction(name, winner.value, winner.score, others[:ALTERNATIVES])


def classify_literally(
    stored: Cells, kinds: Mapping[str, AttributeKind], asked: Cells, attributes: Sequence[str]
) -> list[Verdict]:
    """Give each attribute the value of the most charged record that holds it. Its charge is the confidence."""
    holders = {name: stored.holders(name) for name in attributes}
    verdicts = []
    for charge in object_charges(stored, kinds, asked):
        winners = {name: most_charged(charge, slots, EVIDENCE) for name, slots in holders.items()}
        behind = np.unique([slot for matches in winners.values() for slot, _ in matches]).astype(np.intp)
        predictions = [_winning_value(stored, name, winners[name]) for name in attributes]
        verdicts.append(Verdict(predictions, most_charged(charge, behind, EVIDENCE)))
    return verdicts
