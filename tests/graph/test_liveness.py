"""A Neo4j that stops answering, behind a relay that the test freezes."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from pulsemem.graph import UnavailableError, connect
from pulsemem.graph.ledger import MEMORY, ROOT
from pulsemem.graph.stores import liveness
from pulsemem.graph.stores.backend import Mode

pytestmark = pytest.mark.parametrize("location", ["neo4j"], indirect=True)


class Relay:
    """Passes bytes on. A frozen connection stays open and swallows them."""

    def __init__(self, url):
        self.target = urlsplit(url).hostname, urlsplit(url).port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"bolt://127.0.0.1:{self.listener.getsockname()[1]}"
        self.sockets, self.frozen, self.all_frozen = [], set(), False
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                ends = self.listener.accept()[0], socket.create_connection(self.target)
                self.sockets += ends
                for direction in (ends, ends[::-1]):
                    threading.Thread(target=self.pass_on, args=direction, daemon=True).start()

    def pass_on(self, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if not self.all_frozen and source not in self.frozen:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def relay(location, monkeypatch):
    monkeypatch.setattr(liveness, "SILENCE_SECONDS", 0.2)
    monkeypatch.setattr(liveness, "_FRESH_SECONDS", 0.1)
    relay = Relay(location)
    yield relay
    for each in (relay.listener, *relay.sockets):
        each.close()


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


def test_a_long_wait_for_a_lock_is_not_cut_short(relay, store, memory):
    memory.store_sentence("A red fox.")
    with connect(relay.url) as relayed, ThreadPoolExecutor(1) as threads:
        with store.engine.backend.transaction(Mode.STEADY) as tx:
            tx.lock(MEMORY, ROOT, memory.name)

            def wait_once():
                with relayed.engine.backend.transaction(Mode.STEADY) as waiting:
                    return waiting.lock(MEMORY, ROOT, memory.name)

            waited = threads.submit(wait_once)
            time.sleep(1.5)
        assert waited.result().name == memory.name
