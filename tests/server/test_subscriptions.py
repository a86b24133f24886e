"""The alarm subscription, over each transport and a real socket."""

import json
from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from pulsemem.graph import Memory, StepInput, UnavailableError
from pulsemem.schema import limits, subscriptions
from pulsemem.server import clients, connections, execution, sockets

from .test_access import bearer
from .test_program import eventually

ALARMS = """subscription($m: String!, $after: String, $streams: [String!]) {
    alarms(memory: $m, after: $after, streams: $streams) { stream cursor observation { values } } }"""
ON_SQLITE = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(subscriptions, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(execution, "_RETRY_SECONDS", 0.02)


def faulty(flow):
    """Steps that end in one alarm."""
    return [{"flow": 10 + step % 2} for step in range(400)] + [{"flow": flow}]


def raise_alarm(memory, stream, flow):
    assert sum(each.alarm for each in memory.observe(stream, map(StepInput, faulty(flow)))) == 1


def open_socket(api, **options):
    return connect(f"ws://127.0.0.1:{api.http.base_url.port}/graphql", subprotocols=["graphql-transport-ws"], **options)


def say(socket, type, **fields):
    socket.send(json.dumps({"type": type, **fields}))


def heard(socket):
    return json.loads(socket.recv(30))


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        socket.recv(30)
    return closed.value.rcvd and closed.value.rcvd.code


@contextmanager
def over_websocket(api, secret, request):
    def responses():
        while (message := heard(socket))["type"] == "next":
            yield message["payload"]
        if message["type"] == "error":
            yield {"errors": message["payload"]}

    with open_socket(api) as socket:
        say(socket, "connection_init", payload=bearer(secret))
        assert heard(socket) == {"type": "connection_ack"}
        say(socket, "subscribe", id="1", payload=request)
        yield responses()


@contextmanager
def over_events(api, secret, request):
    with api.http.stream(
        "POST", "/graphql", json=request, headers=bearer(secret) | {"accept": "text/event-stream"}
    ) as r:
        yield (json.loads(line[5:]) for line in r.iter_lines() if line.startswith("data: {"))


@contextmanager
def over_multipart(api, secret, request):
    accept = {"accept": "multipart/mixed;boundary=graphql;subscriptionSpec=1.0,application/json"}
    with api.http.stream("POST", "/graphql", json=request, headers=bearer(secret) | accept) as response:
        yield (json.loads(line)["payload"] for line in response.iter_lines() if line.startswith('{"payload"'))


@pytest.fixture(params=[over_websocket, over_events, over_multipart])
def subscribe(request, name):
    return lambda api, secret, **values: request.param(
        api, secret, {"query": ALARMS, "variables": {"m": name, **values}}
    )


def codes(responses):
    return [response["errors"][0]["extensions"]["code"] for response in responses]


def metric(api, secret, name):
    lines = api.http.get("/metrics", headers=bearer(secret)).text.splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(f"{name} "))


def test_alarms_arrive_resume_on_another_server_and_end_with_the_key(serve_here, subscribe, other, keys, name):
    elsewhere, secret = other.memory(name), keys.create("pager", read=[name])
    start = elsewhere.alarm_cursor()
    with subscribe(serve_here(), secret, after=start) as responses:
        raise_alarm(elsewhere, "pump", 90)
        first = next(responses)["data"]["alarms"]
    assert (first["stream"], first["observation"]) == ("pump", {"values": {"flow": 90}})
    for stream in ("ignored", "fan"):
        raise_alarm(elsewhere, stream, 70)
    with subscribe(serve_here(), secret, after=first["cursor"], streams=["pump", "fan"]) as responses:
        assert next(responses)["data"]["alarms"]["stream"] == "fan"
        other.keys.revoke("pager")
        assert codes(responses) == ["UNAUTHENTICATED"]


@ON_SQLITE
def test_without_a_cursor_only_new_alarms_come_even_across_an_outage(serve_here, keys, memory, monkeypatch):
    raise_alarm(memory, "old", 90)
    api, secret, polls, alarms = serve_here(), keys.create("app", write=["*"]), [], Memory.alarms

    def failing_at_first(*arguments):
        polls.append(1)
        if len(polls) < 3:
            raise UnavailableError("The store is away.")
        return alarms(*arguments)

    monkeypatch.setattr(Memory, "alarms", failing_at_first)
    api.http.headers.update(bearer(secret))
    with over_events(api, secret, {"query": ALARMS, "variables": {"m": memory.name}}) as responses:
        eventually(lambda: polls)
        feed = 'mutation($m: String!, $s: [StepInput!]!) { observe(memory: $m, stream: "new", steps: $s) { step } }'
        api(feed, s=[{"values": values} for values in faulty(90)])
        assert next(responses)["data"]["alarms"]["stream"] == "new"
        assert [metric(api, secret, name) for name in ("pulsemem_alarms_total", "pulsemem_subscriptions")] == [1, 1]
    eventually(lambda: metric(api, secret, "pulsemem_subscriptions") == 0)


def test_a_metric_counts_the_streams_that_are_silent(serve_here, keys, memory):
    api, secret = serve_here(), keys.create("prometheus")
    before = metric(api, secret, "pulsemem_silent_streams")
    for stream, seconds in (("pump", 0.001), ("fan", 3600)):
        memory.configure_stream(stream, silence=seconds)
        memory.observe(stream, [{"flow": 1}])
    eventually(lambda: metric(api, secret, "pulsemem_silent_streams") == before + 1)
    memory.configure_stream("pump", silence=3600)
    assert metric(api, secret, "pulsemem_silent_streams") == before


