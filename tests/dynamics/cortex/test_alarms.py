"""What raises the alarm, what does so again, and what becomes expected."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.cortex import AlarmReason, Cortex, Skipped, Step, export_rows, import_rows

MINUTE = 60 * 10**6
DAY = 96


def noise(length, seed=0):
    return np.random.default_rng(seed).normal(size=length)


def cycle(length):
    return 50 + 10 * np.sin(2 * np.pi * np.arange(length) / DAY) + noise(length)


def sine(length, seed=0):
    return 50 + 10 * np.sin(2 * np.pi * np.arange(length) / 48) + noise(length, seed) / 2


def steps_of(values, minutes=None):
    times = [None] * len(values) if minutes is None else [minute * MINUTE for minute in minutes]
    return [Step({"x": value}, None, time) for value, time in zip(np.asarray(values).tolist(), times, strict=True)]


def alarms(values, minutes=None, after=300):
    seen = Cortex().observe(steps_of(values, minutes))
    return {each.step: each for each in seen[after:] if each.alarm}


@pytest.mark.parametrize("length", [1, 10, 200])
def test_a_fault_that_comes_back_raises_the_alarm_again(length):
    values, starts = cycle(6_000), [700, 1_300, 2_100, 2_650, 3_500, 4_100, 5_300]
    for start in starts:
        values[start : start + length] = 0
    found = alarms(values)
    assert all(found[start].anomaly > 0.85 for start in starts)
    assert len([step for step in found if not any(0 <= step - start <= length for start in starts)]) <= 2


@pytest.mark.parametrize("seed", range(3))
def test_a_slight_fault_raises_one_alarm_each_time(seed):
    values, starts = sine(3_000, seed), [700, 1_130, 1_710, 2_090, 2_750]
    for start in starts:
        values[start : start + 10] += 4
    assert list(alarms(values)) == pytest.approx(starts, abs=9)


@pytest.mark.parametrize(
    "fault",
    [
        lambda part: np.full(30, part[0]),
        lambda part: np.zeros(30),
        lambda part: part[:60] + 12,
        lambda part: part + np.arange(len(part)) / 10,
    ],
    ids=["stuck", "dropout", "shift", "drift"],
)
@pytest.mark.parametrize("start", [800, 1_000])
def test_one_onset_raises_one_alarm(fault, start):
    values = sine(1_400)
    faulty = fault(values[start:])
    values[start : start + len(faulty)] = faulty
    assert list(alarms(values)) == [pytest.approx(start + 10, abs=10)]


def test_an_onset_that_spreads_raises_one_alarm_and_a_later_fault_elsewhere_another():
    rows = np.stack([sine(900, seed) for seed in range(3)], axis=1)
    rows[700:720, 0], rows[702:720, 1], rows[710:720, 2] = 0, 0, 0
    seen = Cortex().observe([Step(dict(zip("abc", row, strict=True))) for row in rows.tolist()])
    assert [(each.step, each.causes[0][0]) for each in seen if each.alarm] == [(700, "a"), (710, "c")]
    assert "b" in dict(seen[702].causes)
    assert all(each.alarm == (each.anomaly >= 0.5) == bool(each.reason) for each in seen)


def test_a_marked_incident_raises_one_alarm_that_names_it():
    values = sine(1_900)
    values[800:830] += 25
    values[1_700:1_730] += 25
    cortex, steps = Cortex(), steps_of(values)
    cortex.observe(steps[:1_000])
    cortex.mark(steps[:1_000], 795, 841, "leak", [800])
    found = [(each.step, each.reason, each.label) for each in cortex.observe(steps[1_000:]) if each.alarm]
    assert found == [(1_700, AlarmReason.INCIDENT, "leak")]


@pytest.mark.parametrize("later", [20, 30, 80, 150])
@pytest.mark.parametrize(("factor", "shift"), [(0, 0), (1, 12), (1, -6)])
def test_a_glitch_does_not_hide_the_next_fault(later, factor, shift):
    values, fault = sine(1_100), slice(700 + later, 710 + later)
    values[700], values[fault] = 9_999, values[fault] * factor + shift
    assert list(alarms(values)) == [700, pytest.approx(fault.start + 2, abs=2)]


def pairs(length, absent):
    """Return steps whose second channel has no value wherever `absent` says so."""
    return [Step({"a": step % 5, "b": None if absent(step) else step % 2}) for step in range(length)]


def missed(seen):
    return [(each.step, each.causes[0][0]) for each in seen if each.reason is AlarmReason.MISSED]


def test_a_dead_channel_raises_the_alarm_once_each_time():
    steps = pairs(2_500, lambda step: 700 <= step < 1_500 or step >= 1_900)
    assert missed(Cortex().observe(steps)) == [(711, "b"), (1_911, "b")]


def test_a_slow_channel_is_dead_only_after_several_of_its_usual_pauses():
    assert missed(Cortex().observe(pairs(2_200, lambda step: step % 20 or step > 2_000))) == [(2_088, "b")]


def test_pauses_on_a_timetable_or_marked_as_normal_become_expected():
    steps = pairs(2_400, lambda step: step % 300 >= 200)
    assert [step for step, _ in missed(Cortex().observe(steps))] == [211, 511, 811, 1_111, 1_411]
    cortex = Cortex()
    cortex.observe(steps[:400])
    cortex.mark(steps[:400], 190, 310, None)
    assert missed(cortex.observe(steps[400:])) == []


def test_a_symbol_that_raised_the_alarm_does_so_again():
    values = ["fault" if step in (400, 750, 900) else "ab"[step % 2] for step in range(1_000)]
    assert list(alarms(values)) == [400, 750, 900]


def test_a_sensor_that_sticks_again_much_later_raises_the_alarm_again():
    values = cycle(12_000)
    for start in (1_000, 11_000):
        values[start : start + 400] = values[start]
    found = alarms(values)
    assert [[step - start <= 12 for step in found if 0 <= step - start < 400] for start in (1_000, 11_000)] == [
        [True]
    ] * 2


def test_a_lasting_change_settles_and_later_faults_still_show():
    values = cycle(3_000)
    values[1_000:] += 30
    values[2_500] += 30
    assert list(alarms(values)) == [1_000, 2_500]


@pytest.mark.parametrize("first", [20, 500], ids=["from the start", "later"])
def test_an_event_on_a_timetable_becomes_expected_and_its_absence_raises_the_alarm(first):
    values, events = noise(5_000), list(range(first, 5_000, 250))
    missing = events.pop(12)
    for number, start in enumerate(events):
        values[start + number % 3 :][:6] += 20
    found = alarms(values, after=first + 6 * 250)
    assert AlarmReason.MISSED in {each.reason for each in found.values()}
    assert all(0 <= step - missing < 12 for step in found)


def test_a_missing_part_of_the_daily_round_raises_the_alarm_each_time():
    step = np.arange(40 * DAY)
    working = (step % DAY >= 30) & (step % DAY < 60) & ~np.isin(step // DAY, [20, 31])
    assert [(step - 30) // DAY for step in alarms(60 * working + noise(len(step)))] == [20, 31]


def test_very_frequent_bursts_become_a_habit():
    values, starts = noise(5_000), 400 + np.random.default_rng(0).integers(150, 260, 20).cumsum()
    values[starts] += 30
    found = alarms(values)
    assert set(starts[:8]) <= found.keys()
    assert sum(step >= starts[11] for step in found) <= 2


def test_noise_raises_few_alarms():
    assert sum(len(alarms(noise(5_000, seed), after=0)) for seed in range(4)) <= 0.3 * 20


@pytest.mark.parametrize(("usual", "other"), [(0.3, 0.1 + 0.2), (20.1, float(np.float32(20.1))), (0, 0.1 + 0.2 - 0.3)])
def test_the_last_bits_of_a_constant_are_no_anomaly(usual, other):
    values = [other if step % 97 == 96 else usual for step in range(1_000)]
    assert list(alarms([*values, usual + 0.01], after=0)) == [1_000]


def test_a_spike_shows_on_a_large_offset():
    assert list(alarms(1e9 + noise(700) + 50 * (np.arange(700) == 600))) == [600]


def test_an_incident_does_not_name_its_opposite_and_can_be_marked_as_normal_again():
    cortex, steps = Cortex(), steps_of(cycle(700) + 25 * (np.arange(700) // 30 == 20))
    cortex.observe(steps)
    cortex.mark(steps[:640], 595, 640, "leak")

    def labels(change):
        return {each.label for each in cortex.observe(steps_of(cycle(288) + change * (np.arange(288) // 30 == 4)))}

    assert (labels(-35), labels(25)) == ({None}, {None, "leak"})
    cortex.mark(steps[:640], 595, 640, None)
    assert labels(25) == {None}


def test_a_wild_first_value_does_not_blind_a_channel():
    values = cycle(1_000)
    values[0], values[900] = -9_999, 90
    assert 900 in alarms(values)


@settings(derandomize=True, deadline=None, max_examples=5)
@given(st.integers(-60, 60), st.sampled_from([-1, 1]))
def test_alarms_do_not_depend_on_the_unit(power, sign):
    values = cycle(900)
    values[700] += 30
    assert list(alarms(sign * values * 10.0**power)) == [700]


def test_a_gap_raises_the_alarm_each_time_but_a_missing_row_does_not():
    minutes = [step + (step >= 320) + 10_000 * (step >= 400) + 10_000 * (step >= 450) for step in range(500)]
    assert {step: each.reason for step, each in alarms(noise(500), minutes).items()} == {400: "GAP", 450: "GAP"}


def test_nights_without_rows_become_expected():
    minutes = [day * 1_440 + minute for day in range(9) for minute in range(100) if day != 7]
    assert list(alarms(noise(800), minutes, after=0)) == [100, 200, 300, 400, 500, 700]


def test_repeated_and_late_steps_are_reported_and_change_nothing():
    steps = steps_of(cycle(400), range(400))
    seen = Cortex().observe([*steps[:200], steps[199], Step({"x": 1e6}, None, 5), *steps[190:199], *steps[200:]])
    assert [each.skipped for each in seen[200:211]] == [Skipped.REPEATED, *[Skipped.LATE] * 10]
    assert [each[1:] for each in seen if not each.skipped] == [each[1:] for each in Cortex().observe(steps)]


def test_other_values_or_other_channels_at_a_known_time_are_learned():
    steps = [Step({"a": 1}, None, 10), Step({"a": 2}, None, 10), Step({"b": 1}, None, 9), Step({"a": 3}, None, 9)]
    assert [each.skipped for each in Cortex().observe(steps)] == [None, None, None, Skipped.LATE]


def test_every_step_that_shares_the_latest_time_is_repeated_when_sent_again():
    cortex, steps = Cortex(), steps_of([1, 2, 3, 4], [0, 1, 1, 1])
    assert not any(each.skipped for each in cortex.observe(steps[:2]) + cortex.observe(steps[2:]))
    seen = import_rows(export_rows(cortex)).observe([*steps[1:], *steps_of([5, 2], [1, 2])])
    assert [each.skipped for each in seen] == [*[Skipped.REPEATED] * 3, None, None]


@pytest.mark.parametrize("wrong", [1, 3])
def test_times_far_in_the_future_do_not_make_all_others_late(wrong):
    minutes = [10**7 + step if 0 <= step - 100 < wrong else step for step in range(200)]
    assert not any(each.skipped for each in Cortex().observe(steps_of(noise(200), minutes)))


def test_past_steps_can_be_judged_without_learning():
    cortex, steps = Cortex(), steps_of(noise(100), range(100))
    cortex.observe(steps)
    assert not any(each.skipped or each.alarm for each in cortex.observe(steps, learn=False))


@settings(derandomize=True, deadline=None, max_examples=4)
@given(st.sets(st.integers(1, 2_399), min_size=6, max_size=6), st.integers(0, 2_300))
def test_excursions_seasons_and_times_do_not_depend_on_batches_or_restarts(cuts, singly):
    values = cycle(2_400)
    values[400:2_000:200] += 40
    values[2_100:2_140] = 0
    steps = steps_of(values, [step - 3 * (step % 211 == 0) + 500 * (step > 1_900) for step in range(2_400)])
    steps = [step._replace(label="high") if 2_100 <= at < 2_140 else step for at, step in enumerate(steps)]
    for at, step in enumerate(steps):
        step.values["y"] = None if at % 3 == 0 or at % 350 > 300 else at % 4
    steps[1_001], steps[1_002] = steps[1_001]._replace(time=steps[1_000].time), steps[1_000]
    cortex, seen, bounds = Cortex(), [], sorted({0, 2_400, *cuts, *range(singly, singly + 70)})
    for start, stop in pairwise(bounds):
        seen += cortex.observe(steps[start:stop])
        cortex = import_rows(export_rows(cortex)) if stop in cuts else cortex
    assert seen == Cortex().observe(steps)
