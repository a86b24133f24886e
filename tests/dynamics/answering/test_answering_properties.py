"""Asking a question: agreement with the plain formula, and independence of history."""

import random
import tracemalloc
from datetime import UTC, datetime
from itertools import accumulate
from zlib import crc32

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.answering import Episode, EpisodeIndex, Meaning, Part, Vectors
from pulsemem.dynamics.answering.search import Search, find_matches, find_scores

from .answering_oracle import Oracle
from .single_question import answer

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


class Zipf:
    """Random text in which a few words are common and most are rare."""

    def __init__(self, seed):
        self.generator = random.Random(seed)
        self.vocabulary = [*WORDS, *(f"w{number}" for number in range(200))]
        self.generator.shuffle(self.vocabulary)
        self.weights = list(accumulate(1 / rank for rank in range(1, len(self.vocabulary) + 1)))

    def text(self, most=6):
        count = self.generator.randint(1, most)
        return " ".join(self.generator.choices(self.vocabulary, cum_weights=self.weights, k=count))

    def episode(self, place):
        source = self.generator.choice([None, f"s{place // 40}", "long"])
        return Episode(self.text(), place, source, self.generator.choice([None, "Ada"]), self.generator.choice(TIMES))


@pytest.mark.parametrize("seed", range(2))
def test_shortlists_of_a_large_memory_do_not_depend_on_history(seed):
    zipf = Zipf(seed)
    generator, text, episode = zipf.generator, zipf.text, zipf.episode
    history = History()
    for size in (6000, 1, 3000, 40, 1, 5000):
        history.store([episode(place) for place in generator.sample(range(14_000), size)])
        history.forget(generator.sample(range(14_000), size // 5 + 1))
    fresh = History(history.live())
    for number in range(90):
        question = text()
        passes = (None, lambda episode: episode.place % 3 == 0, lambda episode: episode.source == "s7")[number % 3]
        assert history.ask(question, 10, passes) == fresh.ask(question, 10, passes)


def vector_of(text):
    return random.Random(crc32(text.encode())).randbytes(8)


def part_of(stored, passes=None, meaning=False):
    """Return a memory to ask. With meaning, questions of an odd length still have none."""
    allowed = passes and np.array([passes(episode) for episode in stored], bool)
    vectors = Vectors(8)
    if meaning and stored:
        vectors.put(range(len(stored)), [vector_of(episode.text) for episode in stored])

    def understand(text):
        nearness = len(text) % 2 == 0 and vectors.nearness(vector_of(text), np.ones(len(stored), bool))
        return Meaning(nearness, 1) if nearness else None

    return Part(History(stored).index, allowed, understand if meaning else None)


def whole(matches):
    return [(each.node, each.score, each.held, each.gains, each.charged(), each.because()) for each in matches]


def assert_batch_changes_nothing(parts, questions, limit):
    searches, allowed = [Search(parts, question) for question in questions], [part.allowed for part in parts]
    alone = [search.matches(limit, allowed) for search in searches]
    assert list(map(whole, find_matches(searches, limit, allowed))) == list(map(whole, alone))
    requests = [
        (search, [match.slot for match in matches if match.part == 0])
        for search, matches in zip(searches, alone, strict=True)
    ]
    scored = [whole([match for match in matches if match.part == 0]) for matches in alone]
    assert list(map(whole, find_scores(requests, 0))) == scored


@quick
@given(
    st.lists(episodes, max_size=20, unique_by=lambda episode: episode.place),
    st.lists(texts, max_size=5),
    st.none() | st.sets(st.integers(0, 24)),
    st.booleans(),
    st.integers(1, 2),
)
def test_a_question_in_a_batch_gets_what_it_gets_alone(stored, questions, barred, meaning, memories):
    passes = None if barred is None else lambda episode: episode.place not in barred
    parts = [part_of(stored[at::memories], passes, meaning) for at in range(memories)]
    assert_batch_changes_nothing(parts, questions, 5)


@pytest.fixture(scope="module")
def large():
    zipf = Zipf(2)
    return part_of([zipf.episode(place) for place in range(5000)], meaning=True)


@pytest.mark.parametrize("filtered", [False, True])
@pytest.mark.parametrize("meaning", [False, True])
def test_a_long_batch_to_a_large_memory_changes_no_answer(large, filtered, meaning):
    zipf = Zipf(2)
    part = Part(large.episodes, np.arange(5000) % 3 == 0 if filtered else None, large.understand if meaning else None)
    assert_batch_changes_nothing([part], [*(zipf.text(9) for _ in range(70)), " ".join(zipf.vocabulary), ""], 10)


def test_the_shortlist_finds_nearly_all_of_the_best(large):
    zipf, found, everything = Zipf(2), [], list(range(5000))
    for _ in range(40):
        search = Search([Part(large.episodes)], zipf.text(9))
        matches = search.matches(10, [None])
        if len(matches) == 10:
            tenth = search.scored(0, everything)[9].score
            found += [match.score >= tenth for match in matches]
    assert sum(found) >= 0.95 * len(found) > 300


def test_a_long_question_does_not_widen_the_arrays_of_the_others(large):
    zipf, parts = Zipf(2), [Part(large.episodes)]
    short, long = [Search(parts, zipf.text()) for _ in range(60)], Search(parts, " ".join(zipf.vocabulary))

    def peak(searches):
        tracemalloc.start()
        try:
            find_matches(searches, 10, [None])
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak([*short, long]) < peak(short) + 2 * peak([long])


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
