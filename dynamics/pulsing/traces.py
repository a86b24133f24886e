"""Neurons' activation over time, drawn from the events of a recall."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .network import Ids, Label
from .neuron import BEAT_MS, REFRACTION_MS, RELAXATION_MS, Floats, NeuronState, charging, refraction, relaxed

SAMPLE_MS = 5.0


class Sample(NamedTuple):
    """A neuron at one moment. Rest is 0, and a new neuron's threshold is 1."""

    at_ms: float
    activation: float
    state: NeuronState


class Trace(NamedTuple):
    """One neuron, every SAMPLE_MS from the first pulse until all have come to rest."""

    word: str
    cell: int | None
    samples: list[Sample]


class History:
    """The charges and pulses of one recall."""

    def __init__(self) -> None:
        self._beats: dict[float, tuple[Ids, Floats, Floats]] = {}
        self._pulses: dict[int, set[float]] = {}

    def charged(self, end: float, neurons: Ids, level: Floats, kept: Floats) -> None:
        """Note the level that a beat brought some neurons to, in order of id, and the charge they keep."""
        self._beats[end] = neurons, level, kept

    def pulsed(self, now: float, neuron: int) -> None:
        """Note a pulse."""
        self._pulses.setdefault(neuron, set()).add(now)

    def traces(self, limit: int, labels: Callable[[Sequence[int]], list[Label]]) -> list[Trace]:
        """Return the neurons that fired, in that order, and then the most charged of the others."""
        peaks: dict[int, float] = {}
        for neurons, level, _ in self._beats.values():
            for neuron, reached in zip(neurons.tolist(), level.tolist(), strict=True):
                if reached > peaks.get(neuron, 0) and neuron not in self._pulses:
                    peaks[neuron] = reached
        fired = list(self._pulses)[:limit]
        others = strongest(np.array(list(peaks), np.int64), np.array(list(peaks.values())), limit - len(fired), labels)
        chosen = [*zip(fired, labels(fired), strict=True), *((neuron, label) for neuron, label, _ in others)]
        return [Trace(*label, self._samples(neuron)) for neuron, label in chosen]

    def _samples(self, neuron: int) -> list[Sample]:
        beats = {}
        for end, (neurons, level, kept) in self._beats.items():
            row = neurons.searchsorted(neuron)
            if row < len(neurons) and neurons[row] == neuron:
                beats[end] = float(level[row]), max(float(kept[row]), 0)
        pulses = self._pulses.get(neuron, set())
        samples: list[Sample] = []
        held, held_since, pulsed_at = 0.0, 0.0, -np.inf

        def undriven(now: float) -> float:
            return refraction(now - pulsed_at) + (float(relaxed(np.array(held), now - held_since)) if held else 0)

        for now in np.arange(0, max([*self._beats, *pulses]) + RELAXATION_MS + SAMPLE_MS, SAMPLE_MS).tolist():
            start = (np.ceil(now / BEAT_MS).item() - 1) * BEAT_MS
            level = undriven(now)
            if now - pulsed_at <= BEAT_MS:
                state = NeuronState.ABSOLUTE_REFRACTION
            elif start + BEAT_MS in beats:
                level = undriven(start) + charging(beats[start + BEAT_MS][0] - undriven(start), now - start)
                state = NeuronState.CHARGING
            elif now - pulsed_at < REFRACTION_MS:
                state = NeuronState.RELATIVE_REFRACTION
            else:
                state = NeuronState.RELAXING if level > 0 else NeuronState.RESTING
            if now in pulses:
                level, state, held, pulsed_at = max(level, 1.0), NeuronState.ACTIVATION, 0.0, now
            elif now in beats:
                held, held_since = beats[now][1], now
            samples.append(Sample(now, level, state))
        return samples


def strongest(
    neurons: Ids, strength: Floats, limit: int, labels: Callable[[Sequence[int]], list[Label]]
) -> list[tuple[int, Label, float]]:
    """Return the strongest neurons, ties to the lowest label. Only those that might be among them are labelled."""
    if limit <= 0:
        return []
    if len(neurons) > limit:
        rows = strength >= np.partition(strength, -limit)[-limit]
        neurons, strength = neurons[rows], strength[rows]
    found = zip(neurons.tolist(), labels(neurons.tolist()), strength.tolist(), strict=True)
    return sorted(found, key=lambda entry: (-entry[2], entry[1]))[:limit]
