"""Which cell of each word's minicolumn holds a sentence: LUMAKG's PGM and LPAN steps (dissertation 5.2, 5.3)."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import heapify, heappush, heapreplace
from itertools import pairwise

import numpy as np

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

_FEW_PATHS = 48
"""A loop goes through this many paths in the time that NumPy takes to start."""


@dataclass(slots=True)
class CellUse:
    """How often a cell fired in training, and how many gap-1 synapses leave it."""

    activations: int = 0
    successors: int = 0


def sorted_paths(paths: Iterable[int] = ()) -> "array[int]":
    """Return paths as `Wiring` keeps them."""
    return array("q", sorted(paths))


class _Column:
    """Finds a column's neuron with the minimum number of outgoing connections (MNOC), making cells as needed."""

    __slots__ = ("_cells", "_queue", "_size", "_unused", "span")

    def __init__(self, cells: dict[int, CellUse], size: int | None) -> None:
        self._cells = cells
        self._size = size
        self._unused = 0
        self._queue = [(use.successors, use.activations, index) for index, use in cells.items()]
        heapify(self._queue)
        self.span = max(cells, default=-1) + 1
        """One more than the highest index."""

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
        self.span = max(self.span, self._unused + 1)
        return self._unused

    def _has_room(self, fewest_successors: int) -> bool:
        count = len(self._cells)
        if count > INDEX_MASK:
            return False
        return max(fewest_successors, 1) * GROWTH > count if self._size is None else count < self._size


class Wiring:
    """The cells and gap-1 synapses around some sentences, which `place` updates in place.

    `columns[word][index]` holds every cell of every word of a sentence. `paths[a, b]` holds a path for every gap-1
    synapse from word a to word b, for the words that are adjacent in it. Between sentences both may be given more
    words, but any other change needs a new wiring. With no `cells_per_column`, columns grow with use, and a sentence
    shares less with the others unless it is stored already.
    """

    def __init__(
        self,
        columns: dict[int, dict[int, CellUse]],
        paths: "dict[tuple[int, int], array[int]]",
        cells_per_column: int | None,
    ) -> None:
        self.columns = columns
        self.paths = paths
        self.cells_per_column = cells_per_column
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
        choosers = [self._choosers.get(word) or self._new_chooser(word) for word in words]
        steps = [self.paths.get(pair, ()) for pair in pairwise(words)]
        for start, cells in _predictive_graphs(steps, [chooser.span for chooser in choosers]):
            whole = self.cells_per_column is not None or len(cells) == len(words)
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
                placed[position] = choosers[position].least_connected()
            self.columns[word][placed[position]].activations += 1
            if position != first:
                left = position if position < first else position - 1
                self._link(words[left], placed[left], words[left + 1], placed[left + 1])
        return [placed[position] for position in range(len(words))]

    def _new_chooser(self, word: int) -> _Column:
        chooser = self._choosers[word] = _Column(self.columns[word], self.cells_per_column)
        return chooser

    def _link(self, word: int, source: int, next_word: int, target: int) -> None:
        if (paths := self.paths.get((word, next_word))) is None:
            paths = self.paths[word, next_word] = sorted_paths()
        path = source << CELL_BITS | target
        at = bisect_left(paths, path)
        if at == len(paths) or paths[at] != path:
            paths.insert(at, path)
            self.columns[word][source].successors += 1


def _predictive_graphs(steps: Sequence[Sequence[int]], spans: list[int]) -> Iterator[tuple[int, list[int]]]:
    """Yield the start and the cells of each non-overlapping predictive graph of minicolumns (PGM, 5.3.1).

    The longest is kept whole, and the others are cut back to what it leaves. Ties go to the earlier start, then
    the lowest cell.
    """
    # For each position and cell, how many synapses run on from it along the sentence: fewer than STRETCH.
    depths, reach = list(map(bytearray, spans)), [0] * len(steps)
    for position in reversed(range(len(steps))):
        if steps[position]:
            reach[position] = _deepen(depths[position], steps[position], depths[position + 1])
    free = [(0, len(steps))]
    while free:
        first, last = free.pop()
        lengths = list(map(min, reach[first:last], range(last - first, 0, -1)))
        length = max(lengths, default=0)
        if not length:
            continue
        start = first + lengths.index(length)
        end = start + length
        deep_enough = bytes(length).ljust(256, b"\1")
        cells = [depths[start].translate(deep_enough).index(1)]
        for position in range(start + 1, end + 1):
            paths, deep = steps[position - 1], depths[position]
            at = bisect_left(paths, cells[-1] << CELL_BITS)
            while deep[paths[at] & INDEX_MASK] < end - position:
                at += 1
            cells.append(paths[at] & INDEX_MASK)
        yield start, cells
        free += (first, start - 1), (end + 1, last)


def _deepen(deep: bytearray, paths: Sequence[int], later: bytearray) -> int:
    """Make each path's source deeper than its target. Return the greatest depth."""
    if len(paths) > _FEW_PATHS:
        packed = np.asarray(paths)
        through = np.frombuffer(later, np.uint8).take(packed & INDEX_MASK) + 1
        np.maximum.at(np.frombuffer(deep, np.uint8), packed >> CELL_BITS, through)
        return through.item(through.argmax())
    deepest = 0
    for path in paths:
        if (depth := later[path & INDEX_MASK] + 1) > deep[path >> CELL_BITS]:
            deep[path >> CELL_BITS] = depth
            if depth > deepest:
                deepest = depth
    return deepest
