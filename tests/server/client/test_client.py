"""The Python client gives what the embedded API gives."""

import asyncio
import socket
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import numpy as np
import pytest

from pulsemem.graph import (
    BadInputError,
    ConflictError,
    ForbiddenError,
    NotFoundError,
    RecordInput,
    SentenceFilter,
    SentenceInput,
    StepInput,
    TooLargeError,
    UnauthenticatedError,
    UnavailableError,
)
from pulsemem.server.client import AsyncClient, Client
from pulsemem.server.json_values import to_json

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
FRUIT = [{"fruit": "cherry", "grams": 7}, {"fruit": "melon", "grams": 1400}, {"fruit": "melon", "grams": 1650}]
STEPS = [StepInput({"level": at % 4}, "calm", NOON + timedelta(minutes=at)) for at in range(40)]


@pytest.fixture
def url(serve_here):
    return str(serve_here().http.base_url)


@pytest.fixture
def remote(url, name):
    with Client(url) as client:
        yield client.memory(name)


def test_every_result_is_the_embedded_one(remote, memory):
    def same(ours, theirs):
        assert isinstance(ours, type(theirs))
        assert to_json(ours) == to_json(theirs)

    assert (remote.info(), remote.attributes(), remote.stream("pump")) == (None, [], None)
    same(remote.configure(fatigue=False, attributes={"grams": "number"}), memory.info())
    stored = remote.store_sentence("Alien was directed by Ridley Scott.", speaker="Ada", time=NOON, metadata={"n": 2})
    assert stored == memory.sentence(stored.id)
    remote.store_sentences(["Ridley Scott was born in South Shields.", SentenceInput("My rent is 950.", id="rent")])
    remote.store_text("# Rent\n\nMy rent is now 1300. It is *high*. So it goes.", format="markdown", source="notes")
    assert remote.update_sentence(stored.id, speaker=None).metadata == {"n": 2}
    remote.store_records([*FRUIT * 6, RecordInput({"fruit": "cherry", "grams": np.int64(9)}, id="r")], "fruit")
    same(remote.update_record("r", {"grams": 8}), memory.records({"grams": 8}).items[0])
    assert remote.observe("pump", STEPS) == memory.history("pump").items
    assert remote.configure_stream("pump", threshold=0.9) == memory.stream("pump")
    assert [remote.mark_steps("pump", "leak", first_step=30, last_step=35)] == memory.stream("pump").marks
    same(remote.consolidate(), memory.info())

    questions = ["Where was the director of Alien born?", "What is my rent?", "How fast is light?"]
    for read in [
        *(lambda each, question=question: each.ask(question, 3) for question in questions),
        lambda each: each.ask("rent", where=SentenceFilter(source="notes")).matches[0].passage(0, 1),
        lambda each: each.ask(questions[0]).context(60),
        lambda each: each.ask_questions(iter(questions), 2, hops=2),
        lambda each: each.sentences(SentenceFilter(since=NOON), newest_first=True, first=2),
        lambda each: each.sources().items,
        lambda each: each.names("r"),
        lambda each: each.name_info("Ridley Scott"),
        lambda each: each.connection("Alien", "South Shields"),
        lambda each: each.predict_next("my rent"),
        lambda each: each.associations("rent"),
        lambda each: each.novelty("My rent is low."),
        lambda each: each.recall("my rent", "words", traces=1),
        lambda each: each.recall("my rent", "episodes"),
        lambda each: each.convergence("pump"),
        lambda each: each.records(first=2),
        lambda each: each.attributes(),
        lambda each: each.similar_records({"grams": 10}, 2),
        lambda each: each.classify([{"grams": 1500}], ["fruit"]),
        lambda each: each.attribute_values("fruit"),
        lambda each: each.evaluate("fruit"),
        lambda each: each.streams(),
        lambda each: each.history("pump", since=NOON + timedelta(minutes=30), first=3),
        lambda each: each.count_history("pump", since=NOON + timedelta(minutes=30)),
        lambda each: each.forecast("pump", 2),
        lambda each: each.alarms().items,
        lambda each: each.name_cells("pump", 3),
        lambda each: each.playback("pump", "level", [0, 1], 3),
    ]:
        same(read(remote), read(memory))
    assert (remote.forget_sentences(["rent"]), remote.forget_records(where={"fruit": "melon"})) == (1, 12)
    assert (remote.delete_stream("pump"), remote.delete(), memory.info()) == (True, True, None)


