"""Forecasts of numeric channels. Each channel uses the simple rule that has lately had the least absolute error."""

from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints, sums_so_far
from .channels import Channels
from .series import RECENT_LAGS, SEASONS, Readings, Series, lags_of, with_medians

BACKTEST = 256
"""The rules are compared on this many of the latest values."""
MEMORY = 0.95
"""The share of its errors so far that a rule takes into the next comparison."""
HANDICAP = 1.05
"""By how much a rule must beat both "same as last" and "same as one season ago"."""
COVERAGE = 0.9
"""The share of values that should fall within a forecast's interval."""
_FEWEST = 6
"""With fewer errors to go by, the forecast is the latest value and has no interval."""


class Forecast(NamedTuple):
    """A channel's next values, and for a numeric channel the bounds that should hold nine in ten of them."""

    channel: str
    values: list[float | str | bool | None]
    low: list[float] | None
    high: list[float] | None


def _rules(horizon: int) -> Floats:
    """Return each rule as a row of weights for the values of `with_medians`. The earlier rule wins a tie."""
    terms = np.eye(RECENT_LAGS + 2 * SEASONS + 2)
    recent, then, ahead = terms[:RECENT_LAGS], terms[RECENT_LAGS], terms[RECENT_LAGS + SEASONS]
    last, usual = recent[0], terms[-1]
    drift, usual_drift = last - then, last - terms[-2]
    smoothed = [weights @ recent / weights.sum() for weights in np.c_[[0.3, 0.6, 0.9]] ** np.arange(RECENT_LAGS)]
    trends = [last + horizon * slope for slope in (last - recent[1], (last - recent[1]) / 2, (last - recent[4]) / 4)]
    seasonal = [ahead + drift, usual, usual + usual_drift, usual + usual_drift / 2, (usual + smoothed[1]) / 2]
    return np.array([last, ahead, *smoothed, *trends, *seasonal])


_NEXT_STEP = _rules(1)
_IS_SEASONAL = _NEXT_STEP[:, RECENT_LAGS:].any(axis=1)


class Forecaster:
    """Forecasts the next value at every step, and any horizon on request."""

    def __init__(self, channels: Channels, series: Series) -> None:
        self._state, self._series = channels.state, series
        channels.declare("rule", (), 0)
        channels.declare("margin", (), -1.0)
        channels.declare("ruleErrors", (len(_NEXT_STEP),), 0.0)
        channels.declare("ruleSeason", (), 1)

    def prepare(self) -> None:
        self._weights = _NEXT_STEP[self._state["rule"]][..., None]

    def expected(self, readings: Readings) -> Floats:
        """Return the value that each channel is expected to have after each step."""
        return sums_so_far(readings.lagged * self._weights)[:, -1]

    def choose_rules(self) -> None:
        """Choose each channel's rule for the next step, and the half-width of its interval."""
        state = self._state
        errors, sizes = self._backtest(1, np.arange(len(state["rule"])))
        # Spikes are rare, and are what smoothing rules get most wrong. So earlier backtests count too.
        earlier, latest = state["ruleErrors"] * MEMORY, errors.sum(axis=2)
        changed = np.abs(state["season"] - state["ruleSeason"]) > state["season"] // 20
        earlier = np.where(changed[:, None] & _IS_SEASONAL, earlier[:, :1], earlier)
        state["ruleErrors"], state["ruleSeason"] = earlier + latest, state["season"].copy()
        state["rule"], state["margin"] = _best(state["ruleErrors"], errors, sizes)

    def forecast(self, channels: Ints, horizon: int) -> tuple[Floats, Floats]:
        """Return some channels' next values, and the half-widths of their intervals, which are negative if unknown.

        A rule is chosen for each span of steps ahead: 1, 2, 3 to 4, 5 to 8 and so on.
        """
        history, seasons = self._series.latest(self._series.capacity)[channels], self._state["season"][channels]
        values, margins = np.empty((2, len(channels), horizon))
        rules, margin = self._state["rule"][channels], self._state["margin"][channels]
        for ahead in range(1, horizon + 1):
            if (ahead - 1).bit_count() == 1:
                # At one horizon alone, such as a whole season, a rule can be right by chance.
                tests = [self._backtest(each, channels) for each in {ahead, ahead + ahead // 3, 2 * (ahead - 1)}]
                errors = np.concatenate([errors for errors, _ in tests], axis=2)
                rules, tested = _best(errors.sum(axis=2), errors, np.sum([sizes for _, sizes in tests], axis=0))
                # Too short a history for this horizon: the error is taken to grow like that of a random walk.
                margin = np.where(tested < 0, margin * 2**0.5, tested)
            places = np.maximum(history.shape[1] - 1 - lags_of(seasons, ahead), 0)
            terms = with_medians(np.take_along_axis(history, places, axis=1)) * _rules(ahead)[rules]
            values[:, ahead - 1], margins[:, ahead - 1] = terms.cumsum(axis=1)[:, -1], margin
        return values, margins

    def _backtest(self, horizon: int, channels: Ints) -> tuple[Floats, Ints]:
        """Return the errors by channel, rule and value, with 0 where there is none, and how many each channel has."""
        state, capacity = self._state, self._series.capacity
        counts, history = state["count"][channels, None], state["history"]
        targets = counts - np.arange(1, min(BACKTEST, counts.max()) + 1)
        lags = lags_of(state["season"][channels], horizon)[..., None] + horizon
        oldest, rows = np.maximum(counts - capacity, 0), channels[:, None] * capacity
        places = targets[:, None] - lags
        if np.count_nonzero(places[..., -1:] < oldest[..., None]):
            np.maximum(places, oldest[..., None], out=places)
        places &= capacity - 1
        places += rows[..., None]
        actual = history.take((targets & capacity - 1) + rows)
        # A rule is not held to the time before it had one season to go by.
        tested = targets - np.minimum(lags[:, RECENT_LAGS + SEASONS], counts * 3 // 4) >= oldest
        tested &= targets - horizon >= oldest
        rules = _NEXT_STEP if horizon == 1 else _rules(horizon)
        errors = rules @ with_medians(history.take(places))
        errors -= actual[:, None]
        if np.count_nonzero(tested) < tested.size:
            errors *= tested[:, None]
        return np.abs(errors, out=errors), tested.sum(axis=1)


def _best(totals: Floats, errors: Floats, sizes: Ints) -> tuple[Ints, Floats]:
    """Return each channel's rule of least total error, and the error that it kept within for `COVERAGE` of values."""
    each, enough = np.arange(len(sizes)), sizes >= _FEWEST
    # If the value has seldom changed, a rule can beat "same as last" by chance, so it must do so by more.
    doubt, rule = _FEWEST / np.maximum((errors[:, 0] != 0).sum(axis=1), 1)[:, None], np.arange(totals.shape[1])
    rules = (totals * (np.where(rule < 2, 1, HANDICAP) + (rule > 0) * doubt**2)).argmin(axis=1) * enough
    beyond = np.maximum((sizes + 1) * (1 - COVERAGE), 1).astype(np.int64)
    return rules, np.where(enough, np.sort(errors[each, rules])[each, -beyond], -1.0)
