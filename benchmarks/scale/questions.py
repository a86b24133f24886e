"""Questions in process beside bm25s and tantivy: time, quality, the cold load, and how they grow."""

import gc
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from multiprocessing import get_context
from statistics import fmean, median, median_low
from typing import NamedTuple
from unittest.mock import patch

import psutil

from pulsemem.dynamics.answering import shortlist, wave
from pulsemem.graph import Memory, connect

from ..questions import CUTOFFS, DEPTH, measure
from .corpus import Question, cues
from .measuring import duration, megabytes, percentile, row, table, take_turns, timed, times
from .rig import STORES, Filled, Rig
from .searchers import STOP_LISTS, Bm25s, Found, Tantivy, searchable
from .servers import peak_bytes

OURS = "pulsemem"

_BATCH = 100
_MANY, _FEW, _WRITES = 1_400, 300, 100
_FIRST = 50
"""The first questions after a load, when nothing is remembered of most of their words."""
_LOADS = 3
"""Up to the usual size, a load and an indexing are the median of so many, taken in turns."""

Ask = Callable[[str], Found]
Timings = dict[str, dict[str, list[float]]]
"""The seconds of each question, by set and engine."""


class Load(NamedTuple):
    """The first answer of a new process."""

    seconds: float
    added_bytes: int
    """How far its peak memory rose."""
    counted_bytes: int
    """What the cache charges to its budget."""


class Costs(NamedTuple):
    question: float
    cue: float
    indexing: float
    """The seconds that bm25s takes."""
    loads: dict[str, Load]


def run(rig: Rig) -> None:
    costs = {size: _at_size(rig, size) for size in rig.sizes}
    headings = (
        "Sentences",
        "Store",
        "First answer",
        "bm25s indexes",
        "Ratio",
        "Peak memory added",
        "The cache's estimate",
    )
    table("The first answer of a new process, from `connect` on. A ratio over 1 is in our favour.", *headings, labels=2)
    for size, cost in costs.items():
        for store, (seconds, *sizes) in cost.loads.items():
            figures = duration(seconds), duration(cost.indexing), times(cost.indexing / seconds)
            row(size, STORES[store], *figures, *map(megabytes, sizes))
    loads = [f"Load, {STORES[store]}" for store in rig.stores]
    table(f"Growth. A question is the mean of the first {_FEW}.", "Sentences", "Data", "Question", "Cue", *loads)
    for (size, small), (larger, large) in pairwise(costs.items()):
        growth = [larger / size, large.question / small.question, large.cue / small.cue]
        growth += [large.loads[store].seconds / small.loads[store].seconds for store in rig.stores]
        row(f"{size:,} to {larger:,}", *map(times, growth))


def _at_size(rig: Rig, size: int) -> Costs:
    sentences, filled = rig.sentences(size), {store: rig.filled(store, size) for store in rig.stores}
    texts = list(map(searchable, sentences))
    indexings, tried = [], defaultdict(list)
    for _ in range(1 if rig.short or size > rig.usual_size else _LOADS):
        began = time.perf_counter()
        peers: dict[str, Bm25s | Tantivy] = {"bm25s": Bm25s(sentences, texts)}
        indexings.append(time.perf_counter() - began)
        for store, each in filled.items():
            tried[store].append(_in_new_process(each))
    indexing, loads = median_low(indexings), {store: median_low(each) for store, each in tried.items()}
    tantivies = {name: Tantivy(sentences, texts, stop_list) for name, stop_list in STOP_LISTS.items()}
    peers |= tantivies

    count = _FEW if rig.short or size > rig.usual_size else _MANY
    real, runs = rig.corpus.questions(size)[:count], cues(sentences, count + _WRITES)
    sets = {"Real": [question.text for question in real], "Cues": runs[:count]}
    embedded = rig.filled("sqlite", size)
    batches = _time_batches(embedded, peers, sets)
    with connect(embedded.location) as store:
        memory = store.memory(embedded.name)
        memory.ask("Loaded?")
        engines = {OURS: partial(_ask, memory)} | {name: peer.ask for name, peer in peers.items()}
        timers = {name: partial(timed, ask) for name, ask in engines.items()}
        timings = {name: take_turns(timers, questions) for name, questions in sets.items()}
        timings[f"First {_FIRST} real"] = {name: seconds[:_FIRST] for name, seconds in timings["Real"].items()}
        if size == rig.usual_size:
            _print_quality(size, engines, real)
            _print_agreement(size, memory, sets)
        write, stock = partial(memory.store_sentence, source="later"), tantivies["tantivy"]
        writing = {OURS: (write, engines[OURS]), "tantivy, reloading": (stock.store, stock.ask_anew)}
        whole: dict[str, list[float]] = {name: [] for name in writing}
        timers = {name: partial(_after_write, *calls, reversed(texts), whole[name]) for name, calls in writing.items()}
        timings["Cues after a write"] = take_turns(timers, runs[count:])
        timings["The same, with the write"] = whole
    _print_timings(f"Questions to {size:,} sentences on SQLite, each asked once", timings)
    _print_timings(f"The same questions in batches of {_BATCH}, as the time a question in each batch", batches)
    return Costs(*(fmean(timings[name][OURS][:_FEW]) for name in sets), indexing, loads)


