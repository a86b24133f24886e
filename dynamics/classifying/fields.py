"""Sensory fields: each turns attributes of one kind into receptor activities, NaN where a value is missing."""

from collections.abc import Sequence
from math import isqrt, prod
from typing import NamedTuple, Protocol

import numpy as np

from .arrays import scramble
from .cells import ARRAY, Cells
from .images import BRIGHTNESS, EDGES, sense_images
from .kinds import usual_shape

_SCALAR_FLOOR = 0.25
_QUANTILES = 16
_MOST_RAMPS, _ALL_RAMPS = 8, 1600
_MOST_CATEGORIES = 48
_SHORT_VECTOR = 32
_FURTHEST = 6
"""Standard deviations beyond which numbers are no further apart."""


class Group(NamedTuple):
    """Adjacent receptors that share one attention weight."""

    attribute: str
    width: int
    share: float = 1.0
    """The weight before learning."""
    floor: float = 0.0
    """Activities are divided by the root of their total variance, or of this if it is larger."""


class Field(Protocol):
    groups: list[Group]

    def sense(self, cells: Cells) -> np.ndarray: ...


class NumberField:
    """Each number drives ramps along its rank and range, which can cut anywhere, and one linear receptor."""

    def __init__(self, sample: Cells, names: Sequence[str]) -> None:
        self._names = names
        numbers = sample.quantities(names)
        self._steps = np.arange(np.clip(_ALL_RAMPS // len(names), 2, _MOST_RAMPS), dtype=np.float32)
        levels = [0.01, 0.99, *np.linspace(0, 1, _QUANTILES + 1)]
        low, high, *knots = np.nanquantile(numbers, levels, axis=0)
        self._low = np.where(high > low, low, knots[0])
        self._span = np.maximum(np.where(high > low, high, knots[-1]) - self._low, 1e-100)
        self._middles = (np.array(knots[1:]) + knots[:-1]) / 2
        self._gaps = np.maximum(np.diff(knots, axis=0), 1e-100)
        self._mean, self._deviation = np.nanmean(numbers, axis=0), np.maximum(np.nanstd(numbers, axis=0), 1e-100)
        widths = (len(self._steps), 1)
        self.groups = [Group(name, width, 0.5, _SCALAR_FLOOR) for name in names for width in widths]

    def sense(self, cells: Cells) -> np.ndarray:
        numbers = cells.quantities(self._names)
        rank = ((numbers[:, None] - self._middles) / self._gaps + 0.5).clip(0, 1).mean(axis=1)
        position = (rank + ((numbers - self._low) / self._span).clip(0, 1)) / 2
        sensed = np.empty((*numbers.shape, len(self._steps) + 1), np.float32)
        sensed[..., :-1] = (len(self._steps) * position.astype(np.float32)[..., None] - self._steps).clip(0, 1)
        sensed[..., -1] = ((numbers - self._mean) / self._deviation).clip(-_FURTHEST, _FURTHEST)
        return sensed.reshape(len(cells), -1)


class CategoryField:
    """A common category has its own receptor. A rare or new one has a pattern hashed over a few spare ones."""

    def __init__(self, sample: Cells, name: str) -> None:
        self._name = name
        keys, counts = np.unique(sample.column(name)[sample.holders(name)], return_counts=True)
        self._keys = keys[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]]
        self._bits = np.arange(32 if len(keys) > _MOST_CATEGORIES else 4, dtype=np.uint64)
        self.groups = [Group(name, len(self._keys) + len(self._bits), 0.5, _SCALAR_FLOOR)]

    def sense(self, cells: Cells) -> np.ndarray:
        keys = cells.column(self._name)[:, None]
        sensed = np.zeros((len(cells), self.groups[0].width), np.float32)
        sensed[:, : len(self._keys)] = keys == self._keys
        if len(rare := np.flatnonzero(~sensed.any(axis=1))):
            signs = 2.0 * (scramble(keys[rare].view(np.uint64)) >> self._bits & 1) - 1
            sensed[rare, len(self._keys) :] = signs / np.sqrt(len(self._bits))
            sensed[np.isnan(keys[:, 0])] = np.nan
        return sensed


class ArrayField:
    """Images give edges and brightness. A long vector is weighed as a whole, a short one element by element."""

    def __init__(self, sample: Cells, name: str, as_image: bool) -> None:
        self._name = name
        self._shape = usual_shape(list(sample.objects(name, ARRAY).values()))
        size = prod(self._shape)
        frame = self._shape if len(self._shape) == 2 else (isqrt(size),) * 2
        self._frame = frame if as_image and size and prod(frame) == size else None
        if self._frame:
            self.groups = [Group(name, EDGES, 4), Group(name, BRIGHTNESS, 0.5)]
        else:
            self.groups = [Group(name, 1)] * size if size <= _SHORT_VECTOR else [Group(name, size, 4)]

    def sense(self, cells: Cells) -> np.ndarray:
        arrays = {row: array for row, array in cells.objects(self._name, ARRAY).items() if array.shape == self._shape}
        sensed = np.full((len(cells), sum(group.width for group in self.groups)), np.nan, np.float32)
        if arrays:
            stacked = np.array(list(arrays.values())).reshape(len(arrays), prod(self._shape))
            sensed[list(arrays)] = sense_images(stacked.reshape(-1, *self._frame)) if self._frame else stacked
        return sensed


class AbsenceField:
    """One receptor for each attribute that stored records sometimes lack."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self.groups = [Group(name, 1, 0.25, _SCALAR_FLOOR) for name in names]

    def sense(self, cells: Cells) -> np.ndarray:
        return cells.lacking(self._names).astype(np.float32)
