"""What each channel has learned as normal. It learns a block of steps at a time, and leaves out excursions.

An excursion begins with an alarm, and ends with the first block in which nothing is surprising. It is learned only
if it lasts, if it keeps a timetable, if it is a habit, or if an operator says that it was normal.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Flags, Floats, Ints
from .channels import LARGEST, Channels
from .known_means import KnownMeans
from .series import LONGEST_WINDOW, SEASONAL, SEASONS, SHORTEST, WINDOWS, Series, means_of
from .timetables import Timetables

YOUNG = 256
"""Until a channel has learned this many values, only an excursion of CLEAR_OF_PEAKS is left out."""
CLEAR = 0.25
"""An excursion is left out if it lies this share of a mean's range from every known value."""
STEADY = 10
"""A channel is steady if its values, or their differences from the season, span at most this many times its noise.

Whatever raises its alarm is then many times that noise, so even a slight excursion is left out.
"""
LOPSIDED, CLEAR_OF_PEAKS = 3, 2
"""Where normal values reach LOPSIDED times as far to one side as to the other, that side takes CLEAR_OF_PEAKS."""
SETTLING = 320
"""An excursion of this many steps is a lasting change."""
HABIT = 2_000
"""A channel that has had eight excursions within this many values learns the next."""
GLITCH = 32
"""A young channel starts again if its first values spanned this many times the range of those since."""
STILL_LEAST, STILL_FACTOR = 12, 4
"""A sensor is stuck when its value has repeated STILL_LEAST times more than STILL_FACTOR times its longest run."""

_RUN_MEMORY = 1_024
"""The longest run shrinks by 1 in this many values."""
_FAULTS = 8
"""How many of its excursions, and of the symbols that raised its alarm, a channel remembers."""
_FENCE = 1.5
"""A value is an event if it lies this many times the spread of the usual values outside them."""
_EVENT_PAUSE = 8
"""Events that are no more steps apart than this are one."""
_SHORT_WINDOWS = slice(0, 5)
_PADDING = 0.1
"""A range that is accepted as normal is widened by this share on each side."""


class Block(NamedTuple):
    """The steps of a finished block. The first axis is the channel and the last is the step."""

    counts: Ints
    """How many steps were taught. This has no axis of steps."""
    taught: Flags
    alarms: Flags
    surprising: Flags
    """Surprising enough for an alarm, whether or not one was raised."""
    new_symbols: Flags
    means: Floats
    distances: Floats
    repeats: Ints
    ticks: Ints


