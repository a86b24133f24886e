"""What a stream learns, expects and raises the alarm for."""

from itertools import pairwise

import numpy as np
import pytest

from pulsemem.dynamics.cortex import (
    Classifier,
    Cortex,
    CortexSettings,
    HierarchySettings,
    RegionSettings,
    Step,
    StreamInputError,
    export_rows,
)

from .signals import accuracy, as_steps, patterns_in_noise, plant, sine_classes


def keys(text, label=None):
    return [Step({"key": key}, label) for key in text]


def having_seen(steps, **settings):
    cortex = Cortex(CortexSettings(**settings))
    cortex.observe(steps)
    return cortex


def alarms(values):
    return [seen.step for seen in Cortex().observe([Step({"x": value}) for value in values]) if seen.alarm]


@pytest.mark.parametrize("repeats", [1, 20])
@pytest.mark.parametrize(("cue", "following"), [("ABC", "D"), ("XBC", "Y")])
def test_cells_carry_context(repeats, cue, following):
    cortex = having_seen(keys("ABCDXBCY" * repeats))
    assert cortex.observe(keys(cue))[-1].expected == {"key": following}
    assert cortex.playback("key", cue[:1], limit=3) == ["B", "C", following]


def test_a_known_symbol_out_of_context_raises_the_alarm():
    assert alarms("ABCDXBCY" * 30 + "ABCY") == [243]


def test_numbers_and_booleans_are_expected_as_they_came():
    steps = [Step({"level": [1.5, 20, -3][step % 3], "open": step % 2 == 0}) for step in range(200)]
    for seen, following in zip(Cortex().observe(steps)[100:], steps[101:], strict=False):
        assert seen.expected == following.values
        assert type(seen.expected["open"]) is bool


@pytest.mark.parametrize("noisy", [False, True])
def test_25_patterns_are_recovered_from_noise(noisy):
    patterns, steps = patterns_in_noise(0, noisy)
    cortex = having_seen(steps)
    named = {(cell.source, cell.value) for cell in cortex.name_cells()}
    planted = {link for pattern in patterns for link in pairwise(pattern)}
    assert planted <= named
    assert len(named - planted) <= 2
    assert sum(cortex.playback("column", pattern[:1]) == pattern[1:] for pattern in patterns) >= 23


def test_channels_that_share_a_region_link_all_their_columns():
    steps = [Step({"left": left, "right": right}) for left, right in ["ax", "by", "cz"] * 10]
    named = having_seen(steps, hierarchy=HierarchySettings(channels_per_region=2)).name_cells()
    assert {cell.value for cell in named if cell.source == "a"} == {"b", "y"}
    assert len(named) == 12


def test_weak_links_decay_and_permanent_ones_stay():
    cortex = having_seen(keys("ab" * 9 + "xy" + "-" * 30), region=RegionSettings(lifetime=10, permanence=30))
    assert cortex.playback("key", ["a"], limit=2) == ["b", "a"]
    assert cortex.playback("key", ["x"]) == []


def test_sleep_keeps_the_strongest_links_within_capacity():
    cortex = having_seen(keys("ab" * 20 + "cdefghijkl"), region=RegionSettings(context=1, capacity=4))
    assert cortex.playback("key", ["c"], limit=1) == ["d"]
    cortex.sleep()
    assert cortex.playback("key", ["c"]) == []
    assert cortex.playback("key", ["a"], limit=2) == ["b", "a"]


def test_the_burst_rate_converges_and_rises_with_novelty():
    cortex = having_seen(keys("abcdefghijklmnopqrst"))
    assert (cortex.burst_rates[0], cortex.converged) == (1, False)
    cortex.observe(keys("abcdefghijklmnopqrst" * 25))
    assert (cortex.burst_rates[0], cortex.converged) == (0, True)
    cortex.observe(keys("ABCDEFGHIJKLMNOPQRST"))
    assert (cortex.burst_rates[0], cortex.converged) == (0.1, False)


@pytest.mark.parametrize("fan_in", [1, 2])
def test_higher_layers_change_more_slowly(fan_in):
    steps = as_steps(sine_classes(0, channels=4, runs=10)[0])
    region = RegionSettings(columns=25, context=1, lifetime=10, permanence=50)
    cortex = having_seen(steps, region=region, hierarchy=HierarchySettings(layers=3, fan_in=fan_in))
    assert cortex.burst_rates[0] > cortex.burst_rates[1] > cortex.burst_rates[2] > 0
    tops = [row["channels"] for row in export_rows(cortex).regions if row["purpose"] == "layer 3"]
    assert len(tops) == 4 // fan_in**2


@pytest.mark.parametrize("classifier", [Classifier.EXAMPLES, Classifier.LINKS, Classifier.NAMES])
def test_a_class_can_be_added_at_any_time(classifier):
    cortex = having_seen(keys("abc" * 30, "up") + keys("xyz" * 30, "down"), classifier=classifier)
    cortex.observe(keys("mn" * 30, "level"))
    for text, label in (("abc" * 12, "up"), ("mn" * 18, "level"), ("xyz" * 12, "down")):
        seen = cortex.observe(keys(text), learn=False)[-1]
        assert seen.label == label
        assert 0.5 < seen.confidence <= 1


def test_the_count_table_tells_classes_by_the_outputs_of_layers():
    region = RegionSettings(columns=25, context=1, lifetime=10, permanence=50)
    cortex = Cortex(CortexSettings(0.5, region, HierarchySettings(layers=3), Classifier.OUTPUTS))
    waves, _ = sine_classes(0, classes=1, channels=4, runs=18)
    labels = np.arange(len(waves)) // 100 % 3
    assert accuracy(cortex, waves + labels[:, None], labels.astype(str).tolist(), 1500) > 80


