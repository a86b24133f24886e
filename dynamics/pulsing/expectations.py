"""What the synapses expect: the next word, a word's associations, and how novel a text is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..placement import CELL_BITS
from ..synapses import WINDOW, efficiency
from .cue_paths import find_cue_paths
from .network import Ids, Network, cell_layer, word_layer
from .neuron import Floats, permeability
from .recall import ids_of, known_span
from .settings import DEFAULT, Mechanisms
from .simulation import Simulation
from .traces import strongest

CONTEXT_WORDS = 12
"""Prediction reads this many of the context's last words."""


class WeightedWord(NamedTuple):
    """A word with a weight from 0 to 1."""

    word: str
    weight: float


class Novelty(NamedTuple):
    """How unexpected each word is, and their mean."""

    score: float
    words: list[WeightedWord]


def predict_next(
    network: Network, context: Sequence[str], mechanisms: Mechanisms = DEFAULT, *, limit: int = 5
) -> list[WeightedWord]:
    """Return the likeliest words to follow the context's last known word. All candidates' weights add up to 1.

    A word's odds are how often it directly followed that word, times e to the charge on its neuron and its cells.
    """
    words = ids_of(known_span(network, context[-CONTEXT_WORDS:], CONTEXT_WORDS))
    if not words or (last := words[-1]) is None:
        return []
    simulation = Simulation(word_layer(network), mechanisms)
    simulation.present(words)
    charged = simulation.charge()
    (axon,) = network.word_axons([last])
    counts = axon.gaps[axon.targets.searchsorted(charged.neurons), 0]
    level = charged.level.copy()

    path = find_cue_paths(network, words)[0]
    # A run of one or two cells is an arbitrary one of the many that hold those words. A longer one says more.
    trust = min(path.run, WINDOW) - 2
    if trust > 0 and (path.beats[-1] or 0) >> CELL_BITS == last:
        simulation = Simulation(cell_layer(network), mechanisms)
        simulation.present(path.beats)
        cells = simulation.charge()
        predicted = np.zeros(len(level))
        rows = charged.neurons.searchsorted(cells.neurons[cells.expected] >> CELL_BITS)
        np.maximum.at(predicted, rows, cells.level[cells.expected])
        level += trust * predicted

    followed = counts > 0
    odds = counts[followed] * np.exp(level[followed])
    return _strongest_words(network, charged.neurons[followed], odds / np.sort(odds).sum(), limit)


def associations(
    network: Network, name: str, mechanisms: Mechanisms = DEFAULT, *, limit: int = 10
) -> list[WeightedWord]:
    """Return the other words that a word's pulse charges most, with their synapses' permeability."""
    (word,) = network.words_named([name])
    if word is None:
        return []
    (axon,) = network.word_axons([word.id])
    others = axon.targets != word.id
    targets, activations = axon.targets[others], word.activations
    if mechanisms.specific_associations:
        theirs = np.array([target.activations for target in network.words(targets.tolist())], float)
        activations = np.maximum(theirs, activations)
    weights = permeability(mechanisms.permeability, activations, efficiency(axon.gaps[others]))
    return _strongest_words(network, targets, weights, limit)


def novelty(network: Network, sentences: Sequence[Sequence[str]]) -> Novelty:
    """Rate each word by the share of its evidence that is missing: its neuron, and a synapse from each word before.

    An unknown word scores 1, and every word of a stored sentence, or of a part of one, scores 0.
    """
    names = list(dict.fromkeys(name for sentence in sentences for name in sentence))
    ids = {word.name: word.id for word in network.words_named(names) if word}
    contexts = [
        (name, sentence[max(position - WINDOW, 0) : position][::-1])
        for sentence in sentences
        for position, name in enumerate(sentence)
    ]
    sources = list({source for name, context in contexts if name in ids for source in context if source in ids})
    axons = dict(zip(sources, network.word_axons([ids[source] for source in sources]), strict=True))
    words = []
    for name, context in contexts:
        known = [(gap, axons[source]) for gap, source in enumerate(context, 1) if name in ids and source in ids]
        reached = sum(axon.reaches(ids[name], gap) for gap, axon in known)
        words.append(WeightedWord(name, 1 - ((name in ids) + reached) / (1 + len(context))))
    return Novelty(sum(word.weight for word in words) / max(len(words), 1), words)


def _strongest_words(network: Network, words: Ids, weights: Floats, limit: int) -> list[WeightedWord]:
    found = strongest(words, weights, limit, word_layer(network).labels)
    return [WeightedWord(label.word, weight) for _, label, weight in found]
