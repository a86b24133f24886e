"""Recall on words, minicolumns and LTM cells."""

import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.pulsing import (
    DEFAULT,
    PAPER,
    Permeability,
    Pulse,
    associations,
    predict_next,
    recall_episode,
    recall_minicolumns,
    recall_words,
)
from pulsemem.dynamics.pulsing.episodes import compete
from pulsemem.dynamics.words import split_words

from ..event_queue import FORMULAS
from ..monkeys import SENTENCES
from .learned_network import LearnedNetwork

MONKEYS = LearnedNetwork(SENTENCES)
ERRANDS = [
    "the old miller carried a sack of flour to the market on monday",
    "the young baker carried a sack of sugar to the kitchen",
    "a fox ran to the market on friday and stole a hen",
    "she walked to the kitchen and lit the stove",
]


def learn(*texts, cells=None):
    return LearnedNetwork([text.split() for text in texts], cells)


def text(recall):
    return " ".join(recall.words)


@pytest.mark.parametrize(
    ("cue", "repeats", "answer"),
    [
        ("I have", 1, "i have a monkey"),
        ("Her", 1, "her cat is small and clever"),
        ("His", 1, "his dog is white and sweet"),
        ("My", 1, "my"),
        ("It", 6, "it is very lovely"),
        ("Can I", 1, "can i have a monkey"),
    ],
)
def test_words_reproduce_six_rows_of_table_4_1(cue, repeats, answer):
    assert text(recall_words(MONKEYS, split_words(cue), repeats=repeats)) == answer


@pytest.mark.parametrize(
    ("cue", "repeats", "our_answer"),
    [
        ("My monkey", 5, "my monkey is very small"),
        ("Monkey is", 3, "monkey is very small"),
        ("Cat", 5, "cat is small and clever"),
        ("Dog", 3, "dog is white and sweet"),
        ("My son and his dog", 1, "my son and his dog is white and sweet"),
    ],
)
def test_the_other_cues_of_table_4_1_keep_our_own_answers(cue, repeats, our_answer):
    """These answers differ from the dissertation's. They only guard against unintended changes."""
    assert text(recall_words(MONKEYS, split_words(cue), repeats=repeats)) == our_answer


@pytest.mark.parametrize("mechanisms", [DEFAULT, PAPER])
@pytest.mark.parametrize(
    ("cue", "answer"),
    [
        ("i have", "i have a monkey"),
        ("her", "her cat is small and clever"),
        ("his", "his dog is white and sweet"),
        ("my", "my monkey is lovely"),
        ("my monkey", "my monkey is lovely"),
        ("monkey is", "my monkey is lovely"),
        ("cat", "her cat is small and clever"),
        ("dog", "his dog is white and sweet"),
        ("it", "it learns quickly"),
    ],
)
def test_episodes_give_table_4_2(cue, answer, mechanisms):
    winner, recall = recall_episode(SENTENCES, cue.split(), mechanisms)
    assert text(recall) == " ".join(SENTENCES[winner]) == answer
    assert [pulse.word for pulse in recall.pulses if pulse.cued] == cue.split()


def test_the_shorter_episode_leads_until_the_last_word_as_in_figure_4_3():
    episodes = ["ABCD", "ABC", "BACE", "PYEJ"]
    levels = compete(episodes, "ABCD")
    assert levels[1:].argmax(axis=1).tolist() == [1, 1, 0]
    assert not levels[:, 3].any()
    assert [recall_episode(episodes, cue)[0] for cue in ("ABCD", "ABC", "BAC", "Z", "")] == [0, 1, 2, None, None]
    assert recall_episode([], "A") == (None, ([], []))


@pytest.mark.parametrize("cue", ["hens", "the hens", "the foxes running", "the fridey"])
def test_a_word_that_no_episode_holds_is_heard_as_the_best_ones_nearest(cue):
    episodes = [ERRANDS[2].split(), ["the", "end"]]
    winner, recall = recall_episode(episodes, cue.split())
    assert winner == 0
    assert sum(pulse.cued for pulse in recall.pulses) == len(cue.split())


def test_an_episode_is_replayed_after_the_cue_and_can_be_traced():
    _, recall = recall_episode([["a", "b", "c"]], ["a"], max_words=2, traces=5)
    assert recall.pulses == [Pulse("a", None, 60, True), Pulse("b", None, 80, False)]
    _, recall = recall_episode([["a", "b", "c"]], ["a", "b"], traces=5)
    assert [trace.word for trace in recall.traces] == ["a", "b", "c"]
    assert recall.traces[2].samples[4].activation == pytest.approx(0.815**2 / (1 + 0.815**2) ** 0.5, abs=0.001)


def test_repeating_a_cue_builds_up_the_charge_that_one_presentation_lacks():
    assert text(recall_words(MONKEYS, ["it"])) == "it"
    assert recall_words(MONKEYS, ["it"], repeats=2, max_words=2).pulses == [
        Pulse("it", None, 60, True),
        Pulse("is", None, 80, False),
    ]


DOGS = ["my dog bit him", *["a dog bit me", "my cat purrs"] * 8]
MONKEY_TEXTS = [" ".join(words) for words in SENTENCES]


