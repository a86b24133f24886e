"""What a builder keeps from batch to batch, and how large the batches are."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pulsemem.graph import connect
from pulsemem.graph.engine.batch_sizer import BatchSizer
from pulsemem.graph.kinds.sentences.tables import ASSOCIATES, CELL, PREDICTS, WORD
from pulsemem.graph.kinds.sentences.weaving.totals import Counts

from ....examples import MONKEY
from ...stored import placement, rows

KEYS = [*range(30), 2**62]
COUNT = st.sampled_from([0, 1, 255, 256, 70_000, 2**40])


@given(st.lists(st.dictionaries(st.sampled_from(KEYS), st.tuples(COUNT, COUNT), max_size=12), max_size=8))
def test_counts_hold_what_a_dictionary_would(steps):
    counts, model = Counts(2), {}
    for step in steps:
        counts.put(np.array(list(step), np.int64), np.array(list(step.values()), np.int64).reshape(-1, 2))
        model |= step
        found, missing = counts.get(np.array(KEYS))
        assert list(map(tuple, found.tolist())) == [model.get(key, (0, 0)) for key in KEYS]
        assert (missing.tolist(), len(counts)) == ([key not in model for key in KEYS], len(model))


def test_batches_grow_until_someone_writes_and_then_stay_small():
    pace = BatchSizer()
    revisions = [{"a": 1, "b": 7}, {"a": 1}, {"a": 1}, {"a": 1}, {"a": 1, "b": 8}, {"a": 1}]
    assert [pace.next_size(each, 10, 100) for each in revisions] == [10, 40, 100, 100, 10, 10]


def test_growing_batches_and_a_loom_that_is_over_budget_weave_the_same_graph(location, store, name):
    store.engine.backend.batch_size = 150
    with connect(location, memory_budget=1_000) as forgetful:
        forgetful.engine.backend.batch_size = 150
        memories = store.memory(name), forgetful.memory(f"{name}-2")
        for memory in memories:
            memory.store_sentences(MONKEY * 2)
            memory.consolidate()
    grown, small = (store.engine.loader.head(memory.name).weave.batches for memory in memories)
    assert grown < small
    assert placement(store, name) == placement(store, f"{name}-2")
    for table in (WORD, CELL, ASSOCIATES, PREDICTS):
        assert sorted(rows(store, name, table)) == sorted(rows(store, f"{name}-2", table))
    assert store.memory(name).check() == []


def test_a_new_builder_keeps_only_what_one_sentence_touches(store, other, name):
    store.memory(name).store_sentences([f"a{number} b{number} c{number}" for number in range(500)])
    store.memory(name).consolidate()
    other.memory(name).store_sentence("a1 b2 c3")
    other.engine.consolidator.take_turn(name)
    assert other.engine.cache.nbytes < store.engine.cache.nbytes / 50
    assert other.memory(name).check() == []
