"""A real server on SQLite, under load: python -m benchmarks.serving BOOKS_FOLDER [stalls] [memories]

The folder holds .txt files of prose. `stalls` is how long light requests wait beside a heavy one, and `memories`
serves 10,000 small memories under a budget that holds only some of them.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from pulsemem.graph import connect

from .scale.measuring import MIB
from .scale.rig import store_all
from .scale.servers import ASK, HEALTH, METRICS, request, serving

STORE = 'mutation($s: [SentenceInput!]!) { storeSentences(memory: "heavy", sentences: $s) { id text storedAt } }'


def fill(path: Path, memories: dict[str, list[str]]) -> None:
    """Store without weaving, so that the background worker takes no time from what is measured."""
    with connect(path) as store:
        for name, sentences in memories.items():
            store.memory(name).configure(weave=False)
            store_all(store.memory(name), sentences)
            store.engine.consolidator.take_turn(name)


def measure_stalls(path: Path, sentences: list[str]) -> None:
    many = list(islice(cycle(sentences), 100_000))
    fill(path, {"light": sentences[:100], "heavy": [], "cold": many, "crowded": many})
    batch, light = [{"text": text} for text in many[:50_000]], request(ASK, m="light", q=sentences[0])
    wide = [{"text": "𠀀" * 250}] * 50_000  # Four bytes each.
    loads = {
        "50,000 sentences in and out": [request(STORE, s=batch)],
        "A body of 50 MB": [request(STORE, s=wide)],
        "A cold load of 100,000 sentences": [request(ASK, m="cold", q=sentences[0])],
        "200 questions queued on a cold load": [request(ASK, m="crowded", q=sentences[0])] * 200,
    }
    print("| Beside | It takes | `/healthz`, median and worst | Another memory's question, median and worst |")
    print("| --- | ---: | ---: | ---: |")
    with serving(str(path)) as server, ThreadPoolExecutor(202) as threads:

        def once(body: bytes) -> float:
            with server.connect() as client:
                return client.seconds(body)

        def watch(body: bytes, is_over: Callable[[], bool]) -> str:
            waits = [once(body)]
            while not is_over():
                time.sleep(0.02)
                waits.append(once(body))
            return f"{1000 * median(waits):.0f} ms, {1000 * max(waits):,.0f} ms"

        once(light)
        for label, bodies in loads.items():
            heavy = [threads.submit(once, body) for body in bodies]
            watched = [threads.submit(watch, body, heavy[-1].done) for body in (HEALTH, light)]
            seconds = max(each.result() for each in heavy)
            print(f"| {label} | {seconds:.1f} s | {' | '.join(each.result() for each in watched)} |")


def measure_memories(path: Path, sentences: list[str], count: int = 10_000, size: int = 20, budget: int = 128) -> None:
    supply = cycle(sentences)
    memories = {f"user-{number}": list(islice(supply, size)) for number in range(count)}
    fill(path, memories)
    print(f"| Memories asked | Estimated, of {budget} MiB | Resident growth | Median question |")
    print("| ---: | ---: | ---: | ---: |")
    with serving(str(path), "--memory-budget", str(budget)) as server, server.connect() as client:
        client.seconds(request(ASK, m="user-0", q="Is it ready?"))
        empty, waits = server.process.memory_info().rss, []
        for asked, (name, own) in enumerate(memories.items(), 1):
            waits.append(client.seconds(request(ASK, m=name, q=own[0])))
            if asked in (count // 20, count // 2, count):
                estimate = float(re.search(rb"\npulsemem_cache_bytes (.+)", client.send(METRICS))[1])
                grown = server.process.memory_info().rss - empty
                print(
                    f"| {asked:,} | {estimate / MIB:.0f} MiB | {grown / MIB:.0f} MiB | {1000 * median(waits):.1f} ms |"
                )
    print(f"\nThe empty server took {empty / MIB:.0f} MiB.")


def main() -> None:
    parts = {"stalls": measure_stalls, "memories": measure_memories}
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
