"""A source is one source, however many commits it takes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph import BadInputError, ConflictError, SentenceFilter, SentenceInput, limits
from pulsemem.graph.engine.gateway import Gateway

BOOK = SentenceFilter(source="book")


@pytest.fixture(autouse=True)
def small_calls(monkeypatch):
    monkeypatch.setattr(limits, "CALL_ITEMS", 10)


def lines(numbers):
    return [SentenceInput(f"Line {number} is here.") for number in numbers]


def held(memory):
    return {each.text: each.id for each in memory.sentences(BOOK, first=500).items}


def after_first_commit(act):
    """Return a progress callback that acts once, between two commits."""
    pending = [act]
    return lambda done, total: pending.pop()() if done and pending else None


def test_a_large_source_is_one_in_filters_listings_passages_and_the_graph(memory):
    memory.learn_sentences("book", lines(range(25)))
    assert [(each.name, each.sentence_count) for each in memory.sources().items] == [("book", 25)]
    assert len(memory.ask("line", per_source=1).matches) == 1
    assert "Line 9 " in str(memory.ask("line 10").matches[0].passage(1, 1))
    memory.consolidate()
    assert memory.check() == []
    assert (memory.forget_sentences(where=BOOK), memory.info().sentence_count) == (25, 0)


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
@settings(max_examples=25)
@given(st.lists(st.lists(st.integers(0, 40), min_size=1, max_size=35, unique=True), min_size=2, max_size=3))
def test_each_edition_is_held_in_order_and_keeps_the_ids_of_the_last(memory, editions):
    for edition in editions:
        before = held(memory)
        memory.learn_sentences("book", lines(edition), progress=lambda *_: memory.store_sentence("Beside it."))
        after = held(memory)
        assert list(after) == [each.text for each in lines(edition)]
        assert all(after[text] == before[text] for text in after.keys() & before.keys())
        assert not memory.learn_sentences("book", lines(edition)).changed
    memory.consolidate()
    assert memory.check() == []


def test_an_interrupted_edition_lacks_no_sentence_and_is_completed(memory):
    def interrupt():
        raise KeyboardInterrupt

    memory.learn_sentences("book", lines(range(1, 30)))
    before = held(memory)
    with pytest.raises(KeyboardInterrupt):
        memory.learn_sentences("book", lines(range(30)), progress=after_first_commit(interrupt))
    assert before.items() < held(memory).items()
    memory.learn_sentences("book", lines(range(30)))
    assert list(held(memory)) == [each.text for each in lines(range(30))]


@pytest.mark.parametrize("act", ["forget_source", "store_sentence", "delete"])
def test_a_write_to_the_source_between_two_commits_does_not_leave_a_mixture(memory, act):
    acts = {
        "forget_source": lambda: memory.forget_source("book"),
        "store_sentence": lambda: memory.store_sentence("An intruder.", source="book"),
        "delete": memory.delete,
    }
    memory.learn_sentences("book", lines(range(25)), progress=after_first_commit(acts[act]))
    assert list(held(memory)) == [each.text for each in lines(range(25))]


def test_a_large_table_is_checked_whole_and_may_change_its_shape(memory):
    with pytest.raises(BadInputError):
        memory.learn_records("table", [{"v": [1.0, float(n)]} for n in range(15)] + [{"v": [1.0, 2.0, 3.0]}])
    assert memory.info() is None
    for width in (2, 3):
        memory.learn_records("table", [{"v": [float(n)] * width} for n in range(25)])
        assert [(each.source, len(each.values["v"])) for each in memory.records().items] == [("table", width)] * 25
    memory.learn_sentences("table", lines(range(25)))
    assert (memory.info().record_count, memory.source_state("table").kind) == (0, "sentences")


def test_a_moved_source_keeps_its_ids_and_order_and_changes_its_digest(memory):
    memory.learn_sentences("draft", lines(range(25)))
    memory.learn_records("table", [{"n": 1}])
    before, state = [each.id for each in memory.sentences().items], memory.source_state("draft")
    with pytest.raises(ConflictError, match="in use"):
        memory.move_source("draft", "table")
    assert (memory.move_source("draft", "book"), memory.source_names()) == (25, ["book", "table"])
    assert (list(held(memory).values()), memory.source_state("draft")) == (before, None)
    assert memory.source_state("book").digest != state.digest


def test_a_move_is_completed_if_the_source_is_written_to_between_two_commits(monkeypatch, other, memory):
    def write(gateway, *arguments):
        result = real(gateway, *arguments)
        intrude(1, 1)
        return result

    memory.learn_sentences("draft", lines(range(25)))
    intrude = after_first_commit(lambda: other.memory(memory.name).store_sentence("One more.", source="draft"))
    real = Gateway.write
    monkeypatch.setattr(Gateway, "write", write)
    assert (memory.move_source("draft", "book"), memory.source_names()) == (26, ["book"])
