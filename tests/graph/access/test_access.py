"""API keys, through the Python API."""

from pathlib import Path

import pytest

from pulsemem.graph import BadInputError, ConflictError, ForbiddenError, NotFoundError, UnauthenticatedError, connect
from pulsemem.graph.kinds.sentences.kind import SENTENCES
from pulsemem.graph.stores.backend import Mode


def test_grants_cover_names_and_prefixes_and_nothing_else(store, keys, name):
    secret = keys.create("app", read=[f"{name}company"], write=[f"{name}u42", f"{name}team-*"])
    store.memory(f"{name}company").store_sentence("The office opens at nine.")
    caller = store.caller(secret)
    for own in ("u42", "team-", "team-red"):
        caller.memory(name + own).store_sentence("A red fox.")
        assert caller.memory(name + own).ask("fox").best
    company = caller.memory(f"{name}company")
    assert company.ask("office").best
    for write in (
        company.delete,
        company.configure,
        company.consolidate,
        company.check,
        lambda: company.store_sentence("No."),
    ):
        with pytest.raises(ForbiddenError, match="may not write"):
            write()
    for foreign in ("u4", "u420", "U42", "team", "company2", "*"):
        with pytest.raises(ForbiddenError, match="may not read"):
            caller.memory(name + foreign)
    assert company.info().sentence_count == 1


def test_an_operation_on_one_memory_cannot_reach_another(store, keys, name):
    foreign = store.caller(keys.create("app", write=[name])).memory(name)._gateway.to(f"{name}2")
    with pytest.raises(ForbiddenError), foreign.snapshot(SENTENCES):
        pass
    for reach in (foreign.consolidate, foreign.delete, foreign.check, lambda: foreign.read(lambda tx: None)):
        with pytest.raises(ForbiddenError):
            reach()


def test_listing_shows_a_key_only_its_own_memories(store, keys, name):
    for each in ("a", "b", "b1", "b2", "c", "d", "e1"):
        store.memory(name + each).configure()
    caller = store.caller(keys.create("app", read=[f"{name}b*", f"{name}b1", f"{name}z"], write=[f"{name}d"]))
    first = caller.memories(first=3)
    second = caller.memories(first=3, after=first.next)
    pages = [[each.name.removeprefix(name) for each in page.items] for page in (first, second)]
    assert (pages, second.next) == ([["b", "b1", "b2"], ["d"]], None)
    assert store.caller(keys.create("metrics")).memories().items == []


@pytest.mark.parametrize("use", ["info", "check", "delete", "attributes"])
def test_a_revocation_holds_at_once_in_another_process(other, keys, memory, use):
    memory.store_sentence("A red fox.")
    secret = keys.create("app", write=["*"])
    other.caller(secret).memory(memory.name).ask("fox")
    keys.revoke("app")
    with pytest.raises(UnauthenticatedError, match="revoked"):
        getattr(other.caller(secret).memory(memory.name), use)()


def test_the_first_key_closes_the_store_and_only_a_reset_opens_it(other, keys, name):
    def is_open(local):
        try:
            return other.caller(None, local).memory(name).info() is None
        except UnauthenticatedError:
            return False

    assert (is_open(local=True), is_open(local=False)) == (True, False)
    keys.create("app")
    assert not is_open(local=True)
    keys.revoke("app")
    assert not is_open(local=True)
    keys.reset()
    assert (is_open(local=True), is_open(local=False)) == (True, False)


def test_a_revoked_key_gets_no_answer_that_was_ready_and_stores_nothing(store, other, keys, memory):
    secret = keys.create("app", write=[memory.name])
    store.caller(secret).memory(memory.name).store_sentence("A red fox.")
    assert all(store.caller(secret).memory(memory.name).ask("fox").best for _ in range(3))
    asking, writing = (store.caller(secret).memory(memory.name) for _ in range(2))
    other.keys.revoke("app")
    for call in (asking.ask, writing.store_sentence):
        with pytest.raises(UnauthenticatedError):
            call("A blue fox.")
    assert memory.sentences().total == 1


def test_a_warm_question_with_a_key_makes_one_store_call(monkeypatch, store, keys, memory):
    memory.store_sentence("A red fox.")
    secret = keys.create("app", read=[memory.name])
    store.caller(secret).memory(memory.name).ask("fox")
    store.memory(f"{memory.name}-beside").store_sentence("A dog.")
    real, opened = store.engine.backend.transaction, []
    monkeypatch.setattr(store.engine.backend, "transaction", lambda mode: opened.append(mode) or real(mode))
    caller = store.caller(secret)
    assert caller.memory(memory.name).ask("fox").best
    caller.confirm()
    assert opened == [Mode.READ]


def test_mistakes_with_keys_are_named_and_change_nothing(store, keys):
    with pytest.raises(NotFoundError, match="no key called"):
        keys.revoke("app")
    with pytest.raises(BadInputError, match="inside"):
        keys.create("app", read=["a*b"])
    store.caller(None, local=True).confirm()
    keys.create("app", read=["b", "a"])
    with pytest.raises(ConflictError, match="already"):
        keys.create("app", write=["*"])
    assert [(key.name, key.read, key.write) for key in keys.all()] == [("app", ("a", "b"), ())]


def test_no_secret_is_stored(tmp_path):
    with connect(tmp_path / "test.db") as store:
        secret = store.keys.create("the-app")
        stored = b"".join(map(Path.read_bytes, tmp_path.iterdir()))
    assert (b"the-app" in stored, secret[3:].encode() in stored) == (True, False)
