"""How unusual a step is: bursts in regions of several time scales and resolutions, against the recent ones."""

import math

import numpy as np
from numpy.typing import NDArray

from .arrays import Flags, Floats
from .channels import Channels
from .ranges import columns_of
from .receptors import ACTIVITY, VIEW_NAMES, Sensation
from .region import Drive, Region, Tract
from .settings import RegionSettings
from .tape import Tape

VIEWS = np.array([0, 1, 2, 3, 4])
LAGS = np.array([[1, 4, 4, 8, 16]])
"""A view's links come from its column this many values ago, when its mean shared none with the present one."""
HALVINGS = np.array([2, 3, 4, 5])
"""Each view has grids of about 4, 8, 16 and 32 columns."""
RECORD_VIEWS = np.array([0, 4])
RECORD_MARGIN = 0.01
"""These views also count when they leave their range by more than this part of it."""
COLUMN_WEIGHT, LINK_WEIGHT, RECORD_WEIGHT = 2, 1, 10
ACTIVITY_MARGIN, ACTIVITY_GAIN, ACTIVITY_LIMIT = 0.1, 4, 0.4
"""Activity well outside its range adds to the surprise: a stuck sensor stays in known columns, on known links."""
STILL_LEAST, STILL_FACTOR, STILL_MEMORY = 12, 4, 1_024
"""A value that repeats STILL_LEAST times more than STILL_FACTOR times the longest known run is a full surprise.

Chance hardly ever does that, so it stands out among any number of channels. The longest run shrinks by 1 in
STILL_MEMORY values, so one long halt is forgotten in the end.
"""
RECENT, CONTRAST, STEEPNESS = 60, 1.5, 20
"""A surprise counts once it is CONTRAST times the greatest of the RECENT values before it, and soon in full."""
HALF_ANOMALY, PER_CHANNEL = 0.14, 0.36
"""The surprise that scores 0.5 on a lone channel, and the part by which it rises with the log of their number."""


class Anomalies:
    """Scores each channel of each step."""

    def __init__(self, channels: Channels, bank: int) -> None:
        self._channels = channels
        settings = RegionSettings(columns=1, context=1, lifetime=10_000, permanence=None, capacity=1_024)
        self.region = Region("anomaly", bank, settings, VIEW_NAMES)
        channels.declare("level", (1,), 0)
        channels.declare("repeats", (), 0)
        channels.declare("longestRun", (), 0)
        channels.declare("surprises", (RECENT + 1,), 1.0)

    def wire(self) -> None:
        """Give each channel a lane for every view and resolution."""
        lanes = range(len(self._channels))
        sites = [self.region.site(channel, view) for channel in lanes for _ in HALVINGS for view in VIEWS.tolist()]
        self.region.wire(sites, [Tract(lane, lane, order) for lane in range(len(sites)) for order in (0, 1)])

    def score(self, sensed: Sensation, symbol_surprise: Floats, learn: Flags) -> Floats:
        """Return the anomaly of each step and channel, from 0 to 1."""
        symbolic = self._channels.symbolic
        surprise = symbol_surprise
        if not symbolic.all():
            surprise = np.where(symbolic, symbol_surprise, self._surprise(sensed, learn))
        tape = Tape(self._channels.state["surprises"], surprise, sensed.present)
        recent = tape.values.ravel()
        for shift in (1, 2, 4, 8, 16, RECENT - 32):
            recent = np.maximum(recent[shift:], recent[:-shift])
        recent = recent[tape.places - RECENT]
        news = np.minimum(surprise, np.maximum(surprise - CONTRAST * recent, 0) * STEEPNESS) * sensed.present
        return news / (news + HALF_ANOMALY * (1 + PER_CHANNEL * math.log(len(symbolic))))

    def _surprise(self, sensed: Sensation, learn: Flags) -> Floats:
        steps, count = sensed.present.shape
        levels = sensed.levels[..., :1, None] - HALVINGS[:, None]
        columns = columns_of(sensed.pairs(VIEWS, LAGS).reshape(steps, count, 1, -1), levels).reshape(steps, -1, 2)
        by_channel: list[NDArray] = [sensed.present & ~self._channels.symbolic, sensed.earlier, sensed.clock]
        lanes = len(VIEWS) * len(HALVINGS)
        firing, earlier, clock = (np.repeat(array, lanes, axis=1) for array in by_channel)
        activity = self.region.activate(Drive(columns, firing, earlier, clock), learn)
        bursts = (~activity.predicted).reshape(steps, count, -1) @ np.tile([COLUMN_WEIGHT, LINK_WEIGHT], lanes)
        # When the range has moved on to another grid, it is the grid that is new and not the signal.
        tape = Tape(self._channels.state["level"], sensed.levels[..., 0], sensed.present)
        bursts *= tape.values.take(tape.places - 1) == sensed.levels[..., 0]
        records = (sensed.excess[..., RECORD_VIEWS] > RECORD_MARGIN).sum(axis=-1)
        most = (COLUMN_WEIGHT + LINK_WEIGHT) * lanes + RECORD_WEIGHT * len(RECORD_VIEWS)
        restless = np.maximum(sensed.excess[..., ACTIVITY] - ACTIVITY_MARGIN, 0) * ACTIVITY_GAIN
        surprise = (bursts + RECORD_WEIGHT * records) / most + np.minimum(restless, ACTIVITY_LIMIT)
        return np.maximum(surprise, self._halts(sensed, learn))

    def _halts(self, sensed: Sensation, learn: Flags) -> Flags:
        """Mark the step at which a channel has stood still for far longer than it is known to."""
        state, tape = self._channels.state, sensed.tape
        changed = tape.values.take(tape.places) != tape.values.take(tape.places - 1)
        moved = sensed.present & (changed | (sensed.earlier == 0))
        if moved.all() and not state["repeats"].any():
            return ~moved
        counted = state["repeats"] + (sensed.present & ~moved).cumsum(axis=0)
        repeats = counted - np.maximum.accumulate(counted * moved)
        ended = np.concatenate([state["repeats"][None], repeats[:-1]]) * (moved & learn[:, None])
        # Like a link's strength, the longest run is kept as the clock at which it has shrunk to nothing.
        lasting = np.where(ended > 0, ended * STILL_MEMORY + sensed.clock, 0)
        lasting = np.maximum(np.maximum.accumulate(lasting), state["longestRun"])
        state["repeats"], state["longestRun"] = repeats[-1].copy(), lasting[-1].copy()
        longest = -(-np.maximum(lasting - sensed.clock, 0) // STILL_MEMORY)
        over = repeats - STILL_FACTOR * longest - STILL_LEAST
        return (over >= 0) & (over <= STILL_FACTOR)  # The limit can shrink by that much in one step.
