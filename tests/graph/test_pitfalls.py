"""Faults that users of memory servers report, each looked for before and after a restart."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from pulsemem.graph import Network, SentenceFilter, SentenceInput, TooLargeError, connect

from ..examples import MONKEY
from .stored import rows, word_graph


@pytest.fixture
def both(location, store, memory):
    """Yield the memory as the connection that wrote to it sees it, and then as a new one does."""

    def views():
        yield memory
        with connect(location) as restarted:
            yield restarted.memory(memory.name)

    return views


def texts(memory, where=None):
    return [each.text for each in memory.sentences(where).items]


def test_a_delete_takes_all_that_it_names_and_nothing_else(store, name, memory, both):
    store.memory(name[:-1]).store_sentence("A line of another memory, whose name begins this one's.")
    memory.store_sentences([SentenceInput(f"line {number}", source="log") for number in range(1_001)] + ["kept"])
    memory.forget_sentences(where=SentenceFilter(source="log"))
    store.memory(name[:-1]).delete()
    store.sweep()
    for view in both():
        assert (texts(view), view.ask("line").matches) == (["kept"], [])


def test_a_forgotten_word_is_in_no_answer_recall_association_export_or_node(store, memory, both, tmp_path):
    def known(view):
        store.export_memories(tmp_path / "out.jsonl", [view.name])
        found = [
            view.ask("Who guards the vault?").matches,
            *(view.recall("the vault", network) for network in Network),
            view.associations("vault"),
            view.predict_next("the vault has"),
            (tmp_path / "out.jsonl").read_text(),
            [rows(store, view.name, table) for table in store.engine.backend.tables],
        ]
        return ["quokkas" in str(each).lower() for each in found]

    memory.store_sentences([*MONKEY, SentenceInput("The vault has quokkas", id="q")])
    assert all(known(memory))
    memory.forget_sentences(["q"])
    for view in both():
        assert not any(known(view))


def test_awkward_text_metadata_and_times_keep_their_meaning(memory, both):
    metadata = {"memory": "bob", "id": "x", "room": 4, "a": {"b": [1, "x", None]}, "n": 9223372036854775808}
    early, midnight = map(datetime.fromisoformat, ("2026-03-01T00:15+05:45", "2026-03-01T00:00Z"))
    asked = {
        'Is 3/4" pipe (C++) OK AND?': 'The 3/4" pipe is fine',
        "小猫在哪里": "小猫睡在窗台上",
        "बिल्ली कहाँ है": "बिल्ली खिड़की पर सोती है",
        "cafe\u0301": "Meet me at the café",
        "x" * 9_000: "x" * 9_000,
    }
    memory.store_sentences([*asked.values(), SentenceInput("before", id="mine", time=early, metadata=metadata)])
    memory.update_sentence("mine", text="after")
    memory.store_records([{"max-temp": size, "größe": size, "a`b": f"size {size}"} for size in (1, 9)])
    with pytest.raises(TooLargeError, match="id has 9,000"):
        memory.store_sentence("a", id="x" * 9_000)
    assert memory.consolidate().pending == 0
    for view in both():
        assert {question: view.ask(question).matches[0].sentence.text for question in asked} == asked
        mine = view.sentence("mine")
        assert (mine.memory, mine.text, mine.metadata, mine.time) == (memory.name, "after", metadata, early)
        assert ("after" in texts(view, SentenceFilter(until=midnight)), view.check()) == (True, [])
        assert "after" not in texts(view, SentenceFilter(since=midnight))
        assert view.classify([{"max-temp": 9, "größe": 9}], ["a`b"])[0].predictions[0].value == "size 9"


def test_racing_writers_are_counted_once_and_change_no_other_memorys_scores(store, other, name, memory, both):
    def write(number):
        each = (store, other)[number // 2 % 2]
        if number < 16:
            return each.memory(name).store_sentence("one owl", id="one")
        if number % 2:
            return each.memory(f"{name}-next").store_sentence("fox fox quokka")
        return each.memory(name).store_sentence("red fox" if number % 4 else "fox red")

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(write, range(216)))
    alone = store.memory(f"{name}-alone")
    alone.store_sentences(texts_in_order := [each.text for each in memory.sentences(first=200).items])
    memory.consolidate()
    assert len(texts_in_order) == 101
    assert word_graph(store, name)[0] == {
        "red": (100, 50, 50),
        "fox": (100, 50, 50),
        "one": (1, 1, 0),
        "owl": (1, 0, 1),
    }
    for view in both():
        scores = [[match.score for match in each.ask("fox owl quokka").matches] for each in (view, alone)]
        assert (scores[0], view.ask("quokka").unknown_words) == (scores[1], ["quokka"])
