"""Expected values, their intervals, and forecasts of many steps."""

import numpy as np
import pytest

from pulsemem.dynamics.cortex import Cortex, Step

STEP, NOISE = np.arange(2_000), np.random.default_rng(0).normal(size=2_000)
SEASON = np.random.default_rng(1).normal(size=24)[STEP % 24]
SERIES = {
    "random walk": NOISE.cumsum(),
    "noise": NOISE,
    "season": 10 * SEASON + NOISE,
    "season and trend": SEASON * (1 + STEP / 500) + STEP / 20 + NOISE / 10,
    "spikes": np.exp(2 * NOISE),
}


def having_seen(values):
    cortex = Cortex()
    return cortex, cortex.observe([Step({"x": value}) for value in np.asarray(values).tolist()])


@pytest.mark.parametrize("name", SERIES)
def test_expected_is_as_good_as_the_last_value_or_the_last_season_and_its_interval_holds(name):
    values = SERIES[name]
    seen = having_seen(values)[1][199:-1]
    errors = np.abs([each.expected["x"] for each in seen] - values[200:])
    assert errors.mean() <= 1.05 * min(np.abs(values[200:] - values[200 - lag : -lag]).mean() for lag in (1, 24))
    assert 0.85 < np.mean(errors <= [each.margins["x"] for each in seen]) < 0.95


def test_a_forecast_follows_the_season_and_begins_with_the_expected_value():
    values = SERIES["season"]
    cortex, seen = having_seen(values[:1_900])
    [forecast] = cortex.forecast(100, ["x"])
    assert forecast.values[0] == seen[-1].expected["x"]
    assert np.abs(forecast.values - values[1_900:]).mean() < 1.3
    assert np.mean((forecast.low <= values[1_900:]) & (values[1_900:] <= forecast.high)) > 0.8


@pytest.mark.parametrize("seed", range(4))
def test_a_setpoint_is_expected_to_stay(seed):
    values = np.random.default_rng(seed).normal(size=30).repeat(40)
    expected = [each.expected["x"] for each in having_seen(values)[1][199:-1]]
    assert np.abs(expected - values[200:]).mean() <= 1.05 * np.abs(np.diff(values))[199:].mean()


def test_a_cycle_is_forecast_exactly_at_every_horizon():
    assert having_seen(STEP[:400] % 4)[0].forecast(40, ["x"])[0].values == [0, 1, 2, 3] * 10


def test_the_interval_of_a_random_walk_widens():
    [forecast] = having_seen(SERIES["random walk"])[0].forecast(32, ["x"])
    widths = np.subtract(forecast.high, forecast.low)
    assert widths[-1] > 3 * widths[0]


@pytest.mark.parametrize(("values", "following"), [([2.5], [2.5] * 3), (list("abcabcab"), list("cab"))])
def test_symbols_and_new_channels_have_no_interval(values, following):
    assert having_seen(values)[0].forecast(3, ["x"]) == [("x", following, None, None)]
