"""Views of each channel at several time scales, which are the input of the regions."""

from typing import NamedTuple

import numpy as np

from .arrays import Flags, Floats, Ints
from .buffers import ChannelBuffer
from .channels import Channels
from .ranges import Ranges, extent_of, level_of

SPANS = np.array([1, 2, 4, 8, 16])
"""Each view is a mean over this many values. Only the classifier `LINKS` uses more than the first."""
VIEW_NAMES = ("value", "mean 2", "mean 4", "mean 8", "mean 16")
KEPT_VALUES = 24


class SmoothedSteps(NamedTuple):
    """A batch as the regions see it. Arrays go by step, then channel, then view where they have a third axis."""

    buffer: ChannelBuffer
    present: Flags
    earlier: Ints
    clock: Ints
    smoothed: Floats
    """A row for each view, with a value for each place of the flattened buffer."""
    levels: Ints
    """The level of each view's grid, which is 0 for a symbolic channel."""

    def pairs(self, views: Ints, lags: Ints) -> Floats:
        """Return views now and `lags` values ago, on a fourth axis. Lags go by channel and view."""
        places = self.buffer.places[..., None, None] - lags[..., None] * (0, 1)
        return self.smoothed[views[..., None], places]


class Receptors:
    """Smooths each channel's values, and follows the range of each view."""

    def __init__(self, channels: Channels, smoothed: bool) -> None:
        self._channels, self._spans = channels, SPANS if smoothed else SPANS[:1]
        self._ranges = Ranges(channels, len(self._spans))
        channels.declare("values", (KEPT_VALUES,), 0.0)
        channels.declare("seen", (), 0)
        channels.declare("clock", (), 0)

    def smooth(self, values: Floats, learned: int | None) -> SmoothedSteps:
        """Take in a table of values. `learned` counts the steps learned so far, or is None to learn nothing."""
        state = self._channels.state
        present = ~np.isnan(values)
        if not state["seen"].all():
            fresh = state["seen"] == 0
            state["values"][fresh] = np.nan_to_num(values[0, fresh, None])
        buffer = ChannelBuffer(state["values"], values, present)
        seen = state["seen"] + buffer.arrived
        clock = state["clock"] + buffer.arrived * (learned is not None)
        state["seen"], state["clock"] = seen[-1].copy(), clock[-1].copy()
        smoothed = self._views(buffer.values.ravel())
        levels = self._levels(smoothed.T[buffer.places], present, seen, learned) * ~self._channels.symbolic[:, None]
        return SmoothedSteps(buffer, present, seen - present, clock, smoothed, levels)

    def _views(self, values: Floats) -> Floats:
        return running_means(values, len(self._spans))

    def _levels(self, views: Floats, present: Flags, seen: Ints, learned: int | None) -> Ints:
        """Return the level of the grid for each step, channel and view, and let the ranges learn the steps."""
        if learned is None:
            extent = np.broadcast_to(self._ranges.extent(), views.shape)
        else:
            taught = present[..., None] & (seen[..., None] >= self._spans)
            extent = extent_of(self._ranges.follow(views, taught, learned))
        # The mean over a whole period hardly moves, so its grid is never much finer than that of the values.
        return level_of(np.maximum(extent, extent[..., :1] / 16))

    def levels(self) -> Ints:
        """Return the present level of each channel's own values."""
        return level_of(self._ranges.extent()[:, 0]) * ~self._channels.symbolic


def running_means(values: Floats, count: int) -> Floats:
    """Return means over 1, 2, 4 ... values. Merging two halves adds in the same order wherever a batch starts."""
    means = np.zeros((count, len(values)))
    means[0] = values
    for row in range(1, count):
        half = 1 << (row - 1)
        means[row, half:] = (means[row - 1, half:] + means[row - 1, :-half]) / 2
    return means
