"""Questions and writes through GraphQL, beside plain resolvers on the same store's full-text index."""

import secrets
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from statistics import median
from typing import Any, NamedTuple

from pulsemem.graph import SentenceInput, connect

from .corpus import cues
from .measuring import duration, figure, percentile, row, table, timed_each, times
from .rig import STORES, Rig, store_all
from .servers import ASK, Server, request, running, serving

STORE_ONE = "mutation($m: String!, $t: String!, $s: String) { storeSentence(memory: $m, text: $t, source: $s) { id } }"
STORE_MANY = "mutation($m: String!, $s: [SentenceInput!]!) { storeSentences(memory: $m, sentences: $s) { id } }"
WEAVE = "mutation($m: String!, $on: Boolean) { configureMemory(name: $m, settings: {weave: $on}) { pending } }"

_BATCH = 1_000
_ROUNDS = 4
"""The servers take turns this often, so that a drift of the machine falls on both."""


class Load(NamedTuple):
    """What a closed loop of clients got from a server."""

    waits: list[float]
    seconds: float

    @property
    def rate(self) -> float:
        return len(self.waits) / self.seconds

    @property
    def tail(self) -> tuple[str, str, str]:
        middle, slow = median(self.waits), percentile(self.waits, 99)
        return duration(middle), duration(slow), times(slow / middle)


def apply_load(server: Server, requests: Iterator[bytes], clients: int, seconds: float) -> Load:
    def send_some(_: int) -> list[float]:
        with server.connect() as client:
            return timed_each(client.send, requests, seconds)

    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as threads:
        waits = [wait for some in threads.map(send_some, range(clients)) for wait in some]
    return Load(waits, time.perf_counter() - began)


def compare(servers: Sequence[Server], requests: list[bytes], clients: int, seconds: float) -> list[Load]:
    """Load each server in turn with the same requests. The first round only warms them, and Neo4j's compiler, up."""
    supplies = [cycle(requests) for _ in servers]
    _, *rounds = (
        [apply_load(server, supply, clients, seconds) for server, supply in zip(servers, supplies, strict=True)]
        for _ in range(_ROUNDS + 1)
    )
    return [
        Load([wait for load in loads for wait in load.waits], sum(load.seconds for load in loads))
        for loads in zip(*rounds, strict=True)
    ]


def batches(name: str, sentences: Sequence[SentenceInput]) -> list[bytes]:
    def given(sentence: SentenceInput) -> dict[str, Any]:
        fields = {field: getattr(sentence, field) for field in ("text", "id", "source", "speaker", "time")}
        return {field: value for field, value in fields.items() if value is not None}

    starts = range(0, len(sentences), _BATCH)
    return [request(STORE_MANY, m=name, s=list(map(given, sentences[at : at + _BATCH]))) for at in starts]


@contextmanager
def plain_server(rig: Rig, store: str, sentences: Sequence[SentenceInput]) -> Iterator[Server]:
    label = f"Plain{secrets.token_hex(4)}"
    try:
        with running([sys.executable, "-m", f"{__package__}.plain", rig.fresh(store).location, label]) as server:
            with server.connect() as client:
                for batch in batches(label, sentences):
                    client.send(batch)
            yield server
    finally:
        if store == "neo4j":
            with rig.driver.session(database="neo4j") as session:
                session.run(f"DROP INDEX {label} IF EXISTS").consume()
                session.run(f"MATCH (n:{label}) CALL (n) {{ DELETE n }} IN TRANSACTIONS OF 10000 ROWS").consume()


def measure(rig: Rig, store: str, size: int) -> tuple[list[tuple[Any, ...]], list[tuple[Any, ...]]]:
    """Return the rows of the two tables for one store."""
    sentences, (location, name) = rig.sentences(size), rig.fresh(store)
    with connect(location) as opened:
        opened.memory(name).configure(weave=False)
        store_all(opened.memory(name), sentences)
    real = [request(ASK, m=name, q=question.text) for question in rig.corpus.questions(size)]
    runs = [request(ASK, m=name, q=cue) for cue in cues(sentences, 10_000)]
    new = [SentenceInput(each.text, source="new") for each in islice(reversed(sentences), 10 * _BATCH)]
    single = [request(STORE_ONE, m=name, t=each.text, s=each.source) for each in new]
    seconds = (0.25 if rig.short else 1) * (1.5 if store == "neo4j" else 0.5)
    rates, tails = [], []

    with plain_server(rig, store, sentences) as plain, serving(location) as ours:

        def contest(what: str, requests: list[bytes], clients: int, seconds: float) -> Load:
            mine, theirs = compare([ours, plain], requests, clients, seconds)
            figures = figure(mine.rate), figure(theirs.rate), times(mine.rate / theirs.rate)
            rates.append((STORES[store], what, clients, *figures))
            return mine

        compare([ours, plain], runs[::-1], 4, seconds)
        for what, requests in (("Real questions", real), ("Cues", runs)):
            for clients in (1, 16):
                tails.append((STORES[store], what, clients, *contest(what, requests, clients, seconds).tail))

        with ours.connect() as client:
            client.data(WEAVE, m=name, on=True)
        busy = [apply_load(ours, cycle(real), clients, 4 * seconds) for clients in (1, 16)]
        with ours.connect() as client:
            if client.data(WEAVE, m=name, on=True)["configureMemory"]["pending"]:
                tails += [
                    (STORES[store], "Real, while weaving", n, *load.tail) for n, load in zip((1, 16), busy, strict=True)
                ]
            client.data(WEAVE, m=name, on=False)

        for clients in (1, 16):
            contest("One sentence stored", single, clients, seconds / 2)
        contest(f"{_BATCH:,} sentences stored", batches(name, new), 1, seconds / 2)
    return rates, tails


def run(rig: Rig) -> None:
    size = rig.usual_size
    measured = [measure(rig, store, size) for store in rig.stores]
    title = f"Requests a second, at {size:,} sentences:"
    table(title, "Store", "Request", "Clients", "pulsemem", "Plain resolver", "Ratio", labels=2)
    for rates, _ in measured:
        for cells in rates:
            row(*cells)
    table("The wait for an answer:", "Store", "Questions", "Clients", "Median", "p99", "Ratio", labels=2)
    for _, tails in measured:
        for cells in tails:
            row(*cells)
