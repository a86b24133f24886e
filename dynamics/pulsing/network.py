"""What recall reads from a stored network, a neighbourhood at a time."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..placement import CELL_BITS, INDEX_MASK
from ..synapses import GAP_EFFICIENCY, Synapses, efficiency
from .neuron import Floats, permeability
from .settings import Mechanisms, Permeability

Ids = NDArray[np.int64]


class Word(NamedTuple):
    """A word's neuron. `starts` and `ends` count the sentences that begin and end with it."""

    id: int
    name: str
    activations: int
    starts: int
    ends: int


class Cell(NamedTuple):
    """A neuron of a word's minicolumn."""

    id: int
    activations: int
    starts: int
    ends: int


class Links:
    """The gap-1 synapses from one column to another, by cell index and in both directions."""

    __slots__ = ("sources", "targets")

    def __init__(self, paths: Iterable[int]) -> None:
        self.targets: dict[int, list[int]] = {}
        self.sources: dict[int, list[int]] = {}
        for path in paths:
            source, target = path >> CELL_BITS, path & INDEX_MASK
            self.targets.setdefault(source, []).append(target)
            self.sources.setdefault(target, []).append(source)


class Weights(NamedTuple):
    """An axon's weights: `by_gap[g, s]` arrives g + 1 beats after a pulse, and `driven` are charged at once."""

    by_gap: Floats
    driven: Ids
    drive: Floats
    in_turn: NDArray[np.bool_]
    """Which of the driven have directly followed the neuron."""


class Axon:
    """The synapses that leave one neuron, in order of their targets. It keeps the weights last derived from them."""

    __slots__ = ("_derived", "_gap_view", "_target_view", "gaps", "targets")

    def __init__(self, targets: Ids, gaps: Ids) -> None:
        self.targets, self.gaps = targets, gaps
        # Single items are several times quicker to read from a memoryview than from an array.
        self._target_view, self._gap_view = self.targets.data, self.gaps.data
        self._derived: tuple[tuple[int, Permeability, bool, bool], Weights] | None = None

    @property
    def nbytes(self) -> int:
        """About how much memory the axon takes once it has fired."""
        return 1500 + 2 * (self.targets.nbytes + self.gaps.nbytes)

    def reaches(self, target: int, gap: int) -> bool:
        """Tell whether the target ever fired `gap` beats after this neuron."""
        targets = self._target_view
        row = bisect_left(targets, target)
        return row < len(targets) and targets[row] == target and self._gap_view[row, gap - 1] > 0

    def cells_reached(self, word: int, gap: int) -> list[int]:
        """Return the cells of a word that ever fired `gap` beats after this cell."""
        targets = self._target_view
        rows = range(bisect_left(targets, word << CELL_BITS), bisect_left(targets, word + 1 << CELL_BITS))
        return [targets[row] for row in rows if self._gap_view[row, gap - 1]]

    def weights(self, activations: int, mechanisms: Mechanisms) -> Weights:
        """Return the excitatory weights of a neuron with so many activations (3-7 to 3-12, 3-17)."""
        key = (activations, mechanisms.permeability, mechanisms.fan_out, mechanisms.delays)
        derived = self._derived
        if derived is None or derived[0] != key:
            derived = self._derived = key, self._derive(activations, mechanisms)
        return derived[1]

    def _derive(self, activations: int, mechanisms: Mechanisms) -> Weights:
        by_gap = permeability(mechanisms.permeability, activations, (self.gaps * GAP_EFFICIENCY).T.copy())
        whole = permeability(mechanisms.permeability, activations, efficiency(self.gaps))
        if mechanisms.fan_out and len(whole):
            # Summed in order of size, so that rounding does not depend on the neurons' ids.
            norm = np.sqrt(np.sort(whole**2).sum())
            by_gap, whole = by_gap**2 / norm, whole**2 / norm
        in_turn = self.gaps[:, 0] > 0
        if mechanisms.delays:
            return Weights(by_gap, self.targets[in_turn], by_gap[0, in_turn], in_turn[in_turn])
        return Weights(by_gap, self.targets, whole, in_turn)


def axons_of(sources: Sequence[int], synapses: Synapses) -> list[Axon]:
    """Return the axon of each source. Each has arrays of its own, so that dropping one frees its memory."""
    starts, ends = (synapses.sources.searchsorted(sources, side).tolist() for side in ("left", "right"))
    return [
        Axon(synapses.targets[start:end].copy(), synapses.gaps[start:end].copy())
        for start, end in zip(starts, ends, strict=True)
    ]


class Network(Protocol):
    """A memory's words, cells and synapses, unchanged during one recall.

    Each method answers in the order asked, with at most two store calls. Ids asked for exist, and may repeat.
    """

    def words_named(self, names: Sequence[str], /) -> Sequence[Word | None]:
        """Return the word of each name, or None."""
        ...

    def words(self, ids: Sequence[int], /) -> Sequence[Word]:
        """Return words by id."""
        ...

    def cells(self, ids: Sequence[int], /) -> Sequence[Cell]:
        """Return cells by id."""
        ...

    def column(self, word: int, /) -> Sequence[Cell]:
        """Return all cells of a word, in any order."""
        ...

    def word_axons(self, ids: Sequence[int], /) -> Sequence[Axon]:
        """Return the synapses that leave each word; an empty axon if none do."""
        ...

    def cell_axons(self, ids: Sequence[int], /) -> Sequence[Axon]:
        """Return the synapses that leave each cell; an empty axon if none do."""
        ...

    def links(self, pairs: Sequence[tuple[int, int]], /) -> Sequence[Links]:
        """Return the gap-1 synapses between the cells of each (source word, target word)."""
        ...


class Label(NamedTuple):
    """A neuron's word and cell index. Ties go to the lowest label, since ids depend on what was forgotten."""

    word: str
    cell: int | None


class Layer(NamedTuple):
    """The word graph (ANAKG) or the minicolumns (LUMAKG), as neurons that can be pulsed."""

    neurons: Callable[[Sequence[int]], Sequence[Word | Cell]]
    axons: Callable[[Sequence[int]], Sequence[Axon]]
    labels: Callable[[Sequence[int]], list[Label]]


def word_layer(network: Network) -> Layer:
    """Return the layer with one neuron a word."""
    return Layer(network.words, network.word_axons, lambda ids: [Label(word.name, None) for word in network.words(ids)])


def cell_layer(network: Network) -> Layer:
    """Return the layer with a minicolumn of cells a word."""

    def labels(ids: Sequence[int]) -> list[Label]:
        words = network.words([cell >> CELL_BITS for cell in ids])
        return [Label(word.name, cell & INDEX_MASK) for word, cell in zip(words, ids, strict=True)]

    return Layer(network.cells, network.cell_axons, labels)
