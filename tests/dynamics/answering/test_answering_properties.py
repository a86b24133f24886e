"""Asking a question: agreement with the plain formula, and independence of history."""

import random
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.answering import Episode, EpisodeIndex, Part, answer
from pulsemem.dynamics.answering.search import Search

from .answering_oracle import Oracle

WORDS = (
    *("the", "is", "my", "when", "how many", "cat", "cats", "dog", "garden", "gardener", "gardenia", "kindergarten"),
    *("gardn", "Ada", "Bob's", "two", "yesterday", "2023", "in May", "小猫", "猫", "แมว", "l’école", "?", "-"),
    *("“Cat,”", "(dog's)", "'tis"),
)
TIMES = (None, datetime(2023, 5, 8, tzinfo=UTC), datetime(2024, 5, 9, tzinfo=UTC))
texts = st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join)
episodes = st.builds(
    Episode,
    texts,
    st.integers(0, 24),
    st.sampled_from([None, "a", "a", "b"]),
    st.sampled_from([None, "Ada", "Bob Cat"]),
    st.sampled_from(TIMES),
    st.sampled_from(["", "", "my garden"]),
    *map(st.just, ((), (), None, 0)),
)
steps = st.tuples(st.lists(episodes, max_size=8, unique_by=lambda episode: episode.place), st.sets(st.integers(0, 24)))
quick = settings(derandomize=True, database=None, deadline=None, max_examples=80)


class History:
    """An index with a record of what is live in it."""

    def __init__(self, episodes=()):
        self.index, self.stored, self.slots = EpisodeIndex(), [], {}
        self.store(episodes)

    def store(self, episodes):
        self.forget([episode.place for episode in episodes])
        self.slots |= {episode.place: slot for slot, episode in enumerate(episodes, len(self.stored))}
        self.stored += episodes
        self.index.add(episodes)

    def forget(self, places):
        self.index.remove([self.slots.pop(place) for place in places if place in self.slots])

    def live(self):
        return [self.stored[slot] for _, slot in sorted(self.slots.items())]

    def ask(self, question, limit, passes=None):
        allowed = passes and np.array([passes(episode) for episode in self.stored], bool)
        ranking = self.index.ask(question, limit, allowed)
        matches = [(self.stored[match.slot].place, match.score) for match in ranking.matches]
        return matches, [match.because() for match in ranking.matches], ranking.unknown_words


@quick
@given(st.lists(episodes, max_size=20, unique_by=lambda episode: episode.place), texts)
def test_scores_follow_the_formula_and_are_explained_in_full(stored, question):
    assume("yesterday" not in question)  # A question's relative dates are tested by example.
    matches, because, _ = History(stored).ask(question, 25)
    assert dict(matches) == pytest.approx(Oracle(stored).scores(question))
    assert matches == sorted(matches, key=lambda match: (-match[1], -match[0]))
    assert [sum(part.charge for part in parts) for parts in because] == pytest.approx([score for _, score in matches])


@quick
@given(st.lists(steps, max_size=5), texts)
def test_every_history_answers_as_a_fresh_index(history_steps, question):
    history = History()
    for stored, forgotten in history_steps:
        history.forget(forgotten)
        history.store(stored)
        assert history.ask(question, 5) == History(history.live()).ask(question, 5)


@quick
@given(st.lists(episodes, max_size=20, unique_by=lambda episode: episode.place), texts, st.sets(st.integers(0, 24)))
def test_a_filter_comes_before_the_limit_and_changes_no_score(stored, question, places):
    history = History(stored)
    expected = [match for match in history.ask(question, 25)[0] if match[0] in places]
    assert history.ask(question, 10, lambda episode: episode.place in places)[0] == expected[:10]


@pytest.mark.parametrize("seed", range(2))
def test_shortlists_of_a_large_memory_do_not_depend_on_history(seed):
    generator = random.Random(seed)
    vocabulary = [*WORDS, *(f"w{number}" for number in range(200))]
    generator.shuffle(vocabulary)
    weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]

    def text():
        return " ".join(generator.choices(vocabulary, weights, k=generator.randint(1, 6)))

    def episode(place):
        source = generator.choice([None, f"s{place // 40}", "long"])
        return Episode(text(), place, source, generator.choice([None, "Ada"]), generator.choice(TIMES))

    history = History()
    for size in (6000, 1, 3000, 40, 1, 5000):
        history.store([episode(place) for place in generator.sample(range(14_000), size)])
        history.forget(generator.sample(range(14_000), size // 5 + 1))
    fresh = History(history.live())
    for number in range(90):
        question = text()
        passes = (None, lambda episode: episode.place % 3 == 0, lambda episode: episode.source == "s7")[number % 3]
        assert history.ask(question, 10, passes) == fresh.ask(question, 10, passes)


def pooled_scores(parts, question, limit):
    """Ask each part beside the others."""
    matches = Search([Part(part.index) for part in parts], question).matches(limit, [None] * len(parts))
    return {parts[match.part].stored[match.slot].place: match.score for match in matches}


@quick
@given(st.lists(episodes, max_size=20, unique_by=lambda episode: episode.place), texts)
def test_pooled_indexes_score_as_one(stored, question):
    parts = [History([episode for episode in stored if episode.source == source]) for source in (None, "a", "b")]
    assert pooled_scores(parts, question, 25) == dict(History(stored).ask(question, 25)[0])


def test_a_term_is_common_by_its_pooled_count():
    stored = [Episode(f"tea w{place % 50}", place, f"s{place // 9}") for place in range(1800)]
    pooled = pooled_scores([History(stored[:900]), History(stored[900:])], "tea w7", 10)
    assert dict(History(stored).ask("tea w7", 10)[0]).items() <= pooled.items()


@quick
@given(st.lists(episodes, max_size=20, unique_by=lambda episode: episode.place), texts, st.integers(1, 4))
def test_a_cap_keeps_the_best_of_each_source(stored, question, limit):
    index, taken, expected = History(stored).index, set(), []
    for slot in answer([Part(index)], question, 25).slots:
        if (source := stored[slot].source or slot) not in taken:
            taken.add(source)
            expected.append(slot)
    assert answer([Part(index)], question, limit, per_source=1).slots[:1] == expected[:1]
    sources = [stored[slot].source or slot for slot in answer([Part(index)], question, limit, per_source=1).slots]
    assert len(sources) == len(set(sources)) >= min(limit, len(expected))
