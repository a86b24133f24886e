"""Records beside scikit-learn's random forest, and streams beside an older checkout and river's HalfSpaceTrees.

    python -m benchmarks.scale.learners DATA_FOLDER OLD_PYTHON

The data folder is that of benchmarks.scale. Its records/ gives the texts and images, if it is there.
"""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from pulsemem.graph import Memory, connect

from ..classify import Records, store_all, synthetic
from .measuring import duration, megabytes, row, table, timed, times
from .rig import STORES, Rig
from .streams import checkout_on, compare, steps

_UNSEEN = 2_000
_CHANGES = 12
_KEPT_STREAMS = ((1, 50_000), (40, 3_000))
"""Channels and steps."""


def record_sizes(rig: Rig) -> Sequence[int]:
    return (500,) if rig.short else (500, 5_000, 50_000)


@cache
def records(size: int) -> tuple[np.ndarray, np.ndarray, Records]:
    """Return rows to store and some more, as the forest's inputs and classes and as records."""
    return synthetic(size + _UNSEEN)


def store_records(memory: Memory, records: Records) -> None:
    memory.configure(weave=False)
    store_all(memory, records)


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


def _changed_tables(rig: Rig) -> Iterator[tuple[str, Records]]:
    for size in record_sizes(rig):
        yield "30 numbers", records(size)[2][:size]
    if (texts := rig.data / "records/banking.csv.gz").exists() and not rig.short:
        yield "Banking77", pd.read_csv(texts).query("split == 'train'")[["text", "label"]].to_dict("records")
    if (images := rig.data / "records/mnist.npz").exists() and not rig.short:
        arrays = np.load(images)
        yield "MNIST", [{"image": x, "label": y} for x, y in zip(arrays["x_train"], arrays["y_train"], strict=True)]


def after_changes(rig: Rig) -> None:
    """Time the first question, and the next after a record is corrected or forgotten.

    The changes are spread over the table. The last forgets one record in 50, which is sure to need a calibration.
    """
    headings = ("The first question", "After a correction or a forget: median", "Slowest")
    table("A question's wait for a calibration, on SQLite", "Records", "Rows", *headings)
    for title, given in _changed_tables(rig):
        with connect((place := rig.fresh("sqlite")).location) as opened:
            store_records(memory := opened.memory(place.name), given)
            ids = [each.id for each in memory.records(first=min(len(given), 10_000)).items]
            ask = partial(timed, memory.classify, given[-1:], ["label"])
            first, waits = ask(), []
            for turn, at in enumerate(range(1, len(ids) - 50, len(ids) // _CHANGES // 50 * 50 or 50)):
                if turn % 2:
                    memory.forget_records([ids[at]])
                else:
                    memory.update_record(ids[at], {"label": given[-at]["label"]})
                waits.append(ask())
            memory.forget_records(ids[::50])
            row(title, len(given), *map(duration, (first, median(waits), max(*waits, ask()))))


def stream_states(rig: Rig) -> None:
    table("A stream's state", "Store", "Channels", "Steps", "Loaded", "Replay and checkpoint", "Cold load")
    for channels, length in _KEPT_STREAMS:
        given = steps(channels, length // 5 if rig.short else length)
        for store in rig.stores:
            place = rig.fresh(store)
            with connect(place.location) as opened, connect(place.location) as cold:
                observe_all(memory := opened.memory(place.name), "plant", given, 1_000)
                waits = timed(memory.consolidate), timed(cold.memory(place.name).convergence, "plant")
                row(STORES[store], channels, len(given), megabytes(cold.engine.cache.nbytes), *map(duration, waits))


def main() -> None:
    parts = ("records", "streams")
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale.learners", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("old", type=os.path.abspath, metavar="OLD_PYTHON", help="has the older checkout installed")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--stores", nargs="+", choices=STORES, default=["sqlite"])
    options = parser.parse_args()
    # The checkouts may have different formats, so each has its own stores.
    new_rig = partial(Rig, options.data, [0], options.stores, short=False, url=None, keep=None)
    with new_rig() as old, new_rig() as new:
        for store in options.stores if "streams" in options.parts else ():
            compare(
                store,
                [checkout_on(old, store, options.old), checkout_on(new, store, sys.executable)],
                new.folder,
            )
        if "records" in options.parts:
            beside_forest(new)
            after_changes(new)


if __name__ == "__main__":
    main()
