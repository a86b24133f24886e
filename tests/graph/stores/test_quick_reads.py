"""Heads that are read from Neo4j on the caller's own thread."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from pulsemem.graph import UnauthenticatedError, UnavailableError, connect
from pulsemem.graph.stores import neo4j_client, neo4j_quick_reads

from ...relay import Relay
from ...soak.rig import wait_for
from .test_fork import printed
from .test_timeouts import answers

pytestmark = pytest.mark.parametrize("location", ["neo4j"], indirect=True)


def on_a_thread(call, *arguments):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(call, *arguments).result()


@pytest.fixture
def relay(location):
    relay = Relay(location)
    yield relay
    relay.close()


@pytest.fixture
def relayed(relay, memory, monkeypatch):
    """A store whose quick reads have their connection, however slow the machine."""
    memory.store_sentence("A red fox.")
    monkeypatch.setattr(neo4j_quick_reads, "NEAR_QUERIES", 0)
    monkeypatch.setattr(neo4j_quick_reads, "SECONDS", 60)
    with connect(relay.url) as store:
        assert on_a_thread(store.memory(memory.name).ask, "fox").best
        yield store


def test_a_quick_read_sees_a_write_and_a_revocation_from_elsewhere(relayed, memory, keys, monkeypatch):
    secret = keys.create("app", read=["*"])
    relayed.caller(secret).confirm()
    with monkeypatch.context() as patch:
        patch.delattr(neo4j_client.Client, "query")
        assert on_a_thread(relayed.caller(secret).memory(memory.name).info).sentence_count == 1
    memory.store_sentence("A blue fox.")
    assert len(on_a_thread(relayed.caller(secret).memory(memory.name).ask, "fox").matches) == 2
    keys.revoke("app")
    with pytest.raises(UnauthenticatedError):
        on_a_thread(relayed.caller(secret).memory(memory.name).ask, "fox")


def test_a_silent_store_is_unavailable_and_then_recovers(relay, relayed, memory, monkeypatch):
    monkeypatch.setattr(neo4j_quick_reads, "SECONDS", 0.05)
    with monkeypatch.context() as patch:
        patch.setattr(neo4j_client, "QUIET_SECONDS", 0.05)
        patch.setattr(neo4j_client, "HEALTH_CHECK_SECONDS", 0.1)
        relay.all_frozen = True
        with pytest.raises(UnavailableError):
            on_a_thread(relayed.memory(memory.name).ask, "fox")
        relay.all_frozen = False
    wait_for(lambda: answers(relayed), "recovery", 30)
    assert on_a_thread(relayed.memory(memory.name).ask, "fox").best


def test_a_store_works_and_closes_inside_an_event_loop(relayed, memory):
    async def use():
        with relayed:
            return relayed.memory(memory.name).ask("fox").best

    assert on_a_thread(asyncio.run, use())


@pytest.mark.slow
def test_parent_and_child_both_read_after_a_fork(location, memory):
    program = """
from concurrent.futures import ThreadPoolExecutor
from pulsemem.graph.stores import neo4j_quick_reads
neo4j_quick_reads.NEAR_QUERIES = 0
def count():
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(memory.info).result().sentence_count
count()
if os.fork() == 0:
    memory.store_sentence("A blue fox.")
    sys.exit(count())
print(os.waitstatus_to_exitcode(os.wait()[1]), count())
store.close()
"""
    assert printed(program, location, memory.name) == "2 2\n"