def test_errors_are_the_embedded_ones(remote, memory):
    memory.store_sentence("A fox.", id="fox")
    for error, call in [
        (BadInputError, lambda each: each.store_sentence("")),
        (BadInputError, lambda each: each.store_sentences("No list.")),
        (BadInputError, lambda each: each.store_text("A fox.", format="word")),
        (BadInputError, lambda each: each.store_sentence("A fox.", metadata={"n": float("nan")})),
        (BadInputError, lambda each: each.configure(colour="red")),
        (TooLargeError, lambda each: each.ask("a" * 20_001)),
        (ConflictError, lambda each: each.store_sentence("A dog.", id="fox")),
        (NotFoundError, lambda each: each.update_sentence("dog", text="A dog.")),
        (NotFoundError, lambda each: each.history("pump")),
        (NotFoundError, lambda each: each.convergence("pump")),
        (BadInputError, lambda each: each.store_records([{"at": np.datetime64("NaT")}])),
    ]:
        for each in (memory, remote):
            with pytest.raises(error):
                call(each)


def test_a_records_times_are_stored_as_when_embedded(remote, memory):
    record = {"at": np.datetime64("2026-03-01T12:00", "ns"), "day": NOON.date(), "hour": NOON.time()}
    assert remote.store_records([record])[0].values == memory.store_records([record])[0].values


def test_a_key_is_trimmed_and_never_quoted(url, keys, name):
    secret = keys.create("app", read=[name])
    with Client(url, secret + "\n") as client:
        assert client.memory(name).info() is None
    with pytest.raises(BadInputError) as refused:
        Client(url, f"{secret}\n{secret}")
    assert secret not in str(refused.value)


def test_a_try_that_outlasts_the_time_for_retries_gets_a_second():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://127.0.0.1:{mute.getsockname()[1]}"
        with Client(url, timeout=0.1, retry_seconds=0.01) as client, pytest.raises(UnavailableError):
            client.memory().info()
        mute.settimeout(1)
        for _ in range(2):
            with mute.accept()[0] as connection:
                assert connection.recv(4) == b"POST"


def test_the_async_client_sends_its_key(url, keys, name):
    async def use(secret):
        async with AsyncClient(url) as stranger, AsyncClient(url + "/graphql", secret) as client:
            memory = client.memory(name)
            await asyncio.gather(*map(memory.store_sentence, ["I keep bees.", "My dog is Biscuit."]))
            assert (await memory.ask("What do I keep?")).best.sentence.text == "I keep bees."
            assert [each.name for each in (await client.memories()).items] == [name]
            with pytest.raises(ForbiddenError):
                await client.memory("other").info()
            with pytest.raises(UnauthenticatedError):
                await stranger.memory(name).info()

    asyncio.run(use(keys.create("app", write=[name])))


def test_a_write_whose_reply_is_lost_is_stored_once(url, memory):
    class LosingEveryOtherReply(BaseHTTPRequestHandler):
        def do_POST(self):
            sent.append(self.rfile.read(int(self.headers["content-length"])))
            reply = httpx2.post(url + self.path, content=sent[-1], headers={"content-type": "application/json"})
            if len(sent) % 2 == 0:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(reply.content)

    sent = []
    with ThreadingHTTPServer(("127.0.0.1", 0), LosingEveryOtherReply) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        with Client(f"http://127.0.0.1:{relay.server_port}") as client:
            remote = client.memory(memory.name)
            remote.store_sentence("One.")
            remote.store_sentences(["Two.", "Two."])
            remote.store_text("Four. Five.")
            remote.store_records(FRUIT)
            remote.observe("pump", [{"level": 1}] * 3)
        relay.shutdown()
    info = memory.info()
    assert (len(sent), info.sentence_count, info.record_count, memory.stream("pump").steps) == (10, 5, 3, 3)
    with Client(f"http://127.0.0.1:{relay.server_port}", retry_seconds=0) as client, pytest.raises(UnavailableError):
        client.memory().info()
