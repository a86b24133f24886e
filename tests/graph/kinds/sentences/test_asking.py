"""Chains, current facts, not knowing and the context, through the Python API."""

from datetime import UTC, datetime

import pytest

from pulsemem.graph import BadInputError, ConflictError, SentenceFilter, SentenceInput, TooLargeError

DIRECTOR = "Where was the director of Alien born?"


def on(year, month=1, day=1):
    return datetime(year, month, day, tzinfo=UTC)


def texts(answer):
    return [match.sentence.text for match in answer.matches]


def test_a_chain_answers_straight_after_a_write_and_ends_with_a_forget(memory):
    film = memory.store_sentence("Alien was directed by Ridley Scott.", source="films")
    memory.store_sentences(["Ridley Scott was born in South Shields.", "Tom was born in Leeds."])
    best = memory.ask(DIRECTOR).best
    assert best.sentence.text == "Ridley Scott was born in South Shields."
    assert [(link.sentence, link.name) for link in best.chain] == [(film, "Ridley Scott")]
    assert sum(part.charge for part in best.because) == pytest.approx(best.score)
    assert texts(memory.ask(DIRECTOR, where=SentenceFilter(source="films"))) == [film.text]
    memory.forget_sentences([film.id])
    assert memory.ask(DIRECTOR).best is None


def test_a_chain_follows_titles_and_wiki_links(memory):
    notes = {"Alien.md": "It was directed by [[Ridley Scott|him]].", "Ridley Scott.md": "Born in South Shields."}
    for name, text in notes.items():
        memory.store_text(text, format="markdown", source=name, metadata={"file": name, "tags": ["film"]})
    best = memory.ask(DIRECTOR, where=SentenceFilter(metadata={"tags": "film"})).best
    assert (best.sentence.title, [link.name for link in best.chain]) == ("Ridley Scott", ["Ridley Scott"])


def test_the_newer_by_time_comes_first_and_the_older_names_it(memory):
    new = memory.store_sentence("My rent is now 1300.", time=on(2026))
    old = memory.store_sentence("My rent is 950.", time=on(2024))
    assert [(each.sentence, each.replaced_by) for each in memory.ask("What is my rent?").matches] == [
        (new, None),
        (old, new),
    ]
    assert memory.ask("What was my rent last year?", now=on(2026, 6)).best.sentence == old
    assert memory.ask("What is my rent?", where=SentenceFilter(until=on(2025))).best.replaced_by is None


def test_the_later_time_wins_a_key(memory):
    memory.store_sentence("I live in York.", key="home", time=on(2026))
    assert memory.store_sentence("I live in Hull.", key="home", time=on(2020)).superseded
    assert texts(memory.ask("Where do I live?")) == ["I live in York."]
    assert not memory.store_sentence("I live in Bath.", key="home").superseded
    memory.store_sentence("No key here.")
    assert [each.text for each in memory.sentences(SentenceFilter(has_key=False)).items] == ["No key here."]
    assert memory.consolidate() is not None
    assert memory.check() == []


def test_best_is_none_while_matches_list_what_is_near(memory):
    memory.store_sentence("My phone number is 555-0143.")
    answer = memory.ask("What is Anna's phone number?")
    assert (answer.best, texts(answer)) == (None, ["My phone number is 555-0143."])


def test_the_context_has_each_sentence_once_in_order_with_who_and_when(memory):
    turns = [
        ("may", "Ann", on(2024, 5, 2), "My rent is 950."),
        ("may", "Bob", on(2024, 5, 2), "That is cheap."),
        ("june", "Bob", on(2026, 6, 9), "Any news?"),
        ("june", "Ann", on(2026, 6, 9), "My rent is now 1300."),
    ]
    memory.store_sentences(SentenceInput(text, source=s, speaker=who, time=when) for s, who, when, text in turns)
    answer = memory.ask("What is the rent?")
    assert answer.context() == (
        "[june, 2026-06-09]\nBob: Any news?\nAnn: My rent is now 1300.\n\n"
        "[may, 2024-05-02]\n[replaced] Ann: My rent is 950.\nBob: That is cheap."
    )
    assert answer.matches[0].passage() == "Bob: Any news?\nAnn: My rent is now 1300."
    assert all(0 < len(answer.context(most)) <= most for most in range(1, 140))
    assert answer.context(45) == "[june, 2026-06-09]\nAnn: My rent is now 1300."
    memory.forget_sentences(where=SentenceFilter(source="june"))
    assert "1300" not in answer.context()


def test_a_text_with_an_id_is_stored_once(memory):
    first = memory.store_text("One cat. Two dogs.", id="pets")
    assert [each.id for each in first] == ["pets-1", "pets-2"]
    assert memory.store_text("One cat. Two dogs.", id="pets") == first
    with pytest.raises(ConflictError):
        memory.store_text("Three fish.", id="pets")


@pytest.mark.parametrize("options", [{"hops": 0}, {"hops": 5}, {"now": "today"}, {"now": datetime(2026, 1, 1)}])
def test_a_bad_option_is_named(memory, options):
    with pytest.raises((BadInputError, TooLargeError), match=next(iter(options))):
        memory.ask("What?", **options)
