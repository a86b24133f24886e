"""From counts to the rows of the graph. Weaving, forgetting and checking all make them this way.

The rows are plain tuples, which cost a third of what named ones do.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .....dynamics.placement import CELL_BITS, INDEX_MASK
from .....dynamics.synapses import Neurons, Synapses, efficiency
from ..tables import AssociatesRow, HoldsRow

Pair = tuple[int, int]
Rows = list[tuple[Any, ...]]

_PATH = np.dtype("<u4")


def held_cells(holds: Iterable[HoldsRow]) -> dict[int, list[int]]:
    """Return each episode's cells, in order."""
    cells: dict[int, list[int]] = {}
    for serial, cell, _ in sorted(holds, key=lambda row: (row.source, row.position)):
        cells.setdefault(serial, []).append(cell)
    return cells


def words_of(cells: Iterable[Sequence[int]]) -> list[list[int]]:
    return [[cell >> CELL_BITS for cell in sequence] for sequence in cells]


def path_of(source: int, target: int) -> tuple[Pair, int]:
    """Return the words that a synapse between two cells joins, and its entry in their `paths`."""
    return (source >> CELL_BITS, target >> CELL_BITS), (source & INDEX_MASK) << CELL_BITS | target & INDEX_MASK


def paths_in(row: AssociatesRow) -> list[int]:
    return np.frombuffer(row.paths, _PATH).tolist()


def pairs_of(synapses: Synapses, chosen: NDArray[np.bool] | slice = slice(None)) -> list[Pair]:
    return list(zip(synapses.sources[chosen].tolist(), synapses.targets[chosen].tolist(), strict=True))


def with_successors(neurons: Neurons, synapses: Synapses, chosen: NDArray[np.bool]) -> Neurons:
    """Add a column that counts the chosen synapses which leave each neuron."""
    leaving = np.bincount(neurons.numbers.searchsorted(synapses.sources[chosen]), minlength=len(neurons.numbers))
    return Neurons(neurons.numbers, np.column_stack([neurons.counts, leaving]))


def holds_rows(serials: Iterable[int], cells: Iterable[Sequence[int]]) -> Rows:
    rows: Rows = []
    for serial, held in zip(serials, cells, strict=True):
        rows += zip(repeat(serial), held, range(len(held)))
    return rows


def word_rows(words: Neurons, names: Mapping[int, str]) -> Rows:
    numbers = words.numbers.tolist()
    return list(zip(numbers, map(names.get, numbers), *words.counts.T.tolist(), strict=True))


def cell_rows(cells: Neurons, names: Mapping[int, str]) -> Rows:
    """The cells' counts must end with their successors."""
    words, indices = (cells.numbers >> CELL_BITS).tolist(), (cells.numbers & INDEX_MASK).tolist()
    columns = cells.numbers.tolist(), map(names.get, words), words, indices, *cells.counts.T.tolist()
    return list(zip(*columns, strict=True))


def column_rows(cells: NDArray[np.int64]) -> Rows:
    return list(zip(cells.tolist(), (cells >> CELL_BITS).tolist(), strict=True))


def cell_synapse_rows(synapses: Synapses) -> Rows:
    return list(zip(*_columns(synapses), strict=True))


def word_synapse_rows(synapses: Synapses, paths: Mapping[Pair, Sequence[int]]) -> Rows:
    sources, targets, *counts = _columns(synapses)
    found = map(paths.get, zip(sources, targets, strict=True))
    joined = [np.asarray(each, _PATH).tobytes() if each else b"" for each in found]
    return list(zip(sources, targets, *counts, joined, strict=True))


def _columns(synapses: Synapses) -> list[list[Any]]:
    # Rounded, so that the last bit of a power on another processor does not make a recount differ.
    return [column.tolist() for column in (*synapses, efficiency(synapses.gaps).round(6))]
