"""Accuracy, speed and memory of classify beside scikit-learn: python -m benchmarks.classify DATA_FOLDER"""

import argparse
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score, hamming_loss, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from pulsemem.graph import Memory, Preset, connect

from .tables import print_table

Records = list[dict[str, Any]]

PER_CALL = 10_000
TABLES = {"penguins": ("species", "body_mass_g"), "credit": ("Status", "Amount"), "scat": ("Species", "Mass")}
# The best Hamming loss, macro-F1 and micro-F1 of the dissertation's Table 7-2, and its APNN's hours in Table 7-3.
PUBLISHED = {
    "emotions": (".186 / .472 / .481", 7.28),
    "scene": (".075 / .694 / .683", 132.43),
    "yeast": (".192 / .548 / .575", 32.65),
}


@contextmanager
def new_memory(preset: Preset = Preset.DEFAULT) -> Iterator[Memory]:
    """An empty memory in a SQLite file of its own."""
    with TemporaryDirectory() as folder, connect(Path(folder) / "benchmark.db") as store:
        store.memory().configure(preset=preset)
        yield store.memory()


def store_all(memory: Memory, records: Records) -> None:
    for start in range(0, len(records), PER_CALL):
        memory.store_records(records[start : start + PER_CALL])


def predict(
    stored: Records, asked: Records, attributes: list[str], preset: Preset = Preset.DEFAULT
) -> tuple[np.ndarray, np.ndarray]:
    """Return predicted values and confidences, as (record, attribute)."""
    with new_memory(preset) as memory:
        store_all(memory, stored)
        predictions = [result.predictions for result in memory.classify(asked, attributes)]
    values = np.array([[prediction.value for prediction in row] for row in predictions])
    return values, np.array([[prediction.confidence for prediction in row] for row in predictions])


