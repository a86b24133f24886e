"""Which cell of each word's minicolumn holds a sentence: LUMAKG's PGM and LPAN steps (dissertation 5.2, 5.3)."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from heapq import heapify, heappush, heapreplace
from itertools import pairwise, repeat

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

_NO_DEPTHS = bytes(1 << CELL_BITS)
"""The depths of a column from which no synapse runs on."""
_AT_LEAST = [bytes(depth).ljust(256, b"\1") for depth in range(STRETCH)]
"""For each depth, a table that translates smaller ones to 0 and the others to 1."""
_ONE = np.uint8(1)

_ACTIVATION_BITS = 32
_ACTIVATIONS = (1 << _ACTIVATION_BITS) - 1
_SUCCESSOR = 1 << _ACTIVATION_BITS

Pair = tuple[int, int]


def sorted_paths(paths: Iterable[int] = ()) -> Sequence[int]:
    """Return paths as `Wiring` keeps them: a few as a tuple, which the garbage collector soon stops visiting."""
    ordered = sorted(paths)
    return tuple(ordered) if len(ordered) <= _FEW_PATHS else array("I", ordered)


def pack_paths(paths: Sequence[int]) -> bytes:
    return array("I", paths).tobytes()


def unpack_paths(packed: bytes) -> Sequence[int]:
    paths = array("I", packed)
    return tuple(paths) if len(paths) <= _FEW_PATHS else paths


def path_of(source: int, target: int) -> tuple[Pair, int]:
    """Return the words that a synapse between two cells joins, and its path."""
    return (source >> CELL_BITS, target >> CELL_BITS), (source & INDEX_MASK) << CELL_BITS | target & INDEX_MASK


class Column:
    """The cells of one word. It finds the one with the minimum number of outgoing connections (MNOC)."""

    __slots__ = ("_count", "_queue", "use")

    def __init__(self, packed: bytes = b"") -> None:
        self.use = array("q", packed)
        """For each index, the cell's gap-1 synapses in the high 32 bits and its activations in the low, or 0."""
        self._queue: list[int] | None = None
        """A heap of `use << CELL_BITS | index`, made when it is first needed."""
        self._count = len(self.use) - self.use.count(0)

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
        self._count -= bool(use[index])
        use[index] += successors * _SUCCESSOR + activations
        self._count += bool(use[index])
        while use and not use[-1]:
            use.pop()
        self._queue = None

    def least_connected(self, size: int | None) -> int:
        """Return the MNOC cell, or a new one if there is room. Ties go to the least activated, then the lowest."""
        use, count, queue = self.use, self._count, self._queue
        if count >= (size or GROWTH):
            if queue is None:
                queue = self._queue = [each << CELL_BITS | index for index, each in enumerate(use) if each]
                heapify(queue)
            # Counts only rise, so an entry needs refreshing only when it comes to the top.
            while (entry := use[index := queue[0] & INDEX_MASK] << CELL_BITS | index) != queue[0]:
                heapreplace(queue, entry)
            if size or count > INDEX_MASK or (use[index] >> _ACTIVATION_BITS) * GROWTH <= count:
                return index
        if count == len(use):
            use.append(0)
            index = count
        else:
            index = use.index(0)
        self._count += 1
        if queue is not None:
            heappush(queue, index)
        return index


