"""One checkout's part of `benchmarks.checkouts`. It runs on that checkout's Python, and so uses only the public API.

It reads its job as JSON from standard input, and prints its figures as JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from statistics import median

import numpy as np
import psutil

from pulsemem.graph import Memory, SentenceInput, connect

_CALL_SENTENCES = 10_000


def main() -> None:
    job = json.load(sys.stdin)
    location, sentences = job["location"], [SentenceInput(text, source=source) for text, source in job.pop("sentences")]
    server = job["server"] and psutil.Process(job["server"])

    def clocks() -> np.ndarray:
        """Return the seconds elapsed, and the CPU seconds of this process and the server together."""
        return np.array([time.perf_counter(), time.process_time() + (sum(server.cpu_times()[:2]) if server else 0)])

    def cold(work: Callable[[Memory, str], object], texts: list[str]) -> list[float]:
        """Time work on connections that have loaded nothing. The first try only lets the server plan its queries."""
        taken = []
        for text in texts:
            with connect(location) as store:
                (memory := store.memory(job["memory"])).info()
                began = clocks()
                work(memory, text)
                taken.append(clocks() - began)
        return [median(column) for column in zip(*taken[1:], strict=True)]

    def weave_one(memory: Memory, text: str) -> None:
        memory.store_sentence(text)
        memory.consolidate()

    with connect(location) as store:
        for start in range(0, len(sentences), _CALL_SENTENCES):
            store.memory(job["memory"]).store_sentences(sentences[start : start + _CALL_SENTENCES])
    del sentences
    with connect(location) as store:
        moments = [(0, clocks())]
        store.memory(job["memory"]).consolidate(lambda done, _: moments.append((done, clocks())))
    done, reached = [each for each, _ in moments], np.array([each for _, each in moments])
    tenths = [np.diff(np.interp(np.linspace(0, done[-1], 11), done, clock)) for clock in reached.T]
    figures = {"weaving": (reached[-1] - reached[0]).tolist(), "pace": [each[0] / each[-1] for each in tenths]}
    if job["cues"]:
        figures["recall"] = cold(lambda memory, cue: memory.recall(cue), job["cues"])
        figures["predictNext"] = cold(lambda memory, cue: memory.predict_next(cue), job["cues"])
        figures["one more"] = cold(weave_one, job["more"])
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
