"""The builder of the graph of sentences."""

from collections.abc import Sequence

from .....dynamics.answering import Memos
from ....engine.kind import Batch, GraphBuilder
from ..tables import EpisodeRow
from .names import plan_names
from .neurons import NeuronBuilder
from .next_links import NextLinks
from .parsed import ParsedEpisodes
from .rivals import plan_rivals


class SentenceGraphBuilder(GraphBuilder[EpisodeRow]):
    """Plans the neurons that hold episodes, the names in them, and the links between them."""

    def __init__(self) -> None:
        self._neurons, self._chains = NeuronBuilder(), NextLinks()

    @property
    def nbytes(self) -> int:
        return self._neurons.nbytes + self._chains.nbytes

    def weave(self, batch: Batch, rows: Sequence[EpisodeRow]) -> bool:
        self._neurons.weave(batch, rows)
        self._link(batch, rows, 1)
        return True

    def unweave(self, batch: Batch, rows: Sequence[EpisodeRow]) -> None:
        self._neurons.unweave(batch, rows)
        self._link(batch, rows, -1)

    def _link(self, batch: Batch, rows: Sequence[EpisodeRow], sign: int) -> None:
        self._chains.relink(batch, rows, sign)
        with Memos():
            parsed = ParsedEpisodes(batch, rows)
            changed = list(parsed.values())
            plan_names(batch, changed, sign, parsed, self._chains)
            plan_rivals(batch, changed, sign, parsed)
