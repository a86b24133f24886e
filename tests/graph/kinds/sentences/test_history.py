"""Questions about the past reach the facts that a key has superseded."""

from datetime import UTC, datetime

import pytest

from pulsemem.graph import SentenceFilter


@pytest.fixture
def homes(memory):
    for year, town in ((2020, "Hull"), (2023, "Leeds"), (2026, "York")):
        memory.store_sentence(f"I live in {town}.", key="home", source=town, time=datetime(year, 1, 1, tzinfo=UTC))
    return memory


@pytest.mark.parametrize(
    ("when", "town"),
    [
        ("before", "Leeds"),
        ("before Leeds", "Hull"),
        ("after Hull", "Leeds"),
        ("after Leeds", "York"),
        ("in 2024", "Leeds"),
    ],
)
def test_a_question_about_the_past_finds_a_superseded_fact(homes, when, town):
    answer = homes.ask(f"Where did I live {when}?")
    assert answer.best.sentence.text == f"I live in {town}."
    assert town in answer.context()


def test_a_superseded_fact_stays_hidden_from_other_questions_and_under_a_filter(homes):
    assert [match.sentence.source for match in homes.ask("Where do I live?").matches] == ["York"]
    answer = homes.ask("Where did I live before?", where=SentenceFilter(source="York"))
    assert "Leeds" not in answer.context()
