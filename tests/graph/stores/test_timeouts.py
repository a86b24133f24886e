"""A Neo4j that stops answering, behind a relay that the test freezes or cuts."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from pulsemem.graph import UnavailableError, connect
from pulsemem.graph.engine.system_tables import MEMORY, ROOT
from pulsemem.graph.stores import neo4j, neo4j_client
from pulsemem.graph.stores.backend import Mode

from ...relay import Relay
from ...soak.rig import wait_for

pytestmark = pytest.mark.parametrize("location", ["neo4j"], indirect=True)


@pytest.fixture
def relay(location, monkeypatch):
    monkeypatch.setattr(neo4j_client, "QUIET_SECONDS", 0.3)
    monkeypatch.setattr(neo4j_client, "HEALTH_CHECK_SECONDS", 2)
    relay = Relay(location)
    yield relay
    relay.close()


def answers(store):
    with suppress(UnavailableError):
        store.ping()
        return True


def test_a_frozen_store_is_unavailable_within_seconds_and_then_recovers(relay, memory):
    memory.store_sentence("A red fox.")
    with connect(relay.url) as store, ThreadPoolExecutor(20) as threads:
        relayed = store.memory(memory.name)
        relay.all_frozen, began = True, time.monotonic()
        calls = [threads.submit(call, "fox") for call in [relayed.ask, relayed.store_sentence] * 10]
        assert {type(call.exception()) for call in calls} == {UnavailableError}
        assert time.monotonic() - began < 10
        relay.all_frozen = False
        wait_for(lambda: answers(store), "recovery", 30)
        assert [match.sentence.text for match in relayed.ask("fox").matches] == ["A red fox."]


def test_a_frozen_store_leaves_no_thread_behind_and_does_not_hold_up_closing(relay):
    store = connect(relay.url)
    ours = {thread for thread in threading.enumerate() if thread.name == "pulsemem-neo4j"}
    relay.all_frozen, began = True, time.monotonic()
    assert not any(answers(store) for _ in range(50))
    store.close()
    assert time.monotonic() - began < 10
    assert {thread for thread in threading.enumerate() if thread.name == "pulsemem-neo4j"} < ours


def test_one_frozen_connection_is_replaced(relay, memory, monkeypatch):
    memory.store_sentence("A red fox.")
    with connect(relay.url) as store:
        monkeypatch.setattr(neo4j, "TRANSACTION_SECONDS", 1)
        monkeypatch.setattr(neo4j_client, "GRACE_SECONDS", 0)
        relay.frozen.update(relay.sockets)
        assert store.memory(memory.name).ask("fox").best


def test_neither_a_long_transaction_nor_the_wait_for_it_is_cut_short(relay, store, memory):
    memory.store_sentence("A red fox.")
    with connect(relay.url) as relayed, ThreadPoolExecutor(1) as threads:
        with store.engine.backend.transaction(Mode.LONG) as tx:
            tx.lock(MEMORY, ROOT, memory.name)

            def wait_once():
                with relayed.engine.backend.transaction(Mode.STEADY) as waiting:
                    return waiting.lock(MEMORY, ROOT, memory.name)

            waited = threads.submit(wait_once)
            time.sleep(3)
            assert not waited.done()
        assert waited.result().name == memory.name


@pytest.mark.parametrize("cut", ["before", "after"])
def test_a_write_whose_commit_is_cut_counts_once(relay, memory, cut):
    stored = []
    with connect(relay.url) as relayed:
        for text in ("In a transaction.", "In one statement."):
            relay.cuts.append(cut)
            stored.append(relayed.memory(memory.name).store_sentence(text))
            assert relay.cuts == []
    assert memory.sentences().items == stored


def test_a_server_that_is_cut_off_loses_its_lock_within_seconds(relay, memory, monkeypatch):
    memory.store_sentence("A red fox.")
    with connect(relay.url) as relayed, monkeypatch.context() as patch:
        patch.setattr(neo4j, "TRANSACTION_SECONDS", 2)
        relay.cuts.append("stranded")
        with pytest.raises(UnavailableError), relayed.engine.backend.transaction(Mode.WRITE) as tx:
            tx.lock(MEMORY, ROOT, memory.name)
    began = time.monotonic()
    memory.store_sentence("A blue fox.")
    assert time.monotonic() - began < 10
    assert (relay.cuts, memory.sentences().total) == ([], 2)


def test_a_wait_for_a_lock_that_is_never_let_go_ends(store, other, memory, monkeypatch):
    memory.store_sentence("A red fox.")
    with store.engine.backend.transaction(Mode.LONG) as tx, monkeypatch.context() as patch:
        tx.lock(MEMORY, ROOT, memory.name)
        patch.setattr(neo4j, "TRANSACTION_SECONDS", 0.5)
        with pytest.raises(UnavailableError, match="waited for a lock"):
            other.memory(memory.name).store_sentence("A blue fox.")
    assert memory.sentences().total == 1


def test_work_that_outlasts_the_time_limit_is_given_longer(store, memory, monkeypatch):
    memory.store_sentence("A red fox.")
    tries = []

    def slow(tx):
        tries.append(tx.lock(MEMORY, ROOT, memory.name))
        time.sleep(3)  # Neo4j looks for overdue transactions every two seconds.
        return tx.get(MEMORY, ROOT, [memory.name])

    with monkeypatch.context() as patch:
        patch.setattr(neo4j, "TRANSACTION_SECONDS", 0.5)
        assert store.engine.backend.run(Mode.WRITE, slow) * 2 == tries
