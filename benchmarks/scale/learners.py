"""Records beside scikit-learn's random forest, and streams beside river's HalfSpaceTrees."""

from collections.abc import Sequence
from functools import cache
from statistics import fmean, median
from typing import Any

import numpy as np
from river.anomaly import HalfSpaceTrees
from sklearn.ensemble import RandomForestClassifier

from pulsemem.dynamics.cortex import Cortex, Step
from pulsemem.graph import Memory, connect
from tests.dynamics.cortex.signals import as_steps, plant

from ..classify import Records, store_all, synthetic
from .measuring import duration, megabytes, row, table, timed, times
from .rig import STORES, Rig

_UNSEEN = 2_000
_STREAMS = ((1, 50_000, 10_000), (1, 50_000, 1_000), (1, 10_000, 100), (1, 500, 1), (40, 3_000, 1_000), (40, 200, 1))
"""Channels, steps and the size of a batch."""


def record_sizes(rig: Rig) -> Sequence[int]:
    return (500,) if rig.short else (500, 5_000, 50_000)


@cache
def records(size: int) -> tuple[np.ndarray, np.ndarray, Records]:
    """Return rows to store and some more, as the forest's inputs and classes and as records."""
    return synthetic(size + _UNSEEN)


def store_records(memory: Memory, records: Records) -> None:
    memory.configure(weave=False)
    store_all(memory, records)


def steps(channels: int, length: int) -> list[dict[str, Any]]:
    """Return noisy cycles, scaled from 0 to 1 as HalfSpaceTrees needs them."""
    cycles = plant(0, channels, length)
    return [step.values for step in as_steps((cycles - cycles.min(axis=0)) / np.ptp(cycles, axis=0))]


def observe_all(memory: Memory, stream: str, steps: Sequence[dict[str, Any]], batch: int) -> None:
    for start in range(0, len(steps), batch):
        memory.observe(stream, steps[start : start + batch])


def beside_forest(rig: Rig) -> None:
    headings = ("Store one, classify one", "The forest predicts one", "Ratio", "Calibration", "The forest's fit")
    table("Records beside a random forest", "Store", "Rows", *headings, "Accuracy", "The forest's")
    for size in record_sizes(rig):
        (inputs, classes, given), forest = records(size), RandomForestClassifier(random_state=0)
        fit = timed(forest.fit, inputs[:size], classes[:size])
        for store in rig.stores:
            place, ours, theirs = rig.fresh(store), [], []
            with connect(place.location) as opened:
                store_records(memory := opened.memory(place.name), given[:size])
                calibration = timed(memory.classify, given[-1:], ["label"])
                values = [result.predictions[0].value for result in memory.classify(given[size:], ["label"])]
                for at in range(size, size + (30 if rig.short else 200)):  # In turn, so that both meet the same load.
                    storing = timed(memory.store_records, [given[at]])
                    ours.append(storing + timed(memory.classify, [given[at + 1]], ["label"]))
                    theirs.append(timed(forest.predict, inputs[[at + 1]]))
            right = fmean(values == classes[size:]), forest.score(inputs[size:], classes[size:])
            speeds = duration(median(ours)), duration(median(theirs)), times(median(theirs) / median(ours))
            row(STORES[store], size, *speeds, duration(calibration), duration(fit), *(f"{each:.1%}" for each in right))


def beside_trees(rig: Rig) -> None:
    """Time judging and learning: the cortex alone, and `observe` with its commit and its history."""
    headings = ("HalfSpaceTrees", "The cortex alone", *(f"`observe` on {STORES[store]}" for store in rig.stores))
    table("Steps a second, and the ratio to HalfSpaceTrees", "Channels", "Batch", *headings, labels=0)
    costs = []
    for channels, length, batch in _STREAMS:
        given = steps(channels, length // 5 if rig.short else length)
        seconds = [timed(_run_trees, given), timed(_run_cortex, list(map(Step, given)), batch)]
        for store in rig.stores:
            place = rig.fresh(store)
            with connect(place.location) as opened, connect(place.location) as cold:
                memory = opened.memory(place.name)
                seconds.append(timed(observe_all, memory, "plant", given, batch))
                if batch == 1_000 and not rig.short:
                    waits = timed(memory.consolidate), timed(cold.memory(place.name).convergence, "plant")
                    loaded = megabytes(cold.engine.cache.nbytes)
                    costs.append([STORES[store], channels, len(given), loaded, *map(duration, waits)])
                memory.delete()  # Or a later server's worker would replay it.
        rates = [f"{len(given) / each:,.0f} ({times(seconds[0] / each)})" for each in seconds[1:]]
        row(channels, batch, round(len(given) / seconds[0]), *rates)
    if costs:
        table("A stream's state", "Store", "Channels", "Steps", "Loaded", "Replay and checkpoint", "Cold load")
        for cells in costs:
            row(*cells)


def _run_cortex(steps: list[Step], batch: int) -> None:
    cortex = Cortex()
    for start in range(0, len(steps), batch):
        cortex.observe(steps[start : start + batch])


def _run_trees(steps: list[dict[str, Any]]) -> None:
    trees = HalfSpaceTrees(seed=0)
    for values in steps:
        trees.score_one(values)
        trees.learn_one(values)
