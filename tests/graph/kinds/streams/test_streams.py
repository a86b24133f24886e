"""Streams in the stores: the journal, checkpoints, history and two servers."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

from pulsemem.dynamics.cortex import Cortex, Step
from pulsemem.graph import BadInputError, ConflictError, NotFoundError, StepInput, TooLargeError, connect, limits
from pulsemem.graph.kinds.streams import builder, tables, writing
from pulsemem.graph.kinds.times import microseconds
from pulsemem.graph.stores.backend import Mode

from ...stored import counts, key_of, rows

START = datetime(2026, 3, 1, tzinfo=UTC)


def signal(start, stop):
    """A cycle, a symbol and a label."""
    return [
        StepInput(
            {"heat": math.sin(step / 3), "door": "ABCDXBCY"[step % 8]},
            "rising" if math.cos(step / 3) > 0 else "falling",
            START + timedelta(minutes=step),
        )
        for step in range(start, stop)
    ]


def symbols(start, stop):
    """A signal whose checkpoints are small."""
    keys = ["?" if step == 149 else "!" if step == 420 else "ABCDXBCY"[step % 8] for step in range(stop)]
    return [StepInput({"door": keys[step]}, time=START + timedelta(minutes=step)) for step in range(start, stop)]


def judged(observations):
    return [(o.step, o.anomaly, o.alarm, o.label, o.confidence, o.expected) for o in observations]


def direct(cortex, steps, learn=True):
    return judged(cortex.observe([Step(step.values, step.label, microseconds(step.time)) for step in steps], learn))


def test_a_restart_changes_no_later_output_even_without_weaving(location, memory):
    memory.configure(weave=False)
    cortex = Cortex()
    for start, learn, consolidated in ((0, True, True), (70, False, False), (140, True, False)):
        steps = signal(start, start + 70)
        with connect(location) as restarted:
            again = restarted.memory(memory.name)
            assert judged(again.observe("plant", steps, learn)) == direct(cortex, steps, learn)
            if consolidated:
                again.sleep_stream("plant")
                cortex.sleep()
                assert again.consolidate().pending == 0
    assert memory.convergence("plant").burst_rates == cortex.burst_rates
    assert memory.name_cells("plant", 1_000) == cortex.name_cells() != []
    assert memory.playback("plant", "door", ["X"], 3) == ["B", "C", "Y"]
    assert memory.check() == []


def test_two_servers_feed_one_stream_as_if_they_were_one(memory, other):
    def feed(number):
        server = (memory, other.memory(memory.name))[number % 2]
        seen = server.observe("plant", symbols(number * 10, number * 10 + 10))
        if number % 8 == 0:
            server.consolidate()
        return seen

    with ThreadPoolExecutor(4) as pool:
        seen = sorted(each for batch in pool.map(feed, range(32)) for each in batch)
    in_order = [symbols(minute, minute + 1)[0] for minute in ((each.time - START).seconds // 60 for each in seen)]
    assert judged(seen) == direct(Cortex(), in_order)
    assert memory.history("plant").items == other.memory(memory.name).history("plant").items == seen
    assert memory.check() == []


def test_a_batch_repeated_under_its_id_is_learned_once(memory, other):
    memory.configure_stream("plant", keep_steps=20)
    first = memory.observe("plant", symbols(0, 50), id="one")
    assert memory.observe("plant", symbols(0, 50), id="one") == first
    memory.observe("other", symbols(0, 1), id="one")
    memory.consolidate()
    assert other.memory(memory.name).observe("plant", symbols(0, 50), id="one") == first
    with pytest.raises(ConflictError, match="other steps"):
        memory.observe("plant", symbols(0, 50), learn=False, id="one")
    for start in (50, 100):
        memory.observe("plant", symbols(start, start + 50))
    memory.sleep_stream("plant")
    memory.consolidate()
    with pytest.raises(ConflictError, match="steps 0 to 49"):
        memory.observe("plant", symbols(0, 50), id="one")
    assert memory.stream("plant").steps == 150


def test_history_is_read_by_time_and_keeps_alarms_for_longer(memory, other):
    memory.configure_stream("plant", keep_steps=200)
    seen = memory.observe("plant", symbols(0, 400))
    memory.consolidate()
    seen += memory.observe("plant", symbols(400, 460))
    alarms = [each for each in seen if each.alarm]
    assert (alarms[0].step, alarms[0].causes()[0].channel) == (149, "door")
    since = (START + timedelta(minutes=390)).astimezone(timezone(timedelta(hours=5, minutes=45)))
    for server in (memory, other.memory(memory.name)):
        assert server.history("plant").items == seen[260:]
        assert server.history("plant", alarms_only=True).items == alarms
        assert server.history("plant", since=since, until=since + timedelta(minutes=20)).items == seen[390:410]
        for newest_first, expected in ((False, seen[260:]), (True, seen[260:][::-1])):
            page = server.history("plant", newest_first=newest_first, first=150)
            rest = server.history("plant", newest_first=newest_first, after=page.next)
            assert (page.items + rest.items, rest.next) == (expected, None)
    memory.configure_stream("plant", keep_steps=1_000)
    assert memory.history("plant").items == seen[260:]


def test_a_step_without_a_time_is_found_by_when_it_came(memory):
    before = datetime.now(UTC)
    [seen] = memory.observe("plant", [{"heat": np.float32(1.5), "open": np.True_, "gap": None}])
    assert (seen.time, seen.values) == (None, {"heat": 1.5, "open": True, "gap": None})
    assert memory.history("plant", since=before).items == [seen]
    assert memory.history("plant", until=before).items == []


@pytest.mark.slow_on_neo4j
def test_the_journal_and_the_history_stay_bounded(store, memory, monkeypatch):
    monkeypatch.setattr(builder, "CHECKPOINT_STEPS", 20)
    for module in (builder, writing):
        monkeypatch.setattr(module, "KEPT_IDS", 5)
    memory.configure_stream("door", keep_steps=10)
    checkpoints = set()
    for step in range(0, 120, 2):
        memory.observe("door", [{"key": "A"}, {"key": "B"}], id=str(step))
        if step % 6 == 0:
            memory.consolidate()
            checkpoints |= {row.steps for row in rows(store, memory.name, tables.CHECKPOINT)}
    memory.consolidate()
    stored = counts(store, key_of(store, memory.name))
    assert len(checkpoints) <= 6
    assert stored.get("StreamFeed", 0) <= 10
    assert stored["StreamReceipt"] <= 15
    assert (stored["StreamHistory"], "StreamNotice" in stored) == (1, False)
    assert memory.check() == []


@pytest.mark.slow_on_neo4j
def test_any_server_can_take_up_a_checkpoint_after_any_batch(store, other, memory, monkeypatch):
    cortex = Cortex()
    memory.observe("plant", symbols(0, 30))
    memory.consolidate()
    direct(cortex, symbols(0, 300))
    for start, stop in ((30, 240), (240, 300)):
        memory.observe("plant", symbols(start, stop))
    turns = 0
    while memory.info().pending:
        server = (store, other)[(turns := turns + 1) % 2]
        monkeypatch.setattr(server.engine.backend, "batch_size", 40)
        server.engine.consolidator.take_turn(memory.name)
        cells = {row.number for row in rows(store, memory.name, tables.STREAM_CELL)}
        assert {row.target for row in rows(store, memory.name, tables.HEBBIAN)} <= cells
        assert turns % 4 or memory.check() == []
    assert (turns > 10, memory.check()) == (True, [])
    store.engine.cache.drop(key_of(store, memory.name))
    assert judged(memory.observe("plant", symbols(300, 320))) == direct(cortex, symbols(300, 320))
    assert {"Channel", "Region", "StreamCell", "NameCell", "HEBBIAN"} <= counts(
        store, key_of(store, memory.name)
    ).keys()


@pytest.mark.parametrize("turns", [2, 20])
def test_a_deleted_stream_leaves_nothing(store, memory, other, turns):
    elsewhere = other.memory(memory.name)
    first = memory.observe("door", [{"key": key} for key in "ABAB"], id="one")
    elsewhere.convergence("door")
    for _ in range(turns):
        store.engine.consolidator.take_turn(memory.name)
    assert (memory.delete_stream("door"), memory.delete_stream("door"), memory.stream("door")) == (True, False, None)
    with pytest.raises(NotFoundError):
        memory.history("door")
    assert elsewhere.observe("door", [{"key": key} for key in "ABAB"], id="one") == first
    assert (memory.consolidate().pending, memory.check()) == (0, [])
    elsewhere.delete_stream("door")
    other.close()
    assert counts(store, key_of(store, memory.name)).keys() == {"Change"}


def test_streams_are_listed_and_configured(memory):
    assert (memory.streams().items, memory.observe("empty", []), memory.info()) == ([], [], None)
    shaped = memory.configure_stream("b", layers=3, fan_in=2, classifier="outputs", permanence=None).settings
    memory.observe("b", signal(0, 20))
    memory.observe("a", signal(0, 1), learn=False)
    page = memory.streams(first=1)
    assert [(each.name, each.channels, each.labels) for each in page.items] == [("a", ["door", "heat"], [])]
    assert [each.settings for each in memory.streams(after=page.next).items] == [shaped]
    assert len(memory.convergence("b").burst_rates) == 3
    assert memory.configure_stream("b", threshold=0.9).settings == replace(shaped, threshold=0.9)
    with pytest.raises(ConflictError):
        memory.configure_stream("b", layers=2)


def test_bad_input_is_named_and_changes_nothing(memory, monkeypatch):
    memory.observe("plant", [{"heat": 1}])
    before = memory.info(), memory.stream("plant")
    monkeypatch.setattr(limits, "STREAMS", 1)
    for steps, error, named in (
        ([{"new": 1}, {"heat": "hot"}], BadInputError, "carries number"),
        ([{"heat": math.nan}], BadInputError, "send null"),
        ([{"heat": [1]}], BadInputError, "list"),
        ([{"heat": 10**30}], BadInputError, "'heat'.*64-bit"),
        ([{"key": "a\0"}], BadInputError, "NUL"),
        ([3], BadInputError, "object"),
        ([StepInput({}, time=datetime(2026, 1, 1))], BadInputError, "offset"),
        ([dict.fromkeys(map(str, range(1_024)), 1)], TooLargeError, "1,025 channels"),
        ([StepInput({}, str(label)) for label in range(257)], TooLargeError, "256 labels"),
        ([dict.fromkeys(map(str, range(100)), 1), *[{}] * 20_000], TooLargeError, "values"),
    ):
        with pytest.raises(error, match=named):
            memory.observe("plant", steps)
    for changes in ({"threshold": 0}, {"threshold": None}, {"keep_steps": -1}, {"colour": 1}):
        with pytest.raises(BadInputError):
            memory.configure_stream("plant", **changes)
    with pytest.raises(TooLargeError, match="streams"):
        memory.observe("second", [{"heat": 1}])
    assert (memory.info(), memory.stream("plant")) == before


def test_a_write_that_fails_leaves_the_cortex_as_it_was(store, memory, monkeypatch):
    cortex = Cortex()
    assert judged(memory.observe("plant", signal(0, 20))) == direct(cortex, signal(0, 20))
    with monkeypatch.context() as patch:
        patch.setattr("pulsemem.graph.engine.pending_commit.PendingCommit._save_nodes", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            memory.observe("plant", signal(500, 520))
    assert judged(memory.observe("plant", signal(20, 40))) == direct(cortex, signal(20, 40))


def test_single_steps_see_what_another_server_has_fed(memory, other):
    for heat in range(4):
        memory.observe("plant", [{"heat": heat}])
    other.memory(memory.name).observe("plant", [{"heat": 4, "door": "A"}])
    with pytest.raises(BadInputError, match="carries text"):
        memory.observe("plant", [{"heat": 5, "door": 1}])
    assert memory.observe("plant", [{"heat": 5}])[0].step == 5


def test_a_step_is_not_refused_for_what_its_stream_was_before_another_server_deleted_it(memory, other):
    for heat in range(3):
        memory.observe("plant", [{"heat": heat}])
    other.memory(memory.name).delete_stream("plant")
    assert memory.observe("plant", [{"heat": "high"}])[0].step == 0


@pytest.mark.parametrize("table", [tables.HEBBIAN, tables.FEED, tables.HISTORY, tables.STREAM])
def test_check_finds_a_missing_row(store, memory, table):
    memory.observe("door", [{"key": key} for key in "AB" * 10])
    memory.consolidate()
    memory.observe("door", [{"key": "A"}])
    memory.consolidate()
    doomed, key = table.key_of(rows(store, memory.name, table)[0]), key_of(store, memory.name)
    store.engine.backend.run(Mode.WRITE, lambda tx: tx.delete(key, {table: [doomed]}))
    assert memory.check()
