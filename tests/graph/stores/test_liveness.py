"""A Neo4j that stops answering, behind a relay that the test freezes or cuts."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pulsemem.graph import UnavailableError, connect
from pulsemem.graph.engine.system_tables import MEMORY, ROOT
from pulsemem.graph.stores import liveness, neo4j
from pulsemem.graph.stores.backend import Mode

from ...relay import Relay

pytestmark = pytest.mark.parametrize("location", ["neo4j"], indirect=True)


@pytest.fixture
def relay(location, monkeypatch):
    monkeypatch.setattr(liveness, "SILENCE_SECONDS", 0.2)
    monkeypatch.setattr(liveness, "_FRESH_SECONDS", 0.1)
    relay = Relay(location)
    yield relay
    relay.close()


def test_a_frozen_store_is_unavailable_within_seconds_and_then_recovers(relay, memory):
    memory.store_sentence("A red fox.")
    with connect(relay.url) as store, ThreadPoolExecutor(20) as threads:
        relayed = store.memory(memory.name)
        relay.all_frozen, began = True, time.monotonic()
        calls = [threads.submit(call, "fox") for call in [relayed.ask, relayed.store_sentence] * 10]
        assert {type(call.exception()) for call in calls} == {UnavailableError}
        assert time.monotonic() - began < 10
        relay.all_frozen = False
        time.sleep(0.2)
        assert [match.sentence.text for match in relayed.ask("fox").matches] == ["A red fox."]


def test_one_frozen_connection_is_replaced(relay, memory):
    memory.store_sentence("A red fox.")
    with connect(relay.url) as store:
        relay.frozen.update(relay.sockets)
        assert store.memory(memory.name).ask("fox").best


def test_neither_a_long_transaction_nor_the_wait_for_it_is_cut_short(relay, store, memory, monkeypatch):
    memory.store_sentence("A red fox.")
    monkeypatch.setattr(liveness, "STALLED_SECONDS", 0.2)
    with connect(relay.url) as relayed, ThreadPoolExecutor(1) as threads:
        with store.engine.backend.transaction(Mode.LONG) as tx:
            tx.lock(MEMORY, ROOT, memory.name)

            def wait_once():
                with relayed.engine.backend.transaction(Mode.STEADY) as waiting:
                    return waiting.lock(MEMORY, ROOT, memory.name)

            waited = threads.submit(wait_once)
            time.sleep(1.5)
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
    monkeypatch.setattr(liveness, "STALLED_SECONDS", 0.5)
    with connect(relay.url) as relayed:
        relay.cuts.append("stranded")
        with pytest.raises(UnavailableError), relayed.engine.backend.transaction(Mode.WRITE) as tx:
            tx.lock(MEMORY, ROOT, memory.name)
    began = time.monotonic()
    memory.store_sentence("A blue fox.")
    assert time.monotonic() - began < neo4j.TRANSACTION_SECONDS[Mode.WRITE] / 2
    assert (relay.cuts, memory.sentences().total) == ([], 2)


def test_a_wait_for_a_lock_that_is_never_let_go_ends(store, other, memory, monkeypatch):
    memory.store_sentence("A red fox.")
    with store.engine.backend.transaction(Mode.LONG) as tx, monkeypatch.context() as patch:
        tx.lock(MEMORY, ROOT, memory.name)
        patch.setitem(neo4j.TRANSACTION_SECONDS, Mode.WRITE, 0.1)
        with pytest.raises(UnavailableError, match="waited for a lock"):
            other.memory(memory.name).store_sentence("A blue fox.")
    assert memory.sentences().total == 1
