"""Input within the limits is answered in time and memory that fit its size, or refused."""

import gc
import time
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest

from pulsemem.graph import TooLargeError
from pulsemem.graph.kinds.records.tables import RecordRow
from pulsemem.graph.kinds.records.values import pack
from pulsemem.graph.kinds.records.view import RecordView

pytestmark = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


@contextmanager
def at_most(seconds, megabytes):
    tracemalloc.start()
    began = time.process_time()
    try:
        yield
        assert time.process_time() - began < seconds
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("shape", [(1_000_000,), (1_000, 1_000), (1, 1_000_000)], ids=str)
def test_the_largest_arrays_are_classified_in_little_time_and_memory(memory, shape):
    random = np.random.default_rng(0)
    patterns = np.repeat([[0, 150], [150, 0]], 500_000, axis=1).astype(np.uint8).reshape(2, *shape)
    records = [{"v": patterns[n % 2] + random.integers(100, size=shape, dtype=np.uint8), "y": n % 2} for n in range(14)]
    memory.store_records(records[:12])
    with at_most(10, 100):
        assert [each.predictions[0].value for each in memory.classify(records[12:], ["y"])] == [0, 1]


@pytest.mark.parametrize(
    "make",
    [lambda n: np.array([[n, 0], [0, 9 - n]]), lambda n: [n] * 32, "kind{}".format, "it is kind{} today".format],
    ids=["images", "vectors", "categories", "texts"],
)
def test_many_wide_attributes_are_classified_in_little_time_and_memory(memory, make):
    records = [{f"a{column}": make(n % 2) for column in range(300)} | {"y": n % 2} for n in range(8)]
    memory.store_records(records)
    with at_most(10, 20):
        assert memory.classify(records[1:2], ["y"])[0].predictions[0].value == 1


def test_a_large_table_that_is_nearly_all_empty_is_refused(memory):
    with pytest.raises(TooLargeError, match="sparse"):
        memory.store_records([{f"a{n % 4_000}": n} for n in range(5_000)])
    assert memory.records().total == 0


def test_a_call_for_too_many_calibrations_or_predictions_is_refused(memory):
    names = [f"a{n:03}" for n in range(300)]
    memory.store_records([dict.fromkeys(names, n + 0.5) for n in range(3)])
    with at_most(10, 100):
        with pytest.raises(TooLargeError, match="need 300 calibrations"):
            memory.classify([{}], names)
        with pytest.raises(TooLargeError, match="1,200,000 predictions"):
            memory.classify([{}] * 4_000, names)
        with pytest.raises(TooLargeError, match="Each set of attributes"):
            memory.classify([{name: 1} for name in names[1:]], names[:1])


@pytest.mark.parametrize(("count", "width"), [(3, 1), (3, 40), (100, 1)])
@pytest.mark.parametrize("make", [float, "kind{}".format, "語 the text number {}".format, lambda n: np.full(5, n / 7)])
def test_nbytes_is_near_what_a_view_holds(location, count, width, make):
    records = [{f"a{column}": make(n % 9) for column in range(width)} | {"y": n % 3} for n in range(count)]

    def loaded():
        view = RecordView()
        view.add([RecordRow(n, f"{n:032}", n, None, *pack(record)) for n, record in enumerate(records)])
        while jobs := view.attempt(records[:1], ["y"])[1]:
            jobs.pop().finish()
        return view

    loaded()  # The libraries' own caches are filled once.
    tracemalloc.start()
    view = loaded()
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert 0.85 * held < view.nbytes < 1.7 * held + 8_000
