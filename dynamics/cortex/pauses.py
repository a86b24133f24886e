"""Channels that stop giving values while the stream's steps go on."""

import numpy as np

from .arrays import Flags, Ints
from .channels import Channels
from .known_means import LIFETIME
from .normal import HABIT, STILL_FACTOR, STILL_LEAST
from .series import BLOCK, Readings
from .timetables import Timetables

_OUTAGES = 8
"""A channel that has had this many outages within `HABIT` values learns the next."""


class Pauses:
    """A pause is a run of steps without a value. One far longer than its channel's known pauses is an outage.

    Like an excursion, an outage is learned only if it keeps a timetable, is a habit, or is marked as normal.
    """

    def __init__(self, channels: Channels, warm_up: int) -> None:
        self._state, self._warm_up = channels.state, warm_up
        self.timetables = Timetables()
        for name in ("pause", "pauseBefore"):  # The latter is the pause at the start of the block.
            channels.declare(name, (), 0)
        channels.declare("longestPause", (), 0.0)
        channels.declare("blockPauses", (BLOCK,), 0)
        channels.declare("outages", (_OUTAGES,), 0)  # The channel's count of values at each of the latest.

    @property
    def _limits(self) -> Ints:
        """The pause at which each channel has an outage."""
        return STILL_FACTOR * np.ceil(self._state["longestPause"]).astype(np.int64)[:, None] + STILL_LEAST

    def follow(self, readings: Readings, start: int) -> list[tuple[int, int]]:
        """Take in the steps from `start` in the block, and return each channel and step at which an outage shows."""
        state = self._state
        if readings.whole:
            state["pause"].fill(0)
            return []
        pauses = _pauses(readings.present, state["pause"]) * (readings.counts > 0)
        state["blockPauses"][:, start : start + pauses.shape[1]], state["pause"] = pauses, pauses[:, -1].copy()
        # In a young channel, even a long pause may be usual.
        channels, steps = ((pauses == self._limits) & (readings.counts > self._warm_up)).nonzero()
        return list(zip(channels.tolist(), steps.tolist(), strict=True))

    def learn(self, taught: Flags, taught_counts: Ints, ticks: Ints) -> None:
        """Learn the pauses that ended in a finished block. `taught` and `ticks` go by channel and step."""
        state, pauses = self._state, self._state["blockPauses"][:, : taught.shape[1]]
        if not (np.count_nonzero(pauses) or np.count_nonzero(state["pauseBefore"] + state["longestPause"])):
            return
        limits = self._limits
        # The limit stays as it is during a pause, which could otherwise pass it unnoticed.
        state["longestPause"] *= 1 - taught_counts * (state["pause"] == 0) / LIFETIME
        ended = np.concatenate([state["pauseBefore"][:, None], pauses[:, :-1]], axis=1) * taught
        counts = state["count"][:, None] - (pauses == 0)[:, ::-1].cumsum(axis=1)[:, ::-1]
        for channel, step in zip(*((ended >= limits) & (counts > self._warm_up)).nonzero(), strict=True):
            outages, count = state["outages"][channel], counts[channel, step]
            on_time = self.timetables.record(int(channel), int(ticks[channel, step]), np.nan, np.nan)
            ended[channel, step] *= on_time or (outages[0] > 0 and count - outages[0] < HABIT)
            outages[:] = [*outages[1:], count]
        state["longestPause"] = np.maximum(state["longestPause"], ended.max(axis=1))
        state["pauseBefore"], pauses[:] = state["pause"].copy(), 0

    def accept(self, present: Flags, first: int) -> None:
        """Take the pauses of some steps as normal. Those before `first` only lead in."""
        pauses = _pauses(present, np.zeros(len(present), np.int64))[:, first:]
        self._state["longestPause"] = np.maximum(self._state["longestPause"], pauses.max(axis=1))


def _pauses(present: Flags, before: Ints) -> Ints:
    """Return for each channel and step how many steps have passed since its last value."""
    steps = np.arange(1, present.shape[1] + 1)
    return steps - np.maximum.accumulate(np.where(present, steps, -before[:, None]), axis=1)
