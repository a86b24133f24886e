"""A real server on SQLite, under load: python benchmarks/serving.py BOOKS_FOLDER [requests] [stalls] [memories]

The folder holds .txt files of prose. `requests` is the cost of the request path, `stalls` how long light requests
wait beside a heavy one, and `memories` serves 10,000 small memories under a budget that holds only some of them.
"""

import argparse
import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from pulsemem.graph import connect

ASK = """query($m: String!, $q: String!) {
  askQuestion(memory: $m, question: $q) { confidence matches { score sentence { id text } } } }"""
STORE = 'mutation($s: [SentenceInput!]!) { storeSentences(memory: "heavy", sentences: $s) { id text storedAt } }'
MIB = 1 << 20


class Server:
    def __init__(self, process: subprocess.Popen, port: int) -> None:
        self.process, self._port = psutil.Process(process.pid), port

    def connect(self) -> closing[http.client.HTTPConnection]:
        return closing(http.client.HTTPConnection("127.0.0.1", self._port))

    def cpu_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])


@contextmanager
def serving(path: Path, *options: str) -> Iterator[Server]:
    command = [sys.executable, "-m", "pulsemem.server", "serve", "--store", str(path), "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process, int(re.search(r":(\d+)/", process.stdout.readline())[1]))
        finally:
            process.terminate()


def request(query: str, **variables: Any) -> bytes:
    return json.dumps({"query": query, "variables": variables}).encode()


def send(client: http.client.HTTPConnection, body: bytes | None) -> float:
    """Return the seconds that a GraphQL request took, or with no body /healthz."""
    began = time.perf_counter()
    method, path = ("POST", "/graphql") if body else ("GET", "/healthz")
    client.request(method, path, body, {"content-type": "application/json"})
    response = client.getresponse()
    answer = response.read()
    if response.status != 200 or b'"errors":[' in answer:
        sys.exit(f"A request failed: {answer[:300]!r}")
    return time.perf_counter() - began


def fill(path: Path, memories: dict[str, list[str]]) -> None:
    """Store without weaving, so that the background worker takes no time from what is measured."""
    with connect(path) as store:
        for name, sentences in memories.items():
            store.memory(name).configure(weave=False)
            for start in range(0, len(sentences), 50_000):
                store.memory(name).store_sentences(sentences[start : start + 50_000])
            store.engine.consolidator.take_turn(name)


def measure_requests(path: Path, sentences: list[str]) -> None:
    fill(path, {"book": sentences[:1_000]})
    questions = [" ".join(sentence.split()[:6]) for sentence in sentences[:1_000]] * 3
    with connect(path) as store:
        store.memory("book").ask("Is it loaded?")
        began = time.process_time()
        for question in questions:
            store.memory("book").ask(question)
        alone = 1000 * (time.process_time() - began) / len(questions)
    bodies = [request(ASK, m="book", q=question) for question in questions]
    print("| Clients | Server CPU a question | `memory.ask` alone | Request path | Requests a second |")
    print("| ---: | ---: | ---: | ---: | ---: |")
    with serving(path) as server:

        def ask_all(share: list[bytes]) -> None:
            with server.connect() as client:
                for body in share:
                    send(client, body)

        ask_all(bodies[:100])
        for clients in (1, 16):
            began, cpu = time.perf_counter(), server.cpu_seconds()
            with ThreadPoolExecutor(clients) as threads:
                list(threads.map(ask_all, [bodies[start::clients] for start in range(clients)]))
            each, rate = 1000 * (server.cpu_seconds() - cpu) / len(bodies), len(bodies) / (time.perf_counter() - began)
            print(f"| {clients} | {each:.2f} ms | {alone:.2f} ms | {each - alone:.2f} ms | {rate:,.0f} |")


def measure_stalls(path: Path, sentences: list[str]) -> None:
    many = list(islice(cycle(sentences), 100_000))
    fill(path, {"light": sentences[:100], "heavy": [], "cold": many, "crowded": many})
    batch, light = [{"text": text} for text in many[:50_000]], request(ASK, m="light", q=sentences[0])
    wide = [{"text": "語" * 167}] * 50_000  # Escaped in JSON, a character takes six bytes.
    loads = {
        "50,000 sentences in and out": [request(STORE, s=batch)],
        "A body of 50 MB": [request(STORE, s=wide)],
        "A cold load of 100,000 sentences": [request(ASK, m="cold", q=sentences[0])],
        "200 questions queued on a cold load": [request(ASK, m="crowded", q=sentences[0])] * 200,
    }
    print("| Beside | It takes | `/healthz`, median and worst | Another memory's question, median and worst |")
    print("| --- | ---: | ---: | ---: |")
    with serving(path) as server, ThreadPoolExecutor(202) as threads:

        def once(body: bytes | None) -> float:
            with server.connect() as client:
                return send(client, body)

        def watch(body: bytes | None, is_over: Callable[[], bool]) -> str:
            waits = [once(body)]
            while not is_over():
                time.sleep(0.02)
                waits.append(once(body))
            return f"{1000 * median(waits):.0f} ms, {1000 * max(waits):,.0f} ms"

        once(light)
        for label, bodies in loads.items():
            heavy = [threads.submit(once, body) for body in bodies]
            watched = [threads.submit(watch, body, heavy[-1].done) for body in (None, light)]
            seconds = max(each.result() for each in heavy)
            print(f"| {label} | {seconds:.1f} s | {' | '.join(each.result() for each in watched)} |")


def measure_memories(path: Path, sentences: list[str], count: int = 10_000, size: int = 20, budget: int = 128) -> None:
    supply = cycle(sentences)
    memories = {f"user-{number}": list(islice(supply, size)) for number in range(count)}
    fill(path, memories)
    print(f"| Memories asked | Estimated, of {budget} MiB | Resident growth | Median question |")
    print("| ---: | ---: | ---: | ---: |")
    with serving(path, "--memory-budget", str(budget)) as server, server.connect() as client:
        send(client, request(ASK, m="user-0", q="Is it ready?"))
        empty, waits = server.process.memory_info().rss, []
        for asked, (name, own) in enumerate(memories.items(), 1):
            waits.append(send(client, request(ASK, m=name, q=own[0])))
            if asked in (count // 20, count // 2, count):
                client.request("GET", "/metrics")
                estimate = float(re.search(rb"\npulsemem_cache_bytes (.+)", client.getresponse().read())[1])
                grown = server.process.memory_info().rss - empty
                print(
                    f"| {asked:,} | {estimate / MIB:.0f} MiB | {grown / MIB:.0f} MiB | {1000 * median(waits):.1f} ms |"
                )
    print(f"\nThe empty server took {empty / MIB:.0f} MiB.")


def main() -> None:
    parts = {"requests": measure_requests, "stalls": measure_stalls, "memories": measure_memories}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("books_folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    options = parser.parse_args()
    text = " ".join(" ".join(path.read_text().split()) for path in sorted(options.books_folder.glob("*.txt")))
    sentences = [each for each in re.split(r"(?<=[.!?]) ", text) if 20 < len(each) < 300]
    if len(sentences) < 1_000 or not set(options.parts) <= set(parts):
        parser.error(f"give a folder with at least 1,000 sentences, and parts from {list(parts)}")
    for part in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](Path(folder) / "serving.db", sentences)
        print()


if __name__ == "__main__":
    main()