def _ask(memory: Memory, question: str) -> Found:
    return [(match.sentence.id, match.sentence.text) for match in memory.ask(question, DEPTH).matches]


def _ask_many(memory: Memory, questions: Sequence[str]) -> list[Found]:
    answers = memory.ask_questions(questions, DEPTH)
    return [[(match.sentence.id, match.sentence.text) for match in answer.matches] for answer in answers]


def _time_batches(filled: Filled, peers: dict[str, Bm25s | Tantivy], sets: dict[str, list[str]]) -> Timings:
    """Time batches in turns, on a connection of their own that remembers nothing of the single questions."""
    timings: Timings = {name: defaultdict(list) for name in sets}
    with connect(filled.location) as store:
        memory = store.memory(filled.name)
        memory.ask("Loaded?")
        engines = {OURS: partial(_ask_many, memory)} | {name: peer.ask_many for name, peer in peers.items()}
        for group, questions in sets.items():
            for start in range(0, len(questions), _BATCH):
                batch = questions[start : start + _BATCH]
                for name, ask in engines.items():
                    timings[group][name].append(timed(ask, batch) / len(batch))
    return timings


def _after_write(
    write: Callable[[str], object], ask: Ask, texts: Iterator[str], whole: list[float], question: str
) -> float:
    """Time a question, with all it takes to see the sentence that is stored just before. Note the time of both."""
    writing, asking = timed(write, next(texts)), timed(ask, question)
    whole.append(writing + asking)
    return asking


def _print_timings(subject: str, timings: Timings) -> None:
    title = f"{subject}. A ratio is the peer's time over ours."
    table(title, "Set", "Engine", "Mean", "Median", "p99", "Ratio of means", "Of medians", labels=2)
    for group, engines in timings.items():
        for name, seconds in engines.items():
            spans = map(duration, (fmean(seconds), median(seconds), percentile(seconds, 99)))
            ratios = [times(middle(seconds) / middle(engines[OURS])) * (name != OURS) for middle in (fmean, median)]
            row(group * (name == OURS), name, *spans, *ratios)


def _print_quality(size: int, engines: dict[str, Ask], questions: Sequence[Question]) -> None:
    recalls = [f"Recall@{cutoff}" for cutoff in CUTOFFS]
    table(f"{len(questions):,} real questions to {size:,} sentences, in percent.", "Engine", *recalls, f"MRR@{DEPTH}")
    for name, ask in engines.items():
        rows = [measure(lambda text, ask=ask: _ids(ask(text)), question._asdict()) for question in questions]
        row(name, *(f"{fmean(column):.1f}" for column in zip(*rows, strict=True)))


def _print_agreement(size: int, memory: Memory, sets: dict[str, list[str]]) -> None:
    title = "The shortlist against scoring every sentence that responds, in percent."
    table(title, "Set", "Questions", "The same best match", f"Of the best {DEPTH}, found")
    for name, questions in sets.items():
        asked = questions[-_FEW:]  # Its constants were chosen on the first 350.
        found = [_ids(_ask(memory, question)) for question in asked]
        with (
            patch.object(shortlist, "LEAST_MATCHES", size),
            patch.multiple(wave, COMMON_SHARE=1, SPARED_SHARE=0),
        ):
            exact = [_ids(_ask(memory, question)) for question in asked]
        pairs = [(ours, best) for ours, best in zip(found, exact, strict=True) if best]
        same = fmean(ours[0] == best[0] for ours, best in pairs)
        shared = fmean(len({*ours} & {*best}) / len(best) for ours, best in pairs)
        row(name, len(pairs), f"{100 * same:.1f}", f"{100 * shared:.1f}")


def _ids(found: Found) -> list[str | None]:
    return [label for label, _ in found]


def _in_new_process(filled: Filled) -> Load:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_load, filled).result()


def _load(filled: Filled) -> Load:
    gc.freeze()  # The peers' modules, which a user's process would not hold.
    before, began = psutil.Process().memory_info().rss, time.perf_counter()
    with connect(filled.location) as store:
        store.memory(filled.name).ask("Where did the king go?")
        return Load(time.perf_counter() - began, peak_bytes(psutil.Process()) - before, store.engine.cache.nbytes)
