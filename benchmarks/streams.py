"""Streams on public data and simulated faults: `python -m benchmarks.streams DATA [nab|forecasts|faults|states]...`.

DATA holds `nab/` (CSV files of the Numenta Anomaly Benchmark, with `windows.json` mapping each to its anomaly
windows as first and last rows) and `states/` (CSV files of numeric channels and a `label` column).
"""

import argparse
import json
from collections.abc import Iterable, Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from pulsemem.dynamics.cortex import Cortex, CortexSettings
from tests.dynamics.cortex.signals import FAULTS, accuracy, as_steps, plant

from .tables import print_table

THRESHOLDS = (0.35, 0.4, 0.45, 0.5, 0.55, 0.6)
SEASONS = (1, 24, 48, 168, 288, 336)
"""The last value, and a day or a week at the intervals that NAB's files have."""


def nab_points(alarms: np.ndarray, windows: list[list[int]]) -> tuple[float, int, int]:
    """Return one file's raw score by NAB's standard profile, its windows detected and its false alarms."""
    rows = np.flatnonzero(alarms)
    rows = rows[rows >= min(int(0.15 * len(alarms)), 750)]
    costs, points, detected = np.full(len(rows), 0.11), 0.0, 0
    for first, last in windows:
        width = last - first + 1
        inside, distance = (rows >= first) & (rows <= last), (rows - last) / (width - 1)
        costs[rows > last] = 0.11 * np.where(distance <= 3, np.tanh(2.5 * distance), 1)[rows > last]
        costs[inside] = 0
        points += np.tanh(2.5 * (last - rows[inside][0] + 1) / width) / np.tanh(2.5) if inside.any() else -1
        detected += bool(inside.any())
    return points - costs.sum(), detected, int(np.count_nonzero(costs))


def _scores(points: np.ndarray) -> np.ndarray:
    """Return NAB's score of rows that begin with the raw score and the number of windows."""
    return 50 * (points[..., 0] + points[..., 1]) / points[..., 1]


def nab(data: Path) -> None:
    """Score each category at the default threshold, and at the one that is best on the other categories."""
    windows = json.loads((data / "nab/windows.json").read_text())
    categories = sorted({name.partition("/")[0] for name in windows})
    points = np.zeros((len(categories), len(THRESHOLDS), 4))
    for name, spans in windows.items():
        steps = as_steps(pd.read_csv(data / "nab" / name)[["value"]].to_numpy(float))
        for place, threshold in enumerate(THRESHOLDS):
            alarms = np.array([seen.alarm for seen in Cortex(CortexSettings(threshold)).observe(steps)])
            raw, detected, false = nab_points(alarms, spans)
            points[categories.index(name.partition("/")[0]), place] += raw, len(spans), detected, false
    chosen = _scores(points.sum(axis=0) - points).argmax(axis=1)
    default, held_out = points[:, THRESHOLDS.index(CortexSettings.threshold)], points[np.arange(len(chosen)), chosen]
    rows = [
        [name, f"{_scores(ours):.1f}", f"{ours[2]:.0f} of {ours[1]:.0f}", f"{ours[3]:.0f}", f"{_scores(left):.1f}", cut]
        for name, ours, left, cut in zip(
            [*categories, "All"],
            [*default, default.sum(axis=0)],
            [*held_out, held_out.sum(axis=0)],
            [*(THRESHOLDS[place] for place in chosen), ""],
            strict=True,
        )
    ]
    print_table(["NAB", "Score", "Windows detected", "False alarms", "Score when left out", "At threshold"], rows)


def forecasts(data: Path) -> None:
    compare_forecasts((pd.read_csv(path)["value"].to_numpy(float) for path in (data / "nab").glob("*/*.csv")), SEASONS)


def compare_forecasts(series: Iterable[np.ndarray], lags: Sequence[int]) -> None:
    """Compare `expected` with repeating the value at the best of some lags, after a tenth of each series."""
    ratios, covered = [], []
    for values in series:
        start = max(len(values) // 10, *lags)
        seen = Cortex().observe(as_steps(values[:, None]))[start - 1 : -1]
        errors = np.abs(np.array([each.expected["c0"] for each in seen]) - values[start:])
        ratios.append(errors.mean() / min(np.abs(values[start:] - values[start - lag : -lag]).mean() for lag in lags))
        covered.append(np.mean(errors <= [each.margins["c0"] for each in seen]))
    row = [len(ratios), f"{np.median(ratios):.2f}", f"{max(ratios):.2f}", f"{min(covered):.0%} to {max(covered):.0%}"]
    print_table(["Series", "Error against the best naive rule: median", "Worst", "Within the 90% interval"], [row])


def faults(_: Path, trials: int = 4, start: int = 2_500, warm_up: int = 500) -> None:
    """Put each kind of fault in one channel, alone and among 39 healthy ones."""
    rows = []
    for channels in (1, 40):
        detected, named, false = dict.fromkeys(FAULTS, 0), 0, 0
        for seed in range(trials):
            healthy = Cortex()
            false += sum(
                seen.alarm for seen in healthy.observe(as_steps(plant(seed, channels, start + 60)[:start]))[warm_up:]
            )
            for fault in FAULTS:
                steps = as_steps(plant(seed, channels, start + 60, fault, start)[start:])
                alarms = [seen for seen in deepcopy(healthy).observe(steps) if seen.alarm]
                detected[fault] += bool(alarms)
                named += bool(alarms) and alarms[0].causes[0][0] == "c0"
        found = [f"{count} of {trials}" for count in detected.values()]
        rate = 1000 * false / (trials * (start - warm_up))
        rows.append([channels, *found, f"{named} of {sum(detected.values())}", f"{rate:.2f}"])
    print_table(["Channels", *map(str.title, FAULTS), "Channel named first", "False alarms in 1,000 steps"], rows)


def states(data: Path) -> None:
    """Teach the first 70% of each file and label the rest."""
    frames = {path.stem: pd.read_csv(path) for path in sorted((data / "states").glob("*.csv"))}
    compare_states((name, frame, int(0.7 * len(frame))) for name, frame in frames.items())


def compare_states(streams: Iterable[tuple[str, pd.DataFrame, int]]) -> None:
    """Teach some first steps of each stream and label the rest, beside a random forest on windows of 16 steps."""
    rows = []
    for name, frame, taught in streams:
        labels = frame.pop("label").astype(str).tolist()
        windows = frame.rolling(16, min_periods=1)
        features = np.hstack([frame, windows.mean(), windows.std(ddof=0)])
        forest = RandomForestClassifier(random_state=0).fit(features[:taught], labels[:taught])
        ours = accuracy(Cortex(), frame.to_numpy(float), labels, taught)
        rows.append([name, f"{ours:.1f}", f"{100 * forest.score(features[taught:], labels[taught:]):.1f}"])
    print_table(["States, % right", "pulsemem", "Random forest"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (nab, forecasts, faults, states)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=parts)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options.data)
