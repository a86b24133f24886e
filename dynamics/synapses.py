"""What sequences teach a network, as integer counts (dissertation 3.2)."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

WINDOW = 5
"""A neuron is linked to this many of the neurons that follow it."""

GAP_EFFICIENCY = (1 + np.arange(WINDOW) / 15) ** -4
"""Equation 3-7 for words 20 ms apart: what one co-occurrence at each gap adds to a synapse."""


class Neurons(NamedTuple):
    """Neurons in order. The columns of `counts` are activations, starts and ends."""

    numbers: NDArray[np.int64]
    counts: NDArray[np.int64]


class Synapses(NamedTuple):
    """Synapses in order of source, then target. `gaps[s, g]` counts how often the target came g + 1 steps later."""

    sources: NDArray[np.int64]
    targets: NDArray[np.int64]
    gaps: NDArray[np.int64]


def count_neurons(sequences: Sequence[Sequence[int]]) -> Neurons:
    """Count how often each neuron fires in sequences, and starts and ends one."""
    numbers, steps = _steps(sequences)
    lengths = np.array([len(sequence) for sequence in sequences if sequence], np.int64)
    ends = lengths.cumsum()
    counted = [np.bincount(some, minlength=len(numbers)) for some in (steps, steps[ends - lengths], steps[ends - 1])]
    return Neurons(numbers, np.column_stack(counted))


def count_synapses(sequences: Sequence[Sequence[int]]) -> Synapses:
    """Count the synapses that sequences of neurons leave."""
    neurons, steps = _steps(sequences)
    owner = np.repeat(np.arange(len(sequences)), [len(sequence) for sequence in sequences])
    by_gap = [(steps[:-gap] * len(neurons) + steps[gap:])[owner[:-gap] == owner[gap:]] for gap in range(1, WINDOW + 1)]
    pairs, synapse = np.unique(np.concatenate(by_gap), return_inverse=True)
    gap = np.repeat(np.arange(WINDOW), [len(found) for found in by_gap])
    gaps = np.bincount(synapse * WINDOW + gap, minlength=len(pairs) * WINDOW).reshape(-1, WINDOW)
    sources, targets = np.divmod(pairs, max(len(neurons), 1))
    return Synapses(neurons[sources], neurons[targets], gaps)


def _steps(sequences: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the distinct neurons, and the position among them of each step of each sequence."""
    return np.unique(np.fromiter(chain.from_iterable(sequences), np.int64), return_inverse=True)


def efficiency(gaps: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the synaptic efficiency (3-7) of each row of gap counts."""
    return (gaps * GAP_EFFICIENCY).sum(axis=-1)
