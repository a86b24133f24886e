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
            # A mean's known values rise with the column, and the first and the last column have one if any has.
            empty = known != known
            empty[..., :: COLUMNS - 1] = False
            values, gaps = known[~empty], empty.ravel().nonzero()[0]
            following = gaps - np.arange(len(gaps))
            self._below, self._above = known.flatten(), known.flatten()
            self._below[gaps], self._above[gaps] = values.take(following - 1), values.take(following)
            self.changed = not len(known)

    def distances(self, means: Floats) -> Floats:
        """Return how far each mean lies from the nearest known one, or NaN if its channel has none of that window.

        The distances of a channel that has learned nothing yet mean nothing.
        """
        columns = means - self._low
        columns *= self._scale
        columns += 0.5
        places = np.minimum(np.maximum(columns, 0.0, out=columns), COLUMNS - 1.0, out=columns).astype(np.int64)
        places += self._rows
        below, above = self._below.take(places, mode="clip"), self._above.take(places, mode="clip")
        below -= means
        above -= means
        return np.minimum(np.abs(below, out=below), np.abs(above, out=above), out=below)

    def learn(self, means: Floats, ages: Ints) -> None:
        """Remember the means that are not NaN, and forget what has run out at the channels' ages."""
        known, until = (self._state[name].reshape(-1, COLUMNS) for name in ("known", "knownUntil"))
        means, ages = means.reshape(len(known), -1), ages.repeat(len(WINDOWS))[:, None]
        self.changed = True
        if np.count_nonzero(ages >= LIFETIME):
            known[until <= ages] = np.nan
        least, greatest = np.fmin.reduce(means, axis=1), np.fmax.reduce(means, axis=1)
        low, high = known[:, 0].copy(), known[:, -1].copy()
        # Where a range changes, the known values move to the columns of the new one.
        moved = ((least < low) | (greatest > high) | np.isnan(low + high)).nonzero()[0]
        if len(moved):
            values, lasting = known[moved], until[moved]
            low[moved] = np.fmin(least[moved], np.fmin.reduce(values, axis=1))
            high[moved] = np.fmax(greatest[moved], np.fmax.reduce(values, axis=1))
            known[moved], until[moved], held = np.nan, 0, values == values
            places = _places(values, held, low[moved], high[moved], moved)
            known.ravel()[places] = values[held]
            np.maximum.at(until.ravel(), places, lasting[held])
        places = _places(means, held := means == means, low, high, np.arange(len(known)))
        known.ravel()[places] = means[held]
        used = np.zeros(known.shape, np.bool_)
        used.ravel()[places] = True
        np.maximum(until, used * (ages + LIFETIME), out=until)
        known[:, 0], known[:, -1] = low, high
        np.copyto(until[:, -1], until[:, 0], where=low == high)

    def accept(self, low: Floats, high: Floats, ages: Ints, lasting: bool) -> None:
        """Make every value between two bounds known, where they are not NaN."""
        self.learn(low[..., None] + (high - low)[..., None] * np.linspace(0, 1, 2 * COLUMNS), ages)
        if lasting:
            known = self._state["known"]
            self._state["knownUntil"][(known >= low[..., None]) & (known <= high[..., None])] = _FOREVER

    def forget(self, channels: Flags, windows: slice) -> None:
        self._state["known"][channels, windows], self._state["knownUntil"][channels, windows] = np.nan, 0
        self.changed = True


def _places(values: Floats, held: Flags, low: Floats, high: Floats, rows: Ints) -> Ints:
    """Return the columns of the `held` values in the flattened table, given their rows and the range of each row."""
    columns = values - low[:, None]
    columns *= ((COLUMNS - 1) / np.fmax(high - low, 1e-140))[:, None]
    columns += (rows * COLUMNS + 0.5)[:, None]
    return columns[held].astype(np.int64)
