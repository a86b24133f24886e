"""Listing alarms after a cursor, silences, and marking past steps."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from pulsemem.graph import AlarmReason, BadInputError, Skipped, StepInput
from pulsemem.graph.kinds.streams import silence

START = datetime(2026, 3, 1, tzinfo=UTC)
CALM = [{"key": key} for key in "AB" * 50]


def pump(start, stop, leaks=(), label=None):
    """Two noisy cycles. The flow is 8 lower for 30 steps from each of the leaks."""
    noise = np.random.default_rng(start).normal(size=(stop, 2)) / 10
    steps = []
    for step in range(start, stop):
        leaking = any(0 <= step - leak < 30 for leak in leaks)
        values = {"flow": np.sin(step / 7) - 8 * leaking + noise[step, 0], "heat": np.sin(step / 11) + noise[step, 1]}
        steps.append(StepInput(values, label if leaking else None, START + timedelta(minutes=step)))
    return steps


@pytest.fixture
def clock(monkeypatch):
    """The seconds since START, as the only item of a list."""
    seconds = [0]
    monkeypatch.setattr(silence, "now", lambda: int((START.timestamp() + seconds[0]) * 10**6))
    return seconds


def named(page):
    return [(alarm.stream, alarm.observation and alarm.observation.values["key"]) for alarm in page.items]


def test_alarms_are_listed_in_the_order_raised_from_any_cursor_on_any_server(memory, other):
    elsewhere, cursor = other.memory(memory.name), memory.alarm_cursor()
    raised = [("b", "1"), ("b", "2"), ("a", "3"), ("b", "4"), ("a", "5")]
    memory.observe("b", [*CALM, {"key": "1"}, *CALM, {"key": "2"}])
    for stream, key in raised[2:]:
        memory.observe(stream, [*CALM, {"key": key}])
        if key == "3":
            memory.consolidate()
    page = elsewhere.alarms(cursor)
    assert (named(page), page.more, named(memory.alarms())) == (raised, False, raised)
    for place, alarm in enumerate(page.items):
        following = memory.alarms(alarm.cursor, first=2)
        assert (named(following), following.more) == (raised[place + 1 : place + 3], place < 2)
    assert named(memory.alarms(streams=["a"])) == [("a", "3"), ("a", "5")]
    assert (memory.count_history("b", alarms_only=True), memory.count_history("b", until=START)) == (3, 0)
    memory.observe("a", [*CALM, {"key": "6"}])
    assert named(elsewhere.alarms(page.cursor)) == [("a", "6")]
    assert memory.alarms(memory.alarm_cursor()).items == []
    with pytest.raises(BadInputError, match="cursor"):
        memory.alarms("7")


def test_a_live_stream_that_falls_silent_raises_the_alarm_once(memory, other, clock):
    for clock[0] in range(0, 720, 60):
        memory.observe("live", CALM[:1])
        memory.observe("recording", pump(10**4 + clock[0], 10**4 + clock[0] + 1))
    cursor, elsewhere = memory.alarm_cursor(), other.memory(memory.name)
    clock[0] += 200
    assert (elsewhere.alarms(cursor).items, memory.stream("live").silent) == ([], False)
    clock[0] += 100
    page = elsewhere.alarms(cursor)
    assert [(each.stream, each.reason, each.time) for each in page.items] == [
        ("live", AlarmReason.SILENCE, START + timedelta(seconds=900))
    ]
    assert (memory.alarms(page.cursor).items, memory.stream("live").silent) == ([], True)
    memory.observe("live", CALM[:1])
    assert not memory.stream("live").silent


def test_the_length_of_a_silence_can_be_set(memory, clock):
    memory.observe("door", CALM)
    memory.configure_stream("door", silence=5)
    clock[0] += 6
    assert named(memory.alarms()) == [("door", None)]
    assert not memory.configure_stream("door", silence=0).silent


def test_a_late_step_is_in_the_history_as_late(memory, other):
    seen = memory.observe("pump", [*pump(0, 5), *pump(2, 3)])
    memory.consolidate()
    assert (seen[-1].skipped, other.memory(memory.name).history("pump").items) == (Skipped.LATE, seen)


@pytest.mark.slow_on_neo4j
def test_a_marked_incident_is_recognised_and_other_steps_get_no_label(memory, other):
    memory.observe("pump", pump(0, 900, leaks=[500, 800]))
    mark = memory.mark_steps("pump", "leak", since=START + timedelta(minutes=785), until=START + timedelta(minutes=850))
    assert memory.mark_steps("pump", "leak", first_step=785, last_step=849) == mark
    assert memory.stream("pump").marks == [mark] == [(785, 849, "leak", False)]
    seen = other.memory(memory.name).observe("pump", pump(900, 1_800, leaks=[1_500]))
    assert {*range(1_505, 1_530)} <= {each.step for each in seen if each.label == "leak"} <= {*range(1_500, 1_565)}
    assert [each.reason for each in seen if each.alarm].count(AlarmReason.INCIDENT) == 1
    assert memory.check() == []


@pytest.mark.slow_on_neo4j
@pytest.mark.parametrize("first", [0, 400])
def test_with_only_an_incident_labelled_normal_steps_get_no_label(memory, first):
    memory.observe("pump", pump(0, first + 30, leaks=[first], label="leak"))
    seen = memory.observe("pump", pump(first + 30, 1_500, leaks=[1_200]))
    assert {each.label for each in seen if first + 62 <= each.step < 1_200 or each.step > 1_262} == {None}
    assert first == 0 or {each.label for each in seen if 1_205 <= each.step < 1_230} == {"leak"}


@pytest.mark.slow_on_neo4j
def test_a_range_marked_as_normal_is_left_alone(memory):
    assert memory.observe("pump", pump(0, 900, leaks=[700]))[700].alarm
    memory.mark_steps("pump", normal=True, first_step=695, last_step=735)
    assert not any(each.alarm for each in memory.observe("pump", pump(900, 1_800, leaks=[1_100, 1_517])))
    assert memory.observe("pump", [{"flow": 6.0, "heat": 0.0}])[0].alarm


def test_a_bad_mark_is_named_and_changes_nothing(memory):
    memory.configure_stream("door", keep_steps=10)
    memory.observe("door", CALM)
    before = memory.stream("door")
    for arguments, cause in (
        ({"first_step": 95}, "either"),
        ({"label": "jam", "normal": True, "first_step": 95}, "either"),
        ({"label": "jam"}, "begins"),
        ({"label": "jam", "first_step": 0, "last_step": 20}, "steps 90 to 99"),
    ):
        with pytest.raises(BadInputError, match=cause):
            memory.mark_steps("door", **arguments)
    assert memory.stream("door") == before
