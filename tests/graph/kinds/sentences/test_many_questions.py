"""Many questions in one call."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph import BadInputError, SentenceFilter, SentenceInput, TooLargeError, connect, limits

NOW = datetime(2026, 3, 2, tzinfo=UTC)
TURNS = [
    ("Ann", 2024, "My rent is 950."),
    ("Ann", 2026, "My rent is now 1300."),
    ("Bob", 2025, "Where do you live?"),
    ("Ann", 2025, "In Leeds, with my sister Eve."),
    ("Bob", 2025, "Alien was directed by Ridley Scott."),
    *[("Bob", 2025, "The Wi-Fi code is AB-1234.")] * 14,
]
QUESTIONS = [
    "What is my rent?",
    "What was Ann's rent in 2024?",
    "What was my rent before?",
    "Where does Ann live?",
    "Where was the director of Alien born?",
    "What is the latest wifi code?",
    "Who is Eve?",
    "Is it a zebra?",
    "?",
    "小猫",
]


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    with connect(tmp_path_factory.mktemp("many") / "test.db") as store:
        store.memory("theirs").store_sentences(["Ridley Scott was born in South Shields.", "Eve is a nurse."])
        store.memory("ours").store_sentences(
            SentenceInput(text, source=f"chat {year}", speaker=speaker, time=datetime(year, 1, 1, tzinfo=UTC))
            for speaker, year, text in TURNS
        )
        yield store.memory("ours")


@settings(max_examples=40)
@given(
    questions=st.lists(st.sampled_from(QUESTIONS), max_size=6),
    limit=st.sampled_from([1, 3, 20]),
    where=st.sampled_from([None, SentenceFilter(speaker="Ann")]),
    also=st.sampled_from([[], ["theirs"]]),
    per_source=st.sampled_from([None, 1]),
    hops=st.sampled_from([1, 4]),
)
def test_each_answer_is_the_one_that_the_question_gets_alone(ours, questions, **options):
    together = ours.ask_questions(questions, now=NOW, **options)
    alone = [ours.ask(question, now=NOW, **options) for question in questions]
    assert together == alone
    assert [[match.because for match in each.matches] for each in together] == [
        [match.because for match in each.matches] for each in alone
    ]


@pytest.mark.parametrize(
    ("questions", "limit", "error", "message"),
    [
        ("Who?", 10, BadInputError, "questions must be a list, not str"),
        (["Who?", " "], 10, BadInputError, r"questions\[1\] is empty"),
        (["Who?", None], 10, BadInputError, r"questions\[1\] must be a string"),
        ([], 0, BadInputError, "limit must be"),
        (["Who?"] * (limits.QUESTIONS + 1), 1, TooLargeError, "more than 1,000 items"),
        (["Who?"] * 6, limits.RESULTS, TooLargeError, "questions times limit is 60,000"),
        (["x" * limits.TEXT_CHARACTERS] * 26, 1, TooLargeError, "520,000 characters in all"),
    ],
)
def test_a_bad_call_is_refused_with_its_cause(ours, questions, limit, error, message):
    with pytest.raises(error, match=message):
        ours.ask_questions(questions, limit)


def test_answers_stay_whole_after_their_sentences_are_forgotten(memory):
    assert [answer.matches for answer in memory.ask_questions(["Who?", "Why?"])] == [[], []]
    stored = memory.store_sentences(["My rent is 950.", "Biscuit is my dog."])
    answers = memory.ask_questions(["What is my rent?", "Who is Biscuit?"])
    memory.forget_sentences([sentence.id for sentence in stored])
    memory.store_sentences([f"Biscuit ate sock number {number}." for number in range(50)])
    assert [answer.best.sentence for answer in answers] == stored
    for answer in answers:
        assert sum(part.charge for part in answer.best.because) == pytest.approx(answer.best.score)
