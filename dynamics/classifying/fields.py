"""Sensory fields: each turns attributes of one kind into receptor activities, NaN where a value is missing."""

import struct
from collections.abc import Iterator, Sequence
from math import isqrt, prod
from typing import NamedTuple, Protocol

import numpy as np

from .arrays import chunks, scramble
from .cells import ARRAY, STRING, Cells
from .dates import DAY, local_seconds, read_moment
from .images import BRIGHTNESS, EDGES, sense_images
from .kinds import usual_shape
from .texts import count_shapes
from .values import Embed

_FLOOR = 0.25
_STYLE_WIDTH = 128
_QUANTILES = 16
_MOST_RAMPS, _ALL_RAMPS = 8, 1600
_MOST_CATEGORIES = 48
_SHORT_VECTOR = 32
_FURTHEST = 6.0
"""Standard deviations beyond which numbers are no further apart."""
_YEAR = 365.2425 * DAY
_HARMONICS = np.array([1, 2, 3])
_ACTIVITIES_AT_ONCE = 2**20
_FEWEST_KEPT_PIXELS = 256
"""The receptors of a smaller image are quick to compute again, and would take many times its room."""


class Group(NamedTuple):
    """Adjacent receptors that share one attention weight."""

    attribute: str
    width: int
    share: float = 1.0
    """The weight before learning."""
    floor: float = 0.0
    """Activities are divided by the root of their total variance, or of this if it is larger."""
    ceiling: float = np.inf
    """For a group that goes with a text, its greatest weight as a multiple of that of the text's words."""


class Field(Protocol):
    groups: list[Group]

    def sense(self, cells: Cells) -> np.ndarray: ...


def width_of(field: Field) -> int:
    return sum(group.width for group in field.groups)


