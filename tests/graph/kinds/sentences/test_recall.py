"""Recall on the stored graph: what it loads, and that it stays right as the graph changes."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics import pulsing
from pulsemem.graph import (
    BadInputError,
    ConflictError,
    Network,
    Preset,
    SentenceInput,
    TooLargeError,
    UnavailableError,
    connect,
)

from ....dynamics.monkeys import SENTENCES
from ....dynamics.pulsing.learned_network import LearnedNetwork
from ....examples import FRUIT, MONKEY
from ...counting_reads import counting_reads
from ...stored import word_graph


def everything(memory, cue):
    recalls = [memory.recall(cue, network, max_words=8) for network in (Network.WORDS, Network.MINICOLUMNS)]
    return recalls, memory.predict_next(cue), memory.associations(cue.split()[0]), memory.novelty(cue)


def chains(count):
    return [SentenceInput(f"a{number} b{number} c{number}", id=str(number)) for number in range(count)]


@pytest.mark.parametrize(("preset", "mechanisms"), [(Preset.DEFAULT, pulsing.DEFAULT), ("paper", pulsing.PAPER)])
def test_the_stored_graph_recalls_as_the_whole_network_does(store, memory, preset, mechanisms):
    memory.configure(preset=preset)
    memory.store_sentences(MONKEY)
    memory.consolidate()
    whole, before = LearnedNetwork(SENTENCES), word_graph(store, memory.name)
    for cue in ("it", "my monkey", "likes to jump on", "my son and his dog", "zebra"):
        for network, recall in (("words", pulsing.recall_words), ("minicolumns", pulsing.recall_minicolumns)):
            found = memory.recall(cue, network, repeats=3, traces=2)
            assert (found.pulses, found.traces) == recall(whole, cue.split(), mechanisms, repeats=3, traces=2)
        assert memory.predict_next(cue) == pulsing.predict_next(whole, cue.split(), mechanisms)
    assert memory.associations("is") == pulsing.associations(whole, "is", mechanisms)
    assert word_graph(store, memory.name) == before


def test_a_mechanism_switched_by_one_server_takes_part_on_another(memory, other):
    memory.store_sentences(MONKEY)
    assert memory.recall("cat", Network.WORDS).text == "cat is small and clever"
    other.memory(memory.name).configure(multiplication=False)
    assert memory.recall("cat", Network.WORDS).text == "cat"


def test_only_what_fires_is_loaded_and_only_what_changes_is_loaded_again(store, memory):
    memory.store_sentences(chains(30))
    memory.consolidate()
    with counting_reads(store) as reads:
        assert memory.recall("a1 zebra").text == "a1 b1 c1"
    assert sum(reads) < 15
    memory.store_sentence("a2 b2 d2")
    memory.store_records(FRUIT)
    memory.consolidate()
    with counting_reads(store) as reads:
        assert memory.recall("a1").text == "a1 b1 c1"
    assert reads == []


def test_a_warm_recall_asks_the_store_only_for_the_head(store, memory, monkeypatch):
    memory.store_sentences(MONKEY)
    expected = everything(memory, "my zebra is very")
    memory.store_records(FRUIT)
    modes, transaction = [], store.engine.backend.transaction
    monkeypatch.setattr(store.engine.backend, "transaction", lambda mode: modes.append(mode.name) or transaction(mode))
    assert everything(memory, "my zebra is very") == expected
    assert set(modes) == {"READ"}
    assert len(modes) <= 5


WORDS = st.lists(st.sampled_from("abcde"), min_size=1, max_size=6).map(" ".join)


def test_after_any_history_a_warm_server_recalls_as_a_restarted_one(store, other, name, location):
    @settings(max_examples=12 if location.endswith(".db") else 2)
    @given(st.lists(st.tuples(st.sampled_from("sssf"), st.booleans(), WORDS), min_size=3, max_size=6), WORDS)
    def check(steps, cue):
        warm = store.memory(name + secrets.token_hex(4))
        cold, ids = other.memory(warm.name), []
        for action, warm_first, text in steps:
            if action == "f" and ids:
                cold.forget_sentences([ids.pop(0)])
            else:
                ids.append(cold.store_sentence(text).id)
            other.engine.cache.drop(other.engine.loader.head(warm.name).key)
            first, second = (warm, cold) if warm_first else (cold, warm)
            assert everything(first, cue) == everything(second, cue)

    check()


def test_a_subgraph_that_is_behind_is_not_mixed_with_newer_rows(store, memory, other, monkeypatch):
    memory.store_sentence("red fox runs")
    memory.novelty("red")
    stale = store.engine.loader.head(memory.name)
    other.memory(memory.name).store_sentences(["red hen sits"] * 3)
    other.memory(memory.name).consolidate()
    with monkeypatch.context() as patch:  # As if that batch had committed just after the head was read.
        patch.setattr(store.engine.loader, "head", lambda _: stale)
        assert memory.associations("red") == other.memory(memory.name).associations("red")


def test_recalls_beside_writes_each_see_their_own_write(memory, other):
    def write_and_recall(number):
        mine = (memory, other.memory(memory.name))[number % 2]
        mine.store_sentence(f"a{number} b{number}")
        return mine.recall(f"a{number}").text

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write_and_recall, range(16))) == [f"a{number} b{number}" for number in range(16)]


def test_behind_more_than_a_batch_of_sentences_recall_reports_them(store, memory):
    store.engine.backend.batch_size = 200
    memory.store_sentences(chains(12))
    found = memory.recall("a0")
    assert (found.text, found.pending) == ("a0 b0 c0", 7)
    assert (memory.recall("a11").words, memory.recall("a11").text) == ([], "a11 b11 c11")


def test_behind_more_than_a_batch_of_forgets_no_forgotten_word_is_given(store, memory):
    memory.store_sentences(chains(15))
    assert memory.recall("a11").text == "a11 b11 c11"
    store.engine.backend.batch_size = 80
    memory.forget_sentences([str(number) for number in range(14)])
    assert memory.recall("a11", Network.EPISODES).words == []
    for left, read in ((8, memory.recall), (2, memory.predict_next)):
        with pytest.raises(UnavailableError, match=f"{left} to erase"):
            read("a11")
    assert (memory.recall("a11").words, memory.recall("a14").text) == ([], "a14 b14 c14")


def test_a_memory_that_does_not_exist_recalls_nothing(memory):
    memory.store_sentence("red fox runs")
    assert memory.recall("red").words
    memory.delete()
    assert [memory.recall("red", network).words for network in Network] == [[], [], []]
    assert (memory.predict_next("red"), memory.associations("red"), memory.novelty("red").score) == ([], [], 1)
    assert memory.info() is None
    memory.store_sentence("red hen sits")
    assert memory.recall("red").text == "red hen sits"


def test_without_weaving_recall_says_how_to_switch_it_on(memory):
    memory.configure(weave=False)
    memory.store_sentence("red fox runs")
    with pytest.raises(ConflictError, match="weave: true"):
        memory.recall("red")
    assert memory.recall("fox", Network.EPISODES).text == "red fox runs"
    memory.configure(weave=True)
    assert memory.recall("red").text == "red fox runs"


def test_episodes_answer_to_stems_and_leave_out_what_is_superseded(memory):
    memory.store_sentences([*MONKEY, *(SentenceInput(f"I live in {town}.", key="home") for town in ("Rome", "Oslo"))])
    assert memory.recall("jumping", Network.EPISODES).sentence.text == "It can jump very quickly."
    assert memory.recall("live in Rome", Network.EPISODES).text == "i live in oslo"


def test_text_has_no_spaces_in_scripts_without_them_and_novelty_respects_sentences(memory):
    memory.store_sentences(["小猫喜欢鱼。", *MONKEY[:2]])
    assert memory.recall("小猫").text == "小猫喜欢鱼"
    assert memory.novelty(" ".join(MONKEY[:2])).score == 0
    assert memory.recall("?!").words == memory.novelty("?!").words == []


def test_a_key_that_may_only_read_recalls_what_was_just_stored(store, keys, memory):
    memory.store_sentence("red fox runs")
    assert store.caller(keys.create("reader", read=[memory.name])).memory(memory.name).recall("red").pending == 0
    assert memory.info().pending == 0


def test_a_subgraph_stays_within_the_budget(location, name):
    with connect(location, memory_budget=40_000) as store:
        memory = store.memory(name)
        memory.store_sentences(chains(20))
        memory.consolidate()
        before = store.engine.cache.nbytes
        for number in range(20):
            assert len(memory.recall(f"a{number}").words) == 3
            assert 0 < store.engine.cache.nbytes - before < 40_000


def test_bad_input_is_refused(memory):
    for options in ({"cue": " "}, {"network": "cells"}, {"repeats": 0}, {"max_words": 0}, {"traces": -1}):
        with pytest.raises(BadInputError):
            memory.recall(**{"cue": "red"} | options)
    for options in ({"cue": "a " * 251, "repeats": 2}, {"repeats": 21}, {"max_words": 1001}, {"traces": 21}):
        with pytest.raises(TooLargeError):
            memory.recall(**{"cue": "red"} | options)
    with pytest.raises(BadInputError, match="one word"):
        memory.associations("red fox")
    for changes in ({"preset": "best"}, {"permeability": 1}, {"fatigue": "no"}):
        with pytest.raises(BadInputError, match=next(iter(changes))):
            memory.configure(**changes)


def test_a_superseded_sentence_is_not_completed(memory):
    for town in ("Rome", "Rome", "Oslo"):
        memory.store_sentence(f"I live in {town}.", key="home")
        assert [memory.recall("I live in", network).words[-1] for network in Network] == [town.lower()] * 3
    assert [each.word for each in memory.predict_next("I live in")] == ["oslo"]
    assert (memory.associations("rome"), memory.check()) == ([], [])
