"""The builder of the graph of sentences."""

from collections.abc import Sequence

from ....engine.kind import Batch, GraphBuilder
from ..tables import EpisodeRow
from .neurons import NeuronBuilder
from .next_links import NextLinks


class SentenceGraphBuilder(GraphBuilder[EpisodeRow]):
    """Plans the neurons that hold episodes, and the links between the episodes."""

    def __init__(self) -> None:
        self._neurons, self._chains = NeuronBuilder(), NextLinks()

    @property
    def nbytes(self) -> int:
        return self._neurons.nbytes + self._chains.nbytes

    def weave(self, batch: Batch, rows: Sequence[EpisodeRow]) -> bool:
        self._neurons.weave(batch, rows)
        self._chains.relink(batch, rows, 1)
        return True

    def unweave(self, batch: Batch, rows: Sequence[EpisodeRow]) -> None:
        self._neurons.unweave(batch, rows)
        self._chains.relink(batch, rows, -1)
