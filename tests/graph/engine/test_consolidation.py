"""Weaving sentences into the graph, subtracting them again, and proving the result."""

import secrets
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph import SentenceFilter, SentenceInput, connect
from pulsemem.graph.engine.system_tables import MEMORY, ROOT
from pulsemem.graph.kinds.sentences.tables import ASSOCIATES, CELL, EPISODE, HOLDS, IN_COLUMN, NEXT, PREDICTS, WORD
from pulsemem.graph.stores.backend import Mode

from ...examples import MONKEY
from ..stored import counts, key_of, next_links, placement, rows, word_graph


def plain_count(texts):
    """The word graph, counted the slow and obvious way."""
    sentences = [text.lower().rstrip(".").split() for text in texts]
    synapses = {}
    for words in sentences:
        for at, word in enumerate(words):
            for gap, later in enumerate(words[at + 1 : at + 6]):
                synapses.setdefault((word, later), [0] * 5)[gap] += 1
    uses = Counter(word for words in sentences for word in words)
    starts, ends = (Counter(words[end] for words in sentences if words) for end in (0, -1))
    return {word: (uses[word], starts[word], ends[word]) for word in uses}, synapses


def test_consolidation_stores_the_counts(store, memory):
    memory.store_sentences(MONKEY)
    assert (memory.info().pending, memory.info().word_count) == (12, 0)
    info = memory.consolidate()
    assert word_graph(store, memory.name) == plain_count(MONKEY)
    assert (info.pending, info.word_count, memory.check()) == (0, len(plain_count(MONKEY)[0]), [])
    assert memory.name not in store.engine.consolidator.backlog()


@pytest.mark.slow_on_neo4j
def test_placement_does_not_depend_on_batches_or_on_who_weaves(store, other, name):
    whole = store.memory(name)
    whole.store_sentences(MONKEY * 2)
    whole.consolidate()
    for number, text in enumerate(MONKEY * 2):
        piecemeal = (other if number % 6 == 5 else store).memory(f"{name}-2")
        piecemeal.store_sentence(text)
        if number % 2:
            piecemeal.consolidate()
    assert placement(store, f"{name}-2") == placement(store, name)


TEXT = st.lists(st.sampled_from("abcd"), max_size=8).map(lambda words: " ".join(words) + ".")
ID, SOURCE = st.sampled_from("123456"), st.sampled_from([None, "x", "y"])
STEP = st.tuples(st.sampled_from(["put", "put", "put", "forget", "forget source", "turn"]), ID, TEXT, SOURCE)


@pytest.mark.slow_on_neo4j
def test_any_history_leaves_the_graph_and_answers_of_a_memory_that_holds_only_what_is_left(store, other, name):
    store.engine.backend.batch_size = 120

    @settings(max_examples=60 if store.engine.backend.single_writer else 8)
    @given(st.lists(STEP, min_size=8, max_size=25), st.sampled_from([None, 1, 2]))
    def check(steps, cells_per_column):
        memory, model = store.memory(f"{name}-{secrets.token_hex(4)}"), {}
        memory.configure(cells_per_column=cells_per_column)
        for action, id, text, source in steps:
            if action == "put":
                write = memory.update_sentence if id in model else memory.store_sentence
                write(id=id, text=text, source=source)
                model[id] = SentenceInput(text, id, source)
            elif action == "forget":
                assert memory.forget_sentences([id]) == (model.pop(id, None) is not None)
            elif action == "forget source":
                memory.forget_sentences(where=SentenceFilter(source="x"))
                model = {id: each for id, each in model.items() if each.source != "x"}
            else:
                store.engine.consolidator.take_turn(memory.name)
            assert [each.id for each in memory.sentences().items] == list(model)
        assert memory.check() == []
        memory.consolidate()
        assert memory.check() == []
        assert word_graph(store, memory.name) == plain_count(each.text for each in model.values())
        assert other.memory(memory.name).ask("a b c") == memory.ask("a b c")

    check()


def test_a_forget_leaves_no_residue_and_later_sentences_keep_their_cells(store, memory):
    memory.store_sentences([SentenceInput("Quokkas guard my monkey", id="q"), *MONKEY])
    memory.consolidate()
    before = placement(store, memory.name)
    memory.forget_sentences(["q"])
    memory.consolidate()
    assert placement(store, memory.name) == before[4:]
    for table in (EPISODE, WORD, CELL):
        assert "quokkas" not in str(rows(store, memory.name, table)).lower()
    memory.forget_sentences([each.id for each in memory.sentences().items])
    memory.consolidate()
    assert set(counts(store, key_of(store, memory.name))) == {"Change"}


