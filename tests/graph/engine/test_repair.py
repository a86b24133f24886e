"""A memory whose nodes were deleted by hand: the errors that it gives, and its repair."""

import pytest

from pulsemem.graph import DamagedError, ExportFile, SentenceInput, connect
from pulsemem.graph.engine.backoff import Backoff
from pulsemem.graph.engine.system_tables import CHANGE, KEYRING, MEMORY, ROOT, WEAVE
from pulsemem.graph.errors import UnauthenticatedError
from pulsemem.graph.kinds.goals.kind import GOALS
from pulsemem.graph.kinds.goals.tables import ACTION, CONCEPT, EVENT, PAIN
from pulsemem.graph.kinds.records.tables import ATTRIBUTE, RECORD, VALUE
from pulsemem.graph.kinds.sentences.kind import SENTENCES
from pulsemem.graph.kinds.sentences.tables import CELL, EPISODE, WORD
from pulsemem.graph.kinds.streams.tables import CHECKPOINT, HISTORY, STREAM, STREAM_CELL
from pulsemem.graph.memory import KINDS
from pulsemem.graph.stores.backend import Mode, TransactionTooLargeError
from pulsemem.graph.stores.tables import Label

from ...examples import MONKEY
from ..filling import answers, fill, steps

LABELS = {table.name: table for kind in KINDS for table in kind.tables if isinstance(table, Label)}
LABELS |= {table.name: table for table in (MEMORY, WEAVE, CHANGE)}
LABELS_ON_NEO4J = [label.name for label in (WORD, RECORD, STREAM_CELL, PAIN, WEAVE)]
"""One for each way of repairing. A case takes thousands of statements, and the logic is the same in both stores."""
sqlite_only = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def nodes(store, name, label):
    scope = ROOT if label in (MEMORY, WEAVE) else store.engine.loader.head(name).key
    found = store.engine.backend.run(Mode.READ, lambda tx: [row for page in tx.pages(label, scope) for row in page])
    return scope, [row for row in found if scope != ROOT or row.name == name]


def delete_node(store, name, label, chosen=lambda row: True):
    """Delete the first such node, as DETACH DELETE in Neo4j Browser does. Return whether there was one."""
    scope, found = nodes(store, name, label)
    keys = [row[0] for row in found if chosen(row)][:1]
    store.engine.backend.run(Mode.WRITE, lambda tx: tx.delete(scope, {label: keys}))
    return bool(keys)


def edit_text(store, name, item_id, text):
    """Set an episode's text, as SET in Neo4j Browser does."""
    scope, found = nodes(store, name, EPISODE)
    edited = [row._replace(name=text) for row in found if row.id == item_id]
    store.engine.backend.run(Mode.WRITE, lambda tx: tx.update(EPISODE, scope, edited))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("location", "label"),
    [*(("sqlite", label) for label in LABELS), *(("neo4j", label) for label in LABELS_ON_NEO4J)],
    indirect=["location"],
)
def test_after_any_node_is_deleted_a_repair_makes_the_memory_sound_and_usable(tmp_path, store, other, memory, label):
    fill(memory)
    if label == STREAM.name:  # With steps still to consolidate, this would count as deleting the stream.
        memory.consolidate()
    delete_node(store, memory.name, LABELS[label])
    repaired = other.memory(memory.name).repair()
    assert (repaired.left, memory.repair().found) == ([], [])
    assert answers(memory) == answers(other.memory(memory.name))
    memory.observe("pump", steps(50, 55))
    memory.sleep_stream("pump")
    memory.record_outcome("hunger", "eat", "food", 0.5)
    memory.forget_source("monkey")
    assert (memory.consolidate().pending, memory.check()) == (0, [])
    assert not any("quokkas" in str(nodes(store, memory.name, each)).lower() for each in LABELS.values())
    store.export_memories(tmp_path / "out.jsonl", [memory.name])
    store.import_memories(ExportFile(tmp_path / "out.jsonl"), {memory.name: f"{memory.name}-copy"})