@pytest.mark.parametrize(
    ("mechanism", "texts", "cue", "with_it", "without"),
    [
        ("inhibition", DOGS, "my dog bit", "him", "me"),
        ("multiplication", MONKEY_TEXTS, "cat", "is small and clever", ""),
        ("threshold_growth", ["we saw birds", "we saw zebras", "birds"], "we saw", "zebras", "birds"),
        ("fan_out", MONKEY_TEXTS, "it is", "", "very lovely"),
        ("delays", MONKEY_TEXTS, "it is", "very lovely", ""),
        ("lateral_inhibition", ["go on home", "go on ahead", "go home"], "go on", "ahead", "home"),
        (
            "sentence_ends",
            ["my old grey cat sat", "our old grey cat sat down"],
            "my old",
            "grey cat sat",
            "grey cat sat down",
        ),
    ],
)
def test_each_mechanism_changes_recall(mechanism, texts, cue, with_it, without):
    network, words = learn(*texts), cue.split()
    for switch, answer in ((True, with_it), (False, without)):
        recall = recall_words(network, words, replace(DEFAULT, **{mechanism: switch}))
        assert recall.words == words + answer.split()


def test_a_grown_threshold_keeps_a_neuron_from_firing_before_its_turn():
    network = learn("we ate hot soup", "we ate cold soup", "we ate thin soup")
    grown = replace(PAPER, fan_out=False)
    assert text(recall_words(network, ["we", "ate"], grown)) == "we ate cold soup"
    assert recall_words(network, ["we", "ate"], replace(grown, threshold_growth=False)).words[2] == "soup"


def test_fatigue_ends_a_cycle_that_otherwise_runs_to_the_limit():
    network = learn("tick tack tock " * 10)
    assert len(recall_words(network, ["tick"], replace(DEFAULT, fatigue=False), max_words=500).words) == 500
    assert 10 < len(recall_words(network, ["tick"], max_words=500).words) < 500


@pytest.mark.parametrize("formula", Permeability)
def test_the_chosen_permeability_sets_the_charge(formula):
    traces = recall_words(MONKEYS, ["it"], replace(DEFAULT, permeability=formula), traces=2).traces
    assert (traces[1].word, traces[1].samples[4].activation) == ("is", pytest.approx(FORMULAS[formula](5, 2)))


@pytest.mark.parametrize("cells", [None, 4])
@pytest.mark.parametrize(
    ("cue", "rest"),
    [
        ("the old miller", "carried a sack of flour to the market on monday"),
        ("baker", "carried a sack of sugar to the kitchen"),
        ("of sugar to", "the kitchen"),
        ("ran to the market", "on friday and stole a hen"),
        ("the young baker dragged a sack", "of sugar to the kitchen"),
        ("the young baker stole a sack", "of sugar to the kitchen"),
        ("the young baker a sack", "of sugar to the kitchen"),
        ("the young baker fox carried a", "sack of sugar to the kitchen"),
        ("the young baker carried hen", "a sack of sugar to the kitchen"),
        ("the old miller and she walked to", "the kitchen and lit the stove"),
    ],
)
def test_minicolumns_pick_up_a_cue_anywhere_despite_slips_and_stop_at_the_end(cue, rest, cells):
    recall = recall_minicolumns(learn(*ERRANDS, cells=cells), cue.split())
    assert [pulse.word for pulse in recall.pulses if not pulse.cued] == rest.split()


def test_a_last_word_that_fits_after_a_missing_one_is_not_taken_for_an_extra_word():
    network = learn("he told us the dreadful news", *["he told us goodbye"] * 2)
    assert text(recall_minicolumns(network, ["he", "told", "us", "dreadful"])) == "he told us dreadful news"


def test_pulses_name_their_cells_and_times_and_an_unknown_word_fires_nothing():
    network = learn("b z", "a b c d e")
    assert recall_minicolumns(network, ["what", "a", "b", "what", "d", "what"]).pulses == [
        Pulse("a", 0, 0, True),
        Pulse("b", 1, 20, True),
        Pulse("d", 0, 60, True),
        Pulse("e", 0, 80, False),
    ]
    assert recall_minicolumns(network, ["a", "b", "z", "d"]).pulses[2] == Pulse("z", None, 40, True)
    assert recall_minicolumns(network, ["what"]) == recall_words(network, []) == ([], [])


def zipf_sentences(count):
    chance = random.Random(1)
    names, weights = [f"w{rank}" for rank in range(800)], [1 / (rank + 1) for rank in range(800)]
    return [chance.choices(names, weights, k=10) for _ in range(count)]


def test_growing_columns_recall_what_the_word_graph_confuses():
    sentences = zipf_sentences(3000)
    network, wrong = LearnedNetwork(sentences), {}
    for recall in (recall_words, recall_minicolumns):
        wrong[recall] = sum(recall(network, words[:6], max_words=10).words != words for words in sentences[::20])
    assert wrong[recall_minicolumns] <= 5 < 30 < wrong[recall_words]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from("abcde"), min_size=1, max_size=9), min_size=1, max_size=8),
    st.lists(st.sampled_from("abcdez"), max_size=10),
    st.sampled_from([None, 1, 2]),
    st.sampled_from([DEFAULT, PAPER]),
    st.integers(1, 15),
)
def test_any_recall_ends_begins_with_its_cue_and_ignores_word_ids(sentences, cue, cells, mechanisms, limit):
    network = LearnedNetwork(sentences, cells)
    renumbered = LearnedNetwork(sentences, cells, {name: 99 - id for name, id in network.ids.items()})
    known = [word for word in cue if word in network.ids][:limit]
    for recall in (recall_words, recall_minicolumns):
        found = recall(network, cue, mechanisms, max_words=limit, repeats=2)
        assert found == recall(renumbered, cue, mechanisms, max_words=limit, repeats=2)
        assert found.words[: len(known)] == known
        assert len(found.words) <= limit
        assert [pulse.at_ms for pulse in found.pulses] == sorted(pulse.at_ms for pulse in found.pulses)
    assert predict_next(network, cue, mechanisms) == predict_next(renumbered, cue, mechanisms)
    assert associations(network, "a", mechanisms, limit=2) == associations(renumbered, "a", mechanisms, limit=2)