class Normal:
    """The known means, the longest run of one value, and the symbols that are faults."""

    def __init__(self, channels: Channels, series: Series) -> None:
        self._channels, self._state, self._series = channels, channels.state, series
        self.known = KnownMeans(channels)
        self.timetables = Timetables()
        for name in ("age", "seasonAge", "lastRepeats", "lastEvent", "excursionStart"):
            channels.declare(name, (), 0)
        for name in ("seasonal", "everFlat", "withheld", "runExpected"):
            channels.declare(name, (), False)
        channels.declare("longestRun", (), 0.0)
        channels.declare("excursion", (), -1.0)  # How long it has lasted, or -1 outside one.
        channels.declare("excursionBounds", (2, len(WINDOWS)), np.nan)
        channels.declare("faultSpans", (_FAULTS, 2), 0)  # The counts at which its latest excursions began and ended.
        # The first and the last count at which the excursion was novel in the shortest windows, and how far apart
        # those were in each of the latest.
        channels.declare("excursionCore", (2,), np.nan)
        channels.declare("faultLengths", (_FAULTS,), 0.0)
        channels.declare("growth", (len(WINDOWS),), 0.0)  # Of each mean's range, for each value of the last block.
        channels.declare("usual", (2,), np.nan)  # The 10% and 90% quantiles of the latest values.
        channels.declare("faults", (_FAULTS,), np.nan)
        channels.declare("faultUses", (_FAULTS,), 0.0)

    @property
    def stuck_at(self) -> Ints:
        """The number of repeats at which each channel is stuck."""
        return STILL_FACTOR * np.ceil(self._state["longestRun"]).astype(np.int64) + STILL_LEAST

    @property
    def steady(self) -> Flags:
        """Mark the channels that are nothing but noise around their level or their season."""
        low, high = self.known.bounds
        spread, residue = (high - low)[:, [0, SEASONAL.start]].T
        return np.fmin(spread, residue) <= STEADY * self._series.noise(spread)

    def note_seasons(self, seasonal: Flags, changed: Flags) -> None:
        """Say which channels repeat well enough to be compared with their earlier seasons, and whose period is new."""
        kept = seasonal & ~changed
        self._state["seasonal"], self._state["seasonAge"] = seasonal, self._state["seasonAge"] * kept
        self.known.forget(~kept, SEASONAL)

    def note_usual(self) -> None:
        """Update the quantiles by which an event is told from ordinary values."""
        ranked = np.sort(self._series.latest(min(YOUNG, self._state["count"].max())))
        self._state["usual"] = ranked[:, [ranked.shape[1] // 10, -1 - ranked.shape[1] // 10]]

    def latest_without_faults(self, length: int) -> Floats:
        """Return each channel's latest values, with those of an earlier season in place of its excursions.

        Seasons are looked for in these. Otherwise two faults would make a season, and a third would be expected.
        """
        state, values = self._state, self._series.latest(length)
        spans = self._fault_spans() - state["count"][:, None, None] + length
        for channel, span in zip(*(spans[..., 1] > np.maximum(spans[..., 0], 0)).nonzero(), strict=True):
            (start, stop), season = spans[channel, span], state["season"][channel]
            if (back := min(-((start - stop) // season), start // season) * season) > 0:
                values[channel, start:stop] = np.resize(values[channel, start - back : start], stop - start)
        return values

    def faulty_seasons(self, block: int) -> Floats:
        """Count for each channel the earlier seasons that had a fault at the phase of the coming block."""
        state = self._state
        starts = (state["summedFrom"][:, None] - state["season"][:, None] * np.arange(1, SEASONS + 1))[..., None]
        spans = self._fault_spans()[:, None]
        faulty = (starts - WINDOWS[-1] < spans[..., 1]) & (starts + block > spans[..., 0]) & (spans[..., 1] > 0)
        # A fault that was shorter than a season lies in only one at any phase, however long it stayed surprising.
        core = state["excursionCore"]
        lengths = np.concatenate([state["faultLengths"], core[:, 1:] - core[:, :1]], axis=1)
        most = (faulty.any(axis=1) * (np.fmax(lengths, 0) // state["season"][:, None] + 1)).sum(axis=1)
        return np.minimum(faulty.any(axis=2).sum(axis=1), most)

    def glitched(self) -> Flags:
        """Mark the young channels whose first values were far from all since, as when a sensor starts up."""
        counts = self._state["count"]
        if not np.count_nonzero(young := counts <= LONGEST_WINDOW):
            return young
        young &= (counts >= LONGEST_WINDOW // 2) & ~self._channels.symbolic
        values = self._series.latest(LONGEST_WINDOW)
        later = np.where(np.arange(LONGEST_WINDOW, 0, -1) <= counts[:, None] - _EVENT_PAUSE, values, values[:, -1:])
        return young & (np.ptp(values, axis=1) > GLITCH * np.ptp(later, axis=1)) & (np.ptp(later, axis=1) > 0)

    def learn(self, block: Block) -> None:
        on_time = self._record_events(block)
        self._learn_runs(block, on_time)
        if self._channels.any_symbolic:
            self._learn_faults(block, on_time)
        self._learn_means(block, on_time)

    def accept(self, values: Floats, first: int) -> None:
        """Take values as normal for good. They have a row for each channel, and those before `first` only lead in."""
        state = self._state
        # The steps that led in follow once more, so that the means are also known on their way back.
        round_trip = np.concatenate([values, values[:, :first][:, -LONGEST_WINDOW:]], axis=1)
        counts, changes, means = means_of(round_trip)
        means = np.where(np.isnan(round_trip)[:, None], np.nan, means)[..., first:]
        low, high = np.fmin.reduce(means, axis=2), np.fmax.reduce(means, axis=2)
        reach = high[:, :1] - low[:, :1]
        low[:, SEASONAL], high[:, SEASONAL] = -reach, reach
        self._accept(low, high, lasting=True)
        moves = np.maximum.accumulate(counts * (changes > 0), axis=1)
        state["longestRun"] = np.maximum(state["longestRun"], (counts - moves)[:, first:].max(axis=1))
        state["faults"][(state["faults"][..., None] == values[:, None, first:]).any(axis=2)] = np.nan

    def _fault_spans(self) -> Ints:
        """Return the counts at which each channel's latest excursions began and ended, with the one going on last."""
        state = self._state
        going_on = np.array([state["excursionStart"], state["count"]]) * (
            state["withheld"] & (state["excursion"] < SETTLING)
        )
        return np.concatenate([state["faultSpans"], going_on.T[:, None]], axis=1)

    def _accept(self, low: Floats, high: Floats, lasting: bool) -> None:
        padding = (high - low) * _PADDING
        self.known.accept(low - padding, high + padding, self._state["age"], lasting)

    def _record_events(self, block: Block) -> Flags:
        """Tell the timetables of each alarm or outlying value that follows a pause. Mark where one was on time."""
        state, values, symbolic = self._state, block.means[:, 0], self._channels.symbolic
        low, high = state["usual"][:, :1], state["usual"][:, 1:]
        outlying = (np.maximum(values - high, low - values) > _FENCE * (high - low)) & ~symbolic[:, None]
        events, on_time = block.alarms | (outlying & block.taught), np.zeros(len(values), np.bool_)
        for channel, step in zip(*(places.tolist() for places in events.nonzero()), strict=True):
            tick, value = int(block.ticks[channel, step]), float(values[channel, step])
            if tick - state["lastEvent"][channel] > _EVENT_PAUSE:
                bounds = (value, value) if symbolic[channel] else _beyond(value, *state["usual"][channel].tolist())
                on_time[channel] |= self.timetables.record(channel, tick, *bounds)
            state["lastEvent"][channel] = tick
        return on_time

    def _learn_runs(self, block: Block, on_time: Flags) -> None:
        """Learn the length of each run of one value that has ended, unless the sensor was stuck."""
        state, repeats = self._state, block.repeats
        if not (np.count_nonzero(repeats) or np.count_nonzero(state["lastRepeats"])):
            state["longestRun"] = np.maximum(state["longestRun"] - block.counts / _RUN_MEMORY, 0)
            return
        stuck_at = self.stuck_at
        before = np.concatenate([state["lastRepeats"][:, None], repeats[:, :-1]], axis=1)
        expected = state["runExpected"] | on_time
        normal = (before < stuck_at[:, None]) | (state["age"][:, None] - before < YOUNG) | expected[:, None]
        ended = (before * ((repeats < before) & normal & block.taught)).max(axis=1)
        # The limit stays as it is during a run, which could otherwise pass it unnoticed.
        shrunk = state["longestRun"] - block.counts / _RUN_MEMORY * (repeats[:, -1] == 0)
        state["longestRun"], state["lastRepeats"] = np.maximum(shrunk, ended), repeats[:, -1].copy()
        state["runExpected"] = expected & (repeats[:, -1] >= stuck_at)

    def _learn_faults(self, block: Block, on_time: Flags) -> None:
        """Remember the new symbols that raised the alarm, until they turn out to be common or on time."""
        faults, uses, codes = self._state["faults"], self._state["faultUses"], block.means[:, 0]
        raised = block.alarms & block.new_symbols & (self._state["age"] >= YOUNG)[:, None]
        for channel, step in zip(*raised.nonzero(), strict=True):
            if codes[channel, step] not in faults[channel]:
                faults[channel] = [codes[channel, step], *faults[channel, :-1]]
                uses[channel] = [0, *uses[channel, :-1]]
        seen = ((faults[..., None] == codes[:, None]) & block.taught[:, None]).sum(axis=2)
        uses[:] = np.maximum(uses + seen - block.counts[:, None] / _EVENT_PAUSE, 0)
        faults[(uses >= SETTLING) | ((seen > 0) & on_time[:, None])] = np.nan

    def _learn_means(self, block: Block, on_time: Flags) -> None:
        state, counts = self._state, block.counts
        means = np.where(block.taught[:, None], block.means, np.nan)
        means[~state["seasonal"], SEASONAL] = np.nan
        if np.count_nonzero(block.alarms) or np.count_nonzero(state["excursion"] >= 0):
            means[self._follow_excursions(block, on_time)] = np.nan
        low, high = self.known.bounds
        before = np.fmax(high - low, 0)
        state["age"], state["seasonAge"] = state["age"] + counts, state["seasonAge"] + counts * state["seasonal"]
        self.known.learn(means, state["age"])
        low, high = self.known.bounds
        state["growth"] = np.fmax((after := high - low) - before, 0) / np.maximum(counts, 1)[:, None]
        if np.count_nonzero(flat := after[:, 0] < 1e-15):
            state["everFlat"] = state["everFlat"] | (flat & (low[:, 0] * high[:, 0] == 0))

    def _follow_excursions(self, block: Block, on_time: Flags) -> Flags:
        """Begin, continue, settle or end each channel's excursion. Mark the means that are not to be learned."""
        state, distances = self._state, block.distances * block.taught[:, None]
        novel, counts = distances > 0, block.counts
        going_on = (state["excursion"] >= 0) & (block.surprising.any(axis=1) | (counts == 0))
        inside = going_on | block.alarms.any(axis=1)
        start = state["count"] - counts
        for channel in np.flatnonzero(state["withheld"] & ~going_on).tolist():
            spans = state["faultSpans"][channel]
            spans[:] = [*spans[1:], (state["excursionStart"][channel], start[channel])]
            state["faultLengths"][channel] = [
                *state["faultLengths"][channel, 1:],
                np.ptp(state["excursionCore"][channel]),
            ]
        state["excursionStart"] = np.where(going_on, state["excursionStart"], start)
        # The long windows stay novel for some time after a short fault, so their steps count for less.
        steps = (3 * novel[:, _SHORT_WINDOWS].any(axis=1).sum(axis=1) + counts) / 4
        core = np.where(novel[:, SHORTEST].any(axis=1), start[:, None] + block.taught.cumsum(axis=1), np.nan)
        core = np.concatenate([core, np.where(going_on[:, None], state["excursionCore"], np.nan)], axis=1)
        state["excursionCore"] = np.stack([np.fmin.reduce(core, axis=1), np.fmax.reduce(core, axis=1)], axis=1)
        oldest = state["faultSpans"][:, 0, 1]
        habitual = (oldest > 0) & (start - oldest < HABIT)
        lasted = np.maximum(state["excursion"], 0) + steps + SETTLING * (on_time | habitual)
        state["excursion"] = np.where(inside, lasted, -1.0)
        state["withheld"] = inside & (state["withheld"] | self._is_clear(block, distances))

        means, bounds = np.where(novel, block.means, np.nan), state["excursionBounds"]
        bounds[:, 0] = np.fmin(bounds[:, 0], np.fmin.reduce(means, axis=2))
        bounds[:, 1] = np.fmax(bounds[:, 1], np.fmax.reduce(means, axis=2))
        bounds[~inside] = np.nan
        settled = state["excursion"] >= SETTLING
        if settled.any():
            self._accept(*np.where(settled[:, None], bounds.transpose(1, 0, 2), np.nan), lasting=False)
        return novel & (state["withheld"] & ~settled)[:, None, None]

    def _is_clear(self, block: Block, distances: Floats) -> Flags:
        """Mark the channels that went too far for it to be the ordinary spread of their values."""
        state, values = self._state, block.means[:, 0]
        low, high = (bound[:, 0] for bound in self.known.bounds)
        middle, upward = state["usual"].mean(axis=1), values.max(axis=1) - high > low - values.min(axis=1)
        peaky = np.where(upward, high - middle > LOPSIDED * (middle - low), middle - low > LOPSIDED * (high - middle))
        reach = (distances / self.known.ranges).max(axis=2)
        reach = np.maximum(reach[:, : SEASONAL.start].max(axis=1), reach[:, SEASONAL].mean(axis=1) / 2)
        return reach > np.where(peaky | (state["age"] < YOUNG), CLEAR_OF_PEAKS, CLEAR * ~self.steady)


def _beyond(value: float, low: float, high: float) -> tuple[float, float]:
    """Return the values that are at least half as far outside some bounds as this one, or NaN if it is inside."""
    if value > high:
        return (value + high) / 2, LARGEST
    return (-LARGEST, (value + low) / 2) if value < low else (np.nan, np.nan)
