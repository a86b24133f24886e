"""The words that an episode is woven as, and the cells that hold them."""

from collections.abc import Iterable, Sequence

from .....dynamics.placement import CELL_BITS
from .....dynamics.words import split_words
from ..tables import EpisodeRow, HoldsRow

MOST_WOVEN_WORDS = 5_000
"""An episode is woven in one transaction, and each word can add six nodes and links to it. This many fit a Neo4j with
a heap of 512 MB beside other work, and are more than the longest sentence allowed has in a language with spaces."""


def woven_words(row: EpisodeRow) -> list[str]:
    """Return an episode's first words. A superseded one has none, so that recall cannot complete it."""
    return [] if row.superseded else split_words(row.name)[:MOST_WOVEN_WORDS]


def held_cells(holds: Iterable[HoldsRow]) -> dict[int, list[int]]:
    """Return each episode's cells, in order."""
    cells: dict[int, list[int]] = {}
    for serial, cell, _ in sorted(holds, key=lambda row: (row.source, row.position)):
        cells.setdefault(serial, []).append(cell)
    return cells


def words_of(cells: Iterable[Sequence[int]]) -> list[list[int]]:
    return [[cell >> CELL_BITS for cell in sequence] for sequence in cells]
