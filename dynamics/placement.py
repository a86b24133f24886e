"""Which cell of each word's minicolumn holds a sentence: LUMAKG's PGM and LPAN steps (dissertation 5.2, 5.3)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import heapify, heappush, heapreplace
from itertools import pairwise

from .synapses import WINDOW

CELL_BITS = 16
"""A cell's id is `word << CELL_BITS | index`, and a path is `source index << CELL_BITS | target index`."""

INDEX_MASK = (1 << CELL_BITS) - 1

STRETCH = 128
"""A longer sentence is placed this many words at a time, which bounds the cost of very repetitive text."""

GROWTH = 64
"""A growing column gains a cell whenever it needs one until it has this many. From then on, a column of n cells
gains one when each of them has more than n / GROWTH successors."""

BUSY = 64
"""In a growing column, a cell with this many activations is no longer shared through a PGM."""


@dataclass(slots=True)
class CellUse:
    """How often a cell fired in training, and how many gap-1 synapses leave it."""

    activations: int = 0
    successors: int = 0


class Links:
    """The gap-1 synapses from one column to another, by cell index and in both directions."""

    __slots__ = ("sources", "targets")

    def __init__(self, paths: set[int]) -> None:
        self.targets: dict[int, list[int]] = {}
        self.sources: dict[int, list[int]] = {}
        for path in paths:
            self.add(path >> CELL_BITS, path & INDEX_MASK)

    def add(self, source: int, target: int) -> None:
        """Note a new synapse."""
        self.targets.setdefault(source, []).append(target)
        self.sources.setdefault(target, []).append(source)


class _Column:
    """Finds a column's neuron with the minimum number of outgoing connections (MNOC), making cells as needed."""

    __slots__ = ("_cells", "_queue", "_size", "_unused")

    def __init__(self, cells: dict[int, CellUse], size: int | None) -> None:
        self._cells = cells
        self._size = size
        self._unused = 0
        self._queue = [(use.successors, use.activations, index) for index, use in cells.items()]
        heapify(self._queue)

    def least_connected(self) -> int:
        """Return the MNOC cell. Ties go to the least activated, then the lowest."""
        cells, queue = self._cells, self._queue
        # Counts only rise, so an entry needs refreshing only when it comes to the top.
        while queue:
            index = queue[0][2]
            entry = (cells[index].successors, cells[index].activations, index)
            if entry != queue[0]:
                heapreplace(queue, entry)
            elif self._has_room(entry[0]):
                break
            else:
                return index
        while self._unused in cells:
            self._unused += 1
        cells[self._unused] = CellUse()
        heappush(queue, (0, 0, self._unused))
        return self._unused

    def _has_room(self, fewest_successors: int) -> bool:
        count = len(self._cells)
        if count > INDEX_MASK:
            return False
        return max(fewest_successors, 1) * GROWTH > count if self._size is None else count < self._size


