"""From the cells that hold sentences to the rows of the graph. Weaving, forgetting and checking all count this way."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from ...dynamics.placement import CELL_BITS, INDEX_MASK
from ...dynamics.synapses import Synapses, efficiency
from .tables import AssociatesRow, CellRow, HoldsRow, PredictsRow, WordRow

Pair = tuple[int, int]
Neuron = TypeVar("Neuron", WordRow, CellRow)


def held_cells(holds: Iterable[HoldsRow]) -> dict[int, list[int]]:
    """Return each episode's cells, in order."""
    cells: dict[int, list[int]] = {}
    for serial, cell, _ in sorted(holds, key=lambda row: (row.source, row.position)):
        cells.setdefault(serial, []).append(cell)
    return cells


def words_of(cells: Iterable[Sequence[int]]) -> list[list[int]]:
    return [[cell >> CELL_BITS for cell in sequence] for sequence in cells]


def unused_cell(number: int, words: Mapping[int, WordRow]) -> CellRow:
    return CellRow(number, words[number >> CELL_BITS].name, number >> CELL_BITS, number & INDEX_MASK)


def path_of(source: int, target: int) -> tuple[Pair, int]:
    """Return the words that a synapse between two cells joins, and its entry in their `paths`."""
    return (source >> CELL_BITS, target >> CELL_BITS), (source & INDEX_MASK) << CELL_BITS | target & INDEX_MASK


def pairs_of(synapses: Synapses) -> list[Pair]:
    return list(zip(synapses.sources.tolist(), synapses.targets.tolist(), strict=True))


def count_neurons(neurons: Mapping[int, Neuron], sequences: Sequence[Sequence[int]], sign: int) -> list[Neuron]:
    """Add or subtract the sequences' activations, starts and ends. Return the neurons in them that are left."""
    activations = Counter(neuron for sequence in sequences for neuron in sequence)
    starts = Counter(sequence[0] for sequence in sequences if sequence)
    ends = Counter(sequence[-1] for sequence in sequences if sequence)
    counted = (
        (row := neurons[number])._replace(
            activations=row.activations + sign * count,
            starts=row.starts + sign * starts[number],
            ends=row.ends + sign * ends[number],
        )
        for number, count in activations.items()
    )
    return [row for row in counted if row.activations]


def add_gaps(synapses: Synapses, stored: Sequence[AssociatesRow | PredictsRow], sign: int) -> Synapses:
    """Return the stored counts of the synapses, plus or minus the new ones."""
    gaps = sign * synapses.gaps
    if stored:
        positions = {pair: position for position, pair in enumerate(pairs_of(synapses))}
        gaps[[positions[row[:2]] for row in stored]] += np.array([row.gaps for row in stored])
    return synapses._replace(gaps=gaps)


def cell_synapse_rows(synapses: Synapses) -> list[PredictsRow]:
    """Return a row for each synapse whose counts are not all zero."""
    return list(map(PredictsRow, *_columns(synapses)))


def word_synapse_rows(synapses: Synapses, paths: Mapping[Pair, set[int]]) -> list[AssociatesRow]:
    sources, targets, *counts = _columns(synapses)
    joined = (sorted(paths.get(pair, ())) for pair in zip(sources, targets, strict=True))
    return list(map(AssociatesRow, sources, targets, *counts, joined))


def _columns(synapses: Synapses) -> list[list]:
    kept = synapses.gaps.any(axis=1)
    # Rounded, so that the last bit of a power on another processor does not make a recount differ.
    return [column[kept].tolist() for column in (*synapses, efficiency(synapses.gaps).round(6))]
