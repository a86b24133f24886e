"""The range of each signal, which is learned from its values, and the grid of columns that covers it."""

import numpy as np

from .arrays import Flags, Floats, Ints
from .channels import Channels

BLOCK = 64
BLOCKS = 128
"""The range covers the extremes of this many blocks of steps."""
OUTLIERS = 2
FENCE = 16
"""The extremes of up to OUTLIERS blocks are left out if they lie FENCE times the others' range beyond it."""

_NONE = -1e300
_LEVELS = 4096
_FARTHEST = 2.0**50


class Ranges:
    """Bounds of several views of every channel. A pair of bounds is the highest value and the lowest negated."""

    def __init__(self, channels: Channels, views: int) -> None:
        self._state = channels.state
        channels.declare("blockBounds", (views, 2, BLOCKS), _NONE)
        channels.declare("openBounds", (views, 2), _NONE)
        channels.declare("bounds", (views, 2), _NONE)
        channels.declare("fences", (views, 2), -_NONE)

    def follow(self, views: Floats, taught: Flags, learned: int) -> Floats:
        """Return the bounds before each step.

        The `taught` values widen it. `learned` is the number of steps learned before these.
        """
        state = self._state
        signed = views[..., None] * (1, -1)
        offered = np.where(taught[..., None], signed, _NONE)
        bounds = np.empty_like(signed)
        start = 0
        while start < len(views):
            stop = start + BLOCK - (learned + start) % BLOCK
            block = offered[start:stop]
            inside = np.where(block <= state["fences"], block, _NONE)
            running = np.maximum.accumulate(np.concatenate([state["bounds"][None], inside]))
            bounds[start:stop], state["bounds"] = running[:-1], running[-1]
            state["openBounds"] = np.maximum(state["openBounds"], block.max(axis=0))
            if stop <= len(views):
                self._close_block()
            start = stop
        return bounds

    def extent(self) -> Floats:
        """Return the present range of each channel's views."""
        return extent_of(self._state["bounds"])

    def _close_block(self) -> None:
        state = self._state
        filled = state["openBounds"][..., 0] > _NONE
        blocks = np.concatenate(
            [state["blockBounds"][filled][..., 1:], state["openBounds"][filled][..., None]], axis=-1
        )
        ranked = np.sort(blocks)
        skipped = np.minimum(((ranked[:, 0] > _NONE).sum(axis=-1) - 1) // 2, OUTLIERS)
        usual = ranked[np.arange(len(ranked)), :, -1 - skipped]
        fences = usual + FENCE * extent_of(usual)[:, None]
        state["blockBounds"][filled], state["fences"][filled] = blocks, fences
        state["bounds"][filled] = np.where(blocks <= fences[..., None], blocks, _NONE).max(axis=-1)
        state["openBounds"][:] = _NONE


def extent_of(bounds: Floats) -> Floats:
    """Return the width of bounds. That of a constant is tiny but not 0, so that rounding stays within it."""
    high = bounds[..., 0]
    return np.maximum(high + bounds[..., 1], np.where(high > _NONE, np.abs(high), 0) * 2.0**-30 + 1e-140)


def level_of(extent: Floats) -> Ints:
    """Return the exponent of the power of two nearest to a range."""
    return np.frexp(extent * 0.5**0.5)[1].astype(np.int64)


def columns_of(values: Floats, levels: Ints, divisions: Ints | int = 1) -> Ints:
    """Return the column of each value on a grid with `divisions` columns to 2 ** level.

    The level is part of a column's number. So a change of range rewrites nothing: it moves to another grid,
    and what the old one learned is there if the range comes back.
    """
    index = np.rint(values * (np.ldexp(1.0, -levels.astype(np.int32)) * divisions))
    return np.maximum(np.minimum(index, _FARTHEST), -_FARTHEST).astype(np.int64) * _LEVELS + (levels + _LEVELS // 2)


def split_column(column: int) -> tuple[int, int]:
    """Return a column's place on its grid, and the grid's level."""
    index, level = divmod(column, _LEVELS)
    return index, level - _LEVELS // 2
