"""The 6-of-10 test (dissertation 5.4.1) on networks held in memory: curves, capacity and what each mechanism adds."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from statistics import fmean

from pulsemem.dynamics.pulsing import DEFAULT, PAPER, Mechanisms, Permeability, Recall, recall_minicolumns, recall_words
from tests.dynamics.pulsing.learned_network import LearnedNetwork

from .tables import print_table

CUE, LENGTH = 6, 10
SIZES = [*range(100, 1000, 100), *range(1000, 10_001, 1000)]
COLUMNS = {"4 cells": 4, "8 cells": 8, "12 cells": 12, "growing": None}
CAPACITY_DISTANCE, CAPACITY_RWP = 3, 0.3

Sentences = list[list[str]]
Recaller = Callable[[list[str]], list[str]]
Score = tuple[float, float]


def levenshtein(wanted: list[str], found: list[str]) -> int:
    """Equation 5-3."""
    row = list(range(len(found) + 1))
    for done, word in enumerate(wanted, 1):
        above, row = row, [done]
        for column, other in enumerate(found):
            row.append(min(above[column] + (word != other), above[column + 1] + 1, row[column] + 1))
    return row[-1]


def reciprocal_word_position(wanted: list[str], found: list[str]) -> float:
    """Equation 5-4. A word that was recalled more than once counts where it is nearest."""
    weights = (
        max((1 / (abs(at - position) + 1) for at, other in enumerate(found) if other == word), default=0)
        for position, word in enumerate(wanted)
    )
    return 1 - sum(weights) / max(len(wanted), len(found))


def counting_model(sentences: Sentences, context: Callable[[list[str]], list[str]]) -> Recaller:
    """Return a baseline that always takes the word that most often followed its context."""
    following = defaultdict(Counter)
    for words in sentences:
        for position in range(2, LENGTH):
            following[*context(words[:position])][words[position]] += 1

    def recall(cue: list[str]) -> list[str]:
        words = list(cue)
        while len(words) < LENGTH and (counts := following.get(tuple(context(words)))):
            words.append(max(counts, key=counts.__getitem__))
        return words

    return recall


def pulsing(
    recall: Callable[..., Recall], network: LearnedNetwork, mechanisms: Mechanisms, limit: int = LENGTH
) -> Recaller:
    return lambda cue: recall(network, cue, mechanisms, max_words=limit).words


def recallers(sentences: Sentences) -> Iterable[tuple[str, Recaller]]:
    for name, cells in COLUMNS.items():
        network = LearnedNetwork(sentences, cells)
        for preset, mechanisms in (("", DEFAULT), (", PAPER", PAPER)):
            yield f"MINICOLUMNS, {name}{preset}", pulsing(recall_minicolumns, network, mechanisms)
            if cells is None:
                yield f"WORDS{preset}", pulsing(recall_words, network, mechanisms)
    yield "Trigram model", counting_model(sentences, lambda words: words[-2:])
    yield "Prefix table", counting_model(sentences, lambda words: words)


def sample(sentences: Sentences, count: int) -> Sentences:
    return random.Random(0).sample(sentences, min(count, len(sentences)))


def score(recall: Recaller, sentences: Sentences) -> Score:
    pairs = [(words, recall(words[:CUE])) for words in sentences]
    return fmean(levenshtein(*pair) for pair in pairs), fmean(reciprocal_word_position(*pair) for pair in pairs)


def report_quality(sentences: Sentences, cues: int, plot: Path | None) -> None:
    sizes = [*(size for size in SIZES if size < len(sentences)), len(sentences)]
    curves: dict[str, list[Score]] = defaultdict(list)
    for size in sizes:
        asked = sample(sentences[:size], cues * (10 if size == len(sentences) else 1))
        for name, recall in recallers(sentences[:size]):
            curves[name].append(score(recall, asked))

    def capacity(values: Sequence[float], limit: float) -> str:
        held = next((index for index, value in enumerate(values) if value > limit), len(values))
        return "all" if held == len(values) else f"{[0, *sizes][held] * LENGTH:,}"

    rows = []
    for name, curve in sorted(curves.items(), key=lambda item: "PAPER" in item[0]):
        distances, positions = zip(*curve, strict=True)
        means = fmean(distances[: len(SIZES)]), fmean(positions[: len(SIZES)])
        rows.append(
            [name, *means, *curve[-1], capacity(distances, CAPACITY_DISTANCE), capacity(positions, CAPACITY_RWP)]
        )
    at_all = [f"{measure} at {len(sentences):,}" for measure in ("Levenshtein", "RWP")]
    print_table(["", "Mean Levenshtein", "Mean RWP", *at_all, "Capacity, Levenshtein", "Capacity, RWP"], rows)
    if plot:
        draw(sizes, curves, plot)


def draw(sizes: list[int], curves: dict[str, list[Score]], path: Path) -> None:
    from matplotlib.figure import Figure  # Here, since the tests use this module without the benchmarks' extra.

    figure = Figure(figsize=(11, 4.5), layout="constrained")
    plots = figure.subplots(1, 2)
    colours = {name: f"C{index}" for index, name in enumerate(name for name in curves if "PAPER" not in name)}
    for measure, (label, limit) in enumerate((("Levenshtein distance", CAPACITY_DISTANCE), ("RWP", CAPACITY_RWP))):
        for name, curve in curves.items():
            style = {"color": colours[name.removesuffix(", PAPER")], "linestyle": "--" if "PAPER" in name else "-"}
            plots[measure].plot([size * LENGTH for size in sizes], [at[measure] for at in curve], label=name, **style)
        plots[measure].axhline(limit, color="grey", linestyle=":")
        plots[measure].set(xscale="log", xlabel="Words stored", ylabel=label)
    figure.legend(*plots[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, dpi=90)


def report_mechanisms(sentences: Sentences, cues: int) -> None:
    network, asked = LearnedNetwork(sentences), sample(sentences, cues)
    variants = {"DEFAULT": DEFAULT}
    for name in (field.name for field in fields(Mechanisms) if field.type is bool):
        if name != "specific_associations":
            on = getattr(DEFAULT, name)
            variants[f"`{name}` {'off' if on else 'on'}"] = replace(DEFAULT, **{name: not on})
    for formula in Permeability:
        if formula is not DEFAULT.permeability:
            variants[f"{formula.name} permeability"] = replace(DEFAULT, permeability=formula)
    runs = (recall_words, LENGTH), (recall_minicolumns, LENGTH), (recall_minicolumns, 2 * LENGTH)
    rows = [
        [name, *(score(pulsing(recall, network, chosen, limit), asked)[0] for recall, limit in runs)]
        for name, chosen in variants.items()
    ]
    print_table(["Levenshtein, all sentences", "WORDS", "MINICOLUMNS", "MINICOLUMNS, left to stop"], rows)
