"""Which cell of each word's minicolumn holds a sentence: LUMAKG's PGM and LPAN steps (dissertation 5.2, 5.3)."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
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

_ACTIVATION_BITS = 32
_ACTIVATIONS = (1 << _ACTIVATION_BITS) - 1
_SUCCESSOR = 1 << _ACTIVATION_BITS

Pair = tuple[int, int]


def sorted_paths(paths: Iterable[int] = ()) -> "array[int]":
    """Return paths as `Wiring` keeps them."""
    return array("I", sorted(paths))


def path_of(source: int, target: int) -> tuple[Pair, int]:
    """Return the words that a synapse between two cells joins, and its path."""
    return (source >> CELL_BITS, target >> CELL_BITS), (source & INDEX_MASK) << CELL_BITS | target & INDEX_MASK


class Column:
    """The cells of one word. It finds the one with the minimum number of outgoing connections (MNOC)."""

    __slots__ = ("_queue", "_unused", "use")

    def __init__(self, packed: bytes = b"") -> None:
        self.use = array("q", packed)
        """For each index, the cell's gap-1 synapses in the high 32 bits and its activations in the low, or 0."""
        self._queue: list[int] | None = None
        """A heap of `use << CELL_BITS | index`, made when it is first needed."""
        self._unused = 0
        """No index below this one is free."""

    def __bytes__(self) -> bytes:
        return self.use.tobytes()

    def indices(self) -> list[int]:
        return [index for index, use in enumerate(self.use) if use]

    def activations(self, index: int) -> int:
        return self.use[index] & _ACTIVATIONS

    def successors(self, index: int) -> int:
        return self.use[index] >> _ACTIVATION_BITS if index < len(self.use) else 0

    def change(self, index: int, activations: int, successors: int) -> None:
        """Add to a cell's counts, or subtract from them. A cell exists while they are not zero."""
        use = self.use
        use.extend([0] * (index + 1 - len(use)))
        use[index] += successors * _SUCCESSOR + activations
        while use and not use[-1]:
            use.pop()
        self._queue, self._unused = None, 0

    def least_connected(self, size: int | None) -> int:
        """Return the MNOC cell, or a new one if there is room. Ties go to the least activated, then the lowest."""
        use, queue = self.use, self._queue
        if queue is None:
            queue = self._queue = [each << CELL_BITS | index for index, each in enumerate(use) if each]
            heapify(queue)
        count = len(queue)
        if count >= (size or GROWTH):
            # Counts only rise, so an entry needs refreshing only when it comes to the top.
            while (entry := use[index := queue[0] & INDEX_MASK] << CELL_BITS | index) != queue[0]:
                heapreplace(queue, entry)
            if size or count > INDEX_MASK or (use[index] >> _ACTIVATION_BITS) * GROWTH <= count:
                return index
        index = self._unused
        while index < len(use) and use[index]:
            index += 1
        if index == len(use):
            use.append(0)
        self._unused = index + 1
        heappush(queue, index)
        return index


class Wiring:
    """The cells and gap-1 synapses around some sentences, which `place` updates in place.

    `columns` must hold every word of a sentence. `paths[a, b]` must hold a path for every gap-1 synapse from word a
    to word b, for the words that are adjacent in it.
    """

    def __init__(self, columns: dict[int, Column], paths: "dict[Pair, array[int]]") -> None:
        self.columns = columns
        self.paths = paths
        self.new_synapses: list[Pair] = []
        """The cells that `place` has joined by a new gap-1 synapse. The caller empties this list."""

    def place(self, words: Sequence[int], cells_per_column: int | None) -> list[int]:
        """Learn a sentence, and return the ids of the cells that hold it.

        With no `cells_per_column`, columns grow with use, and a sentence shares less with the others unless it is
        stored already.
        """
        cells: list[int] = []
        for start in range(0, len(words), STRETCH):
            cells += self._place_stretch(words[start : start + STRETCH], cells_per_column)
            if start:
                pair, path = path_of(*(joined := (cells[start - 1], cells[start])))
                if _insert(self.paths.setdefault(pair, sorted_paths()), path):
                    self.columns[pair[0]].use[path >> CELL_BITS] += _SUCCESSOR
                    self.new_synapses.append(joined)
        return cells

    def unlink(self, source: int, target: int) -> None:
        """Remove the gap-1 synapse between two cells."""
        pair, path = path_of(source, target)
        self.paths[pair].remove(path)
        self.columns[pair[0]].change(source & INDEX_MASK, 0, -1)

    def _place_stretch(self, words: Sequence[int], size: int | None) -> list[int]:
        """LPAN (5.3.2): work back from the first predicted cell and then forward, filling gaps with MNOC cells."""
        columns = list(map(self.columns.__getitem__, words))
        uses = [column.use for column in columns]
        paths = self.paths
        steps = [paths.get(pair) or paths.setdefault(pair, array("I")) for pair in pairwise(words)]
        placed, first = [-1] * len(words), len(words) - 1
        for start, indices in _predictive_graphs(steps, uses):
            whole = size is not None or len(indices) == len(words)
            for position, index in enumerate(indices, start):
                # Recall tells two sentences apart by the last WINDOW cells, so they must not share that many in a
                # row, and a busy cell is linked to too many others to tell anything.
                if whole or ((position - start + 1) % WINDOW and uses[position][index] & _ACTIVATIONS < BUSY):
                    placed[position] = index
                    if position < first:
                        first = position
        new: list[int] = []
        for position in (*range(first, -1, -1), *range(first + 1, len(words))):
            if (index := placed[position]) < 0:
                index = placed[position] = columns[position].least_connected(size)
            uses[position][index] += 1
            if position != first:
                left = position if position < first else position - 1
                if _insert(steps[left], placed[left] << CELL_BITS | placed[left + 1]):
                    uses[left][placed[left]] += _SUCCESSOR
                    new.append(left)
        cells = [word << CELL_BITS | index for word, index in zip(words, placed, strict=True)]
        self.new_synapses += [(cells[left], cells[left + 1]) for left in new]
        return cells


def _insert(paths: "array[int]", path: int) -> bool:
    """Add a path in its place. Return False if it was there already."""
    if not paths or path > paths[-1]:
        paths.append(path)
    elif paths[at := bisect_left(paths, path)] != path:
        paths.insert(at, path)
    else:
        return False
    return True


def _predictive_graphs(steps: "list[array[int]]", uses: "list[array[int]]") -> Iterator[tuple[int, list[int]]]:
    """Yield the start and the cells of each non-overlapping predictive graph of minicolumns (PGM, 5.3.1).

    The longest is kept whole, and the others are cut back to what it leaves. Ties go to the earlier start, then
    the lowest cell.
    """
    # For each position and cell, how many synapses run on from it along the sentence: fewer than STRETCH.
    depths, reach = list(map(bytearray, map(len, uses))), [0] * len(steps)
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
