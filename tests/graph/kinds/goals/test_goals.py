"""Goals in the stores, and the example agent."""

import random
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pulsemem.dynamics import motivation
from pulsemem.dynamics.motivation import Motivation, Outcome
from pulsemem.graph import BadInputError, ConflictError, PainReport, ResourceReport, TooLargeError, connect
from pulsemem.graph.kinds.goals import tables
from pulsemem.graph.kinds.goals.kind import GOALS
from pulsemem.graph.stores.backend import Mode

from ...stored import counts, key_of, rows


def events(count):
    rng, pains = random.Random(0), ["hunger", "low a", "low b", "lack"]
    for _ in range(count):
        pain, concept = rng.choice(pains), rng.choice("abc")
        yield rng.choice(
            [
                Outcome(pain, rng.choice("xy"), concept, rng.choice([-1, 0, 0.3, 1])),
                ResourceReport(concept, rng.randrange(5), rng.choice([None, 4]), rng.choice([None, pain])),
                PainReport(pain, rng.choice([-0.0, 0.5, 1])),
            ]
        )


def record(memory, event):
    if isinstance(event, Outcome):
        return memory.record_outcome(*event)
    return (memory.report_pains if isinstance(event, PainReport) else memory.report_resources)([event])


@pytest.mark.slow_on_neo4j
def test_every_server_answers_as_the_events_say_though_old_ones_are_trimmed(store, memory, other, monkeypatch):
    monkeypatch.setattr(GOALS, "kept", 3)
    memory.configure(weave=False)
    oracle, elsewhere = Motivation(), other.memory(memory.name)
    for number, event in enumerate(events(24)):
        record(memory, event)
        oracle.apply(event)
        if number % 4 == 0:
            assert memory.consolidate().pending == 0
        for server in (memory, elsewhere) if number % 10 < 2 else (memory,):
            answers = server.pains(), server.suggest_goals("hunger"), server.saccades("a")
            assert answers == (oracle.pains(), oracle.suggest("hunger"), oracle.saccades("a"))
    assert (memory.check(), memory.consolidate().pending, memory.check()) == ([], 0, [])
    assert counts(store, key_of(store, memory.name))["GoalEvent"] == 3


def test_an_outcome_under_one_id_counts_once(memory, other):
    servers = [memory, other.memory(memory.name)] * 4
    with ThreadPoolExecutor(8) as pool:
        goals = set(pool.map(lambda server: server.record_outcome("hunger", "eat", "food", 1, id="meal"), servers))
    assert [goal.weight for goal in goals] == [pytest.approx(0.64)]
    with pytest.raises(ConflictError):
        memory.record_outcome("hunger", "eat", "food", 0, id="meal")
    assert memory.record_outcome("hunger", "eat", "food", 0).weight == pytest.approx(0.448)


def test_bad_input_is_named_and_changes_nothing(memory, monkeypatch):
    monkeypatch.setattr(motivation, "MAX_REPORTED", 1)
    for call, error, named in (
        (lambda: memory.record_outcome("hunger", "eat", "a\0", 1), BadInputError, "concept"),
        (lambda: memory.record_outcome("hunger", "eat", "food", float("nan")), BadInputError, "relief"),
        (lambda: memory.report_pains([PainReport("cold", 1), PainReport("heat", 2)]), BadInputError, "level"),
        (lambda: memory.report_pains([PainReport("cold", 1), PainReport("heat", 1)]), TooLargeError, "pains"),
        (lambda: memory.report_resources([{"food": 1}]), BadInputError, "ResourceReport"),
        (lambda: memory.suggest_goals("hunger", "food"), BadInputError, "available"),
    ):
        with pytest.raises(error, match=named):
            call()
    assert (memory.info(), memory.pains(), memory.suggest_goals("hunger")) == (None, [], [])


@pytest.mark.parametrize("table", [tables.EVENT, tables.TRIES, tables.CONCEPT])
def test_check_finds_a_missing_row(store, memory, table):
    memory.record_outcome("hunger", "eat", "food", 1)
    memory.consolidate()
    doomed, key = table.key_of(rows(store, memory.name, table)[0]), key_of(store, memory.name)
    store.engine.backend.run(Mode.WRITE, lambda tx: tx.delete(key, {table: [doomed]}))
    assert memory.check()


def test_the_example_agent_learns_the_chain_and_keeps_its_pains_low(tmp_path):
    agent = runpy.run_path(str(Path(__file__).parents[4] / "docs/examples/agent.py"))
    with connect(tmp_path / "agent.db") as store:
        memory = store.memory()
        felt = agent["live"](lambda world, rng: agent["act_motivated"](memory, world, rng))
        best = [memory.suggest_goals(pain)[0] for pain in ("hunger", "low food", "low cash", "low savings")]
    assert [(goal.action, goal.concept) for goal in best] == list(agent["CHAIN"])
    assert max(felt) < agent["live"](agent["act_at_random"])[0] / 5
