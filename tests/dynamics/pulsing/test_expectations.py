"""Prediction, associations and novelty."""

import pytest

from pulsemem.dynamics.pulsing import DEFAULT, PAPER, associations, novelty, predict_next

from ..monkeys import SENTENCES
from .learned_network import LearnedNetwork

MONKEYS = LearnedNetwork(SENTENCES)


@pytest.mark.parametrize("mechanisms", [DEFAULT, PAPER])
def test_the_context_decides_which_word_is_predicted(mechanisms):
    def best(context):
        return predict_next(MONKEYS, context.split(), mechanisms)[0].word

    assert [best("is"), best("his dog is"), best("her cat is")] == ["very", "white", "small"]


def test_predictions_are_shares_of_all_that_ever_followed():
    found = predict_next(MONKEYS, ["my"], limit=10)
    assert [word for word, _ in found] == ["monkey", "daughter", "head", "son"]
    assert sum(weight for _, weight in found) == pytest.approx(1)
    assert predict_next(MONKEYS, ["my"], limit=2) == found[:2]


def test_nothing_is_predicted_after_an_unknown_or_final_word():
    assert predict_next(MONKEYS, ["quokka"]) == predict_next(MONKEYS, ["sweet"]) == predict_next(MONKEYS, []) == []


def test_the_papers_associations_are_its_permeabilities():
    found = associations(MONKEYS, "i", PAPER)
    assert [word for word, _ in found] == ["have", "a", "monkey"]
    assert [weight for _, weight in found] == pytest.approx([1, 0.815, 0.717], abs=0.001)
    assert associations(MONKEYS, "quokka") == associations(MONKEYS, "sweet") == []


def test_default_associations_discount_words_that_follow_everything():
    network = LearnedNetwork([["wolf", "the", "howls"]] + [["the", "end"]] * 9)
    assert [associations(network, "wolf", preset)[0].word for preset in (PAPER, DEFAULT)] == ["the", "howls"]


def test_novelty_rises_from_stored_over_rearranged_to_unknown_words():
    assert novelty(MONKEYS, SENTENCES).score == novelty(MONKEYS, []).score == 0
    found = novelty(MONKEYS, [["my", "dog", "is", "purple"]])
    assert [weight for _, weight in found.words] == pytest.approx([0, 0.5, 0, 1])
    assert found.score == pytest.approx(0.375)
