"""The classifier's fast routines against slow, obvious ones."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.classifying import texts
from pulsemem.dynamics.classifying.arrays import strongest
from pulsemem.dynamics.classifying.kernel import inhibit
from pulsemem.dynamics.classifying.texts import Bag, Postings, mutual_products

COUNTS = st.dictionaries(st.sampled_from([0, 1, 2, 7, 2**31, 2**32 - 1]), st.integers(1, 9))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(0, 2000), st.integers(0, 12), st.integers(1, 500))
def test_the_strongest_are_the_first_of_a_full_sort(count, limit, levels):
    scores = np.random.default_rng(count).integers(0, levels, count)
    expected = sorted(range(count), key=lambda place: (scores[place], place), reverse=True)
    assert strongest(scores, limit).tolist() == expected[:limit]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(COUNTS, min_size=1, max_size=9))
def test_sparse_products_equal_plain_sums(counts):
    bags = [Bag(np.array(list(each), np.uint32), np.array(list(each.values()), np.float32)) for each in counts]
    expected = [[sum(first[key] * second.get(key, 0) for key in first) for second in counts] for first in counts]
    postings = Postings()
    for bag in bags:
        postings.add([bag])
    assert mutual_products(bags).tolist() == expected
    assert [postings.products(bag).tolist() for bag in bags] == expected


def test_products_of_many_bags_are_the_same_when_computed_in_parts(monkeypatch):
    random = np.random.default_rng(0)
    dense = random.integers(1, 9, (200, 300)) * (random.random((200, 300)) < np.geomspace(0.002, 0.5, 300))
    monkeypatch.setattr(texts, "_DENSE_CELLS", 200 * 16)
    bags = [Bag(np.flatnonzero(row).astype(np.uint32), row[row > 0].astype(np.float32)) for row in dense]
    assert (mutual_products(bags) == dense @ dense.T).all()


def test_inhibition_equals_solving_with_each_record_left_out():
    random = np.random.default_rng(0)
    places, targets = random.normal(size=201), random.normal(size=(201, 2))
    activity = np.exp(-np.abs(places[:, None] - places))
    ridged = activity + 0.1 * np.eye(201)
    strengths, residuals = inhibit(activity.copy(), 0.1, targets)
    assert strengths == pytest.approx(np.linalg.solve(ridged, targets))
    for row in (0, 100, 200):
        others = np.delete(np.arange(201), row)
        estimate = activity[row, others] @ np.linalg.solve(ridged[np.ix_(others, others)], targets[others])
        assert residuals[row] == pytest.approx(targets[row] - estimate)
