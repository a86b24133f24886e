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
_LENGTHS = WINDOWS[:, None].astype(float)

RECENT_LAGS, SEASONS = 8, 3
"""`lags_of` gives this many latest values, and two values from each of this many seasons."""

_LONGEST_HISTORY = 8_192
_HISTORY_VALUES = 2**20
"""The history is shorter if that of all channels together would exceed this."""
_SUMS = LONGEST_WINDOW + 1 + BLOCK


class Readings(NamedTuple):
    """Some steps of one block. The first axis is the channel and the last is the step."""

    present: Flags
    whole: bool
    """Whether every channel has a value at each step."""
    counts: Ints
    """How many values the channel has had, this step's included."""
    lagged: Floats
    """The values of `with_medians`, on the middle axis. The first is the channel's latest value."""
    changes: Floats
    """The absolute difference between the latest two values."""
    means: Floats
    """One for each of `WINDOWS`, on the middle axis."""


class _Places(NamedTuple):
    """Where some steps' values and sums lie in the flattened state, with the step on the last axis."""

    counts: Ints
    lagged: Ints
    """The first on the middle axis is that of the step's own value."""
    sums: Ints
    window_starts: Ints


def lags_of(seasons: Ints, horizon: int = 1) -> Ints:
    """Return for each channel how far back the values lie from which `horizon` steps ahead are forecast.

    They are the latest few, then one a season at the phase of the latest, then one a season at the forecast's phase.
    Two more are 0, and leave room for `with_medians`.
    """
    lags, seasons = np.zeros((len(seasons), RECENT_LAGS + 2 * SEASONS + 2), np.int64), seasons[:, None]
    lags[:, :RECENT_LAGS] = np.arange(RECENT_LAGS)
    lags[:, RECENT_LAGS : RECENT_LAGS + SEASONS] = back = (np.arange(SEASONS) - (-horizon // seasons)) * seasons
    lags[:, RECENT_LAGS + SEASONS : -2] = back - horizon
    return lags


def with_medians(lagged: Floats) -> Floats:
    """Put the median of the seasons at each phase into the last two entries on the middle axis of `lags_of` values."""
    first, second = lagged[:, RECENT_LAGS:-2:SEASONS], lagged[:, RECENT_LAGS + 1 : -2 : SEASONS]
    upper = np.minimum(np.maximum(first, second), lagged[:, RECENT_LAGS + 2 : -2 : SEASONS])
    lagged[:, -2:] = np.maximum(np.minimum(first, second), upper)
    return lagged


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
        self._prepared_for: tuple[int, bytes] | None = None

    @property
    def capacity(self) -> int:
        """How many values of each channel the history holds."""
        return self._state["history"].shape[1]

    def prepare(self, steps: int) -> None:
        """Work out the indices for the rest of the block, which has some steps."""
        state = self._state
        if (layout := (self.capacity, state["season"].tobytes())) != self._prepared_for:
            channels, self._prepared_for = np.arange(len(self._channels))[:, None, None], layout
            self._rows, self._lags = channels * self.capacity, lags_of(state["season"])[..., None]
            self._first_sums = (channels * 3 + np.arange(3)[:, None]) * _SUMS + LONGEST_WINDOW
            self._first_starts = self._first_sums[:, _SOURCES] - WINDOWS[:, None]
        self._young = bool(np.count_nonzero(state["count"] < LONGEST_WINDOW))
        self._ahead: _Places | None = self._places(state["count"][:, None] + np.arange(1, steps + 1))
        """The places of the steps to come, for as long as every channel has a value at each."""
        self._taken = 0

    def _places(self, counts: Ints) -> _Places:
        lagged = (counts - 1)[:, None] - self._lags
        if np.count_nonzero(lagged[..., :1] < 0):
            np.maximum(lagged, 0, out=lagged)
        lagged &= self.capacity - 1
        lagged += self._rows
        summed = (counts - self._state["summedFrom"][:, None])[:, None]
        return _Places(counts, lagged, self._first_sums + summed, self._first_starts + summed)

    def _next_places(self, present: Flags, whole: bool) -> tuple[Ints, ...]:
        if not (whole and self._ahead):
            self._ahead = None
            return self._places(present.cumsum(axis=1) + self._state["count"][:, None])
        steps = np.s_[..., self._taken : self._taken + present.shape[1]]
        self._taken += present.shape[1]
        counts, lagged, sums, window_starts = self._ahead
        return counts[steps], lagged[steps], sums[steps], window_starts[steps]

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
        places = counts[:, None] + np.arange(-length, 0)
        if np.count_nonzero(counts < length):
            np.maximum(places, 0, out=places)
        places &= self.capacity - 1
        places += np.arange(0, state["history"].size, self.capacity)[:, None]
        return state["history"].take(places)

    def append(self, values: Floats) -> Readings:
        """Take in steps of the current block, with a row for each channel and NaN for no value."""
        state, present = self._state, values == values
        whole = np.count_nonzero(present) == present.size
        counts, places, ends, window_starts = self._next_places(present, whole)
        state["history"].put(*((places[:, 0], values) if whole else (places[:, 0][present], values[present])))
        lagged = with_medians(state["history"].take(places))
        if self._young:
            state["centre"] = np.where(state["count"] == 0, state["history"][:, 0], state["centre"])
        value, centre = lagged[:, 0], state["centre"][:, None]
        terms = np.empty((len(values), 3, values.shape[1] + 1))
        changes = np.abs(value - lagged[:, 1])
        terms[:, 0, 1:], terms[:, 1, 1:], terms[:, 2, 1:] = value - centre, changes, value - lagged[:, -2]

        # The running sums continue from the stored one, so they are added in one order however steps are batched.
        terms[..., :1] = state["sums"].take(ends[..., :1] - (1 if whole else present[:, None, :1]))
        if whole:
            state["terms"].put(ends, terms[..., 1:])
        else:
            arrived = np.broadcast_to(present[:, None], ends.shape)
            state["terms"].put(ends[arrived], terms[..., 1:][arrived])
            terms[..., 1:] *= arrived
        sums = np.add.accumulate(terms, axis=2)[..., 1:]
        state["sums"].put(ends, sums)
        state["count"] = counts[:, -1].copy()

        means = sums.take(_SOURCES, axis=1)
        means -= state["sums"].take(window_starts)
        means /= np.minimum(np.maximum(counts[:, None], 1), _LENGTHS) if self._young else _LENGTHS
        means[:, LEVEL] += centre[..., None]
        means[:, 0] = value
        np.sqrt(activity := means[:, ACTIVITY], out=activity)
        return Readings(present, whole, counts, lagged, changes, means)

    def start_block(self) -> None:
        """Start the running sums afresh, so that rounding errors do not add up and a huge value leaves no trace."""
        state = self._state
        ends = self._first_sums + (state["count"] - state["summedFrom"])[:, None, None]
        terms = state["terms"].take(ends + np.arange(1 - LONGEST_WINDOW, 1))
        values = self.latest(LONGEST_WINDOW)
        state["centre"] = np.sort(values[:, -5:])[:, 2]
        terms[:, 0] = values - state["centre"][:, None]
        if self._young:
            terms[:, 0] *= np.arange(LONGEST_WINDOW, 0, -1) <= state["count"][:, None]
        state["terms"][..., 1 : LONGEST_WINDOW + 1] = terms
        state["sums"][..., 1 : LONGEST_WINDOW + 1] = np.add.accumulate(terms, axis=2)
        state["summedFrom"] = state["count"].copy()
        if self.capacity < _LONGEST_HISTORY:
            self.resize(len(values))

    def resolution(self) -> Floats:
        """Return each channel's least change over the longest window before this block, or 0 if it seldom changed."""
        changes = self._state["terms"][:, 1, 1 : LONGEST_WINDOW + 1]
        least = np.where(moved := changes > 0, changes, np.inf).min(axis=1)
        return np.where(moved.sum(axis=1) >= LONGEST_WINDOW // 16, least, 0)

    def noise(self, largest: Floats) -> Floats:
        """Return each channel's mean absolute change, over the longest window before this block.

        No change counts for more than the channel's `largest`, so that a glitch does not pass for noise.
        """
        changes = np.minimum(self._state["terms"][:, 1, 1 : LONGEST_WINDOW + 1], largest[:, None])
        return changes.sum(axis=1) / np.minimum(np.maximum(self._state["summedFrom"], 1), LONGEST_WINDOW)


def means_of(values: Floats) -> tuple[Ints, Floats, Floats]:
    """Return the counts, changes and means of values that belong to no stream, given as for `Series.append`."""
    channels = Channels()
    series = Series(channels)
    channels.add(dict.fromkeys(map(str, range(len(values))), Kind.NUMBER), [])
    blocks = []
    for start in range(0, values.shape[1], BLOCK):
        series.prepare(BLOCK)
        readings = series.append(values[:, start : start + BLOCK])
        blocks.append((readings.counts, readings.changes, readings.means))
        series.start_block()
    counts, changes, means = (np.concatenate(parts, axis=-1) for parts in zip(*blocks, strict=True))
    return counts, changes, means