class Wiring:
    """The cells and gap-1 synapses around some sentences, which `place` updates in place.

    `columns` must hold every word of a sentence. `paths[a, b]` must hold a path for every gap-1 synapse from word a
    to word b, for the words that are adjacent in it.
    """

    def __init__(self, columns: dict[int, Column], paths: dict[Pair, Sequence[int]]) -> None:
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
                if _insert(self.paths, pair, path):
                    self.columns[pair[0]].use[path >> CELL_BITS] += _SUCCESSOR
                    self.new_synapses.append(joined)
        return cells

    def unlink(self, source: int, target: int) -> None:
        """Remove the gap-1 synapse between two cells."""
        pair, path = path_of(source, target)
        paths = array("I", self.paths[pair])
        if paths.pop(bisect_left(paths, path)) != path:
            raise LookupError("The synapse between two cells is not among the paths of their words.")
        self.paths[pair] = unpack_paths(paths.tobytes())
        self.columns[pair[0]].change(source & INDEX_MASK, 0, -1)

    def _place_stretch(self, words: Sequence[int], size: int | None) -> list[int]:
        """LPAN (5.3.2): work back from the first predicted cell and then forward, filling gaps with MNOC cells."""
        columns = list(map(self.columns.__getitem__, words))
        uses = [column.use for column in columns]
        paths, pairs = self.paths, list(pairwise(words))
        placed, first = [-1] * len(words), len(words) - 1
        for start, indices in _predictive_graphs(list(map(paths.get, pairs, repeat(()))), uses):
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
                if _insert(paths, pairs[left], placed[left] << CELL_BITS | placed[left + 1]):
                    uses[left][placed[left]] += _SUCCESSOR
                    new.append(left)
        cells = [word << CELL_BITS | index for word, index in zip(words, placed, strict=True)]
        self.new_synapses += [(cells[left], cells[left + 1]) for left in new]
        return cells


def _insert(wiring: dict[Pair, Sequence[int]], pair: Pair, path: int) -> bool:
    """Add a path in its place. Return False if it was there already."""
    if not (paths := wiring.get(pair)):
        wiring[pair] = (path,)
    elif (at := bisect_left(paths, path)) < len(paths) and paths[at] == path:
        return False
    elif type(paths) is array:
        paths.insert(at, path)
    else:
        wiring[pair] = sorted_paths((*paths, path))
    return True


def _predictive_graphs(steps: list[Sequence[int]], uses: "list[array[int]]") -> Iterator[tuple[int, list[int]]]:
    """Yield the start and the cells of each non-overlapping predictive graph of minicolumns (PGM, 5.3.1).

    The longest is kept whole, and the others are cut back to what it leaves. Ties go to the earlier start, then
    the lowest cell.
    """
    # For each position and cell, how many synapses run on from it along the sentence: fewer than STRETCH.
    depths: list[bytes | bytearray] = [_NO_DEPTHS] * len(uses)
    reach, later = [0] * len(steps), _NO_DEPTHS
    for position in range(len(steps) - 1, -1, -1):
        if not (paths := steps[position]):
            later = _NO_DEPTHS
            continue
        deep = depths[position] = bytearray(len(uses[position]))
        if len(paths) > _FEW_PATHS:
            reach[position] = _deepen(deep, paths, later)
        else:
            deepest = 0
            for path in paths:
                if (depth := later[path & INDEX_MASK] + 1) > deep[path >> CELL_BITS]:
                    deep[path >> CELL_BITS] = depth
                    if depth > deepest:
                        deepest = depth
            reach[position] = deepest
        later = deep
    free = [(0, len(steps))]
    while free:
        first, last = free.pop()
        lengths = reach[first:last]
        if not (length := max(lengths, default=0)):
            continue
        if (start := first + lengths.index(length)) + length > last:  # It runs into a longer one.
            lengths = list(map(min, lengths, range(last - first, 0, -1)))
            start = first + lengths.index(length := max(lengths))
        end = start + length
        cells = [cell := depths[start].translate(_AT_LEAST[length]).index(1)]
        for position in range(start + 1, end + 1):
            paths, deep = steps[position - 1], depths[position]
            at = bisect_left(paths, cell << CELL_BITS)
            while deep[cell := paths[at] & INDEX_MASK] < end - position:
                at += 1
            cells.append(cell)
        yield start, cells
        if first < start - 1:
            free.append((first, start - 1))
        if end + 1 < last:
            free.append((end + 1, last))


def _deepen(deep: bytearray, paths: Sequence[int], later: bytes | bytearray) -> int:
    """Make each of many paths' sources deeper than its target. Return the greatest depth."""
    halves, depths = np.asarray(paths, "<u4").view("<u2"), np.frombuffer(deep, np.uint8)
    sources = halves[1::2].astype(np.intp)
    if later is _NO_DEPTHS:
        depths[sources] = 1
        return 1
    through = np.frombuffer(later, np.uint8).take(halves[::2])
    np.maximum.at(depths, sources, through + _ONE)
    return through.item(through.argmax()) + 1
