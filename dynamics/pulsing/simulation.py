"""The pulsing engine: event-driven, it touches only the neurons that a pulse charges."""

from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..synapses import WINDOW
from .network import Axon, Cell, Ids, Layer, Weights, Word
from .neuron import BEAT_MS, INHIBITORY_WEIGHT, REFRACTION_MS, Fatigue, Floats, grown_threshold, refraction, relaxed
from .settings import Mechanisms
from .traces import History

_TOLERANCE = 1e-9
"""Charges closer than this are equal."""


class _Source(NamedTuple):
    neuron: Word | Cell
    axon: Axon
    weights: Weights


class Charged(NamedTuple):
    """The neurons that one beat charges, in order of id."""

    neurons: Ids
    level: Floats
    """Their activation when the beat ends."""
    charge: Floats
    """The same without refraction: what they have to relax from."""
    expected: NDArray[np.bool_]
    """Which of them the whole run reaches, each of its neurons at its own gap."""


_NOTHING = Charged(np.empty(0, np.int64), np.empty(0), np.empty(0), np.empty(0, np.bool_))


class Simulation:
    """The state of one recall. A pulse charges its targets for a beat, and then the most excited one may fire.

    The context is the last WINDOW beats. The run is its latest part that the synapses know as one sequence.
    """

    def __init__(self, layer: Layer, mechanisms: Mechanisms, history: History | None = None) -> None:
        self.now = -BEAT_MS
        self._layer = layer
        self._mechanisms = mechanisms
        self._history = history
        self._context: deque[_Source | None] = deque(maxlen=WINDOW)
        self._run = 0
        self._fatigue: dict[int, Fatigue] = {}
        self._held, self._held_charge, self._held_since = _NOTHING.neurons, _NOTHING.charge, _NOTHING.charge

    def present(self, cue: Sequence[int | None]) -> list[float]:
        """Fire the cue's neurons a beat apart, and return when. None is a beat without a pulse."""
        sources = iter(self._sources([neuron for neuron in cue if neuron is not None]))
        times = []
        for neuron in cue:
            # This pulse would discharge the neurons at once, so their charge is computed only for a trace.
            discharged = neuron is not None and self._mechanisms.lateral_inhibition and not len(self._held)
            charged = _NOTHING if discharged and self._history is None else self.charge()
            self._end_beat(charged, None if neuron is None else next(sources))
            times.append(self.now)
        return times

    def pause(self) -> None:
        """Wait out refraction between two presentations of a cue. What the first charged is left to relax."""
        self._end_beat(self.charge(), None)
        self.now += REFRACTION_MS - 2 * BEAT_MS
        self._context.clear()
        self._run = 0

    def step(self) -> int | None:
        """Run one beat without input, and return the neuron that fires, if any."""
        charged = self.charge()
        winner = self._winner(charged)
        self._end_beat(charged, None if winner is None else self._sources([winner])[0])
        return winner

    def charge(self) -> Charged:
        """Return what the coming beat does to the targets of the last pulse (3-3, 3-6, 3-18)."""
        last = self._context[0] if self._context else None
        if last is None or not len(last.weights.driven):
            return _NOTHING
        neurons = last.weights.driven
        drive, expected = self._drive(last.weights)
        left = self._left_over(neurons)
        if self._mechanisms.multiplication and np.count_nonzero(expected) == 1:
            only = expected.argmax()
            drive[only] = max(drive[only], self._thresholds([int(neurons[only])])[0] - left[only])
        below_rest = np.zeros(len(neurons))
        ids = neurons.data
        for neuron, fatigue in self._fatigue.items():
            row = bisect_left(ids, neuron)
            if row < len(ids) and ids[row] == neuron:
                below_rest[row] = refraction(self.now - fatigue.pulsed_at)
                if self.now - fatigue.pulsed_at < BEAT_MS:
                    drive[row] = 0
                elif self._mechanisms.fatigue:
                    drive[row] *= fatigue.sensitivity_at(self.now)
        charge = left + drive
        return Charged(neurons, charge + below_rest, charge, expected)

    def _drive(self, weights: Weights) -> tuple[Floats, NDArray[np.bool_]]:
        """Sum the weights with which the context reaches the last pulse's targets."""
        neurons, drive, expected = weights.driven, weights.drive.copy(), weights.in_turn
        delays, inhibition = self._mechanisms.delays, self._mechanisms.inhibition
        for age, source in enumerate(islice(self._context, 1, None), 1):
            if source is None or not len(targets := source.axon.targets):
                continue
            rows = targets.searchsorted(neurons)
            linked = targets.take(rows, mode="clip") == neurons
            delayed = source.weights.by_gap[age].take(rows, mode="clip") * linked
            if delays:
                drive += delayed
            if age < self._run:
                on_time = delayed > 0
                expected = expected & on_time
                if inhibition:
                    drive -= INHIBITORY_WEIGHT * ~(on_time if delays else linked)
        return drive, expected

    def _left_over(self, neurons: Ids) -> Floats:
        """Return what the neurons still hold from earlier beats (3-4)."""
        if not len(self._held):
            return np.zeros(len(neurons))
        rows = np.minimum(self._held.searchsorted(neurons), len(self._held) - 1)
        return relaxed(self._held_charge[rows], self.now - self._held_since[rows]) * (self._held[rows] == neurons)

    def _thresholds(self, neurons: list[int]) -> list[float]:
        if self._mechanisms.threshold_growth:
            return [grown_threshold(neuron.activations) for neuron in self._layer.neurons(neurons)]
        return [1.0] * len(neurons)

    def _winner(self, charged: Charged) -> int | None:
        """Return the neuron furthest above its threshold. Only those that might be are read from the network."""
        last, level = self._context[0] if self._context else None, charged.level
        if last is None or not len(level):
            return None
        if self._mechanisms.sentence_ends and last.neuron.ends:
            level = level * charged.expected
        elif self._mechanisms.threshold_growth:
            # A neuron that would fire before its turn has its threshold raised above its charge (3-16).
            level = level * last.weights.in_turn
        top = level.argmax()
        needed = max(level[top] / self._thresholds([int(charged.neurons[top])])[0], 1) - _TOLERANCE
        rows = (level >= needed).nonzero()[0]
        contenders = charged.neurons[rows].tolist()
        excess = [
            found / limit for found, limit in zip(level[rows].tolist(), self._thresholds(contenders), strict=True)
        ]
        best = max([1, *excess]) - _TOLERANCE
        tied = [neuron for neuron, found in zip(contenders, excess, strict=True) if found >= best]
        if len(tied) > 1:
            return min(zip(self._layer.labels(tied), tied, strict=True))[1]
        return tied[0] if tied else None

    def _sources(self, neurons: list[int]) -> list[_Source]:
        return [
            _Source(neuron, axon, axon.weights(neuron.activations, self._mechanisms))
            for neuron, axon in zip(self._layer.neurons(neurons), self._layer.axons(neurons), strict=True)
        ]

    def _end_beat(self, charged: Charged, fired: _Source | None) -> None:
        self.now += BEAT_MS
        winner = None if fired is None else fired.neuron.id
        discharged = fired is not None and self._mechanisms.lateral_inhibition
        if len(self._held) or not discharged:
            self._hold(charged.neurons, charged.charge * (not discharged), winner)
        if self._history is not None:
            self._history.charged(self.now, charged.neurons, charged.level, charged.charge * (not discharged))
        if winner is not None:
            self._run = self._run_ending_in(winner)
            self._fatigue[winner] = self._fatigue.get(winner, Fatigue()).after_pulse(self.now)
            if self._history is not None:
                self._history.pulsed(self.now, winner)
        elif self._run:
            self._run += 1
        self._context.appendleft(fired)

    def _run_ending_in(self, neuron: int) -> int:
        run = 1
        for gap, source in enumerate(islice(self._context, self._run), 1):
            if source is not None:
                if not source.axon.reaches(neuron, gap):
                    break
                run = gap + 1
        return run

    def _hold(self, neurons: Ids, charge: Floats, winner: int | None) -> None:
        """Replace what these neurons hold. The winner has spent its charge, and a negative one is not kept."""
        merged = np.concatenate((neurons, self._held))
        # Of equal ids the first is kept, which is the new one.
        held, rows = np.unique(merged, return_index=True)
        charges = np.concatenate((charge, self._held_charge))[rows]
        since = np.concatenate((np.full(len(neurons), self.now), self._held_since))[rows]
        kept = relaxed(charges, self.now - since) > 0
        if winner is not None:
            kept &= held != winner
        self._held, self._held_charge, self._held_since = held[kept], charges[kept], since[kept]
