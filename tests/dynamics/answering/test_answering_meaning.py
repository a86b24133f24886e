"""Meaning in the score: agreement with the documented formula."""

import math

import numpy as np
import pytest

from pulsemem.dynamics.answering import Episode, EpisodeIndex, Meaning, Part, Vectors, trust_in

from .single_question import answer


def test_the_charge_follows_the_formula_and_is_lent_to_neighbours():
    index = EpisodeIndex()
    index.add([Episode("one", 0, "chat", "Ada"), Episode("two", 1, "chat"), Episode("three", 2)])
    vectors = Vectors(4)
    vectors.put(range(3), [bytes(vector) for vector in ([8, 6, 0, 0], [3, 9, 3, 1], [1, 9, 3, 3])])
    meaning = Meaning(vectors.nearness(bytes([1, 0, 0, 0]), np.ones(3, bool)), trust=0.5)
    ranking = answer([Part(index, understand=lambda _: meaning)], "zebra", 5)
    drive = 0.5 * 12 * math.log(4 / 0.5) ** 1.25 / 3 * math.exp(4)
    assert (ranking.slots, ranking.scores) == ([0, 1], pytest.approx([0.8 * drive, 0.4 * drive]))
    shares = {part.via: part.charge / drive for part in ranking.matches[1].because()}
    assert shares == pytest.approx({"meaning": 0.3, "neighbour's meaning": 0.1})

    heard = []
    answer([Part(index, understand=heard.append)], "Where is Ada's zebra?", 5)
    assert heard[0].split() == ["Where", "is", "zebra?"]


def test_rare_words_cost_an_english_question_no_trust():
    assert trust_in("Am I lactose intolerant?", 0.5) == 1
    assert [trust_in("Was ist Laktose?", share) for share in (0.5, 0.7, 0.9)] == pytest.approx([0, 0.5, 1])
