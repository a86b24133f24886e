"""How unusual each channel's step is, compared with what was normal when its block began."""

import math
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .arrays import Flags, Floats, Ints, sums_so_far
from .channels import Channels
from .known_means import COLUMNS, LIFETIME
from .normal import Block, Normal
from .onsets import held
from .pauses import Pauses
from .series import ACTIVITY, BLOCK, LEVEL, LONGEST_WINDOW, SEASONAL, WINDOWS, Readings, Series

WARM_UP = 60
"""A channel's first values raise no alarm."""
HALF_ANOMALY = 0.01
"""The surprise that scores 0.5 on a lone channel."""
PER_CHANNEL = 0.36
"""The share by which that rises with the logarithm of the number of channels."""
NOISE = 0.75
"""A distance counts only beyond this many times the noise that is left in a mean."""
CONTRAST = 2
"""Within `BLOCK` steps of an alarming surprise, another counts only if it is this many times as great."""
CALM, STRONG = 12, 8
"""A surprise of STRONG times the alarming one also counts once the short windows have been calm for CALM steps.

On a steady channel, one of CONTRAST times does.
"""
SEASONAL_WEIGHT = 0.5

_SYMBOL_WEIGHT = HALF_ANOMALY / 0.14
"""A symbol's surprise, which is 1 for a new one, scores 0.5 at 0.14."""
_SHORT_WINDOWS, _SHORT_SEASONAL_WINDOWS = 3, 2
_NOISE_SHARES = WINDOWS**-0.5
_NOISE_SHARES[ACTIVITY] = 0
_NOISE_SHARES[SEASONAL] *= 2**0.5  # A difference of two values has that much more noise.


class _Standards:
    """What stays the same during a block. The costly parts wait until a mean is far enough out to need them."""

    def __init__(self, channels: Channels, series: Series, normal: Normal, block: int, threshold: float) -> None:
        self._channels, self._series, self._normal, self._block = channels, series, normal, block
        state, ranges = channels.state, normal.known.ranges
        self.least_slack = ranges / COLUMNS
        self.stuck_at = np.where(channels.symbolic, -1, normal.stuck_at)[:, None]
        self.half = HALF_ANOMALY * (1 + PER_CHANNEL * math.log(max(len(channels), 1)))
        self.threshold, self.alarming = threshold, self.half * threshold / max(1 - threshold, 1e-9)
        # The last bits of a constant are no change. They may be those of a 32-bit float, or of a sum that should be 0.
        size, spread = np.abs(state["centre"]) * (state["summedFrom"] > 0), ranges[:, 0, 0]
        precision = 2.0**-44
        if np.count_nonzero(narrow := spread <= size * 2.0**-21):
            precision = np.where(narrow & (16 * self._noise <= spread), 2.0**-21, precision)
        self.rounding = (size * precision + 1e-15 * state["everFlat"])[:, None]

    @cached_property
    def _noise(self) -> Floats:
        return self._series.noise(self._normal.known.ranges[:, 0, 0])

    @cached_property
    def slack(self) -> Floats:
        """How far each mean may lie from the known ones without being a surprise."""
        state = self._channels.state
        # A range that has been growing, like that of a counter, may go on growing.
        slack = NOISE * self._noise[:, None] * _NOISE_SHARES + 1.25 * self._block * state["growth"] + self.rounding
        # The means of rounded values move in steps.
        slack[:, 1 : LEVEL.stop] += self._series.resolution()[:, None] / WINDOWS[1 : LEVEL.stop]
        slack[:, ACTIVITY] += np.sqrt(self.rounding)
        slack[self._channels.symbolic | (state["age"] == 0)] = np.inf
        slack = slack[..., None] + self.least_slack
        # One fault shifts the median of three seasons by about the noise, and two make it useless.
        # The one that is going on gets no such allowance, or the rest of it would be learned.
        slack[:, SEASONAL] += (self._noise * (self._faulty_seasons > state["withheld"]))[:, None, None]
        return slack

    @cached_property
    def _faulty_seasons(self) -> Floats | int:
        state = self._channels.state
        had_faults = np.count_nonzero(state["faultSpans"]) or np.count_nonzero(state["withheld"])
        return self._normal.faulty_seasons(self._block) if had_faults else 0

    @cached_property
    def weights(self) -> tuple[Floats, Floats]:
        """Those of the seasonal means come second. Something new counts for more the longer a channel was watched."""
        state = self._channels.state
        level, seasonal = np.sqrt(np.minimum([state["age"], state["seasonAge"]], LIFETIME) / 1000)
        seasonal *= (state["seasonAge"] >= LONGEST_WINDOW) * SEASONAL_WEIGHT
        seasonal *= ~state["eventNear"]  # An event may come a little early or late, and its timetable sees to it.
        seasonal *= self._faulty_seasons < 2
        return level[:, None] / SEASONAL.start, seasonal[:, None] / len(WINDOWS[SEASONAL])

    @cached_property
    def strong(self) -> Floats:
        return np.where(self._normal.steady, CONTRAST, STRONG)[:, None] * self.alarming