def test_next_links_follow_the_source_through_updates_and_forgets(store, memory):
    memory.store_sentences([SentenceInput(letter, id=letter, source="s") for letter in "abcd"] + ["alone"])
    memory.consolidate()
    memory.update_sentence("b", text="B")
    memory.forget_sentences(["c"])
    memory.store_sentence("e", source="s")
    memory.consolidate()
    assert next_links(store, memory.name) == [("B", "d"), ("a", "B"), ("d", "e")]


def test_racing_consolidators_count_nothing_twice(location, store, memory):
    memory.store_sentences(MONKEY * 4)

    def consolidate(_):
        with connect(location) as rival:
            rival.engine.backend.batch_size = 300
            rival.memory(memory.name).consolidate()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(consolidate, range(3)))
    assert word_graph(store, memory.name) == plain_count(MONKEY * 4)
    assert memory.check() == []


def test_a_very_long_word_does_not_stop_consolidation(memory):
    memory.store_sentence("é" * 9000 + " again")
    assert (memory.consolidate().word_count, memory.check()) == (2, [])


def test_without_weaving_only_episodes_are_kept_until_it_is_switched_on(store, memory):
    memory.configure(weave=False)
    memory.forget_sentences([memory.store_sentences(MONKEY)[0].id])
    assert memory.consolidate().pending == 0
    assert counts(store, key_of(store, memory.name)) == {"Episode": 11, "Change": 3}
    assert memory.configure(weave=True).pending > 0
    memory.consolidate()
    assert word_graph(store, memory.name) == plain_count(MONKEY[1:])


def test_closing_finishes_forgets_and_weaves_nothing(location, store, memory):
    with connect(location) as brief:
        brief.memory(memory.name).store_sentences([SentenceInput("secret", id="s"), "public"])
        brief.memory(memory.name).forget_sentences(["s"])
    assert [row.name for row in rows(store, memory.name, EPISODE)] == ["public"]
    assert memory.info().word_count == 0


DAMAGE = {
    "Word": lambda tx, key, first: tx.update(WORD, key, [first(WORD)._replace(activations=99)]),
    "Cell": lambda tx, key, first: tx.update(CELL, key, [first(CELL)._replace(successors=99)]),
    "ASSOCIATES": lambda tx, key, first: tx.update(ASSOCIATES, key, [first(ASSOCIATES)._replace(paths=bytes(8))]),
    "PREDICTS": lambda tx, key, first: tx.delete(key, {PREDICTS: [first(PREDICTS)]}),
    "IN_COLUMN": lambda tx, key, first: tx.delete(key, {IN_COLUMN: [first(IN_COLUMN)]}),
    "NEXT": lambda tx, key, first: tx.create(NEXT, key, [NEXT.row(12, 1)]),
    "HOLDS": lambda tx, key, first: tx.update(EPISODE, key, [first(EPISODE)._replace(name="I have a dog.")]),
    "Episode: one": lambda tx, key, first: tx.update(EPISODE, key, [first(EPISODE)._replace(time="noon")]),
    "Episode: 13": lambda tx, key, first: tx.create(EPISODE, key, [first(EPISODE)._replace(serial=13)]),
    "Episode": lambda tx, key, first: tx.delete(key, {NEXT: [(11, 12)], EPISODE: [12]}),
}


@pytest.mark.parametrize("part", DAMAGE)
def test_check_finds_damage_to_each_part(store, memory, part):
    memory.store_sentences([SentenceInput(text, source="s") for text in MONKEY])
    memory.consolidate()
    assert rows(store, memory.name, HOLDS)
    key = key_of(store, memory.name)
    store.engine.backend.run(
        Mode.WRITE, lambda tx: DAMAGE[part](tx, key, lambda table: rows(store, memory.name, table)[0])
    )
    assert any(fault.startswith(part) for fault in memory.check())


def test_check_finds_a_memory_that_has_lost_its_node(store, memory):
    memory.store_sentence("red fox")
    node = store.engine.loader.head(memory.name).memory
    store.engine.backend.run(Mode.WRITE, lambda tx: tx.delete(ROOT, {MEMORY: [memory.name]}))
    (orphan,) = store.orphans()
    assert (orphan.name, orphan.check()) == (memory.name, ["Memory: the node that owns this data is missing."])
    store.engine.backend.run(Mode.WRITE, lambda tx: tx.create(MEMORY, ROOT, [node]))
    assert memory.check() == []


def test_check_neither_blocks_nor_faults_a_memory_that_is_deleted_and_made_again(other, memory):
    def churn():
        for _ in range(20):
            memory.store_sentence("red fox")
            memory.delete()

    with ThreadPoolExecutor(1) as pool:
        churning = pool.submit(churn)
        while not churning.done():
            assert other.memory(memory.name).check() == []
        churning.result()
