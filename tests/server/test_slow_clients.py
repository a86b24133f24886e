"""Clients that stall, never read, or open too much are cut off, and delay no other key."""

import json
import select
import socket
import time
from contextlib import ExitStack, suppress

import pytest

from pulsemem.server import clients, connections

from .test_access import bearer
from .test_program import eventually

pytestmark = pytest.mark.parametrize("location", ["sqlite"], indirect=True)  # The store plays no part.

STORE = "mutation($m: String!, $s: [SentenceInput!]!) { storeSentences(memory: $m, sentences: $s) { id } }"
LONG = '{ sentences(memory: "long") { items {' + " ".join(f"a{number}: text" for number in range(20)) + "} } }"


@pytest.fixture
def connect_to():
    """Open a socket to a server, and send it some bytes."""
    with ExitStack() as stack:

        def opened(api, sent=b""):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", api.http.base_url.port), timeout=20))
            with suppress(ConnectionError):
                client.sendall(sent)
            return client

        yield opened


def post(length, secret="", body=b""):
    headers = f"host: localhost\r\ncontent-type: application/json\r\nauthorization: Bearer {secret}\r\n"
    return f"POST /graphql HTTP/1.1\r\n{headers}content-length: {length}\r\n\r\n".encode() + body


def query(text, secret):
    body = json.dumps({"query": text}).encode()
    return post(len(body), secret, body)


def until_closed(client):
    received = bytearray()
    with suppress(ConnectionError):
        while part := client.recv(1 << 20):
            received += part
    return received


def test_stalled_uploads_delay_no_other_key(serve_here, connect_to, keys, memory):
    memory.configure(weave=False)
    api, stranger = serve_here(), keys.create("stranger")
    for _ in range(8):
        connect_to(api, post(8 << 20, stranger, b" " * (2 << 20)))
    api.http.headers.update(bearer(keys.create("app", write=["*"])))
    began = time.monotonic()
    assert len(api(STORE, s=[{"text": "a" * 20_000}] * 60)) == 60
    assert time.monotonic() - began < connections.STALL_SECONDS / 2


def test_whatever_is_half_sent_times_out(serve_here, connect_to, keys, monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.4)
    api, secret = serve_here(), keys.create("app")
    whole = query("{ __typename }", secret)
    sent = (b"", whole[:40], whole + whole[:40], whole[:-3], post(1_000, "pm_wrong", b"{"))
    statuses = [bytes(until_closed(client)[9:12]) for client in [connect_to(api, each) for each in sent]]
    assert statuses == [b"", b"", b"200", b"408", b"401"]


@pytest.mark.parametrize("start", [b"POST /graphql HTTP/1.1\r\nx: ", post(1_000_000)])
def test_sending_a_byte_at_a_time_does_not_keep_a_connection(serve_here, connect_to, monkeypatch, start):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.3)
    monkeypatch.setattr(connections, "TRANSFER_SECONDS", 0.5)
    client = connect_to(serve_here(), start)

    def drip():
        for _ in range(200):
            client.sendall(b" ")
            time.sleep(0.05)

    with pytest.raises(ConnectionError):
        drip()


def test_endless_headers_and_pipelines_are_cut_off(serve_here, connect_to):
    api = serve_here()
    for sent in (b"GET /healthz HTTP/1.1\r\nx: " + b"a" * (1 << 20), b"GET /healthz HTTP/1.1\r\n\r\n" * 5_000):
        began = time.monotonic()
        assert until_closed(connect_to(api, sent)) == b""
        assert time.monotonic() - began < connections.STALL_SECONDS / 2


def test_unread_responses_are_bounded_for_each_key_and_time_out(serve_here, connect_to, keys, store, monkeypatch):
    store.memory("long").configure(weave=False)
    store.memory("long").store_sentences(["a" * 20_000] * 50)
    monkeypatch.setattr(clients, "BUFFERED_BYTES", 30 << 20)  # One response of 20 MB fits, and two do not.
    monkeypatch.setattr(clients, "DOWNLOAD_WAIT_SECONDS", 0.1)
    api, lazy = serve_here(), keys.create("lazy", read=["*"])
    first = connect_to(api, query(LONG, lazy))
    assert first.recv(12) == b"HTTP/1.1 200"
    assert connect_to(api, query(LONG, lazy)).recv(12) == b"HTTP/1.1 429"
    assert len(api.http.post("/graphql", json={"query": LONG}, headers=bearer(keys.create("b", ["*"]))).content) > 2e7
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.5)
    eventually(lambda: api.http.post("/graphql", json={"query": LONG}, headers=bearer(lazy)).status_code == 200)
    assert len(until_closed(first)) < 2e7


def test_idle_connections_give_way_to_requests(serve_here, connect_to):
    api = serve_here(most_connections=5)
    idle = [connect_to(api, b"GET /") for _ in range(20)]
    assert api("{ __typename }") == "Query"
    assert until_closed(idle[0]) == b""


def test_a_key_has_a_limit_on_open_requests(serve_here, connect_to, keys, monkeypatch):
    monkeypatch.setattr(clients, "OPEN_REQUESTS", 3)
    api, greedy = serve_here(), keys.create("greedy")
    stalled = [connect_to(api, post(10, greedy)) for _ in range(4)]

    def status(secret):
        return api.http.post("/graphql", json={"query": "{ __typename }"}, headers=bearer(secret)).status_code

    assert select.select(stalled, [], [], 20)[0]  # The fourth is refused once the others have their places.
    assert (status(greedy), status(keys.create("other"))) == (429, 200)
    for client in stalled:
        client.close()
    eventually(lambda: status(greedy) == 200)