@ON_SQLITE
def test_a_subscription_is_refused_without_its_grant_or_past_a_limit(serve_here, subscribe, keys, memory, monkeypatch):
    monkeypatch.setattr(clients, "SUBSCRIPTIONS", 1)
    api, secret, start = serve_here(), keys.create("pager", read=[memory.name]), memory.alarm_cursor()
    for key, values, code in (
        (keys.create("neighbour", write=[f"{memory.name}x"]), {}, "FORBIDDEN"),
        (secret, {"after": "nonsense"}, "BAD_INPUT"),
        (secret, {"streams": 3}, "BAD_INPUT"),
    ):
        with subscribe(api, key, **values) as responses:
            assert codes(responses) == [code]
    raise_alarm(memory, "pump", 90)
    with subscribe(api, secret, after=start) as first:
        assert "data" in next(first)
        with subscribe(api, secret) as second:
            assert codes(second) == ["UNAVAILABLE"]


@ON_SQLITE
def test_a_stopping_server_ends_subscriptions_without_completing_them(serve_here, name):
    api, request = serve_here(), {"query": ALARMS, "variables": {"m": name}}
    assert api.http.post("/graphql", json=request).status_code == 406
    padded = request | {"variables": {"m": name, "unused": [[]] * 30_000}}
    assert api.http.post("/graphql", json=padded, headers={"accept": "text/event-stream"}).status_code == 413
    with (
        open_socket(api) as socket,
        api.http.stream("POST", "/graphql", json=request, headers={"accept": "text/event-stream"}) as response,
    ):
        api.process.should_exit = True
        assert (b"complete" in response.read(), close_code(socket)) == (False, 1012)


@ON_SQLITE
def test_a_websocket_is_under_the_checks_of_http(serve_here, keys, monkeypatch, caplog):
    api, secret = serve_here(["https://app.example"]), keys.create("app", write=["*"])
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(api, origin="https://other.example")
    for sent, code in (
        ('{"type": "connection_init"}', 4403),
        ('{"type": "connection_init", "payload": {"headers": {"Authorization": "Bearer pm_guess"}}}', 4403),
        ('{"type": "subscribe", "id": "1", "payload": {"query": "{ __typename }"}}', 4401),
        ('{"type": "subscribe", "id": [], "payload": 3}', 4400),
        ("[" * 50_000, 4400),
        (" " * 70_000, 1009),
    ):
        with open_socket(api) as socket:
            socket.send(sent)
            assert close_code(socket) == code
    with open_socket(api, origin="https://app.example", additional_headers=bearer(secret)) as socket:
        say(socket, "connection_init")
        heard(socket)
        say(socket, "subscribe", id="1", payload={"query": 'mutation { storeSentence(text: "A fox.") { text } }'})
        assert [heard(socket).get("payload") for _ in range(2)] == [
            {"data": {"storeSentence": {"text": "A fox."}}},
            None,
        ]
        say(socket, "subscribe", id="2", payload={"query": "{a" * 30 + "}" * 30})
        assert heard(socket)["payload"][0]["extensions"]["code"] == "TOO_LARGE"
        monkeypatch.setattr(limits, "STREAMED_BYTES", 10)
        say(socket, "subscribe", id="3", payload={"query": "{ __typename }"})
        assert heard(socket)["payload"][0]["extensions"]["code"] == "TOO_LARGE"
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


@ON_SQLITE
def test_sockets_that_send_no_key_time_out_and_give_way(serve_here, monkeypatch):
    monkeypatch.setattr(sockets, "_WITHOUT_A_KEY", 1)
    api = serve_here()
    with open_socket(api) as oldest:
        monkeypatch.setattr(connections, "STALL_SECONDS", 0.3)
        with open_socket(api) as newest:
            assert (close_code(oldest), close_code(newest)) == (1013, 4408)


@ON_SQLITE
def test_a_socket_that_is_never_read_is_dropped(serve_here, memory, monkeypatch):
    memory.configure(weave=False)
    memory.store_sentences(["a" * 20_000] * 50)
    api, query = serve_here(), f'{{ sentences(memory: "{memory.name}") {{ items {{ text }} }} }}'
    with open_socket(api, close_timeout=0.1) as socket:
        say(socket, "connection_init")
        heard(socket)
        for number in range(60):
            say(socket, "subscribe", id=str(number), payload={"query": query})
        monkeypatch.setattr(connections, "STALL_SECONDS", 0.3)
        eventually(lambda: not api.process.server_state.connections)


@ON_SQLITE
def test_a_sockets_unread_responses_count_against_its_key(serve_here, memory, monkeypatch):
    monkeypatch.setattr(clients, "BUFFERED_BYTES", 2 << 20)
    monkeypatch.setattr(clients, "DOWNLOAD_WAIT_SECONDS", 0.05)
    memory.configure(weave=False)
    memory.store_sentences(["a" * 20_000] * 50)
    api, query = serve_here(), f'{{ sentences(memory: "{memory.name}") {{ items {{ text }} }} }}'
    with open_socket(api, close_timeout=0.1, max_queue=1) as socket:
        say(socket, "connection_init")
        heard(socket)
        for number in range(40):
            say(socket, "subscribe", id=str(number), payload={"query": query})
        eventually(lambda: api.http.post("/graphql", json={"query": query}).status_code == 429)
        while (message := heard(socket))["type"] != "error":
            pass
        assert "unread responses" in message["payload"][0]["message"]
