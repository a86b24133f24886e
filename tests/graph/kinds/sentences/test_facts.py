"""Facts that change: a key's latest sentence supersedes the earlier ones."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pulsemem.graph import BadInputError, ConflictError, SentenceFilter, SentenceInput
from pulsemem.graph.kinds.sentences.tables import EPISODE

from ...stored import rows
from .test_sentences import answers

WHERE = "Where do I live?"
WITH_HISTORY = SentenceFilter(include_superseded=True)


def history(memory):
    return [(each.text, each.superseded) for each in memory.sentences(SentenceFilter(key="home")).items]


def test_only_the_latest_answers_and_forgetting_it_brings_nothing_back(memory, other):
    leeds = memory.store_sentence("I live in Leeds", key="home", source="chat")
    york = memory.store_sentence("I live in York", key="home", source="chat")
    for each in (memory, other.memory(memory.name)):
        assert answers(each, WHERE) == ["I live in York"]
        assert each.ask(WHERE).best.passage() == "I live in York"
        assert history(each) == [("I live in Leeds", True), ("I live in York", False)]
        assert each.ask(WHERE, where=WITH_HISTORY).matches[0] == each.ask(WHERE).best
        assert answers(each, "Leeds", where=WITH_HISTORY)[0] == "I live in Leeds"
    memory.forget_sentences([york.id])
    memory.update_sentence(leeds.id, text="I live in LEEDS")
    memory.consolidate()
    assert (answers(memory, WHERE), history(memory), memory.check()) == ([], [("I live in LEEDS", True)], [])
    with pytest.raises(BadInputError, match="not empty"):
        memory.forget_sentences(where=WITH_HISTORY)
    assert memory.forget_sentences(where=SentenceFilter(key="home")) == 1


def test_the_last_of_one_call_wins_and_a_repeated_write_supersedes_nothing(memory):
    homes = [SentenceInput(f"I live in {town}", id=town, key="home") for town in ("Leeds", "York")]
    stored = memory.store_sentences([*homes, homes[0]])
    assert [each.superseded for each in stored] == [True, False, True]
    assert memory.store_sentences(homes[:1]) == stored[:1]
    assert answers(memory, WHERE) == ["I live in York"]
    with pytest.raises(ConflictError):
        memory.store_sentence("I live in York", id="York", key="work")


def test_racing_writers_leave_one_holder_and_one_entry_in_the_index(store, memory, other):
    writers = [memory, other.memory(memory.name)] * 8
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda writer: writer.store_sentence("I live here", key="home"), writers))
    assert [superseded for _, superseded in history(memory)] == [True] * 15 + [False]
    assert sum(row.current == "home" for row in rows(store, memory.name, EPISODE)) == 1
