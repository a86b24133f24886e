"""Placement of sentences in minicolumns."""

from collections import Counter, defaultdict
from copy import deepcopy
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.placement import BUSY, CELL_BITS, INDEX_MASK, STRETCH, Column, Wiring, sorted_paths

corpora = st.lists(st.lists(st.integers(0, 5), max_size=9), max_size=14)
sizes = st.sampled_from([None, 1, 3])
quick = settings(derandomize=True, max_examples=60, deadline=None)


def recount(held):
    """The columns and paths that sentences held in these cells leave."""
    columns, paths = defaultdict(Column), defaultdict(set)
    for cell, count in Counter(cell for cells in held for cell in cells).items():
        columns[cell >> CELL_BITS].change(cell & INDEX_MASK, count, 0)
    for source, target in {pair for cells in held for pair in pairwise(cells)}:
        columns[source >> CELL_BITS].change(source & INDEX_MASK, 0, 1)
        paths[source >> CELL_BITS, target >> CELL_BITS].add((source & INDEX_MASK) << CELL_BITS | target & INDEX_MASK)
    return columns, {pair: sorted_paths(each) for pair, each in paths.items()}


def stored(columns, paths):
    return {word: bytes(column) for word, column in columns.items()}, paths


def place_all(sentences, size):
    wiring = Wiring(defaultdict(Column), {})
    return wiring, [wiring.place(words, size) for words in sentences]


def chain(letters, index):
    return [ord(letter) << CELL_BITS | index for letter in letters]


def indices(cells):
    return [cell & INDEX_MASK for cell in cells]


def test_design_example_keeps_the_longest_episode_whole_and_cuts_the_others_back():
    busy_j = [chain("JX", index) for index in range(5) if index != 3] + [chain("J", 3)]
    wiring = Wiring(*recount([chain("ABCD", 1), chain("CDEFG", 2), chain("GHI", 4), *busy_j]))
    assert indices(wiring.place([ord(letter) for letter in "ABCDEFGHIJ"], 5)) == [1, 1, 2, 2, 2, 2, 2, 4, 4, 3]
    assert wiring.paths[ord("B"), ord("C")] == sorted_paths([1 << CELL_BITS | 1, 1 << CELL_BITS | 2])


def test_an_episode_cut_back_to_one_cell_predicts_nothing():
    wiring = Wiring(*recount([chain("AB", 1), chain("BCD", 2)]))
    assert indices(wiring.place([ord(letter) for letter in "ABCD"], 5)) == [0, 2, 2, 2]


def test_of_two_equal_episodes_the_earlier_is_kept():
    wiring = Wiring(*recount([chain("BC", 2), chain("AB", 1)]))
    assert indices(wiring.place([ord(letter) for letter in "ABC"], 5)) == [1, 1, 0]


def test_a_repeated_sentence_reuses_its_cells():
    _, (first, _, again) = place_all([[1, 2, 3, 1, 4], [5, 3, 2], [1, 2, 3, 1, 4]], None)
    assert first == again


def test_a_new_cell_fills_the_hole_that_forgetting_left():
    wiring = Wiring(*recount([chain("AX", 0), chain("AY", 2)]))
    assert indices(wiring.place([ord("A")], 3)) == [1]


def test_columns_grow_with_use_unless_their_size_is_fixed():
    sentences = [[0, word] for word in range(1, 400)]
    assert len(place_all(sentences, 4)[0].columns[0].indices()) == 4
    assert 20 < len(place_all(sentences, None)[0].columns[0].indices()) < 400


def test_growing_columns_share_no_five_cells_in_a_row_between_sentences():
    _, (first, second) = place_all([[*range(11), 20], [*range(11), 21]], None)
    assert [position for position in range(11) if first[position] != second[position]] == [4, 9]


def test_a_busy_cell_is_shared_only_with_its_own_sentence():
    _, (first, *_, last, other) = place_all([[1, 2, 3]] * (BUSY + 1) + [[1, 2, 4]], None)
    assert first == last
    assert not set(first) & set(other)


def test_one_word_repeated_at_length_takes_few_cells():
    wiring, held = place_all([[7] * 2000] * 2, None)
    assert stored(wiring.columns, wiring.paths) == stored(*recount(held))
    assert len(wiring.columns[7].indices()) <= STRETCH


@quick
@given(corpora, sizes)
def test_the_wiring_equals_a_recount_of_the_cells_that_spell_the_sentences(sentences, size):
    wiring, held = place_all(sentences, size)
    assert [[cell >> CELL_BITS for cell in cells] for cells in held] == sentences
    assert stored(wiring.columns, wiring.paths) == stored(*recount(held))


@quick
@given(corpora, sizes)
def test_placement_ignores_batch_cuts_and_word_ids(sentences, size):
    held = []
    for words in sentences:
        columns, paths = recount(held[::-1])
        renamed = [90 - word for word in words]
        adjacent = {pair: paths[pair] for pair in pairwise(renamed) if pair in paths}
        held.append(Wiring({word: columns[word] for word in renamed}, adjacent).place(renamed, size))
    assert list(map(indices, held)) == list(map(indices, place_all(sentences, size)[1]))


@quick
@given(corpora, sizes)
def test_many_paths_are_followed_as_a_few_are(sentences, size):
    expected = place_all(sentences, size)[1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pulsemem.dynamics.placement._FEW_PATHS", 0)
        assert place_all(sentences, size)[1] == expected


@quick
@given(corpora, st.lists(st.integers(0, 5), min_size=1, max_size=7), st.integers(1, 4))
def test_the_longest_stored_run_is_reused(sentences, words, size):
    wiring, _ = place_all(sentences, size)
    before = deepcopy(wiring.paths)
    cells = indices(wiring.place(words, size))

    def longest(choices):
        runs, best = {}, 0
        for position, pair in enumerate(pairwise(words)):
            runs = {
                target: max(
                    (runs.get(s, 0) + 1 for s in choices(position) if s << CELL_BITS | target in before.get(pair, ())),
                    default=0,
                )
                for target in choices(position + 1)
            }
            best = max(best, *runs.values())
        return best

    assert longest(lambda position: [cells[position]]) == longest(
        lambda position: wiring.columns[words[position]].indices()
    )
