"""The part of a stream that gives anomalies and numeric forecasts, and the schedule on which it learns."""

from typing import Any, NamedTuple

import numpy as np

from .anomalies import Anomalies
from .arrays import Floats, Ints
from .channels import Channels
from .forecasts import BACKTEST, Forecaster
from .seasons import find_seasons
from .series import BLOCK, SEASONS, Series

SEASON_MISMATCH = 0.6
"""A channel is compared with its earlier seasons if the mismatch of its period is below this."""

_SEASON_INTERVAL = 1_024
_PREPARED_BYTES = 33_000
"""What `prepare` works out for a channel."""
_FFT_VALUES = 2**16
"""The seasons of this many values are looked for at once."""


class MonitorOutputs(NamedTuple):
    """What the monitor made of some steps. Arrays have a row for each channel."""

    scores: Floats | None
    """None stands for all 0."""
    missed: list[int]
    """The steps at which an event on a timetable, or the values of a channel, had failed to come."""
    expected: Floats
    counts: Ints
    """That of `Readings`."""


def _interval(steps: int, longest: int) -> int:
    """Return how often to repeat some work: a power of two, up to a quarter of the steps so far."""
    return min(max(1 << steps.bit_length() >> 3, 4), longest)


class Monitor:
    """Takes steps in blocks. The blocks are short in a young stream, and never depend on how steps are batched."""

    def __init__(self, channels: Channels) -> None:
        self._channels, declared = channels, set(channels.state)
        self.series = Series(channels)
        self.forecaster = Forecaster(channels, self.series)
        self._anomalies = Anomalies(channels, self.series)
        self.normal, self.pauses = self._anomalies.normal, self._anomalies.pauses
        self._arrays = [name for name in channels.state if name not in declared]
        self.steps = self._block_start = 0
        self._block = self.room = _interval(0, BLOCK)
        """The steps of the current block, and how many more it takes."""
        self._threshold = 0.5

    @property
    def nbytes(self) -> int:
        """What it holds beside the channels' state."""
        return _PREPARED_BYTES * len(self._channels) + self.normal.timetables.nbytes + self.pauses.timetables.nbytes

    def prepare(self, threshold: float) -> None:
        """Work out all that stays the same during a block. This is due whenever the state has changed otherwise."""
        self._threshold, self._block = threshold, _interval(self._block_start, BLOCK)
        self.room = self._block_start + self._block - self.steps
        self._any_empty = np.count_nonzero(self._channels.state["count"]) < len(self._channels)
        self.series.prepare(self.room)
        self.forecaster.prepare()
        self._anomalies.prepare(self._block, threshold)
        named = zip(
            self._channels.kinds, self._channels.state["margin"].tolist(), self._channels.symbolic.tolist(), strict=True
        )
        self.margins = {name: margin for name, margin, symbolic in named if margin >= 0 and not symbolic}
        """The half-width of the interval around each numeric channel's expected value."""

    def judge(self, values: Floats, symbols: Floats | None, ticks: list[int], learn: bool) -> MonitorOutputs:
        """Take in up to `room` steps, with a row of values for each channel. Call `advance` next."""
        readings = self.series.append(values)
        start = self.steps - self._block_start
        scores = self._anomalies.score(readings, symbols, start, ticks, learn)
        missed = self.normal.timetables.missed(ticks, values) + self.pauses.follow(readings, start)
        for channel, step in missed:
            scores = np.zeros(values.shape) if scores is None else scores
            scores[channel, step] = 1.0
        expected = self.forecaster.expected(readings)
        if self._any_empty:
            expected[readings.counts == 0] = np.nan
        return MonitorOutputs(scores, [step for _, step in missed], expected, readings.counts)

    def advance(self, steps: int) -> None:
        """Count the steps that were judged, and learn their block if it is full."""
        self.steps += steps
        self.room -= steps
        if self.room:
            return
        learned = self._anomalies.end_block(self._block)
        self._block_start = self.steps
        self.series.start_block()
        if learned:
            if self.steps % _interval(self.steps, _SEASON_INTERVAL) == 0:
                self._find_seasons()
            if self.steps % _interval(self.steps, BACKTEST // 2) == 0:
                self.forecaster.choose_rules()
                self.normal.note_usual()
            if np.count_nonzero(glitched := self.normal.glitched()):
                self._channels.reset(self._arrays, glitched)
        self.prepare(self._threshold)

    def _find_seasons(self) -> None:
        state, capacity = self._channels.state, self.series.capacity
        lengths, mismatches = np.minimum(state["count"], capacity), np.ones(len(self._channels))
        before = state["season"].copy()
        # Lengths are rounded down to three binary digits, so that few differ and channels can be taken together.
        shifts = np.maximum(np.frexp(lengths)[1] - 3, 0)
        lengths = (lengths >> shifts << shifts) * ~self._channels.symbolic
        for length in np.unique(lengths[lengths >= 8]).tolist():
            history, alike = self.normal.latest_without_faults(length), np.flatnonzero(lengths == length)
            longest = min(length // 2, max((capacity - BACKTEST) // SEASONS, capacity // 4))
            for channels in np.array_split(alike, -(-len(alike) * length // _FFT_VALUES)):
                state["season"][channels], mismatches[channels] = find_seasons(history[channels], longest)
        ratios = np.maximum(before, state["season"]) / np.minimum(before, state["season"])
        seasonal = (mismatches < SEASON_MISMATCH) & (SEASONS * state["season"] <= state["count"])
        self.normal.note_seasons(seasonal, changed=np.abs(ratios - np.rint(ratios)) > 0.05)

    def stored(self) -> dict[str, Any]:
        """Return what belongs to no channel, as JSON values."""
        timetables = {"outages": self.pauses.timetables.stored(), **self.normal.timetables.stored()}
        return {"steps": self.steps, "blockStart": self._block_start, **timetables}

    def restore(self, stored: dict[str, Any]) -> None:
        self.steps, self._block_start = stored["steps"], stored["blockStart"]
        self.normal.timetables.restore(stored)
        self.pauses.timetables.restore(stored["outages"])
        self.normal.known.changed = True
