"""Views of each channel at several time scales, which all regions draw on."""

from typing import NamedTuple

import numpy as np

from .arrays import Flags, Floats, Ints
from .channels import Channels
from .ranges import Ranges, level_of
from .tape import Tape

SPANS = np.array([1, 2, 4, 8, 16, 32, 16])
"""The first views are means over this many values. The last is activity: the root of the mean absolute change."""
VIEW_NAMES = ("value", "mean 2", "mean 4", "mean 8", "mean 16", "mean 32", "activity")
ACTIVITY = len(SPANS) - 1
LONGEST_LAG = 16


class Sensation(NamedTuple):
    """A batch as the regions see it. Arrays go by step, then channel, then view where they have a third axis."""

    tape: Tape
    present: Flags
    earlier: Ints
    clock: Ints
    smoothed: Floats
    """Every view along the flattened tape, which has its axis last."""
    levels: Ints
    """0 for symbols."""
    excess: Floats
    """How far a view lies outside its range, as a part of that range."""

    def pairs(self, views: Ints, lags: Ints) -> Floats:
        """Return views now and `lags` values ago, on a fourth axis. Lags go by channel and view."""
        places = self.tape.places[..., None, None] - lags[..., None] * (0, 1)
        return self.smoothed[views[..., None], places]


class Receptors:
    """Smooths each channel's values, and follows the range of each view."""

    def __init__(self, channels: Channels) -> None:
        self._channels = channels
        self._ranges = Ranges(channels, len(SPANS))
        channels.declare("values", (int(SPANS.max()) + LONGEST_LAG + 1,), 0.0)
        channels.declare("seen", (), 0)
        channels.declare("clock", (), 0)

    def sense(self, values: Floats, learned: int | None) -> Sensation:
        """Take in a table of values. `learned` counts the steps learned so far, or is None to learn nothing."""
        state = self._channels.state
        present = ~np.isnan(values)
        if not state["seen"].all():
            fresh = state["seen"] == 0
            state["values"][fresh] = values[0, fresh, None]
        tape = Tape(state["values"], values, present)
        seen = state["seen"] + tape.arrived
        clock = state["clock"] + tape.arrived * (learned is not None)
        state["seen"], state["clock"] = seen[-1].copy(), clock[-1].copy()
        smoothed = _smooth(tape.values.ravel())
        views = smoothed.T[tape.places]
        if learned is None:
            extent, outside = self._ranges.hold(views)
        else:
            extent, outside = self._ranges.follow(views, present[..., None] & (seen[..., None] >= SPANS), learned)
        # The mean over a whole period hardly moves, and its tremors are no news.
        extent = np.concatenate([np.maximum(extent[..., :-1], extent[..., :1] / 16), extent[..., -1:]], axis=-1)
        excess = np.minimum(np.maximum(outside, 0), extent) / extent
        levels = level_of(extent) * ~self._channels.symbolic[:, None]
        return Sensation(tape, present, seen - present, clock, smoothed, levels, excess)

    def levels(self) -> Ints:
        """Return the present level of each channel's own values."""
        return level_of(self._ranges.extent()[:, 0]) * ~self._channels.symbolic


def _smooth(values: Floats) -> Floats:
    """Means by repeated halving add in the same order wherever a batch starts, and forget a spike entirely."""
    views = np.zeros((len(SPANS), len(values)))
    views[0] = values
    for view, half in enumerate(SPANS[:-2].tolist()):
        views[view + 1, half:] = (views[view, half:] + views[view, :-half]) / 2
    change, half = np.abs(values[1:] - values[:-1]), 1
    while half < SPANS[-1]:
        change, half = (change[half:] + change[:-half]) / 2, half * 2
    views[-1, len(values) - len(change) :] = np.sqrt(change)
    return views
