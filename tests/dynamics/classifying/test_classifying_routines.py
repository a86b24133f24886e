"""The classifier's fast routines against slow, obvious ones."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.classifying import bags, solving
from pulsemem.dynamics.classifying.arrays import strongest
from pulsemem.dynamics.classifying.bags import BagList, Bags, Postings
from pulsemem.dynamics.classifying.kernel import inhibit
from pulsemem.dynamics.classifying.receptors import mutual_products

COUNTS = st.dictionaries(st.sampled_from([0, 1, 2, 7, 2**31, 2**32 - 1]), st.integers(1, 9))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(0, 2000), st.integers(0, 12), st.integers(1, 500))
def test_the_strongest_are_the_first_of_a_full_sort(count, limit, levels):
    scores = np.random.default_rng(count).integers(0, levels, count)
    expected = sorted(range(count), key=lambda place: (scores[place], place), reverse=True)
    assert strongest(scores, limit).tolist() == expected[:limit]


def bags_of(counts):
    keys, weights = [key for each in counts for key in each], [count for each in counts for count in each.values()]
    return Bags.of(np.array(keys, np.uint32), np.array(weights, np.float32), np.array(list(map(len, counts))))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(COUNTS, min_size=1, max_size=9))
def test_sparse_products_equal_plain_sums(counts):
    expected = [[sum(first[key] * second.get(key, 0) for key in first) for second in counts] for first in counts]
    postings, listed = Postings(), BagList()
    for each in counts:
        postings.add(bags_of([each]))
        listed.add(bags_of([each]))
    assert mutual_products(np.zeros((len(counts), 0)), listed.take(np.arange(len(counts)))).tolist() == expected
    assert [row.tolist() for row in postings.products(bags_of(counts))] == expected


def test_products_of_many_bags_are_the_same_when_computed_in_parts(monkeypatch):
    random = np.random.default_rng(0)
    points = random.integers(1, 9, (300, 300)) * (random.random((300, 300)) < np.geomspace(0.002, 0.5, 300))
    monkeypatch.setattr(bags, "_DENSE_CELLS", 300 * 16)
    halves = [
        bags_of([{key: row[key] for key in keys if row[key]} for row in points]) for keys in np.r_[:290].reshape(2, -1)
    ]
    assert (mutual_products(points[:, 290:], Bags.joined(halves)) == points @ points.T).all()


@pytest.mark.parametrize(("precision", "error"), [(1e-6, 0.1), (0, 1e-6)], ids=["in panels", "exactly"])
def test_inhibition_equals_solving_with_each_record_left_out(precision, error, monkeypatch):
    for name, value in {"_LARGEST_EXACT": 100, "_PANEL": 80, "_BLOCK": 32, "_PRECISE": precision}.items():
        monkeypatch.setattr(solving, name, value)
    random = np.random.default_rng(0)
    places, targets = random.normal(size=201), random.normal(size=(201, 2))
    activity = np.exp(-np.abs(places[:, None] - places))
    ridged = activity + 0.1 * np.eye(201)
    strengths, residuals = inhibit(activity, 0.1, targets)
    assert strengths == pytest.approx(np.linalg.solve(ridged, targets), abs=1e-4)
    for row in (0, 100, 200):
        others = np.delete(np.arange(201), row)
        estimate = activity[row, others] @ np.linalg.solve(ridged[np.ix_(others, others)], targets[others])
        assert residuals[row] == pytest.approx(targets[row] - estimate, rel=error)