def timed(job: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return job(*arguments), time.perf_counter() - start


def records_of(frame: pd.DataFrame) -> Records:
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def cross_predict(
    frame: pd.DataFrame, attributes: list[str], folds: list, preset: Preset = Preset.DEFAULT
) -> tuple[np.ndarray, ...]:
    stored, asked = records_of(frame), records_of(frame.drop(columns=attributes))
    parts = [
        predict([stored[row] for row in train], [asked[row] for row in test], attributes, preset)
        for train, test in folds
    ]
    order = np.concatenate([test for _, test in folds]).argsort()
    return tuple(np.concatenate(column)[order] for column in zip(*parts, strict=True))


def forest_predict(forest: Any, frame: pd.DataFrame, target: str | list[str], folds: list) -> np.ndarray:
    inputs = pd.get_dummies(frame.drop(columns=target)).to_numpy(float)
    return cross_val_predict(forest(random_state=0), inputs, frame[target].to_numpy(), cv=folds)


def calibration_error(right: np.ndarray, confidences: np.ndarray) -> str:
    """The expected calibration error over ten bins of equal width, in points."""
    bins = np.minimum(confidences.ravel() * 10, 9).astype(int)
    return f"{100 * np.abs(np.bincount(bins, right.ravel() - confidences.ravel())).sum() / right.size:.1f}"


def shuffles(frame: pd.DataFrame, target: str, splitter: Any, forest: Any) -> list[np.ndarray]:
    """Return truth, values, confidences, the literal APNN's values and the forest's, over repeated 5-fold runs.

    A small table is shuffled ten times: in one run of 110 rows, chance moves accuracy by several points.
    """
    frame, runs = frame.dropna(subset=target), []
    for seed in range(10 if len(frame) < 1000 else 1):
        folds = list(splitter(5, shuffle=True, random_state=seed).split(frame, frame[target]))
        ours, literal = cross_predict(frame, [target], folds), cross_predict(frame, [target], folds, Preset.PAPER)[0]
        runs.append([frame[target].to_numpy(), *ours, literal, forest_predict(forest, frame, target, folds)])
    return [np.ravel(column) for column in zip(*runs, strict=True)]


def tables(folder: Path) -> Iterator[list[str]]:
    yield ["5-fold", "Accuracy", "PAPER", "Forest", "ECE", "Number", "RMSE", "PAPER", "Forest", "ECE"]
    for name, (label, number) in TABLES.items():
        frame = pd.read_csv(folder / f"{name}.csv")
        truth, values, confidences, *others = shuffles(frame, label, StratifiedKFold, RandomForestClassifier)
        row = [name, *(f"{np.mean(answers == truth):.1%}" for answers in (values, *others))]
        row += [calibration_error(values == truth, confidences), number]
        truth, values, confidences, *others = shuffles(frame, number, KFold, RandomForestRegressor)
        row += [f"{root_mean_squared_error(truth, answers):.4g}" for answers in (values, *others)]
        yield [*row, calibration_error(np.abs(values - truth) <= truth.std() / 4, confidences)]


def label_scores(truth: np.ndarray, values: np.ndarray) -> str:
    scores = [hamming_loss(truth, values), *(f1_score(truth, values, average=mean) for mean in ("macro", "micro"))]
    return " / ".join(f"{score:.3f}"[1:] for score in scores)


def labels(folder: Path) -> Iterator[list[str]]:
    yield [
        *("10-fold Hamming / macro-F1 / micro-F1", "DEFAULT", "Forest", "Best of Table 7-2", "ECE"),
        *("Time", "Forest's time", "Table 7-3"),
    ]
    for name, (published, hours) in PUBLISHED.items():
        frame = pd.read_csv(folder / f"{name}.csv.gz")
        names = [column for column in frame if column.startswith("label_")]
        truth, folds = frame[names].to_numpy(), list(KFold(10, shuffle=True, random_state=0).split(frame))
        (values, confidences), seconds = timed(cross_predict, frame, names, folds)
        forest, forest_seconds = timed(forest_predict, RandomForestClassifier, frame, names, folds)
        yield [
            *(name, label_scores(truth, values), label_scores(truth, forest), published),
            *(calibration_error(values == truth, confidences), f"{seconds:.0f} s", f"{forest_seconds:.0f} s"),
            f"{hours} h",
        ]


def compare(title: str, train: tuple, test: tuple, peer_name: str, peer: Callable[[], Any]) -> Iterator[list[str]]:
    """Rows for one input attribute and one label, with a fixed test set."""
    yield [title, "Accuracy", "ECE", "Time to learn and classify"]
    stored = [{"input": value, "label": label} for value, label in zip(train[0], train[1].tolist(), strict=True)]
    asked = [{"input": value} for value in test[0]]
    for preset in Preset:
        (values, confidences), seconds = timed(predict, stored, asked, ["label"], preset)
        right = values[:, 0] == test[1]
        error = calibration_error(right, confidences) if preset is Preset.DEFAULT else ""
        yield [preset.name, f"{right.mean():.2%}", error, f"{seconds:.1f} s"]
    values, seconds = timed(peer)
    yield [peer_name, f"{np.mean(values == test[1]):.2%}", "", f"{seconds:.1f} s"]


def linear_svm() -> Any:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_pipeline(make_union(words, letters), LinearSVC())


def text(folder: Path) -> Iterator[list[str]]:
    parts = pd.read_csv(folder / "banking.csv.gz").groupby("split")
    train, test = (tuple(parts.get_group(split)[["text", "label"]].to_numpy().T) for split in ("train", "test"))
    return compare("Banking77", train, test, "Linear SVM", lambda: linear_svm().fit(*train).predict(test[0]))


def texts(folder: Path) -> Iterator[list[str]]:
    """Every `texts/*.csv`, with the columns `text` and `label`: in 4 folds, or in halves if it is large."""
    yield ["Texts", "Tested", "Accuracy", "Linear SVM"]
    for path in sorted(folder.glob("texts/*.csv")):
        frame = pd.read_csv(path, dtype=str, keep_default_na=False)[:4000]
        count, used = (2, 1) if len(frame) > 3000 else (4, 4)
        folds, right = np.random.default_rng(0).permutation(len(frame)) % count, []
        for fold in range(used):
            train, test = frame[folds != fold], frame[folds == fold][:1500]
            ours = predict(records_of(train), records_of(test), ["label"])[0][:, 0]
            theirs = linear_svm().fit(train["text"], train["label"]).predict(test["text"])
            right += list(np.stack([ours, theirs], axis=1) == test[["label"]].to_numpy())
        yield [path.stem, f"{len(right):,}", *(f"{share:.1%}" for share in np.mean(right, axis=0))]


def images(folder: Path) -> Iterator[list[str]]:
    arrays = np.load(folder / "mnist.npz")
    train, test = ((arrays[f"x_{split}"], arrays[f"y_{split}"]) for split in ("train", "test"))

    def nearest_neighbours() -> np.ndarray:
        stored, asked = (pixels.reshape(len(pixels), -1) for pixels in (train[0], test[0]))
        return KNeighborsClassifier(3).fit(stored, train[1]).predict(asked)

    return compare("MNIST", train, test, "3-NN", nearest_neighbours)


def synthetic(rows: int) -> tuple[np.ndarray, np.ndarray, Records]:
    """Three classes and 30 numbers, of which 10 tell."""
    inputs, classes = make_classification(rows, 30, n_informative=10, n_classes=3, random_state=0)
    names = [f"x{column}" for column in range(30)]
    records = [dict(zip(names, row.tolist(), strict=True)) for row in inputs]
    for record, label in zip(records, classes.tolist(), strict=True):
        record["label"] = label
    return inputs, classes, records


def peak_memory(rows: int) -> list[str]:
    records = synthetic(rows)[2]
    seconds = timed(predict, records, records[:100], ["label"])[1]
    return [f"{rows:,}", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB", f"{seconds:.1f} s"]


def large(_: Path) -> Iterator[list[str]]:
    yield ["Rows of 30 numbers", "Peak of the process, with its input", "Time to store and calibrate"]
    for rows in (10_000, 100_000):
        with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
            yield fresh.submit(peak_memory, rows).result()


def main() -> None:
    sections = {section.__name__: section for section in (tables, labels, text, texts, images, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the data sets that docs/benchmarks.md lists")
    parser.add_argument("--sections", nargs="+", choices=sections, default=list(sections))
    arguments = parser.parse_args()
    for name in arguments.sections:
        rows = sections[name](arguments.folder)
        print_table(next(rows), rows)


if __name__ == "__main__":
    main()
