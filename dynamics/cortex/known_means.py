"""The running means that each channel is known to take, and how far a new one lies from the nearest of them.

Each mean's range is divided into `COLUMNS`, and a column remembers the latest value that fell in it. A mean that is
far from every remembered one is what the thesis calls a burst, measured at every resolution at once.
"""

import numpy as np

from .arrays import Flags, Floats, Ints
from .channels import Channels
from .series import WINDOWS

COLUMNS = 64
LIFETIME = 10_000
"""A column is forgotten once its channel has learned this many values without visiting it."""
_FOREVER = 2**62


class KnownMeans:
    """Arrays go by channel, then by window, then by column or step."""

    def __init__(self, channels: Channels) -> None:
        self._state = channels.state
        channels.declare("known", (len(WINDOWS), COLUMNS), np.nan)
        channels.declare("knownUntil", (len(WINDOWS), COLUMNS), 0)
        self.changed = True
        """Whether the known values have changed since `prepare`. A new channel has none, and so changes nothing."""

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """The lowest and the highest known value of each mean, or NaN if there is none."""
        return self._state["known"][..., 0], self._state["known"][..., -1]

    def prepare(self) -> None:
        """Work out the tables in which `distances` looks up the nearest known value."""
        known = self._state["known"]
        self._low = np.fmin(known[..., :1], 1e300)
        self.ranges: Floats = np.fmax(known[..., -1:] - known[..., :1], 1e-140)
        self._scale = np.where(known[..., :1] == self._low, (COLUMNS - 1) / self.ranges, 0)
        self._rows = np.arange(0, known.size, COLUMNS).reshape(self._low.shape)
        if self.changed:
            self._below = np.fmax.accumulate(known, axis=2)
            self._above = np.fmin.accumulate(known[..., ::-1], axis=2)[..., ::-1].copy()
            self.changed = not len(known)

    def distances(self, means: Floats) -> Floats:
        """Return how far each mean lies from the nearest known one, or NaN if its channel has none of that window.

        The distances of a channel that has learned nothing yet mean nothing.
        """
        columns = np.minimum(np.maximum((means - self._low) * self._scale + 0.5, 0), COLUMNS - 1)
        places = columns.astype(np.int64) + self._rows
        below, above = self._below.take(places, mode="clip"), self._above.take(places, mode="clip")
        return np.minimum(np.abs(means - below), np.abs(means - above))

    def learn(self, means: Floats, ages: Ints) -> None:
        """Remember the means that are not NaN, and forget what has run out at the channels' ages."""
        known, until = (self._state[name].reshape(-1, COLUMNS) for name in ("known", "knownUntil"))
        means, ages = means.reshape(len(known), -1), ages.repeat(len(WINDOWS))[:, None]
        self.changed = True
        if ages.max() >= LIFETIME:
            known[until <= ages] = np.nan
        low, high = np.fmin.reduce(means, axis=1), np.fmax.reduce(means, axis=1)
        # Where a range changes, the known values move to the columns of the new one.
        moved = np.flatnonzero((low < known[:, 0]) | (high > known[:, -1]) | np.isnan(known[:, 0] + known[:, -1]))
        values, lasting = known[moved], until[moved]
        new = np.fmin(low[moved], np.fmin.reduce(values, axis=1)), np.fmax(high[moved], np.fmax.reduce(values, axis=1))
        low, high = known[:, 0].copy(), known[:, -1].copy()
        known[moved], until[moved], (low[moved], high[moved]) = np.nan, 0, new
        scale, rows = (COLUMNS - 1) / np.fmax(high - low, 1e-140), np.arange(0, known.size, COLUMNS)

        def places(values: Floats, lanes: Ints | slice) -> Ints:
            columns = (values - low[lanes, None]) * scale[lanes, None] + (rows[lanes, None] + 0.5)
            return columns[values == values].astype(np.int64)

        kept, visited = places(values, moved), places(means, slice(None))
        known.put(kept, values[values == values])
        np.maximum.at(until.ravel(), kept, lasting[values == values])
        known.put(visited, means[means == means])
        used = np.zeros(known.shape, np.bool_)
        used.put(visited, True)
        np.maximum(until, used * (ages + LIFETIME), out=until)
        known[:, 0], known[:, -1] = low, high
        until[:, -1] = np.where(low == high, until[:, 0], until[:, -1])

    def accept(self, low: Floats, high: Floats, ages: Ints, lasting: bool) -> None:
        """Make every value between two bounds known, where they are not NaN."""
        self.learn(low[..., None] + (high - low)[..., None] * np.linspace(0, 1, 2 * COLUMNS), ages)
        if lasting:
            known = self._state["known"]
            self._state["knownUntil"][(known >= low[..., None]) & (known <= high[..., None])] = _FOREVER

    def forget(self, channels: Flags, windows: slice) -> None:
        self._state["known"][channels, windows], self._state["knownUntil"][channels, windows] = np.nan, 0
        self.changed = True
