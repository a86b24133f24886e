"""Weaving in batches: the graph does not depend on their sizes, or on what a builder has cached."""

import secrets

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph import SentenceInput, connect, limits
from pulsemem.graph.engine.batch_sizer import BatchSizer
from pulsemem.graph.kinds.sentences.tables import ASSOCIATES, CELL_AXON, HOLDS, PREDICTS, WORD, WORD_AXON
from pulsemem.graph.kinds.sentences.weaving import axons, spelling
from pulsemem.graph.stores.backend import Mode

from ....examples import MONKEY
from ...stored import counts, key_of, placement, rows, synapses


@pytest.fixture
def small_axons(monkeypatch):
    """A neuron's own node holds so little that a few sentences fill several parts."""
    monkeypatch.setattr(axons, "AXON_BYTES", 8)


def test_batches_grow_until_someone_writes_and_then_stay_small():
    sizer = BatchSizer()
    revisions = [{"a": 1, "b": 7}, {"a": 1}, {"a": 1}, {"a": 1}, {"a": 1, "b": 8}, {"a": 1}]
    assert [sizer.next_size(each, 10, 100) for each in revisions] == [10, 40, 100, 100, 10, 10]


def test_growing_batches_and_a_builder_that_is_over_budget_weave_the_same_graph(location, store, name, small_axons):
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
    for table in (ASSOCIATES, PREDICTS):
        assert rows(store, name, table) == rows(store, f"{name}-2", table)
    for tables in (axons.WORD_AXONS, axons.CELL_AXONS):
        assert synapses(store, name, tables) == synapses(store, f"{name}-2", tables)
    assert [store.memory(each.name).check() for each in memories] == [[], []]


def test_a_new_builder_keeps_only_what_one_sentence_touches(store, other, name):
    store.memory(name).store_sentences([f"a{number} b{number} c{number}" for number in range(500)])
    store.memory(name).consolidate()
    other.memory(name).store_sentence("a1 b2 c3")
    other.engine.consolidator.take_turn(name)
    assert other.engine.cache.nbytes < store.engine.cache.nbytes / 50
    assert other.memory(name).check() == []


def test_axons_stay_exact_through_any_history_and_leave_nothing_behind(store, other, name, location, small_axons):
    texts = st.lists(st.sampled_from("abcd"), min_size=1, max_size=8).map(" ".join)

    @settings(max_examples=15 if location.endswith(".db") else 2, derandomize=True, deadline=None)
    @given(st.lists(st.tuples(st.booleans(), st.none() | texts), min_size=5, max_size=12), st.sampled_from([None, 2]))
    def check(steps, cells_per_column):
        memory, ids = store.memory(name + secrets.token_hex(4)), []
        memory.configure(cells_per_column=cells_per_column)
        for elsewhere, text in steps:
            if text is None and ids:
                memory.forget_sentences([ids.pop(0)])
            else:
                ids.append(memory.store_sentence(text or "a b a b a b").id)
            (other if elsewhere else store).memory(memory.name).consolidate()
        assert memory.check() == []
        memory.forget_sentences(ids)
        memory.consolidate()
        assert set(counts(store, key_of(store, memory.name))) == {"Change"}

    check()


def test_a_word_has_few_parts_however_many_batches_add_to_it(store, memory, small_axons):
    for number in range(15):
        memory.store_sentence(f"the {number} b c d e")
        memory.consolidate()
    (the,) = (row for row in rows(store, memory.name, WORD) if row.name == "the")
    assert sum(row.number >> 6 == the.number for row in rows(store, memory.name, WORD_AXON)) == 4


@pytest.mark.parametrize("table", [WORD_AXON, CELL_AXON])
def test_check_finds_a_part_that_is_wrong_or_missing(store, memory, table, small_axons):
    memory.store_sentences(MONKEY)
    memory.consolidate()
    key, first = key_of(store, memory.name), rows(store, memory.name, table)[0]
    store.engine.backend.run(Mode.WRITE, lambda tx: tx.update(table, key, [first._replace(synapses=b"\1\1")]))
    assert "other synapses than the recount" in str(memory.check())
    store.engine.backend.run(Mode.WRITE, lambda tx: tx.delete(key, {table: [first.number]}))
    assert "cannot be read" in str(memory.check())


def test_only_the_first_words_of_a_very_long_sentence_are_woven(store, memory, monkeypatch):
    monkeypatch.setattr(spelling, "MOST_WOVEN_WORDS", 10)
    memory.store_sentence("㍿" * 10)  # Each of these normalises to four words.
    memory.consolidate()
    assert (len(rows(store, memory.name, HOLDS)), memory.check()) == (10, [])


@pytest.mark.slow
def test_the_longest_sentence_of_distinct_words_is_woven_and_forgotten(store, memory):
    text = "".join(chr(0x4E00 + number) for number in range(limits.TEXT_CHARACTERS))
    memory.store_sentences([SentenceInput(text, id="long")])
    assert memory.consolidate().word_count == spelling.MOST_WOVEN_WORDS
    assert memory.recall(text[4000:4003], max_words=9).text == text[4000:4009]
    assert memory.recall(text[-9:], "episodes").sentence.id == "long"
    memory.forget_sentences(["long"])
    memory.consolidate()
    assert set(counts(store, key_of(store, memory.name))) == {"Change"}
