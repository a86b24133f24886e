"""Vectors: the cosines that are read, and the search for the nearest."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.answering.vectors import LEAST_CANDIDATES, Vectors, cosine, pack_vector

MANY = 3 * LEAST_CANDIDATES


def stored(packed, slots=None):
    vectors = Vectors(len(packed[0]))
    vectors.put(range(len(packed)) if slots is None else slots, packed)
    return vectors


@pytest.fixture(scope="module")
def clustered():
    """Vectors around a few dozen centres, as those of sentences lie around their subjects."""
    chance = np.random.default_rng(0)
    centres = chance.normal(size=(40, 100))
    return [pack_vector(centres[at % 40] + chance.normal(size=100)) for at in range(MANY)]


@pytest.mark.parametrize("width", [100, 384, 1536])
def test_nearness_is_the_cosine_and_zero_without_a_live_vector(width):
    asked, *others = np.random.default_rng(0).normal(0.5, size=(601, width))
    vectors = stored([pack_vector(vector) for vector in others], range(1, 601))
    cosines = [0, 0, *(vector @ asked / np.linalg.norm(vector) / np.linalg.norm(asked) for vector in others), 0]
    cosines[1 + 7] = 0
    nearness = vectors.nearness(pack_vector(asked), np.arange(602) != 7)
    assert nearness[np.arange(-1, 602)] == pytest.approx(cosines, abs=0.003)
    assert nearness.item(1) == nearness[np.array([[1]])] == cosine(pack_vector(others[0]), pack_vector(asked))


def test_nothing_is_near_once_every_vector_is_removed():
    assert stored([b"\1\2"]).nearness(b"\1\2", np.array([False, True])) is None


@settings(max_examples=15)
@given(st.integers(0, MANY - 1), st.sampled_from([1, 2, 50]))
def test_the_scan_of_signs_finds_what_comparing_every_vector_does(clustered, asked, every):
    slots = np.arange(MANY)
    allowed = slots % every == 0
    nearness = stored(clustered).nearness(clustered[asked], np.ones(MANY, bool))
    exact = np.lexsort((slots, nearness[slots] * allowed))[:-11:-1]
    assert nearness.nearest(10, slots, allowed).tolist() == exact.tolist()


def test_the_nearest_do_not_depend_on_slots_or_on_removed_vectors(clustered):
    copies = [*clustered, *[clustered[0]] * MANY]
    places = np.arange(len(copies))
    shuffled = np.random.default_rng(1).permutation(len(copies) + MANY)
    alive = shuffled < len(copies)
    plain = stored(copies).nearness(clustered[0], np.ones(len(copies), bool))
    worn = stored([copies[place] if place < len(copies) else clustered[0] for place in shuffled])
    found = worn.nearness(clustered[0], alive).nearest(5, shuffled)
    assert shuffled[found].tolist() == plain.nearest(5, places).tolist() == places[:-6:-1].tolist()
