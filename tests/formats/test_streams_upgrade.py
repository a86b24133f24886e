"""Streams that the release of format 1 really wrote open whole, from a store and from an export.

Run as a script on that release's source, this file fills a store and prints what its streams hold.
"""

import json
import math
import os
import random
import subprocess
import sys
from dataclasses import asdict
from datetime import UTC, datetime, timedelta

import pytest

from pulsemem.graph import ExportFile, StepInput, connect

START = datetime(2026, 3, 1, tzinfo=UTC)
FIELDS = "step", "time", "values", "anomaly", "alarm", "anomalies", "label", "confidence", "expected"
NAMES = "plant", "young", "again", "layered", "half"


def plant(start, stop, labelled=True):
    """A noisy cycle with a spike every 230 steps or so, a symbol, and a state."""
    steps = []
    for step in range(start, stop):
        heat = math.sin(step / 8) + random.Random(step).gauss(0, 0.05) + 4 * (step in (300, 530, 777))
        label = ("up" if math.cos(step / 8) > 0 else "down") if labelled else None
        steps.append(StepInput({"heat": heat, "door": "ABCDXBCY"[step % 8]}, label, START + timedelta(minutes=step)))
    return steps


def fill(store):
    memory = store.memory("old")
    memory.configure_stream("plant", threshold=0.6, keep_steps=700)
    memory.configure_stream("layered", layers=2, channels_per_region=2, classifier="NAMES")
    memory.observe("plant", plant(0, 600), id="first")
    for name in ("again", "gone", "layered", "half"):
        memory.observe(name, plant(0, 40))
    memory.consolidate()
    # The next checkpoint of one stream is left half written.
    memory.observe("half", plant(40, 320, labelled=False))
    store.engine.backend.batch_size = 400
    for _ in range(4):
        store.engine.consolidator.take_turn("old")
    memory.observe("plant", plant(600, 780), id="second")
    memory.observe("plant", plant(780, 800), learn=False)
    memory.observe("young", [{}, *({"level": step % 5} for step in range(100)), {"level": 50}])
    memory.observe("layered", plant(40, 80))
    for name in ("again", "gone"):
        memory.delete_stream(name)
    memory.observe("again", [{"other": True}])
    return memory


def contents(memory):
    def listed(page):
        return [[getattr(seen, field) for field in FIELDS] for seen in page.items]

    found = {}
    for stream in memory.streams().items:
        name, settings = stream.name, asdict(stream.settings)
        settings.pop("silence", None)
        found[name] = {
            "stream": [stream.steps, stream.channels, stream.labels, settings],
            "history": listed(memory.history(name, first=1_000)),
            "alarms": listed(memory.history(name, alarms_only=True)),
            "learned": [memory.name_cells(name, 10_000), memory.convergence(name).burst_rates],
        }
    found["playback"] = memory.playback("plant", "door", ["X"], 3)
    return json.loads(json.dumps(found, default=str))


def carry_on(memory):
    """Return the states of the next steps, and the steps that raise the alarm."""
    seen = memory.observe("plant", plant(800, 1_200, labelled=False))
    return [each.label for each in seen], [each.step for each in seen if each.alarm]


if __name__ == "__main__":
    with connect(sys.argv[1]) as opened:
        old = fill(opened)
        opened.export_memories(sys.argv[2])
        print(json.dumps(contents(old)), flush=True)
        with connect(f"{sys.argv[2]}.db") as copy:
            copy.import_memories(ExportFile(sys.argv[2]))
            print(json.dumps(carry_on(copy.memory("old"))), flush=True)
        os._exit(0)  # Closing would erase the deleted streams.

from .test_upgrade import released_source as released_source  # noqa: E402


@pytest.fixture(scope="module")
def written(released_source, tmp_path_factory):
    """The folder with the store and its export, what they held, and what the release made of the next steps."""
    folder = tmp_path_factory.mktemp("streams")
    command = [sys.executable, "-P", __file__, folder / "old.db", folder / "old.jsonl"]
    environment = os.environ | {"PYTHONPATH": str(released_source)}
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return folder, *map(json.loads, printed.splitlines())


def expect_whole(memory, held, following):
    assert memory.check() == []
    found = contents(memory)
    assert set(found) == {*NAMES, "playback"}
    for name in held:
        assert found[name] == held[name], name
    alarms = [(each.stream, each.observation.step) for each in memory.alarms().items]
    assert sorted(alarms) == sorted((name, seen[0]) for name in NAMES for seen in held[name]["alarms"]) != []
    assert memory.count_history("plant") == 700
    assert memory.observe("plant", plant(600, 780), id="second")[177].alarm
    assert carry_on(memory) == (following[0], [])
    [spike] = memory.observe("plant", [{"heat": 5, "door": "A"}])
    assert (spike.alarm, spike.expected["door"]) == (True, "B")
    assert (memory.consolidate().pending, memory.check()) == (0, [])


def test_streams_open_whole_from_a_store(written):
    with connect(str(written[0] / "old.db")) as store:
        expect_whole(store.memory("old"), *written[1:])


@pytest.mark.slow_on_neo4j
def test_streams_open_whole_from_an_export(written, store, memory):
    store.import_memories(ExportFile(written[0] / "old.jsonl"), {"old": memory.name})
    expect_whole(memory, *written[1:])
