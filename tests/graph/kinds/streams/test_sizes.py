"""Input within the limits takes time and memory that fit its size, or is refused before anything is stored."""

import gc
import time
import tracemalloc

import numpy as np
import pytest

from pulsemem.graph import StepInput, TooLargeError, connect

pytestmark = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def labelled(steps, channels):
    table = np.random.default_rng(0).normal(size=(steps, channels)).tolist()
    return [
        StepInput(dict(zip(map(str, range(channels)), row, strict=True)), str(at % 256)) for at, row in enumerate(table)
    ]


def traced(work):
    """Return the bytes that some work keeps, and the most that it held."""
    tracemalloc.start()
    try:
        work()
        gc.collect()
        return tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("classifier", ["EXAMPLES", pytest.param("LINKS", marks=pytest.mark.slow)])
def test_256_labels_on_1024_channels_take_little(memory, classifier):
    memory.configure_stream("wide", classifier=classifier)
    memory.observe("wide", labelled(256, 1))
    steps, started = labelled(100, 1_024), time.process_time()
    assert traced(lambda: memory.observe("wide", steps))[1] < 350e6
    assert time.process_time() - started < 15


@pytest.mark.parametrize(
    ("settings", "first", "cause"),
    [
        ({}, {f"{channel:0256}": 1 for channel in range(100)}, "names"),
        ({}, {str(channel): "x" * 1_000 for channel in range(100)}, "text values"),
        ({"layers": 6, "context": 8, "channels_per_region": 16}, dict.fromkeys(map(str, range(100)), 1), "settings"),
    ],
)
def test_many_empty_steps_cannot_make_a_huge_answer_or_endless_work(memory, settings, first, cause):
    memory.configure_stream("wide", **settings)
    memory.observe("wide", [first])
    with pytest.raises(TooLargeError, match=cause):
        memory.observe("wide", [{}] * 19_000)
    assert memory.stream("wide").steps == 1
    with pytest.raises(TooLargeError, match="horizon"):
        memory.forecast("wide", 2_000)


@pytest.mark.parametrize(("steps", "channels"), [(3, 1), (300, 1), (50, 8)])
def test_the_cache_counts_what_small_streams_hold(location, memory, steps, channels):
    names = [f"s{number}" for number in range(5)]
    for name in names:
        memory.observe(name, [step.values for step in labelled(steps, channels)])
    with connect(location) as restarted:
        again = restarted.memory(memory.name)
        again.history(names.pop())
        before = restarted.engine.cache.nbytes
        held = traced(lambda: [again.history(name, first=1).next for name in names])[0]
        assert 0.8 < (restarted.engine.cache.nbytes - before) / held < 1.3
