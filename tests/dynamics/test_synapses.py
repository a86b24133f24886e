"""Counting the synapses that sequences leave."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.synapses import WINDOW, GapCounts, count_sequences, efficiency


def rows(sequences):
    sources, targets, gaps = count_sequences(sequences)[1].synapses()
    return list(zip(zip(sources.tolist(), targets.tolist(), strict=True), gaps.tolist(), strict=True))


def test_a_neuron_is_linked_to_the_next_five_only():
    assert [target for (source, target), _ in rows([range(8)]) if source == 0] == [1, 2, 3, 4, 5]


def test_no_synapse_crosses_from_one_sequence_to_the_next():
    assert rows([[1, 2], [], [3], [1, 2]]) == [((1, 2), [2, 0, 0, 0, 0])]


def test_neurons_count_their_activations_starts_and_ends():
    numbers, counts = count_sequences([[7, 2, 7], [], [2], [7, 9]])[0]
    assert (numbers.tolist(), counts.tolist()) == ([2, 7, 9], [[2, 1, 1], [3, 2, 1], [1, 0, 1]])


def test_efficiency_falls_with_the_gap_and_adds_up():
    assert efficiency(np.eye(WINDOW, dtype=np.int64)) == pytest.approx([1, 0.77, 0.61, 0.48, 0.39], abs=0.005)
    assert efficiency(np.array([[2, 1, 0, 0, 0]])) == pytest.approx([2.77], abs=0.005)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from([0, 1, 2, 70_000, 2**50]), max_size=9), max_size=6))
def test_counts_equal_those_of_a_plain_loop(sequences):
    expected = defaultdict(lambda: [0] * WINDOW)
    for sequence in sequences:
        for position, source in enumerate(sequence):
            for gap, target in enumerate(sequence[position + 1 : position + 1 + WINDOW]):
                expected[source, target][gap] += 1
    assert rows(sequences) == sorted(expected.items())


CORPORA = st.lists(st.lists(st.sampled_from([0, 1, 200, 65_535, 70_000, 2**44]), max_size=9), max_size=6)


@settings(derandomize=True, deadline=None)
@given(CORPORA, CORPORA, st.sampled_from([0, 16]))
def test_packed_counts_are_added_by_joining_their_bytes_and_subtracted_exactly(first, second, index_bits):
    (neurons, both), (_, some), (_, others) = map(count_sequences, (first + second, first, second))
    parts = zip(some.pack(neurons.numbers, index_bits), others.pack(neurons.numbers, index_bits), strict=True)
    joined = GapCounts.unpack(neurons.numbers, [a + b for a, b in parts], index_bits)
    assert np.array_equal(joined.summed(), both)
    assert np.array_equal(joined.minus(others), some)
