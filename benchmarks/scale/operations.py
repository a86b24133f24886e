"""Every operation through Python, GraphQL and the command line, and how the costs grow with the data."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import cycle, islice, pairwise

import pandas as pd

from pulsemem.dynamics.words import split_words
from pulsemem.graph import Memory, Store, connect

from . import calls, learners
from .calls import BATCH, STREAM, Call, Command
from .corpus import cues
from .interfaces import Timings, time_interfaces
from .measuring import duration, figure, megabytes, row, table, times
from .rig import STORES, USUAL_SIZE, Place, Rig, store_all

_OUTCOMES = 100

Columns = Mapping[tuple[str, int], Timings]
"""By store and size."""


def run(rig: Rig) -> None:
    print("\nMilliseconds: through Python / through GraphQL, or a whole command with its start.")
    report_growth(rig, time_sentences(rig))
    time_graph(rig)
    time_records(rig)
    time_streams(rig)
    time_goals(rig)
    learners.beside_forest(rig)
    learners.stream_states(rig)


def time_sentences(rig: Rig) -> Columns:
    (rig.folder / "page.txt").write_text("\n\n".join(each.text for each in rig.sentences(BATCH)))
    asked, texts = [question.text for question in rig.corpus.questions(rig.sizes[0])], rig.sentences(rig.sizes[0])
    (rig.folder / "questions.txt").write_text("\n".join(islice(cycle(asked), BATCH)))
    columns = {}
    for store in rig.stores:
        for size in rig.sizes:
            place = Place(*rig.filled(store, size)[:2])
            listed = partial(calls.sentence_calls, name=place.name, questions=asked, texts=texts)
            commands = _affordable(calls.SENTENCE_COMMANDS, size <= USUAL_SIZE or store == "sqlite")
            columns[store, size] = _time(rig, place, listed, [] if rig.short and size > rig.sizes[0] else commands)
    _report("Sentences, with `weave: false`", columns)
    return columns


def report_growth(rig: Rig, columns: Columns) -> None:
    """The last column of a store compares its two largest sizes."""
    measures: dict[str, tuple[Callable[[str, int], float | None], Callable[..., str]]] = {
        "The serving process's peak": (lambda *key: columns[key].peak_bytes, megabytes),
        "`storeSentence` in Python": (lambda *key: columns[key].python["`storeSentence`"], duration),
        "`askQuestion` in Python": (lambda *key: columns[key].python["`askQuestion`"], duration),
        "A server's first answer": (lambda *key: columns[key].first, duration),
        "Storing all of them": (lambda *key: rig.filled(*key).seconds, duration),
        "On disk": (lambda *key: rig.filled(*key).disk_bytes, megabytes),
    }
    steps = list(pairwise(rig.sizes))[-1:]
    growths = [f"Growth for {larger / smaller:.3g}× the data" for smaller, larger in steps]
    table("Growth with the number of sentences", "", "Store", *rig.sizes, *growths, labels=2)
    for name, (measure, written) in measures.items():
        for store in rig.stores:
            found = {size: measure(store, size) for size in rig.sizes}
            ratios = [times(found[larger] / found[smaller]) if found[smaller] else "–" for smaller, larger in steps]
            row(name, STORES[store], *map(written, found.values()), *ratios)


def time_graph(rig: Rig) -> None:
    """On a small woven memory, and on the one that the section `weaving` has left."""
    sentences, columns = rig.sentences(100 if rig.short else 1_000), {}
    split = [split_words(cue) for cue in cues(sentences, 1_000)]
    listed = calls.graph_calls([" ".join(words[:6]) for words in split if words and words[:6][-1].isalpha()])
    for store in rig.stores:
        small = _made(rig, store, lambda memory: store_all(memory, sentences))
        columns[store, len(sentences)] = _time(rig, small, lambda _: listed, calls.GRAPH_COMMANDS)
        if not rig.short and (large := rig.woven.get(store)):
            with connect(large.location) as opened:
                size = opened.memory(large.name).info().sentence_count
            columns[store, size] = _time(rig, large, lambda _: listed, _affordable(calls.GRAPH_COMMANDS, False))
    _report("Woven sentences", columns)


def time_records(rig: Rig) -> None:
    columns = {}
    for store in rig.stores:
        for size in learners.record_sizes(rig):
            records = learners.records(size)[2]
            pd.DataFrame(records[-BATCH:]).to_csv(rig.folder / "records.csv", index=False)
            place = _made(rig, store, partial(learners.store_records, records=records[:size]))
            listed = calls.record_calls(records[size:])
            columns[store, size] = _time(rig, place, lambda _, listed=listed: listed, calls.RECORD_COMMANDS)
    _report("Records of 30 numbers and a label, with `weave: false`", columns)


def time_streams(rig: Rig) -> None:
    columns = {}
    for store in rig.stores:
        for size in (1_000,) if rig.short else (1_000, 10_000, 100_000):
            steps = learners.steps(1, size + 1_000)
            pd.DataFrame(steps[-BATCH:]).to_csv(rig.folder / "steps.csv", index=False)
            place = _made(rig, store, partial(learners.observe_all, stream=STREAM, steps=steps[:size], batch=10_000))
            listed = calls.stream_calls(steps[size:])
            columns[store, size] = _time(rig, place, lambda _, listed=listed: listed, calls.STREAM_COMMANDS)
    _report("Steps of a stream with one channel", columns)


def time_goals(rig: Rig) -> None:
    def live(memory: Memory) -> None:
        for number in range(_OUTCOMES):
            memory.record_outcome(**calls.outcome(number))

    columns = {
        (store, _OUTCOMES): _time(rig, _made(rig, store, live), lambda _: calls.GOAL_CALLS, calls.OTHER_COMMANDS)
        for store in rig.stores
    }
    _report("Outcomes of goals, and the commands that read no memory", columns)


def _made(rig: Rig, store: str, fill: Callable[[Memory], object]) -> Place:
    place = rig.fresh(store)
    with connect(place.location) as opened:
        fill(opened.memory(place.name))
        opened.memory(place.name).consolidate()
    return place


def _affordable(commands: Sequence[Command], whole_too: bool) -> list[Command]:
    return [command for command in commands if whole_too or not command.whole]


def _time(rig: Rig, place: Place, listed: Callable[[Store], Sequence[Call]], commands: Sequence[Command]) -> Timings:
    if rig.short and rig.stores[0] == "sqlite" and "://" in place.location:
        commands = []  # Starting them is most of a short run.
    return time_interfaces(place, listed, commands, rig.folder, repeats=5 if rig.short else 30)


def _report(title: str, columns: Columns) -> None:
    def written(*seconds: float | None) -> str:
        return " / ".join("–" if each is None else figure(1_000 * each) for each in seconds)

    table(title, "", *(f"{STORES[store]}, {size:,}" for store, size in columns))
    first = next(iter(columns.values()))
    for name in first.python:
        row(name, *(written(each.python[name], each.graphql[name]) for each in columns.values()))
    for name in first.commands:
        row(name, *(written(each.commands.get(name)) for each in columns.values()))