class NumberField:
    """Each number or date drives ramps along its rank and range, which can model a step, and one linear receptor."""

    def __init__(self, sample: Cells, names: Sequence[str], dates: bool = False) -> None:
        self._names, self._dates = names, dates
        numbers = sample.quantities(names, dates)
        ramps = min(max(_ALL_RAMPS // len(names), 2), _MOST_RAMPS)
        self._steps = np.tile(np.arange(ramps + 1, dtype=np.float32), len(names))
        levels = [0.01, 0.99, *np.linspace(0, 1, _QUANTILES + 1)]
        low, high, *knots = np.nanquantile(numbers, levels, axis=0)
        self._low = np.where(high > low, low, knots[0])
        self._span = np.maximum(np.where(high > low, high, knots[-1]) - self._low, 1e-100)
        self._middles = (np.array(knots[1:]) + knots[:-1]) / 2
        self._gaps = np.maximum(np.diff(knots, axis=0), 1e-100)
        self._mean, self._deviation = np.nanmean(numbers, axis=0), np.maximum(np.nanstd(numbers, axis=0), 1e-100)
        self.groups = [Group(name, width, 0.5, _FLOOR) for name in names for width in (ramps, 1)]

    def sense(self, cells: Cells) -> np.ndarray:
        numbers = cells.quantities(self._names, self._dates)
        ramps = numbers[:, None] - self._middles
        ramps /= self._gaps
        ramps += 0.5
        rank = np.add.reduce(ramps.clip(0.0, 1.0, out=ramps), axis=1) / _QUANTILES
        position = ((rank + ((numbers - self._low) / self._span).clip(0.0, 1.0)) / 2).astype(np.float32)
        width = len(self._steps) // len(self._names)
        sensed = ((width - 1) * position).repeat(width, axis=1)
        sensed -= self._steps
        sensed.clip(0.0, 1.0, out=sensed)
        sensed[:, width - 1 :: width] = ((numbers - self._mean) / self._deviation).clip(-_FURTHEST, _FURTHEST)
        return sensed


class CalendarField:
    """The season, weekday and hour of a date on its own clock. Those that never vary in the sample are left out."""

    def __init__(self, sample: Cells, name: str) -> None:
        self._name = name
        cycles = self._cycles(sample)
        self._kept = [at for at, cycle in enumerate(cycles) if (np.fmax.reduce(cycle) > np.fmin.reduce(cycle)).any()]
        self.groups = [Group(name, cycles[at].shape[1], 0.5, _FLOOR) for at in self._kept]

    def _cycles(self, cells: Cells) -> list[np.ndarray]:
        seconds, rows = np.full((len(cells), 1), np.nan), cells.holders(self._name, STRING)
        seconds[rows, 0] = np.frombuffer(b"".join(cells.features(self._name, rows, "clock", _packed_clocks)))
        days = np.floor(seconds / DAY)
        weekday = np.where(np.isnan(days), np.nan, days % 7 == np.arange(7))
        return [_waves(days * DAY / _YEAR), weekday, _waves(seconds / DAY - days)]

    def sense(self, cells: Cells) -> np.ndarray:
        cycles = self._cycles(cells)
        return np.hstack([np.zeros((len(cells), 0)), *(cycles[at] for at in self._kept)], dtype=np.float32)


def _packed_clocks(texts: list[str]) -> list[bytes]:
    """Return the bytes of each date's seconds on its own clock, or of NaN if it is no date."""
    return [struct.pack("d", local_seconds(moment) if moment else np.nan) for moment in map(read_moment, texts)]


def _waves(turns: np.ndarray) -> np.ndarray:
    """Place positions in a cycle on circles, so that its end is next to its start."""
    angles = 2 * np.pi * turns * _HARMONICS
    return np.hstack([np.sin(angles) / _HARMONICS, np.cos(angles) / _HARMONICS])


class CategoryField:
    """A common category has its own receptor. A rare or new one has a pattern hashed over a few spare ones."""

    def __init__(self, sample: Cells, name: str) -> None:
        self._name = name
        keys, counts = np.unique(sample.column(name)[sample.holders(name)], return_counts=True)
        self._keys = keys[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]]
        self._bits = np.arange(32 if len(keys) > _MOST_CATEGORIES else 4, dtype=np.uint64)
        self.groups = [Group(name, len(self._keys) + len(self._bits), 0.5, _FLOOR)]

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
        arrays = cells.objects(self._name, ARRAY)
        rows = np.array([row for row, array in arrays.items() if array.shape == self._shape], np.intp)
        if self._frame and prod(self._frame) >= _FEWEST_KEPT_PIXELS:
            packed = cells.features(self._name, rows, self._frame, self._packed)
        else:
            packed = self._packed([arrays[row] for row in rows.tolist()])
        sensed = np.full((len(cells), width_of(self)), np.nan, np.float32)
        sensed[rows] = np.frombuffer(b"".join(packed), np.float32).reshape(len(rows), sensed.shape[1])
        return sensed

    def _packed(self, arrays: list[np.ndarray]) -> Iterator[bytes]:
        """Yield the bytes of each array's receptor activities."""
        for part in chunks(len(arrays), max(1, _ACTIVITIES_AT_ONCE // max(prod(self._shape), 1))):
            stacked = np.array(arrays[part])
            sensed = sense_images(stacked.reshape(-1, *self._frame)) if self._frame else stacked.astype(np.float32)
            yield from (row.tobytes() for row in sensed)


class TextField:
    """The direction of a vector that is computed from a text: its meaning, or the way it is written."""

    def __init__(self, name: str, embed: Embed, share: float, ceiling: float = np.inf) -> None:
        self._name, self._embed, blank = name, embed, embed("")
        self._type = blank.dtype
        self.groups = [Group(name, len(blank), share, _FLOOR, ceiling)]

    def sense(self, cells: Cells) -> np.ndarray:
        sensed = np.full((len(cells), width_of(self)), np.nan, np.float32)
        rows = cells.holders(self._name, STRING)
        packed = cells.features(self._name, rows, self._embed, self._packed)
        vectors = np.frombuffer(b"".join(packed), self._type).reshape(len(rows), sensed.shape[1]).astype(float)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        sensed[rows] = vectors / np.where(lengths, lengths, 1)
        return sensed

    def _packed(self, texts: list[str]) -> list[bytes]:
        return [self._embed(text).astype(self._type).tobytes() for text in texts]


def style_of(text: str) -> np.ndarray:
    return np.sqrt(count_shapes(text, _STYLE_WIDTH), dtype=np.float32)


class FoldedField:
    """A field that is too wide, summed with random signs into fewer receptors. This count sketch keeps distances."""

    def __init__(self, field: Field, width: int) -> None:
        self._field, inner = field, width_of(field)
        self._signs = (scramble(np.arange(inner)) & np.uint64(2)).astype(np.int8) - 1
        self.groups = [field.groups[0]._replace(width=width, share=sum(group.share for group in field.groups))]

    def sense(self, cells: Cells) -> np.ndarray:
        inner, (name, width, *_) = len(self._signs), self.groups[0]
        sensed, holders = np.full((len(cells), width), np.nan, np.float32), cells.holders(name)
        for part in chunks(len(holders), max(1, _ACTIVITIES_AT_ONCE // max(inner, len(cells.columns)))):
            rows = holders[part]
            padded = np.zeros((len(rows), inner + -inner % width), np.float32)
            padded[:, :inner] = self._field.sense(cells.take(rows)) * self._signs
            sensed[rows] = padded.reshape(len(rows), -1, width).sum(axis=1)
        return sensed


class AbsenceField:
    """One receptor for each attribute that stored records sometimes lack. It is missing where a value is unknown."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self.groups = [Group(name, 1, 0.25, _FLOOR) for name in names]

    def sense(self, cells: Cells) -> np.ndarray:
        sensed = cells.lacking(self._names).astype(np.float32)
        sensed[cells.left_out(self._names)] = np.nan
        return sensed
