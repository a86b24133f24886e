"""A network learned from sentences in one go and held in memory, for experiments that need many of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, partial

from pulsemem.dynamics.placement import CELL_BITS, Column, Wiring
from pulsemem.dynamics.pulsing import Axon, Cell, Links, Word, axons_of
from pulsemem.dynamics.synapses import Synapses, count_sequences


class LearnedNetwork:
    """Implements `Network` with the placement and the counts that consolidation would store."""

    def __init__(
        self, sentences: list[list[str]], cells_per_column: int | None = None, ids: dict[str, int] | None = None
    ) -> None:
        self.ids = ids or {name: id for id, name in enumerate(dict.fromkeys(n for names in sentences for n in names))}
        self.spelled = [[self.ids[name] for name in names] for names in sentences]
        self._wiring = Wiring(defaultdict(Column), {})
        self.held = [self._wiring.place(words, cells_per_column) for words in self.spelled]
        counts = _counts(self.spelled)
        self._words = {id: Word(id, name, *(count[id] for count in counts)) for name, id in self.ids.items()}
        counts = _counts(self.held)
        self._cells = {id: Cell(id, *(count[id] for count in counts)) for id in counts[0]}
        self._word_axon = cache(partial(_axon, count_sequences(self.spelled)[1].synapses()))
        self._cell_axon = cache(partial(_axon, count_sequences(self.held)[1].synapses()))
        self._links = cache(lambda pair: Links(self._wiring.paths.get(pair, ())))

    def words_named(self, names: Sequence[str]) -> list[Word | None]:
        return [self._words[self.ids[name]] if name in self.ids else None for name in names]

    def words(self, ids: Sequence[int]) -> list[Word]:
        return [self._words[id] for id in ids]

    def cells(self, ids: Sequence[int]) -> list[Cell]:
        return [self._cells[id] for id in ids]

    def column(self, word: int) -> list[Cell]:
        return self.cells([word << CELL_BITS | index for index in self._wiring.columns[word].indices()])

    def word_axons(self, ids: Sequence[int]) -> list[Axon]:
        return list(map(self._word_axon, ids))

    def cell_axons(self, ids: Sequence[int]) -> list[Axon]:
        return list(map(self._cell_axon, ids))

    def links(self, pairs: Sequence[tuple[int, int]]) -> list[Links]:
        return list(map(self._links, pairs))


def _counts(sequences: list[list[int]]) -> list[Counter[int]]:
    """Count each neuron's activations, starts and ends."""
    activations = Counter(neuron for sequence in sequences for neuron in sequence)
    return [activations, *(Counter(sequence[end] for sequence in sequences) for end in (0, -1))]


def _axon(synapses: Synapses, source: int) -> Axon:
    return axons_of([source], synapses)[0]
