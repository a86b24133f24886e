"""Asking several memories as one, and capping the matches of a source."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pulsemem.graph import BadInputError, ForbiddenError, SentenceFilter, SentenceInput, TooLargeError, connect

from .test_sentences import answers

COMPANY = [SentenceInput(text, source="policy") for text in ("Holidays are 25 days.", "Ask your manager first.", "Tea")]
OWN = [SentenceInput("My manager is Helen.", speaker="Ada"), SentenceInput("I took five days of holiday."), "Tea"]


def summary(answer):
    return [(m.sentence.text, m.score, m.because) for m in answer.matches], answer.confidence, answer.unknown_words


@pytest.fixture
def company(store, name, memory):
    shared = store.memory(f"{name}-company")
    shared.store_sentences(COMPANY)
    memory.store_sentences(OWN)
    return shared


def test_scores_equal_those_of_one_memory_holding_both(store, memory, company):
    both = store.memory(f"{memory.name}-both")
    both.store_sentences(COMPANY + OWN)
    for question in ("How many holiday days?", "Who is Ada's managr?", "tea for zebras", "zebras"):
        pooled = memory.ask(question, 4, also=[company.name, memory.name, f"{memory.name}-missing"])
        assert summary(pooled) == summary(both.ask(question, 4))
    assert memory.info().sentence_count == 3


def test_a_tie_in_an_edited_document_falls_as_it_does_without_also(memory):
    for edition in ("One. Two. Six. Red tea.", "Hot tea. One. Two. Six. Red tea."):
        memory.store_text(edition, source="menu", replace=True)
    alone = memory.ask("tea")
    assert alone.matches[0].score == alone.matches[1].score
    assert summary(memory.ask("tea", also=["an-empty-one"])) == summary(alone)


def test_a_match_names_its_memory_and_the_filter_covers_all(store, memory, company):
    best = memory.ask("manager", where=SentenceFilter(source="policy"), also=[company.name]).best
    assert (best.sentence.memory, best.passage(1, 0)) == (
        company.name,
        "Holidays are 25 days.\nAsk your manager first.",
    )
    newcomer = store.memory(f"{memory.name}-new")
    assert answers(newcomer, "holidays", also=[company.name])[0] == "Holidays are 25 days."
    with pytest.raises(BadInputError, match="must be a list"):
        memory.ask("tea", also=company.name)
    with pytest.raises(TooLargeError, match="also"):
        memory.ask("tea", also=map(str, range(17)))


def test_asking_in_opposite_orders_does_not_deadlock(memory, company):
    with ThreadPoolExecutor(4) as pool:
        pairs = [(memory, company), (company, memory)] * 20
        found = pool.map(lambda pair: pair[0].ask("Helen", also=[pair[1].name]).best.sentence.text, pairs, timeout=30)
        assert set(found) == {"My manager is Helen."}


def test_a_key_must_be_able_to_read_every_memory_asked(tmp_path):
    with connect(tmp_path / "keys.db") as store:
        store.memory("secret").store_sentence("tea")
        secret = store.keys.create("ada", read=[], write=["ada"])
        with pytest.raises(ForbiddenError):
            store.caller(secret).memory("ada").ask("tea", also=["secret"])


def test_one_long_article_does_not_fill_the_list(memory):
    memory.store_text(" ".join(f"Printer paper jam {number}." for number in range(200)), source="long")
    memory.store_text("The printer is upstairs. The printer is grey. So is the printer.", source="short")
    memory.store_sentences([f"A printer costs a lot {when}" for when in ("these days", "in town", "to run")])
    matches = memory.ask("printer paper jam", per_source=2).matches
    assert [match.sentence.source for match in matches] == ["long", "long", "short", "short", None, None, None]
    assert matches[:2] == memory.ask("printer paper jam").matches[:2]
    assert [sum(part.charge for part in m.because) for m in matches] == pytest.approx([m.score for m in matches])
    with pytest.raises(BadInputError, match="perSource"):
        memory.ask("printer", per_source=0)
