"""Each channel's latest values, and their running means over windows of 1, 2, 4 ... 128 values."""

from typing import NamedTuple

import numpy as np

from .arrays import Flags, Floats, Ints
from .channels import Channels, Kind

BLOCK = 64
"""The most steps between two updates of what is learned. All steps of a block are judged at once."""
LONGEST_WINDOW = 128

WINDOWS = np.array([1, 2, 4, 8, 16, 32, 64, 128, 16, 64, 1, 4, 16, 64])
LEVEL, ACTIVITY, SEASONAL = slice(0, 8), slice(8, 10), slice(10, 14)
"""The three groups of means: of the value, of its absolute change, and of its difference from earlier seasons."""
SHORTEST = np.flatnonzero(WINDOWS <= 4)
"""The means that a brief fault has left after four values."""
_SOURCES = np.repeat([0, 1, 2], [8, 2, 4])

RECENT_LAGS, SEASONS = 8, 3
"""`lags_of` gives this many latest values, and two values from each of this many seasons."""

_LONGEST_HISTORY = 8_192
_HISTORY_VALUES = 2**20
"""The history is shorter if that of all channels together would exceed this."""
_SUMS = LONGEST_WINDOW + 1 + BLOCK


class Readings(NamedTuple):
    """Some steps of one block. The first axis is the channel and the last is the step."""

    present: Flags
    counts: Ints
    """How many values the channel has had, this step's included."""
    lagged: Floats
    """The values of `with_medians`, on the middle axis. The first is the channel's latest value."""
    changes: Floats
    """The absolute difference between the latest two values."""
    means: Floats
    """One for each of `WINDOWS`, on the middle axis."""


