"""The codes of all stored records, and the search for the nearest."""

import numpy as np

from .arrays import strongest, with_room
from .receptors import Codes, distances_from
from .texts import Bag, Postings, mutual_products

_AXES = 47
_AXIS_LENGTH = 1024
_SHORTLIST = 1.5
_GONE = 1e30
_BAG_BYTES = 300
"""What a bag takes beside its numbers."""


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
        self._bags: list[Bag] = []
        self._postings = Postings()
        self._bag_bytes = 0

    @property
    def nbytes(self) -> int:
        """The bytes that grow with the number of codes."""
        return self._dense.nbytes + self._norms.nbytes + self._sketches.nbytes + self._postings.nbytes + self._bag_bytes

    def _sketch(self, codes: Codes) -> np.ndarray:
        return np.rint(codes.dense @ self._axes / _AXIS_LENGTH)

    def reserve(self, count: int) -> None:
        """Make room for more codes."""
        shape = (self._size + count,)
        self._dense, self._norms = with_room(self._dense, shape), with_room(self._norms, shape)
        self._sketches = with_room(self._sketches, shape, order="F")  # One probe scans columns faster than rows.

    def add(self, codes: Codes) -> None:
        """Give codes the next rows, for which room was reserved."""
        rows, sketches = slice(self._size, self._size + len(codes.norms)), self._sketch(codes)
        self._dense[rows], self._norms[rows], self._sketches[rows, :-1] = codes.dense, codes.norms, sketches
        self._sketches[rows, -1] = (sketches**2).sum(axis=1)
        if codes.bags:
            self._sketches[rows, -1] += [bag.weights @ bag.weights for bag in codes.bags]
            self._bags += codes.bags
            self._bag_bytes += sum(_BAG_BYTES + bag.keys.nbytes + bag.weights.nbytes for bag in codes.bags)
            self._postings.add(codes.bags)
        self._size = rows.stop

    def keep_only(self, live: np.ndarray) -> None:
        self._sketches[np.flatnonzero(~live), -1] = _GONE
        self._gone = self._size - int(live.sum())

    def nearest(self, asked: Codes, limit: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows nearest to each asked code and their squared distances, nearest first, ties to the newer."""
        probes = np.hstack([2 * self._sketch(asked), np.full((len(asked.norms), 1), -1, np.float32)])
        closeness = probes @ self._sketches[: self._size].T
        shortlist = min(int(_SHORTLIST * limit), self._size - self._gone)
        rows = np.empty((len(probes), shortlist), np.intp)
        products = np.zeros(rows.shape, np.float32)
        for index, scores in enumerate(closeness):
            if asked.bags:
                shared = self._postings.products(asked.bags[index])
                rows[index] = strongest(scores + 2 * shared, shortlist)
                products[index] = shared[rows[index]]
            else:
                rows[index] = strongest(scores, shortlist)
            products[index] += self._dense[rows[index]].astype(np.float32) @ asked.dense[index]
        distances = np.abs(asked.norms[:, None] + self._norms[rows] - 2 * products)
        order = np.lexsort((-rows, distances))[:, :limit]
        return np.take_along_axis(rows, order, axis=1), np.take_along_axis(distances, order, axis=1)

    def mutual_distances(self, rows: np.ndarray) -> np.ndarray:
        """Return the squared distances within each list of rows."""
        products = np.empty((*rows.shape, rows.shape[1]), np.float32)
        for index, chosen in enumerate(rows):
            dense = self._dense[chosen].astype(np.float32)
            products[index] = dense @ dense.T
            if self._bags:
                products[index] += mutual_products([self._bags[row] for row in chosen.tolist()])
        return distances_from(products)
