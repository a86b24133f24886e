"""One process of `benchmarks.checkouts` that fills, changes or first asks a memory. It uses only the public API.

It reads its job as JSON from standard input, and prints its figures as JSON.
"""

import importlib
import json
import os
import sys
import time
from datetime import datetime
from typing import Any

import psutil

from pulsemem.graph import SentenceInput, connect

_CALL_SENTENCES = 10_000
_LATER = [f"later-{number}" for number in range(20)]
_UPDATED, _FORGOTTEN = 5, 5


def fill(job: dict[str, Any]) -> dict[str, Any]:
    given = [
        SentenceInput(text, id=its_id, source=source, speaker=speaker, time=when and datetime.fromisoformat(when))
        for text, its_id, source, speaker, when in job["sentences"]
    ]
    with connect(job["location"]) as store:
        (memory := store.memory()).configure(weave=False)
        for start in range(0, len(given), _CALL_SENTENCES):
            memory.store_sentences(given[start : start + _CALL_SENTENCES])
    return {}


def settle(job: dict[str, Any]) -> dict[str, Any]:
    """Take back what an earlier run has added, and do all the work that is due."""
    with connect(job["location"]) as store:
        store.memory().forget_sentences(_LATER)
        store.memory().consolidate()
    return {}


def change(job: dict[str, Any]) -> dict[str, Any]:
    """Store, update and forget a few sentences, and end without closing, so that the next load meets them all."""
    memory = connect(job["location"]).memory()
    old = memory.sentences(first=_UPDATED + _FORGOTTEN).items
    for each in _LATER:
        memory.store_sentence(f"The parcel {each} went to Tromsø.", id=each)
    for each in old[:_UPDATED]:
        memory.update_sentence(each.id, metadata={"seen": time.time()})
    memory.forget_sentences([each.id for each in old[_UPDATED:]])
    print("{}", flush=True)
    os._exit(0)


def ask(job: dict[str, Any]) -> dict[str, Any]:
    if "://" in job["location"]:
        importlib.import_module("neo4j")  # `connect` would import it. No import is part of the time.
    before, began, used = psutil.Process().memory_info().rss, time.perf_counter(), time.process_time()
    with connect(job["location"]) as store:
        assert store.memory().ask(job["question"]).matches
        figures = {"elapsed": time.perf_counter() - began, "CPU": time.process_time() - used, "ended": time.time()}
        return figures | {"bytes": psutil.Process().memory_info().rss - before}


if __name__ == "__main__":
    ordered = json.load(sys.stdin)
    print(json.dumps({"fill": fill, "settle": settle, "change": change, "ask": ask}[ordered["step"]](ordered)))