@sqlite_only
@pytest.mark.parametrize(
    "label", [WORD, CELL, ATTRIBUTE, VALUE, PAIN, ACTION, CONCEPT, MEMORY, WEAVE], ids=lambda label: label.name
)
def test_nothing_is_lost_with_a_node_that_follows_from_the_items(store, memory, label):
    fill(memory)
    memory.consolidate()
    before = answers(memory)
    assert delete_node(store, memory.name, label)
    repaired = memory.repair()
    assert repaired.found
    assert repaired.missing == ["The memory's settings were lost, and are now the defaults."] * (label is MEMORY)
    assert answers(memory) == before


@sqlite_only
@pytest.mark.parametrize(
    ("label", "note"),
    [
        (EPISODE, "1 of the 16 sentences"),
        (RECORD, "1 of the 4 records"),
        (EVENT, "1 of the outcomes"),
        (STREAM_CELL, "from the 50 steps"),
        (CHECKPOINT, "from the 50 steps"),
        (STREAM, "lost its settings"),
        (HISTORY, "at step 40"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_repair_says_what_is_missing(store, memory, label, note):
    fill(memory)
    memory.consolidate()
    delete_node(store, memory.name, label)
    (missing,) = memory.repair().missing
    assert note in missing


@sqlite_only
@pytest.mark.parametrize("label", [PAIN, ACTION, CONCEPT, WEAVE], ids=lambda label: label.name)
def test_goals_whose_old_events_are_gone_keep_what_is_left(monkeypatch, store, memory, label):
    monkeypatch.setattr(GOALS, "kept", 2)
    memory.record_outcome("hunger", "eat", "food", 0.5)
    for _ in range(3):
        memory.record_outcome("thirst", "sip", "water", 0.5)
    memory.consolidate()
    before = memory.goal("thirst", "sip", "water")
    delete_node(store, memory.name, label)
    assert (memory.repair().left, memory.goal("thirst", "sip", "water")) == ([], before)


@pytest.mark.parametrize("label", [EPISODE, MEMORY, WEAVE], ids=lambda label: label.name)
def test_damage_gives_an_error_that_names_the_repair(store, other, memory, label):
    memory.store_sentences(MONKEY)
    delete_node(store, memory.name, label)
    with pytest.raises(DamagedError, match="pulsemem repair"):
        other.memory(memory.name).ask("monkey")
    assert memory.delete()


@pytest.mark.parametrize("label", [WORD, CELL, EPISODE, SENTENCES.tombstones], ids=lambda label: label.name)
def test_forgotten_text_does_not_stay_in_a_damaged_graph(store, memory, label):
    memory.store_sentences([SentenceInput("Quokkas guard the vault.", id="q"), *MONKEY])
    memory.consolidate()
    memory.forget_sentences(["q"])
    delete_node(store, memory.name, label)
    assert (memory.consolidate().sentence_count, memory.check()) == (len(MONKEY), [])
    assert not any("vault" in str(nodes(store, memory.name, each)) for each in (EPISODE, WORD, CELL))


@sqlite_only
@pytest.mark.parametrize("weave", [True, False])
def test_after_a_repair_no_server_answers_with_text_that_was_edited_away(store, other, memory, weave):
    memory.configure(weave=weave)
    memory.store_sentence("The code is quokka.", id="code")
    memory.consolidate()
    assert memory.ask("code").best
    edit_text(store, memory.name, "code", "The code is withheld.")
    assert other.memory(memory.name).repair().left == []
    assert memory.ask("code").matches[0].sentence.text == "The code is withheld."


@sqlite_only
def test_after_a_repair_no_server_writes_back_a_stream_as_it_was_before_an_edit(store, other, memory):
    for _ in range(3):
        memory.observe("oven", [{"heat": 20}])
    scope, (stream,) = nodes(store, memory.name, STREAM)
    edited = stream._replace(marks='[[0, 1, "flare"]]')
    store.engine.backend.run(Mode.WRITE, lambda tx: tx.update(STREAM, scope, [edited]))
    assert other.memory(memory.name).repair().found == []
    memory.observe("oven", [{"heat": 20}])
    assert [mark.label for mark in memory.stream("oven").marks] == ["flare"]


@sqlite_only
def test_a_forget_still_mends_a_memory_that_a_repair_once_found_sound(store, memory):
    memory.configure(weave=False)
    memory.store_sentence("The code is quokka.", id="code")
    assert memory.repair().found == []
    memory.forget_sentences(["code"])
    delete_node(store, memory.name, EPISODE)
    assert (memory.consolidate().pending, memory.check()) == (0, [])


@sqlite_only
def test_an_item_that_cannot_be_read_is_named_and_forgetting_it_frees_the_later_ones(store, memory):
    memory.store_sentences([SentenceInput(f"word{at}", id=f"id{at}") for at in range(30)])
    edit_text(store, memory.name, "id10", None)
    with pytest.raises(DamagedError, match=r"'id10'.*forget"):
        memory.consolidate()
    assert memory.info().word_count == 10
    assert "'id10'" in memory.repair().left[0]
    memory.forget_sentences(["id10"])
    assert (memory.consolidate().word_count, memory.check()) == (29, [])


def test_closing_erases_every_forgotten_sentence_although_other_work_fails(tmp_path):
    store = connect(tmp_path / "test.db")
    store.engine.backend.batch_size = 100
    for memory in map(store.memory, "ab"):
        memory.store_sentences(SentenceInput(f"Quokkas {at}.", source="secret") for at in range(20))
        memory.consolidate()
        memory.record_outcome("hunger", "eat", "food", 0.5)
        key, (event,) = nodes(store, memory.name, EVENT)
        with store.engine.backend.transaction(Mode.WRITE) as tx:
            tx.update(EVENT, key, [event._replace(content="edited")])
        memory.forget_source("secret")
    with pytest.raises(DamagedError, match="goals"):
        store.close()
    assert b"quokkas" not in (tmp_path / "test.db").read_bytes().lower()


@sqlite_only
@pytest.mark.parametrize("label", [STREAM_CELL, CHECKPOINT], ids=lambda label: label.name)
def test_a_damaged_stream_does_not_hold_up_erasing_a_deleted_one(store, memory, label):
    memory.observe("pump", steps(0, 40))
    memory.consolidate()
    memory.observe("quokkas", [{"quokkas": 1}] * 3)
    memory.consolidate()
    memory.observe("pump", steps(40, 340))
    delete_node(store, memory.name, label)
    memory.consolidate()
    memory.delete_stream("quokkas")
    assert memory.consolidate().pending == 0
    assert not any("quokkas" in str(nodes(store, memory.name, each)) for each in LABELS.values())
    assert (memory.repair().left, memory.streams().items[0].steps) == ([], 340)


@sqlite_only
def test_an_interrupted_repair_is_completed_by_any_consolidation(store, other, memory):
    def interrupt(done, total):
        raise KeyboardInterrupt

    memory.store_sentences(MONKEY)
    memory.consolidate()
    before = memory.recall("my monkey").words
    delete_node(store, memory.name, WORD)
    with pytest.raises(KeyboardInterrupt):
        memory.repair(interrupt)
    assert memory.ask("monkey").matches
    other.memory(memory.name).consolidate()
    assert (memory.check(), memory.recall("my monkey").words) == ([], before)


@sqlite_only
def test_an_export_leaves_out_a_damaged_memory_and_keeps_an_earlier_export(tmp_path, store):
    for name in ("a", "b"):
        store.memory(name).store_sentences(MONKEY)
    store.export_memories(tmp_path / "old.jsonl")
    delete_node(store, "a", EPISODE)
    for path, written in (("new.jsonl", "new.jsonl"), ("old.jsonl", "old.jsonl.incomplete")):
        with pytest.raises(DamagedError, match=f"{written}. Run `pulsemem repair`.*'a'"):
            store.export_memories(tmp_path / path)
        assert ExportFile(tmp_path / written).names == ["b"]
    assert ExportFile(tmp_path / "old.jsonl").names == ["a", "b"]


@sqlite_only
def test_keys_stay_required_without_the_keyring_node(store, other, keys):
    keys.create("app")
    store.engine.backend.run(Mode.WRITE, lambda tx: tx.delete(ROOT, {KEYRING: ["keys"]}))
    with pytest.raises(UnauthenticatedError):
        other.caller(None, local=True).confirm()


def refuse_more_than(monkeypatch, store, most):
    """Make the store refuse batches of more than so many words, as a Neo4j with a small heap does."""
    refused = []
    with store.engine.backend.transaction(Mode.READ) as tx:
        real = type(tx).create

    def create(tx, table, scope, rows):
        if table is WORD and len(rows) > most:
            refused.append(len(rows))
            raise TransactionTooLargeError("Too large.")
        real(tx, table, scope, rows)

    monkeypatch.setattr(type(tx), "create", create)
    return refused


@sqlite_only
def test_a_batch_that_is_too_large_for_the_store_is_woven_in_smaller_ones(monkeypatch, store, memory):
    memory.store_sentences(f"a{number} b{number}" for number in range(60))
    refused = refuse_more_than(monkeypatch, store, 10)
    assert (memory.consolidate().word_count, memory.check()) == (120, [])
    assert 0 < len(refused) < 8


@sqlite_only
def test_batches_grow_again_once_the_store_has_room(monkeypatch, store, memory):
    memory.store_sentences(f"a{number} b{number}" for number in range(400))
    with monkeypatch.context() as patch:
        refuse_more_than(patch, store, 2)
        store.engine.consolidator.take_turn(memory.name)
    memory.consolidate()
    assert store.engine.loader.head(memory.name).weave.batches < 50


@sqlite_only
def test_an_item_that_cannot_be_woven_is_left_alone_and_stops_no_forget(monkeypatch, store, memory):
    memory.store_sentences(["one two three", SentenceInput("secret", id="s")])
    memory.store_records([{"size": 1}])
    refused, backoff = refuse_more_than(monkeypatch, store, 2), Backoff()
    with pytest.raises(TransactionTooLargeError):
        store.engine.consolidator.take_turn(memory.name, backoff=backoff)
    tries = len(refused)
    memory.forget_sentences(["s"])
    store.engine.consolidator.take_turn(memory.name, backoff=backoff)
    assert len(refused) == tries
    assert [len(nodes(store, memory.name, label)[1]) for label in (EPISODE, ATTRIBUTE)] == [1, 1]


def test_a_users_own_relationship_survives_an_update_and_a_repair_but_not_a_forget(neo4j_url):
    with connect(neo4j_url) as store:
        memory, run = store.memory("test-own-links"), store.engine.backend.execute
        memory.store_sentence("A red fox.", id="own-link")
        (record,) = memory.store_records([{"size": 1}])
        ours = "MATCH (n:Episode|Record) WHERE n.id IN $ids CREATE (:OwnNote)-[:ABOUT {stars: 5}]->(n)"
        run(f"{ours}-[:MENTIONS]->(:Name:OwnNote)", ids=["own-link", record.id])
        linked = "MATCH (:OwnNote)-[r:ABOUT]->(n) RETURN r.stars, coalesce(n.metadata, n.values) AS v ORDER BY v"
        try:
            memory.consolidate()
            for seen in (1, 2):
                memory.update_sentence("own-link", metadata={"seen": seen})
            memory.update_record(record.id, {"size": 2})
            memory.consolidate()
            delete_node(store, memory.name, WORD)
            assert memory.repair().left == []
            assert run(linked) == [(5, '{"seen":2}'), (5, '{"size":2}')]
            memory.forget_sentences(["own-link"])
            memory.consolidate()
            assert len(run(linked)) == 1
        finally:
            memory.delete()
            run("MATCH (n:OwnNote) DETACH DELETE n")
