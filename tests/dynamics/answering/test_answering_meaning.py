"""Meaning in the score: agreement with the plain cosine and the documented formula."""

import math

import numpy as np
import pytest

from pulsemem.dynamics.answering import Episode, EpisodeIndex, Meaning, Part, Vectors, answer, pack_vector, trust_in


@pytest.mark.parametrize("width", [384, 1536])
def test_nearness_is_the_cosine_and_zero_without_a_live_vector(width):
    asked, *stored = np.random.default_rng(0).normal(0.5, size=(601, width))
    vectors, alive = Vectors(width), np.arange(602) != 7
    vectors.put(range(1, 601), [pack_vector(vector) for vector in stored])
    cosines = [0, *(vector @ asked / np.linalg.norm(vector) / np.linalg.norm(asked) for vector in stored), 0, 0]
    cosines[7] = 0
    assert vectors.nearness(pack_vector(asked), alive) == pytest.approx(cosines, abs=0.003)


def test_the_charge_follows_the_formula_and_is_lent_to_neighbours():
    index = EpisodeIndex()
    index.add([Episode("one", 0, "chat", "Ada"), Episode("two", 1, "chat"), Episode("three", 2)])
    meaning = Meaning(np.array([0.8, 0.3, 0.1, 0]), trust=0.5)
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
