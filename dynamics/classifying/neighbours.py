"""The codes of all stored records, and the search for the nearest."""

from collections.abc import Iterable

import numpy as np

from .arrays import strongest, with_room
from .bags import BagList, Postings
from .receptors import Codes, distances_from

_AXES = 47
_AXIS_LENGTH = 1024
_SHORTLIST = 1.5
_GONE = 1e30


def _principal_axes(points: np.ndarray) -> np.ndarray:
    """Return whole-numbered axes of `_AXIS_LENGTH` along which centred points vary most, by subspace iteration."""
    if points.shape[1] <= _AXES:
        return _AXIS_LENGTH * np.eye(points.shape[1], dtype=np.float32)
    points = points.astype(float, order="C")
    axes = np.random.default_rng(0).normal(size=(points.shape[1], _AXES))
    for _ in range(4):
        # The small multiple of the axes themselves keeps them defined where the points span fewer dimensions.
        axes = np.linalg.qr(points.T @ (points @ axes) + len(points) * axes)[0]
    return np.rint(_AXIS_LENGTH * axes).astype(np.float32)


class Neighbours:
    """A short sketch of each code gives a shortlist, and the whole codes give the nearest on it."""

    def __init__(self, sample: Codes) -> None:
        self._axes = _principal_axes(sample.dense)
        self._size = self._gone = 0
        self._dense = np.zeros((0, sample.dense.shape[1]), np.int16)
        self._norms = np.zeros(0, np.float32)
        self._sketches = np.zeros((0, self._axes.shape[1] + 1), np.float32)
        self._bags, self._postings = BagList() if sample.bags else None, Postings()

    @property
    def nbytes(self) -> int:
        """The bytes that grow with the number of codes."""
        parts = (self._dense, self._norms, self._sketches, self._postings, self._bags)
        return sum(part.nbytes for part in parts if part is not None)

    def _sketch(self, codes: Codes) -> np.ndarray:
        return np.rint(codes.dense @ self._axes / _AXIS_LENGTH)

    def add(self, parts: Iterable[Codes], count: int) -> None:
        """Give the next rows to some codes, which come in parts and are `count` in all."""
        shape, bags = (self._size + count,), []
        self._dense, self._norms = with_room(self._dense, shape), with_room(self._norms, shape)
        self._sketches = with_room(self._sketches, shape, order="F")  # One probe scans columns faster than rows.
        for codes in parts:
            rows, sketches = slice(self._size, self._size + len(codes.norms)), self._sketch(codes)
            self._dense[rows], self._norms[rows], self._sketches[rows, :-1] = codes.dense, codes.norms, sketches
            self._sketches[rows, -1] = np.einsum("ij,ij->i", sketches, sketches)
            if self._bags and codes.bags:
                self._sketches[rows, -1] += codes.bags.norms
                self._bags.add(codes.bags)
                bags.append(codes.bags)
            self._size = rows.stop
        self._postings.add(*bags)

    def codes(self, rows: np.ndarray) -> Codes:
        dense = self._dense.take(rows, axis=0).astype(np.float32)
        return Codes(dense, self._bags and self._bags.take(rows), self._norms.take(rows))

    def keep_only(self, live: np.ndarray) -> None:
        self._sketches[np.flatnonzero(~live), -1] = _GONE
        self._gone = self._size - int(live.sum())

    def nearest(self, asked: Codes, limit: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows nearest to each asked code and their squared distances, nearest first, ties to the newer."""
        probes = np.empty((len(asked.norms), self._sketches.shape[1]), np.float32)
        probes[:, :-1], probes[:, -1] = 2 * self._sketch(asked), -1
        closeness = probes @ self._sketches[: self._size].T
        shortlist = min(int(_SHORTLIST * limit), self._size - self._gone)
        rows = np.empty((len(probes), shortlist), np.intp)
        products = np.zeros(rows.shape, np.float32)
        by_text = self._postings.products(asked.bags) if asked.bags else None
        for index, scores in enumerate(closeness):
            if by_text:
                shared = next(by_text)
                rows[index] = strongest(scores + 2 * shared, shortlist)
                products[index] = shared[rows[index]]
            else:
                rows[index] = strongest(scores, shortlist)
            products[index] += self._dense.take(rows[index], axis=0).astype(np.float32) @ asked.dense[index]
        distances = np.abs(asked.norms[:, None] + self._norms[rows] - 2 * products)
        order = np.lexsort((-rows, distances))[:, :limit] + shortlist * np.arange(len(rows))[:, None]
        return rows.take(order), distances.take(order)

    def mutual_distances(self, rows: np.ndarray) -> np.ndarray:
        """Return the squared distances within each list of rows."""
        return distances_from(np.array([self.codes(chosen).mutual_products() for chosen in rows]))