def lags_of(seasons: Ints, horizon: int = 1) -> Ints:
    """Return for each channel how far back the values lie from which `horizon` steps ahead are forecast.

    They are the latest few, then one a season at the phase of the latest, then one a season at the forecast's phase.
    """
    back = (np.arange(SEASONS) - (-horizon // seasons[:, None])) * seasons[:, None]
    recent = np.broadcast_to(np.arange(RECENT_LAGS), (len(seasons), RECENT_LAGS))
    return np.concatenate([recent, back, back - horizon], axis=1)


def with_medians(lagged: Floats) -> Floats:
    """Add two entries to the middle axis of values at `lags_of`: the median of the seasons at each phase."""
    first, second, third = (lagged[:, RECENT_LAGS + season :: SEASONS] for season in range(SEASONS))
    medians = np.maximum(np.minimum(first, second), np.minimum(np.maximum(first, second), third))
    return np.concatenate([lagged, medians], axis=1)


class Series:
    """Keeps each channel's values in a ring buffer. A missing value takes no place in it."""

    def __init__(self, channels: Channels) -> None:
        self._channels, self._state = channels, channels.state
        channels.declare("history", (2 * LONGEST_WINDOW,), 0.0)
        channels.declare("count", (), 0)
        channels.declare("season", (), 1)
        channels.declare("centre", (), 0.0)
        channels.declare("summedFrom", (), 0)
        channels.declare("terms", (3, _SUMS), 0.0)
        channels.declare("sums", (3, _SUMS), 0.0)

    @property
    def capacity(self) -> int:
        """How many values of each channel the history holds."""
        return self._state["history"].shape[1]

    def prepare(self) -> None:
        """Work out the indices that depend on the channels, the capacity and the seasons."""
        channels = np.arange(len(self._channels))
        self._rows = (channels * self.capacity)[:, None]
        self._lags = lags_of(self._state["season"])[..., None]
        self._sum_rows = ((channels[:, None] * 3 + np.arange(3)) * _SUMS)[..., None]
        self._sum_rows += (LONGEST_WINDOW - self._state["summedFrom"])[:, None, None]
        self._window_starts = self._sum_rows[:, _SOURCES] - WINDOWS[:, None]
        self._young = bool((self._state["count"] < LONGEST_WINDOW).any())

    def resize(self, channels: int) -> None:
        """Give the history the capacity that suits the values so far and a number of channels."""
        counts = self._state["count"]
        needed = 1 << int(counts.max(initial=0) + 2 * LONGEST_WINDOW - 1).bit_length()
        capacity = min(needed, _LONGEST_HISTORY, _HISTORY_VALUES >> max(channels - 1, 0).bit_length())
        if capacity != self.capacity:
            kept = min(capacity, self.capacity)
            history = np.zeros((len(counts), capacity))
            np.put_along_axis(history, (counts[:, None] - kept + np.arange(kept)) % capacity, self.latest(kept), 1)
            self._channels.replace("history", history)

    def latest(self, length: int, counts: Ints | None = None) -> Floats:
        """Return each channel's last values, oldest first, now or as they were when it had some count of them.

        The first value stands in for those before it.
        """
        state = self._state
        counts = state["count"] if counts is None else counts
        places = np.maximum(counts[:, None] + np.arange(-length, 0), 0) & (self.capacity - 1)
        return state["history"].take(places + np.arange(len(places))[:, None] * self.capacity)

    def append(self, values: Floats) -> Readings:
        """Take in steps of the current block, with a row for each channel and NaN for no value."""
        state, last = self._state, self.capacity - 1
        present = values == values
        counts = present.cumsum(axis=1) + state["count"][:, None]
        newest = counts - 1
        slots, whole = self._rows + (newest & last), np.count_nonzero(present) == present.size
        state["history"].put(*((slots, values) if whole else (slots[present], values[present])))
        places = np.maximum(newest[:, None] - self._lags, 0) & last
        lagged = with_medians(state["history"].take(places + self._rows[..., None]))
        if self._young:
            state["centre"] = np.where(state["count"] == 0, state["history"][:, 0], state["centre"])
        value, centre = lagged[:, 0], state["centre"][:, None]
        terms = np.empty((len(values), 3, values.shape[1] + 1))
        changes = np.abs(value - lagged[:, 1])
        terms[:, 0, 1:], terms[:, 1, 1:], terms[:, 2, 1:] = value - centre, changes, value - lagged[:, -2]

        # The running sums continue from the stored one, so they are added in one order however steps are batched.
        ends = self._sum_rows + counts[:, None]
        terms[..., :1] = state["sums"].take(self._sum_rows + state["count"][:, None, None])
        if whole:
            state["terms"].put(ends, terms[..., 1:])
        else:
            arrived = np.broadcast_to(present[:, None], ends.shape)
            state["terms"].put(ends[arrived], terms[..., 1:][arrived])
            terms[..., 1:] *= arrived
        sums = terms.cumsum(axis=2)[..., 1:]
        state["sums"].put(ends, sums)
        state["count"] = counts[:, -1].copy()

        means = sums.take(_SOURCES, axis=1) - state["sums"].take(self._window_starts + counts[:, None])
        means /= np.clip(counts[:, None], 1, WINDOWS[:, None]) if self._young else WINDOWS[:, None]
        means[:, LEVEL] += centre[..., None]
        means[:, 0] = value
        np.sqrt(means[:, ACTIVITY], out=means[:, ACTIVITY])
        return Readings(present, counts, lagged, changes, means)

    def start_block(self) -> None:
        """Start the running sums afresh, so that rounding errors do not add up and a huge value leaves no trace."""
        state = self._state
        ends = self._sum_rows + state["count"][:, None, None]
        terms = state["terms"].take(ends + np.arange(1 - LONGEST_WINDOW, 1))
        values = self.latest(LONGEST_WINDOW)
        state["centre"] = np.sort(values[:, -5:])[:, 2]
        arrived = np.arange(LONGEST_WINDOW, 0, -1) <= state["count"][:, None]
        terms[:, 0] = (values - state["centre"][:, None]) * arrived
        state["terms"][..., 1 : LONGEST_WINDOW + 1] = terms
        state["sums"][..., 1 : LONGEST_WINDOW + 1] = terms.cumsum(axis=2)
        state["summedFrom"] = state["count"].copy()
        self.resize(len(values))

    def resolution(self) -> Floats:
        """Return each channel's least change over the longest window before this block, or 0 if it seldom changed."""
        changes = self._state["terms"][:, 1, 1 : LONGEST_WINDOW + 1]
        least = np.where(changes > 0, changes, np.inf).min(axis=1)
        return np.where(np.count_nonzero(changes, axis=1) >= LONGEST_WINDOW // 16, least, 0)

    def noise(self, largest: Floats) -> Floats:
        """Return each channel's mean absolute change, over the longest window before this block.

        No change counts for more than the channel's `largest`, so that a glitch does not pass for noise.
        """
        changes = np.minimum(self._state["terms"][:, 1, 1 : LONGEST_WINDOW + 1], largest[:, None])
        return changes.sum(axis=1) / np.clip(self._state["summedFrom"], 1, LONGEST_WINDOW)


def means_of(values: Floats) -> Readings:
    """Return the readings of values that belong to no stream, with a row for each channel and NaN for no value."""
    channels = Channels()
    series = Series(channels)
    channels.add(dict.fromkeys(map(str, range(len(values))), Kind.NUMBER), [])
    blocks = []
    for start in range(0, values.shape[1], BLOCK):
        series.prepare()
        blocks.append(series.append(values[:, start : start + BLOCK]))
        series.start_block()
    return Readings._make(np.concatenate(parts, axis=-1) for parts in zip(*blocks, strict=True))
