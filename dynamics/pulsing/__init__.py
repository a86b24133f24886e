"""Pulsing recall on words, minicolumns and LTM cells (dissertation chapters 3 to 5)."""

from .episodes import recall_episode
from .expectations import Novelty, WeightedWord, associations, novelty, predict_next
from .network import Axon, Cell, Links, Network, Word, axons_of
from .neuron import NeuronState
from .recall import Pulse, Recall, recall_minicolumns, recall_words
from .settings import DEFAULT, PAPER, Mechanisms, Permeability
from .traces import Sample, Trace

__all__ = [
    "DEFAULT",
    "PAPER",
    "Axon",
    "Cell",
    "Links",
    "Mechanisms",
    "Network",
    "NeuronState",
    "Novelty",
    "Permeability",
    "Pulse",
    "Recall",
    "Sample",
    "Trace",
    "WeightedWord",
    "Word",
    "associations",
    "axons_of",
    "novelty",
    "predict_next",
    "recall_episode",
    "recall_minicolumns",
    "recall_words",
]
