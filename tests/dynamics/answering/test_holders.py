"""Lists by key hold what a dict of lists would, however their entries are batched."""

import random
from collections import defaultdict

import numpy as np
import pytest

from pulsemem.dynamics.answering import Episode, EpisodeIndex
from pulsemem.dynamics.answering.columns import Column
from pulsemem.dynamics.answering.hashed import HashedHolders, hashed, hashed_entries
from pulsemem.dynamics.answering.holders import LazyHolders


@pytest.mark.parametrize("seed", range(3))
def test_small_and_large_additions_give_the_same_lists(seed):
    chance, keys = random.Random(seed), [f"kéy\0{number}" for number in range(900)]
    lazy, by_hash, expected, slot = LazyHolders(), HashedHolders(), defaultdict(list), 0
    for _ in range(12):
        rows = [chance.sample(keys, chance.randrange(3)) for _ in range(chance.choice([0, 1, 1, 40, 700]))]
        cut = chance.randint(0, len(rows))
        columns = [Column.of(rows[:cut]), Column.of(rows[cut:])]
        columns = [columns[0].joined(columns[1])] if chance.random() < 0.5 else columns
        lazy.extend(columns)
        by_hash.add(*hashed_entries(list(map(hashed, columns)), slot)[::2])
        for row in rows:
            for key in row:
                expected[key].append(slot)
            slot += 1
        for key in chance.sample(keys, 60):
            assert lazy.of(key).tolist() == by_hash.of(key).tolist() == expected[key]
            assert (key in by_hash) == bool(expected[key])


def test_a_compacted_column_keeps_nothing_of_the_rows_taken_out():
    column = Column.of([["kept", "secret"], ["kept"], ["too"]]).taken(np.array([False, True, True])).compacted()
    assert (column.keys(), column.codes.tolist()) == (["kept", "too"], [0, 1])


def test_neighbours_are_the_same_whether_episodes_come_singly_or_together():
    chance = random.Random(0)
    episodes = [Episode("A fox.", place, chance.choice([None, *"abc"])) for place in chance.sample(range(300), 300)]
    singly, together = EpisodeIndex(), EpisodeIndex()
    for episode in episodes:
        singly.add([episode])
    for part in (episodes[:150], episodes[150:290], episodes[290:]):
        together.add(part)
    for index in (singly, together):
        index.remove(range(0, 300, 7))
    live = np.flatnonzero(singly.table.alive)
    assert singly.sources.around(live).tolist() == together.sources.around(live).tolist()
    assert singly.sources.sizes() == together.sources.sizes()
