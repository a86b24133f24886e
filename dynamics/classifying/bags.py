"""Sparse vectors as bags of weighted keys, and their dot products."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .arrays import add_lower_products, chunks, with_room

_DENSE_CELLS = 2**22
_RARE = 24
"""In a large product, a key is multiplied pair by pair unless one bag in this many holds it."""


@dataclass(frozen=True)
class Bags:
    """A bag for each row. Its keys are distinct, and lie from its entry in `starts` to the next."""

    keys: np.ndarray
    weights: np.ndarray
    starts: np.ndarray

    @staticmethod
    def of(keys: np.ndarray, weights: np.ndarray, sizes: np.ndarray) -> "Bags":
        return Bags(keys, weights, np.concatenate([[0], sizes.cumsum()]))

    @staticmethod
    def joined(parts: Sequence["Bags"]) -> "Bags":
        """Put together the bags that each row has in several parts."""
        if len(parts) == 1:
            return parts[0]
        order = np.concatenate([part.owners for part in parts]).argsort(kind="stable")
        keys, weights = np.concatenate([part.keys for part in parts]), np.concatenate([part.weights for part in parts])
        return Bags(keys[order], weights[order], np.sum([part.starts for part in parts], axis=0))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def owners(self) -> np.ndarray:
        """The row of each key."""
        return np.arange(len(self), dtype=np.int32).repeat(np.diff(self.starts))

    @property
    def norms(self) -> np.ndarray:
        """The squared length of each bag."""
        squares = np.zeros(len(self.weights) + 1, np.float32)
        np.square(self.weights, out=squares[:-1])
        return np.add.reduceat(squares, self.starts[:-1]) * (self.starts[1:] > self.starts[:-1])

    def take(self, rows: np.ndarray) -> "Bags":
        sizes = self.starts[rows + 1] - self.starts[rows]
        entries = np.arange(sizes.sum()) + (self.starts[rows] - sizes.cumsum() + sizes).repeat(sizes)
        return Bags.of(self.keys[entries], self.weights[entries], sizes)

    def weighted(self, weights: np.ndarray) -> "Bags":
        return Bags(self.keys, weights, self.starts)

    def add_lower_products(self, products: np.ndarray) -> None:
        """Add the dot products among the bags to a matrix, on and below its diagonal."""
        keys, order = sort_keys(self.keys)
        repeats = keys[1:] == keys[:-1]
        follows, precedes = np.append(False, repeats), np.append(repeats, False)
        shared = (follows | precedes)[: len(keys)]
        columns, entries = np.cumsum(precedes & ~follows)[: len(keys)][shared], order[shared]
        diagonal = products.diagonal() + self.norms
        _add_column_products(products, self.owners[entries], columns, self.weights[entries])
        np.fill_diagonal(products, diagonal)


def sort_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return 32-bit keys in order, and where each came from. This is several times quicker than a stable `argsort`."""
    placed = keys.astype(np.uint64)
    placed <<= 32
    placed |= np.arange(len(keys), dtype=np.uint32)
    placed.sort()
    ordered = np.right_shift(placed, 32, out=np.empty(len(keys), np.uint32), casting="unsafe")
    placed &= 0xFFFFFFFF
    return ordered, placed.view(np.int64)


def _add_column_products(products: np.ndarray, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> None:
    """Multiply a sparse matrix, sorted by column and then by row, with its transpose. This adds below the diagonal."""
    size = len(products)
    step = _DENSE_CELLS // max(size, 1)
    if columns.max(initial=0) >= step:
        is_common = np.bincount(columns) > size // _RARE
        common = is_common[columns]
        rare_rows, rare_columns, rare_weights = rows[~common], np.append(columns[~common], -1), weights[~common]
        first, gap = np.arange(len(rare_rows)), 1
        while len(first := first[rare_columns[first + gap] == rare_columns[first]]):
            places = rare_rows[first + gap] * size + rare_rows[first]
            np.add.at(products.reshape(-1), places, rare_weights[first] * rare_weights[first + gap])
            gap += 1
        rows, columns, weights = rows[common], is_common.cumsum()[columns[common]], weights[common]
    for part in chunks(columns.max(initial=0) + 1, step):
        entries = slice(*columns.searchsorted([part.start, part.stop]))
        dense = np.zeros((size, part.stop - part.start), np.float32)
        dense[rows[entries], columns[entries] - part.start] = weights[entries]
        add_lower_products(products, dense)


class BagList:
    """Bags to which more can be added."""

    def __init__(self) -> None:
        self._keys, self._weights, self._starts = np.zeros(0, np.uint32), np.zeros(0, np.float32), np.zeros(1, np.intp)
        self._size = 0

    @property
    def nbytes(self) -> int:
        return self._keys.nbytes + self._weights.nbytes + self._starts.nbytes

    def add(self, bags: Bags) -> None:
        first, start = self._size, self._starts[self._size]
        self._size, stop = first + len(bags), start + len(bags.keys)
        self._keys, self._weights = with_room(self._keys, (stop,)), with_room(self._weights, (stop,))
        self._starts = with_room(self._starts, (self._size + 1,))
        self._keys[start:stop], self._weights[start:stop] = bags.keys, bags.weights
        self._starts[first : self._size + 1] = start + bags.starts

    def take(self, rows: np.ndarray) -> Bags:
        return Bags(self._keys, self._weights, self._starts).take(rows)


class Postings:
    """An inverted index of bags. Runs of similar length merge, so that adding one bag stays cheap."""

    def __init__(self) -> None:
        self._runs: list[tuple[np.ndarray, ...]] = []
        self._size = 0

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for run in self._runs for array in run)

    def add(self, *parts: Bags) -> None:
        """Give the bags of some parts the next rows."""
        runs = []
        for bags in parts:
            runs.append((bags.keys, bags.weights, bags.owners + self._size))
            self._size += len(bags)
        while self._runs and len(self._runs[-1][0]) <= 2 * sum(len(run[0]) for run in runs):
            runs.append(self._runs.pop())
        if runs:
            keys, weights, owners = map(np.concatenate, zip(*runs, strict=True))
            keys, order = sort_keys(keys)
            self._runs.append((keys, weights[order], owners[order]))

    def products(self, bags: Bags) -> Iterator[np.ndarray]:
        """Yield, for each of some bags, its dot product with each one that was added."""
        found = [(keys.searchsorted(bags.keys), keys.searchsorted(bags.keys, "right")) for keys, _, _ in self._runs]
        for first, last in pairwise(bags.starts.tolist()):
            products, own = np.zeros(self._size), slice(first, last)
            for (_, weights, owners), (starts, stops) in zip(self._runs, found, strict=True) if last > first else ():
                spans = list(map(slice, starts[own].tolist(), stops[own].tolist()))
                terms = np.concatenate([weights[span] for span in spans])
                terms *= bags.weights[own].repeat(stops[own] - starts[own])
                products += np.bincount(np.concatenate([owners[span] for span in spans]), terms, self._size)
            yield products