class Wiring:
    """The cells and gap-1 synapses around a batch of sentences, which `place` updates in place.

    `columns[word][index]` holds every cell of every word of the batch. `paths[a, b]` holds a path for every gap-1
    synapse from word a to word b, for the words that are adjacent in the batch. With no `cells_per_column`,
    columns grow with use, and a sentence shares less with the others unless it is stored already.
    """

    def __init__(
        self,
        columns: dict[int, dict[int, CellUse]],
        paths: dict[tuple[int, int], set[int]],
        cells_per_column: int | None,
    ) -> None:
        self.columns = columns
        self.paths = paths
        self._cells_per_column = cells_per_column
        self._links: dict[tuple[int, int], Links] = {}
        self._choosers: dict[int, _Column] = {}

    def place(self, words: Sequence[int]) -> list[int]:
        """Learn a sentence, and return the ids of the cells that hold it."""
        indices: list[int] = []
        for start in range(0, len(words), STRETCH):
            indices += self._place_stretch(words[start : start + STRETCH])
            if start:
                self._link(words[start - 1], indices[start - 1], words[start], indices[start])
        return [word << CELL_BITS | index for word, index in zip(words, indices, strict=True)]

    def _place_stretch(self, words: Sequence[int]) -> list[int]:
        """LPAN (5.3.2): work back from the first predicted cell and then forward, filling gaps with MNOC cells."""
        placed: dict[int, int] = {}
        for start, cells in _predictive_graphs([self._links_between(pair) for pair in pairwise(words)]):
            whole = self._cells_per_column is not None or len(cells) == len(words)
            for position, cell in enumerate(cells, start):
                # Recall tells two sentences apart by the last WINDOW cells, so they must not share that many in a
                # row, and a busy cell is linked to too many others to tell anything.
                shareable = (position - start + 1) % WINDOW and self.columns[words[position]][cell].activations < BUSY
                if whole or shareable:
                    placed[position] = cell
        first = min(placed, default=len(words) - 1)
        for position in (*range(first, -1, -1), *range(first + 1, len(words))):
            word = words[position]
            if position not in placed:
                placed[position] = self._least_connected(word)
            self.columns[word][placed[position]].activations += 1
            if position != first:
                left = position if position < first else position - 1
                self._link(words[left], placed[left], words[left + 1], placed[left + 1])
        return [placed[position] for position in range(len(words))]

    def _links_between(self, pair: tuple[int, int]) -> Links:
        links = self._links.get(pair)
        if links is None:
            links = self._links[pair] = Links(self.paths.setdefault(pair, set()))
        return links

    def _least_connected(self, word: int) -> int:
        chooser = self._choosers.get(word)
        if chooser is None:
            chooser = self._choosers[word] = _Column(self.columns[word], self._cells_per_column)
        return chooser.least_connected()

    def _link(self, word: int, source: int, next_word: int, target: int) -> None:
        links = self._links_between((word, next_word))
        paths, path = self.paths[word, next_word], source << CELL_BITS | target
        if path not in paths:
            paths.add(path)
            links.add(source, target)
            self.columns[word][source].successors += 1


def _predictive_graphs(steps: list[Links]) -> Iterator[tuple[int, list[int]]]:
    """Yield the start and the cells of each non-overlapping predictive graph of minicolumns (PGM, 5.3.1).

    The longest is kept whole, and the others are cut back to what it leaves. Ties go to the earlier start, then
    the lowest cell.
    """
    depths = _depths(steps)
    reach = [
        max(deep.values()) if deep else min(len(links.targets), 1) for deep, links in zip(depths, steps, strict=True)
    ]
    free = [(0, len(steps))]
    while free:
        first, last = free.pop()
        lengths = [min(reach[position], last - position) for position in range(first, last)]
        length = max(lengths, default=0)
        if not length:
            continue
        start = first + lengths.index(length)
        end = start + length
        cells: list[int] = []
        choices = depths[start] if length > 1 else steps[start].targets
        for position in range(start, end):
            links, deep, needed = steps[position], depths[position], end - position
            if needed > 1:
                cells.append(min(cell for cell in choices if deep.get(cell, 0) >= needed))
            else:
                cells.append(min(links.targets.keys() & choices))
            choices = links.targets[cells[-1]]
        yield start, [*cells, min(choices)]
        free += (first, start - 1), (end + 1, last)


def _depths(steps: list[Links]) -> list[dict[int, int]]:
    """For each position, the cells from which two or more synapses run on along the sentence, and how many."""
    depths: list[dict[int, int]] = [{} for _ in steps]
    for position in range(len(steps) - 2, -1, -1):
        sources, deep, later = steps[position].sources, depths[position], depths[position + 1]
        for cell in sources.keys() & steps[position + 1].targets.keys():
            depth = later.get(cell, 1) + 1
            for source in sources[cell]:
                if deep.get(source, 0) < depth:
                    deep[source] = depth
    return depths
