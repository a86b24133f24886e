"""Writes under concurrency and failure, and other connections catching up with them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from pulsemem.graph import ConflictError, SentenceFilter, SentenceInput, UnavailableError, connect
from pulsemem.graph.engine import consolidation
from pulsemem.graph.engine.system_tables import CHANGE
from pulsemem.graph.errors import TransientError
from pulsemem.graph.stores.backend import Mode

from ...examples import MONKEY
from ..stored import rows, word_graph


def fail_next_write(monkeypatch, store, error, committed):
    """Let the next write really run, and fail just before or just after its commit."""
    backend, armed = store.engine.backend, [error]
    real, real_write_if = backend.transaction, backend.write_if

    @contextmanager
    def transaction(mode):
        failure = armed.pop() if armed and mode is Mode.WRITE else None
        with real(mode) as tx:
            yield tx
            if failure and not committed:
                raise failure
        if failure:
            raise failure

    def write_if(*arguments):
        if not armed:
            return real_write_if(*arguments)
        failure = armed.pop()
        if committed:
            real_write_if(*arguments)
        raise failure

    monkeypatch.setattr(backend, "transaction", transaction)
    monkeypatch.setattr(backend, "write_if", write_if)


@pytest.mark.parametrize("committed", [False, True])
def test_a_commit_with_an_unknown_outcome_counts_once(monkeypatch, store, memory, committed):
    def after_a_failure(work):
        fail_next_write(monkeypatch, store, TransientError("cut"), committed)
        return work()

    stored = after_a_failure(lambda: memory.store_sentence("red fox"))
    assert memory.sentences().items == [stored]
    after_a_failure(memory.consolidate)
    assert word_graph(store, memory.name)[0]["fox"] == (1, 0, 1)
    assert after_a_failure(lambda: memory.forget_sentences([stored.id])) == 1
    assert after_a_failure(memory.delete) is True


def test_a_write_that_lands_after_its_retry_has_failed_counts_once(monkeypatch, store, memory, other):
    memory.store_sentence("red fox")
    memory.ask("fox")
    backend, late = store.engine.backend, []
    real, land = backend.transaction, other.engine.backend.write_if

    def cut(*arguments):
        late.append(arguments)
        raise TransientError("cut")

    @contextmanager
    def transaction(mode):
        with real(mode) as tx:
            yield tx
            if failing := late and mode is Mode.WRITE:
                tx.abandon()
        if failing:
            assert land(*late.pop())
            raise TransientError("cut again")

    monkeypatch.setattr(backend, "write_if", cut)
    monkeypatch.setattr(backend, "transaction", transaction)
    stored = memory.store_sentence("blue fox")
    assert memory.sentences().items[1:] == other.memory(memory.name).sentences().items[1:] == [stored]


def test_a_write_planned_on_an_outdated_memory_is_planned_again(memory, other):
    rival = other.memory(memory.name)
    memory.store_sentence("red fox", id="a")
    rival.store_sentence("blue fox", id="b")
    memory.store_sentence("grey fox", id="c")
    assert [each.id for each in rival.sentences().items] == ["a", "b", "c"]
    rival.delete()
    for text in ("owl", "bat", "elk"):
        rival.store_sentence(text)
    memory.store_sentence("black fox", id="a")
    assert [each.text for each in rival.sentences().items] == ["owl", "bat", "elk", "black fox"]
    rival.update_sentence("a", text="white fox")
    assert memory.store_sentence("white fox", id="a").text == "white fox"
    assert (memory.info().sentence_count, memory.check()) == (4, [])


def test_a_failed_write_changes_nothing(monkeypatch, store, memory):
    memory.store_sentence("red fox")
    before = memory.ask("fox")
    fail_next_write(monkeypatch, store, UnavailableError("disk full"), committed=False)
    with pytest.raises(UnavailableError):
        memory.store_sentence("blue fox")
    assert (memory.ask("fox"), memory.info().sentence_count) == (before, 1)


def test_simultaneous_writes_with_one_id_store_one_sentence(store, other, name):
    def write(number):
        try:
            return (store, other)[number % 2].memory(name).store_sentence(f"version {number % 4}", id="one").text
        except ConflictError:
            return None

    with ThreadPoolExecutor(16) as pool:
        outcomes = list(pool.map(write, range(16)))
    (winner,) = store.memory(name).sentences().items
    assert sorted(outcomes, key=bool) == [None] * 12 + [winner.text] * 4


def test_parallel_writers_give_exact_counts_and_memories_never_cross(store, other, name):
    def write(number):
        text = ("red fox", "fox red", "blue owl")[number % 3]
        (store, other)[number % 2].memory(name + text[0].replace("f", "r")).store_sentence(text)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(150)))
    for suffix in "rb":
        store.memory(name + suffix).consolidate()
    assert word_graph(store, name + "r")[0] == {"red": (100, 50, 50), "fox": (100, 50, 50)}
    assert word_graph(store, name + "b")[0] == {"blue": (50, 50, 0), "owl": (50, 0, 50)}


def test_another_connection_follows_every_kind_of_write(memory, other):
    follower = other.memory(memory.name)
    memory.store_sentences([SentenceInput(text, id=str(at), source="s") for at, text in enumerate(MONKEY)])
    for write in (
        lambda: memory.store_sentence("The monkey ate."),
        lambda: memory.update_sentence("1", text="My monkey is huge."),
        lambda: (memory.forget_sentences(["7"]), memory.consolidate()),
        lambda: memory.forget_sentences(where=SentenceFilter(source="s")),
        lambda: (memory.delete(), memory.store_sentence("Another monkey.")),
        memory.delete,
    ):
        before = follower.ask("monkey")
        write()
        assert follower.ask("monkey") == memory.ask("monkey") != before


def test_a_question_answered_during_its_check_never_misses_a_write(memory, other):
    follower = other.memory(memory.name)
    memory.store_sentences(MONKEY)
    for write in (
        lambda: memory.store_sentence("The monkey ate."),
        lambda: (memory.delete(), memory.store_sentence("One."), memory.store_sentence("Another monkey.")),
        memory.delete,
    ):
        before = [follower.ask("monkey") for _ in range(3)][-1]
        write()
        assert follower.ask("monkey") == memory.ask("monkey") != before


def test_a_writer_hands_its_write_to_the_view_that_is_being_asked(monkeypatch, store, memory, other):
    memory.store_sentences([SentenceInput(text, id=str(at), source="s") for at, text in enumerate(MONKEY)])
    memory.ask("monkey")
    real, opened = store.engine.backend.transaction, []
    monkeypatch.setattr(store.engine.backend, "transaction", lambda mode: opened.append(mode) or real(mode))
    for write in (
        lambda: memory.store_sentence(np.str_("The monkey ate."), key=np.str_("meal")),
        lambda: memory.store_sentence("The monkey slept.", key="meal"),
        lambda: memory.update_sentence("1", text="My monkey is huge."),
        lambda: memory.forget_sentences(["0"]),
    ):
        write()
        opened.clear()
        assert memory.ask("monkey") == other.memory(memory.name).ask("monkey")
        assert opened == [Mode.READ]


def test_a_reader_behind_the_trimmed_journal_loads_again(monkeypatch, store, memory, other):
    monkeypatch.setattr(consolidation, "KEPT_CHANGES", 2)
    monkeypatch.setattr(consolidation, "KEPT_CHANGE_SECONDS", -1)
    first = memory.store_sentence("old monkey")
    assert other.memory(memory.name).ask("monkey").best.sentence == first
    memory.forget_sentences([first.id])
    for text in MONKEY[:4]:
        memory.store_sentence(text)
    memory.consolidate()
    assert [row.revision for row in rows(store, memory.name, CHANGE)] == [5, 6]
    assert other.memory(memory.name).ask("monkey") == memory.ask("monkey")


def test_readers_never_see_half_an_update_while_it_is_being_consolidated(location, memory):
    memory.store_sentences([SentenceInput("version 0", id=str(number)) for number in range(5)])

    def read():
        with connect(location) as store:
            return store.memory(memory.name).sentences().total

    with ThreadPoolExecutor(1) as writer, ThreadPoolExecutor(1) as weaver:
        writes = [writer.submit(memory.update_sentence, str(n % 5), text=f"version {n}") for n in range(5, 65)]
        totals = {memory.sentences().total}
        while not writes[-1].done():
            weaving = weaver.submit(memory.consolidate)
            totals |= {read(), memory.sentences().total}
            weaving.result()
    assert all(write.result() for write in writes)
    assert (totals, memory.check()) == ({5}, [])


def test_a_warm_question_makes_one_store_call(monkeypatch, store, memory, other):
    memory.store_sentences(MONKEY)
    memory.ask("monkey")
    real, opened = store.engine.backend.transaction, []
    monkeypatch.setattr(store.engine.backend, "transaction", lambda mode: opened.append(mode) or real(mode))
    other.memory(f"{memory.name}-beside").store_sentence("A dog.")
    memory.ask("dog")
    assert opened == [Mode.READ]


def test_only_the_first_caller_waits_for_a_store_that_is_away(monkeypatch, tmp_path):
    tries = []

    def away(*_):
        tries.append(1)
        raise TransientError("away")

    with connect(tmp_path / "test.db") as store:
        with monkeypatch.context() as patch:
            patch.setattr(store.engine.backend, "transaction", away)
            for retried in (True, False):
                tries.clear()
                with pytest.raises(UnavailableError):
                    store.memory().info()
                assert (len(tries) > 1) == retried
        assert store.memory().info() is None
        fail_next_write(monkeypatch, store, TransientError("cut"), committed=False)
        assert store.memory().store_sentence("red fox").text == "red fox"
