"""The cache's budget holds only if a view's estimate of its size is near the truth."""

import gc
import tracemalloc

from pulsemem.graph import connect


def test_the_estimate_for_small_memories_is_near_what_they_hold(tmp_path):
    with connect(tmp_path / "test.db") as store:
        first, *others = [store.memory(f"user{number}") for number in range(21)]
        for memory in (first, *others):
            memory.store_sentences(["Anna Berg lives in Oslo.", "She likes tea.", "My rent is 900."])
        first.ask("Where does Anna live?")
        before = store.engine.cache.nbytes
        tracemalloc.start()
        try:
            for memory in others:
                memory.ask("Where does Anna live?")
            gc.collect()
            held = tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()
        assert 0.85 < (store.engine.cache.nbytes - before) / held < 1.5
