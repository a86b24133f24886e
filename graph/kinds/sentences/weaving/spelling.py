"""The words that an episode is woven as, and the cells that hold them."""

from collections.abc import Iterable, Sequence

from .....dynamics.placement import CELL_BITS
from .....dynamics.words import split_words
from .... import limits
from ..tables import EpisodeRow, HoldsRow


def woven_words(row: EpisodeRow) -> list[str]:
    """Return an episode's words. A superseded one has none, so that recall cannot complete it.

    One character can normalise to several words, so the limit on characters is applied to the words too.
    """
    return [] if row.superseded else split_words(row.name)[: limits.TEXT_CHARACTERS]


def held_cells(holds: Iterable[HoldsRow]) -> dict[int, list[int]]:
    """Return each episode's cells, in order."""
    cells: dict[int, list[int]] = {}
    for serial, cell, _ in sorted(holds, key=lambda row: (row.source, row.position)):
        cells.setdefault(serial, []).append(cell)
    return cells


def words_of(cells: Iterable[Sequence[int]]) -> list[list[int]]:
    return [[cell >> CELL_BITS for cell in sequence] for sequence in cells]
