"""Listing, configuring, deleting and caching whole memories."""

import pytest

from pulsemem.graph import BadInputError, ConflictError, NotFoundError, Settings, connect
from pulsemem.graph.kinds.sentences.tables import CELL

from ..examples import FRUIT, MONKEY
from .stored import counts, key_of, rows


def test_deleting_a_memory_sweeps_it_and_no_other(store, name):
    ann, anna = store.memory(f"{name}ann"), store.memory(f"{name}anna")
    for memory in (ann, anna):
        memory.store_sentences(MONKEY)
        memory.store_records(FRUIT)
        memory.consolidate()
    key, kept = key_of(store, ann.name), counts(store, key_of(store, anna.name))
    assert (ann.delete(), ann.delete(), ann.info(), ann.ask("monkey").best) == (True, False, None, None)
    ann.store_sentence("A new start.")
    store.sweep()
    assert counts(store, key) == {}
    assert counts(store, key_of(store, anna.name)) == kept
    assert (ann.consolidate().word_count, ann.check(), anna.check()) == (3, [], [])


def test_memories_are_listed_by_name_in_pages(store, name):
    for suffix in ("c", "a", "b#1"):
        store.memory(name + suffix).store_sentence("hello")
    page = store.memories(first=2, after=name)
    assert [(info.name, info.sentence_count) for info in page.items] == [(name + "a", 1), (name + "b#1", 1)]
    assert store.memories(after=page.next).items[0].name == name + "c"


def test_column_size_is_kept_and_fixed_once_sentences_are_stored(store, other, memory):
    assert memory.configure(cells_per_column=2).settings == Settings(cells_per_column=2)
    memory.store_sentences(MONKEY)
    with pytest.raises(ConflictError, match="cellsPerColumn"):
        memory.configure(cells_per_column=None)
    memory.configure(cells_per_column=2, weave=True)
    assert other.memory(memory.name).consolidate().settings == Settings(cells_per_column=2)
    assert {row.index for row in rows(store, memory.name, CELL)} == {0, 1}


def test_bad_settings_and_names_are_refused(store, memory):
    for changes in ({"cells_per_column": 0}, {"cells_per_column": 10**6}, {"weave": None}, {"colour": 1}):
        with pytest.raises(BadInputError):
            memory.configure(**changes)
    with pytest.raises(NotFoundError, match="no memory called"):
        memory.consolidate()
    for name in ("", "x" * 300, "a\x00"):
        with pytest.raises(BadInputError, match="name"):
            store.memory(name)


def test_memories_beyond_the_budget_are_let_go_and_answer_the_same(location, name):
    with connect(location, memory_budget=1) as store:
        memories = [store.memory(f"{name}{number}") for number in range(4)]
        sizes, answers = set(), []
        for memory in memories:
            memory.store_sentences(MONKEY)
            answers.append(memory.ask("small dog"))
            sizes.add(store.engine.cache.nbytes)
        assert len(sizes) == 1
        assert [memory.ask("small dog") for memory in memories] == answers