def test_name_cells_take_the_class_they_were_active_under():
    named = having_seen(keys("ab" * 9, "up") + keys("xy" * 9, "down")).name_cells()
    assert {cell.source: cell.label for cell in named} == {"a": "up", "b": "up", "x": "down", "y": "down"}


@pytest.mark.parametrize("classifier", [Classifier.EXAMPLES, Classifier.LINKS])
def test_states_are_told_apart_in_noise(classifier):
    assert (
        accuracy(
            Cortex(CortexSettings(classifier=classifier)),
            *sine_classes(0, classes=3, channels=6, snr=4.4, runs=25),
            2000,
        )
        > 85
    )


def test_a_vibration_that_was_labelled_once_is_told_from_normal_steps():
    rng = np.random.default_rng(0)
    values = np.sin(np.arange(2000) / 8) + rng.normal(size=2000) / 10
    for start in (600, 1500):
        values[start : start + 48] += 1.5 * rng.normal(size=48)
    seen = Cortex().observe(as_steps(values[:, None], ["shaking" if 600 <= at < 648 else None for at in range(2000)]))
    assert {*range(1516, 1548)} <= {each.step for each in seen[700:] if each.label} <= {*range(1500, 1580)}


def test_an_incident_in_one_of_20_channels_is_recognised_whatever_the_others_do():
    table, cortex = plant(0, 20, 1500), Cortex()
    table[600:640, 3] = table[1300:1340, 3] = table[:, 3].min() - np.ptp(table[:, 3])
    cortex.observe(as_steps(table[:700]))
    cortex.mark(as_steps(table[80:660]), 512, 580, "leak")
    labelled = {each.step for each in cortex.observe(as_steps(table[700:])) if each.label}
    assert {*range(1316, 1340)} <= labelled <= {*range(1300, 1372)}


def test_a_fault_in_one_of_40_channels_is_named():
    seen = Cortex().observe(as_steps(plant(0, 40, 1010, "spike", 1000)))
    assert seen[1000].alarm
    assert seen[1000].causes[0] == ("c0", seen[1000].anomaly)
    assert sum(step.alarm for step in seen[500:1000]) <= 3


WAVE = np.sin(np.arange(1200) / 6).tolist()


def test_a_stuck_sensor_raises_the_alarm():
    assert 1200 <= alarms(WAVE + WAVE[-1:] * 30)[0] < 1220


@pytest.mark.parametrize("signal", [WAVE, [5.0] * 1200], ids=["wave", "constant"])
@pytest.mark.parametrize("spike", [1e6, -1e308, 10**400], ids=["large", "huge", "beyond floats"])
def test_a_huge_spike_does_no_lasting_harm(signal, spike):
    values = list(signal)
    values[500], values[1000] = spike, max(signal) + 1
    assert alarms(values) == [500, 1000]


def test_a_long_pause_raises_one_alarm_and_loses_nothing():
    assert alarms([*WAVE[:600], *[None] * 11_000, *WAVE[600:], 3]) == [611, 12_200]


def test_a_new_channel_or_a_steady_climb_is_no_anomaly():
    steps = [Step({"count": step} | ({"late": WAVE[step]} if step > 500 else {})) for step in range(1200)]
    assert not any(seen.alarm for seen in Cortex().observe(steps))


def test_nothing_is_learned_without_learn():
    cortex = having_seen(keys("abc" * 30, "up"))
    before = export_rows(cortex)
    cortex.observe(keys("xyz" * 30, "down"), learn=False)
    assert export_rows(cortex)[2:] == before[2:]
    assert cortex.labels == ["up"]


@pytest.mark.parametrize(
    "values",
    [{"heat": "warm"}, {"heat": True}, {"heat": np.nan}, {"heat": [1]}, {"key": 3}, {"key": "\ud800"}, {"new": "a"}],
)
def test_a_bad_value_names_its_channel_and_changes_nothing(values):
    cortex = having_seen([Step({"heat": 20, "key": "a"})])
    before = export_rows(cortex)
    with pytest.raises(StreamInputError, match=next(iter(values))):
        cortex.observe([Step({"heat": 21, "new": 1}, "label"), Step(values)])
    assert export_rows(cortex) == before


def test_only_the_threshold_changes_after_the_first_step():
    cortex = Cortex()
    cortex.configure(CortexSettings(hierarchy=HierarchySettings(layers=2)))
    cortex.observe(keys("ab" * 50))
    with pytest.raises(StreamInputError, match="only the threshold"):
        cortex.configure(CortexSettings())
    cortex.configure(CortexSettings(threshold=0.99, hierarchy=HierarchySettings(layers=2)))
    [seen] = cortex.observe(keys("!"))
    assert (seen.anomaly > 0.5, seen.alarm, len(cortex.burst_rates)) == (True, False, 2)


def test_a_setting_out_of_bounds_is_named():
    with pytest.raises(StreamInputError, match="layers"):
        HierarchySettings(layers=0)


def test_a_sensor_that_sticks_is_named_among_many():
    noise = np.random.default_rng(0).normal(size=(330, 12))
    noise[300:, 7] = noise[300, 7]
    seen = Cortex().observe([Step({f"c{place}": value for place, value in enumerate(row)}) for row in noise.tolist()])
    assert (seen[312].alarm, seen[312].causes[0][0]) == (True, "c7")


def test_halts_of_a_familiar_length_raise_no_alarm():
    seen = Cortex().observe([Step({"valve": step // 30 % 2}) for step in range(600)])
    assert not any(each.alarm for each in seen[200:])
