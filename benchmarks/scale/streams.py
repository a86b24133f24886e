"""Streams in this checkout and in an older one, which take turns, through Python, GraphQL and `pulsemem watch`.

Ratios are by the clock, and in brackets by the CPU time of pulsemem's own processes.
"""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import psutil
from river.anomaly import HalfSpaceTrees

from tests.dynamics.cortex.signals import as_steps, plant

from .measuring import row, table, times
from .rig import STORES, Place, Rig
from .servers import request, running

Steps = Sequence[dict[str, Any]]
Feed = Callable[[str, int, Steps], np.ndarray]
"""Feeds steps to a stream in batches of some size, and returns the seconds elapsed and of CPU time."""

_LOADS = ((1, 40_000, 10_000), (1, 10_000, 100), (1, 2_000, 1), (40, 4_000, 1_000), (40, 600, 1))
"""Channels, steps and the size of a batch."""
_SERVED_LOADS = ((1, 500, 1), (40, 3_000, 1_000), (40, 300, 1))
_WATCHED_LOADS = ((1, 50_000), (40, 3_000))
_PULSEMEM = "-m", "pulsemem.server"
_TURN = 50
"""Each takes at least this many steps in its turn."""
_TREES_VALUES = 10_000
_OBSERVE = """mutation($m: String!, $stream: String!, $steps: [StepInput!]!) {
  observe(memory: $m, stream: $stream, steps: $steps) { step anomaly alarm } }"""


class Checkout(NamedTuple):
    """A Python that has a checkout installed, and a function that gives a new place in its own store."""

    python: str
    env: dict[str, str]
    fresh: Callable[[], Place]

    def command(self, *arguments: str) -> list[str]:
        """Return a command of its Python, and set the environment in which that is to start."""
        os.environ.update(self.env)
        return [self.python, "-P", *arguments]


def checkout_on(rig: Rig, store: str, python: str) -> Checkout:
    rig.fresh(store)  # This starts the rig's Neo4j, which puts its credentials into the environment.
    return Checkout(python, dict(os.environ), partial(rig.fresh, store))


def steps(channels: int, length: int) -> list[dict[str, Any]]:
    """Return noisy cycles, scaled from 0 to 1 as HalfSpaceTrees needs them."""
    cycles = plant(0, channels, length)
    return [step.values for step in as_steps((cycles - cycles.min(axis=0)) / np.ptp(cycles, axis=0))]


def _clocks(process: psutil.Process) -> np.ndarray:
    """Return the time, and the CPU time of a process with that of its children."""
    used = sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))
    return np.array([time.perf_counter(), used])


@contextmanager
def _through_python(checkout: Checkout) -> Iterator[Feed]:
    command = checkout.command(str(Path(__file__).with_name("feeder.py")), *checkout.fresh())
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as feeder:

        def feed(*job: Any) -> np.ndarray:
            print(json.dumps(job), file=feeder.stdin, flush=True)
            return np.array(json.loads(feeder.stdout.readline()))

        yield feed


@contextmanager
def _through_graphql(checkout: Checkout) -> Iterator[Feed]:
    place = checkout.fresh()
    with running(checkout.command(*_PULSEMEM, "serve", "--store", place.location, "--port", "0")) as server:

        def feed(stream: str, batch: int, given: Steps) -> np.ndarray:
            inputs = [{"values": values} for values in given]
            batches = (inputs[start : start + batch] for start in range(0, len(inputs), batch))
            messages = [request(_OBSERVE, m=place.name, stream=stream, steps=each) for each in batches]
            with server.connect() as client:
                began = _clocks(server.process)
                elapsed = sum(map(client.seconds, messages))
                return np.array([elapsed, (_clocks(server.process) - began)[1]])

        yield feed


def _watch(checkout: Checkout, file: Path) -> np.ndarray:
    place, began = checkout.fresh(), (time.perf_counter(), sum(os.times()[2:4]))
    command = checkout.command(*_PULSEMEM, "watch", "--store", place.location, "--memory", place.name, str(file))
    subprocess.run(command, check=True, capture_output=True)
    return np.subtract((time.perf_counter(), sum(os.times()[2:4])), began)


def _in_turns(feeds: Sequence[Feed], given: Steps, batch: int) -> np.ndarray:
    """Return each checkout's seconds for some steps. A first step to another stream lets each load its code."""
    stream, turn = f"{len(given[0])} by {batch}", max(batch, _TURN)
    for feed in feeds:
        feed(f"before {stream}", 1, given[:1])
    turns = (given[start : start + turn] for start in range(0, len(given), turn))
    return np.sum([[feed(stream, batch, part) for feed in feeds] for part in turns], axis=0)


def _trees_seconds(given: Steps) -> np.ndarray:
    """Time one HalfSpaceTrees for each channel on the first steps, and return what all would take at that pace."""
    part, forests = given[: _TREES_VALUES // len(given[0])], {name: HalfSpaceTrees(seed=0) for name in given[0]}
    for name, trees in forests.items():  # It builds its trees at its first value, and scores only after one window.
        for values in given[: trees.window_size]:
            trees.learn_one({name: values[name]})
    began = time.perf_counter(), time.process_time()
    for values in part:
        for name, trees in forests.items():
            trees.score_one(value := {name: values[name]})
            trees.learn_one(value)
    return np.subtract((time.perf_counter(), time.process_time()), began) * len(given) / len(part)


def _ratio(theirs: np.ndarray, ours: np.ndarray) -> str:
    return "{} ({})".format(*map(times, theirs / ours))


def compare(store: str, checkouts: Sequence[Checkout], folder: Path) -> None:
    """Print the table for an old checkout and a new one. A server's worker, and `watch`, consolidate as they go."""
    headings = ("Old", "New", "New to old", "With consolidation", "To one HalfSpaceTrees for each channel")
    table(f"Steps a second on {STORES[store]}", "Through", "Channels", "Batch", *headings)

    def fewer(channels: int, length: int, batch: int) -> Steps:
        """Each commit takes Neo4j several times as long, so it gets fewer small batches."""
        return steps(channels, length // 4 if store == "neo4j" and batch < 1_000 else length)

    def report(through: str, given: Steps, batch: object, seconds: np.ndarray, *more: str) -> None:
        rates = (round(len(given) / elapsed) for elapsed, _ in seconds)
        row(through, len(given[0]), batch, *rates, _ratio(*seconds), *(more or ("", "")))

    with ExitStack() as stack:
        feeds = [stack.enter_context(_through_python(each)) for each in checkouts]
        for channels, length, batch in _LOADS:
            seconds = _in_turns(feeds, given := fewer(channels, length, batch), batch)
            folded = seconds + [feed("", 1, []) for feed in feeds]
            report("Python", given, batch, seconds, _ratio(*folded), _ratio(_trees_seconds(given), seconds[1]))
    for channels, length in _WATCHED_LOADS:
        pd.DataFrame(given := steps(channels, length)).to_csv(file := folder / "steps.csv", index=False)
        report("`pulsemem watch`", given, "A file", np.array([_watch(each, file) for each in checkouts]))
    with ExitStack() as stack:
        feeds = [stack.enter_context(_through_graphql(each)) for each in checkouts]
        for channels, length, batch in _SERVED_LOADS:
            report("GraphQL", given := fewer(channels, length, batch), batch, _in_turns(feeds, given, batch))