class Anomalies:
    """Scores steps, and keeps those of the current block until they are learned."""

    def __init__(self, channels: Channels, series: Series) -> None:
        self._channels, self._state, self._series = channels, channels.state, series
        self.normal = Normal(channels, series)
        self.pauses = Pauses(channels, WARM_UP)
        channels.declare("eventNear", (), False)
        channels.declare("lastMove", (), 1)
        for name in ("missing", "inPhaseFrom", "lastAlarm"):
            channels.declare(name, (), 0)
        # The whole surprise and that of the short windows: of BLOCK steps before this block, and then of its own.
        channels.declare("surprises", (2, 2 * BLOCK), 0.0)
        for name in ("blockMeans", "blockDistances"):
            channels.declare(name, (len(WINDOWS), BLOCK), 0.0)
        for name in ("blockTaught", "blockAlarms"):
            channels.declare(name, (BLOCK,), False)
        for name in ("blockRepeats", "blockTicks"):
            channels.declare(name, (BLOCK,), 0)

    def prepare(self, block: int, threshold: float) -> None:
        """Work out all that stays the same during a block of some length."""
        self.normal.known.prepare()
        self._standards = _Standards(self._channels, self._series, self.normal, block, threshold)

    def score(
        self, readings: Readings, symbols: Floats | None, start: int, ticks: list[int], learn: bool
    ) -> Floats | None:
        """Return each channel's anomaly, from 0 to 1, at the steps from `start` in the block. None stands for all 0.

        `symbols` is how much each step surprised the region of each symbolic channel.
        """
        state, known, steps = self._state, self.normal.known, slice(start, start + len(ticks))
        distances, standards = known.distances(readings.means), self._standards
        if np.count_nonzero(distances > standards.least_slack):
            distances -= standards.slack
            np.fmax(distances, 0.0, out=distances)
        else:
            distances.fill(0)
        repeats = self._count_repeats(readings)
        state["blockMeans"][..., steps], state["blockDistances"][..., steps] = readings.means, distances
        state["blockRepeats"][:, steps], state["blockTicks"][:, steps] = repeats, ticks
        if learn:
            state["blockTaught"][:, steps] = readings.present
        stuck = repeats == standards.stuck_at
        if symbols is None and not (np.count_nonzero(distances > 0) or np.count_nonzero(stuck)):
            return None

        shares = distances + known.ranges
        shares = sums_so_far(np.divide(distances, shares, out=shares))
        level = shares[:, SEASONAL.start - 1]
        seasonal_weight = standards.weights[1] * self._in_phase(readings, steps)
        seasonal = (shares[:, -1] - level) * seasonal_weight
        surprise = np.maximum(np.maximum(level * standards.weights[0], seasonal), stuck)
        if symbols is not None:
            faulty = (readings.lagged[:, :1] == state["faults"][..., None]).any(axis=1)
            surprise += np.maximum(symbols, faulty) * self._channels.symbolic[:, None] * _SYMBOL_WEIGHT
        surprise *= readings.present

        # The long windows stay surprising after a fault has ended, so the short ones tell when it begins again.
        sudden = (shares[:, SEASONAL.start + _SHORT_SEASONAL_WINDOWS - 1] - level) * seasonal_weight
        sudden = np.maximum(sudden, shares[:, _SHORT_WINDOWS - 1] * standards.weights[0]) * readings.present
        window = state["surprises"][..., start : steps.stop + BLOCK]
        window[:, 0, BLOCK:], window[:, 1, BLOCK:] = surprise, sudden
        recent, recent_sudden = _running_max(window[..., :-1]).transpose(1, 0, 2)
        again = (sudden >= standards.alarming) & (recent_sudden * CONTRAST < standards.alarming)
        if np.count_nonzero(sudden >= standards.alarming) and np.count_nonzero(strong := sudden >= standards.strong):
            latest = sliding_window_view(window[:, 1, BLOCK - CALM : -1], CALM, axis=1).max(axis=2)
            again |= strong & (latest * CONTRAST < standards.alarming)
        counted = (surprise > CONTRAST * recent) | (recent < standards.alarming) | again | stuck
        scores = (counted & (readings.counts > WARM_UP)) * surprise / (surprise + standards.half)
        state["blockAlarms"][:, steps] = alarms = scores >= standards.threshold

        # A sensor that has not moved since its last alarm shows nothing new, however long it takes to be sure of that.
        alarmed = np.concatenate([state["lastAlarm"][:, None], readings.counts * alarms], axis=1)
        alarmed = np.maximum.accumulate(alarmed, axis=1)
        state["lastAlarm"] = alarmed[:, -1].copy()
        scores[alarms & (readings.counts - alarmed[:, :-1] <= repeats)] = held(standards.threshold)
        return scores

    def end_block(self, length: int) -> bool:
        """Learn the block's steps, and return whether any were to be learned."""
        state = self._state
        missing = state["blockTicks"][:, length - 1] - state["count"]
        recovered = state["count"] + 2 * state["season"] + WINDOWS[-1]
        state["inPhaseFrom"] = np.where(missing == state["missing"], state["inPhaseFrom"], recovered)
        state["missing"] = missing
        taught, surprises = state["blockTaught"][:, :length], state["surprises"][:, 0, BLOCK : BLOCK + length]
        self.pauses.learn(taught, counts := taught.sum(axis=1), state["blockTicks"][:, :length])
        if learned := bool(np.count_nonzero(counts)):
            flags = taught, state["blockAlarms"][:, :length] & taught, surprises >= self._standards.alarming
            arrays = (state[f"block{name}"][..., :length] for name in ("Means", "Distances", "Repeats", "Ticks"))
            self.normal.learn(Block(counts, *flags, surprises >= _SYMBOL_WEIGHT, *arrays))
        state["eventNear"][:] = False
        if near := self.normal.timetables.near(int(state["blockTicks"][0, length - 1]), BLOCK):
            state["eventNear"][near] = True
        state["surprises"][..., :BLOCK] = state["surprises"][..., length : length + BLOCK]
        state["surprises"][..., BLOCK:], state["blockAlarms"][:], state["blockTaught"][:] = 0, False, False
        return learned

    def _count_repeats(self, readings: Readings) -> Ints:
        """Return for each step how often the channel's value has repeated."""
        moves = readings.counts
        if np.count_nonzero(still := readings.changes <= self._standards.rounding) or not readings.whole:
            moves = np.maximum(np.maximum.accumulate(moves * ~still, axis=1), self._state["lastMove"][:, None])
        self._state["lastMove"] = moves[:, -1]
        return readings.counts - moves

    def _in_phase(self, readings: Readings, steps: slice) -> Flags:
        """Mark the steps that can be compared with earlier seasons, since no value has been missing in between."""
        state = self._state
        missing = state["blockTicks"][:, steps] - readings.counts
        return (readings.counts >= state["inPhaseFrom"][:, None]) & (missing == state["missing"][:, None])


def _running_max(values: Floats) -> Floats:
    """Return the greatest of every `BLOCK` neighbours along the last axis."""
    if values.shape[-1] == BLOCK:
        return values.max(axis=-1, keepdims=True)
    for shift in (1 << power for power in range(BLOCK.bit_length() - 1)):
        values = np.maximum(values[..., shift:], values[..., :-shift])
    return values
