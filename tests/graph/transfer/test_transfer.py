"""Export and import."""

import time
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import orjson
import pytest

from pulsemem.graph import BadInputError, ConflictError, ExportFile, UnavailableError, connect
from pulsemem.graph.engine.system_tables import IMPORT, ROOT
from pulsemem.graph.errors import TransientError
from pulsemem.graph.stores.backend import Mode
from pulsemem.graph.transfer import exporting, importing

from ..engine.test_journal import fail_next_write
from ..filling import answers, fill, steps
from ..stored import counts, placement


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A file with the memories `ada` and `bob`, from SQLite, and what `ada` answers."""
    folder = tmp_path_factory.mktemp("export")
    with connect(folder / "source.db") as source:
        fill(source.memory("ada"))
        source.memory("bob").store_sentence("Bob rows.")
        source.keys.create("app", write=["*"])
        source.export_memories(folder / "all.jsonl")
        return folder / "all.jsonl", answers(source.memory("ada"))


def imports(store):
    return store.engine.backend.run(Mode.READ, lambda tx: tx.scan(IMPORT, ROOT, "", 10))


def test_a_memory_answers_and_learns_the_same_after_moving_there_and_back(exported, store, other, memory, tmp_path):
    path, expected = exported
    store.import_memories(ExportFile(path), {"ada": memory.name})
    store.export_memories(tmp_path / "back.jsonl", [memory.name])
    assert (answers(other.memory(memory.name)), memory.check(), imports(store)) == (expected, [], [])

    with connect(tmp_path / "back.db") as back:
        back.import_memories(ExportFile(tmp_path / "back.jsonl"))
        back.export_memories(tmp_path / "again.jsonl")
        assert (tmp_path / "again.jsonl").read_bytes() == (tmp_path / "back.jsonl").read_bytes()
        later = []
        for each in (store, back):
            moved = each.memory(memory.name)
            moved.consolidate()
            moved.store_sentence("I live in my monkey's tree.", key="home")
            assert (moved.sentence("new").superseded, moved.forget_sentences(["m0"])) == (True, 1)
            assert moved.observe("pump", steps(40, 50), id="second")[0].step == 40
            later.append((moved.observe("pump", steps(50, 60)), moved.consolidate(), placement(each, moved.name)))
            assert moved.check() == []
        assert later[0] == later[1]


def test_an_export_holds_no_forgotten_text_and_no_key(exported):
    text = exported[0].read_text().lower()
    assert ("quokkas" in text, "apikey" in text, "bergen" in text, '["holds",' in text) == (False, False, True, True)


def test_forgets_that_consolidation_has_not_reached_are_left_out(store, memory, tmp_path, monkeypatch):
    fill(memory)
    memory.forget_sentences(["m3", memory.store_sentence("Quokkas hide.").id])
    with monkeypatch.context() as patch:
        patch.setattr(store.engine, "consolidate", lambda *_, **__: None)
        patch.setattr(exporting, "_LINKS_PER_READ", 8)
        store.export_memories(tmp_path / "out.jsonl", [memory.name])
    assert not any(text in (tmp_path / "out.jsonl").read_text() for text in ("uokkas hide", "vault", '"r4"'))
    store.import_memories(ExportFile(tmp_path / "out.jsonl"), {memory.name: f"{memory.name}-copy"})
    assert answers(store.memory(f"{memory.name}-copy")) == answers(memory)


def test_an_export_is_of_one_moment_while_writers_go_on(store, other, memory, tmp_path, monkeypatch):
    fill(memory)
    writer = other.memory(memory.name)
    before, plan = answers(writer), exporting._plan_erasure  # Goals that were not loaded would wait for the export.

    def write_first(*arguments):
        writer.store_sentence("I live in Rome.", key="home")
        writer.forget_sentences(["m1"])
        writer.observe("pump", steps(0, 3))
        writer.record_outcome("hunger", "eat", "soup", 0.9)
        return plan(*arguments)

    monkeypatch.setattr(exporting, "_plan_erasure", write_first)
    store.export_memories(tmp_path / "out.jsonl", [memory.name])
    copy = store.memory(f"{memory.name}-copy")
    store.import_memories(ExportFile(tmp_path / "out.jsonl"), {memory.name: copy.name})
    assert answers(copy) == before
    copy.store_sentence("I live in Paris.", key="home")
    assert copy.sentence("new").superseded


def test_a_failed_export_leaves_the_earlier_one_and_no_other_file_is_replaced(tmp_path, monkeypatch):
    with connect(tmp_path / "a.db") as store:
        store.memory().store_sentence("A fox.")
        for _ in range(2):
            assert store.export_memories(tmp_path / "out.jsonl", ["default", "nobody"]) == ["default"]
        before = sorted(tmp_path.iterdir()), (tmp_path / "out.jsonl").read_bytes()
        with pytest.raises(ConflictError, match="not an export"):
            store.export_memories(tmp_path / "a.db")
        monkeypatch.setattr(exporting, "_leaving", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            store.export_memories(tmp_path / "out.jsonl")
        assert (sorted(tmp_path.iterdir()), (tmp_path / "out.jsonl").read_bytes()) == before


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data[: data.rindex(b'{"sha256"')], "cut short"),
        (lambda data: data.replace(b"Bergen", b"Bremen"), "checksum does not match"),
        (lambda data: data.replace(b'"version":2', b'"version":3'), "upgrade pulsemem"),
        (lambda data: data.replace(b'["HOLDS",', b'["ApiKey",'), "neither a memory nor a row"),
        (lambda data: data.replace(b'["HOLDS",1,', b'["HOLDS","1",'), "HOLDS cannot hold this source"),
        (lambda data: data.replace(b"Bergen", b"\\u0000"), "Episode cannot hold this name"),
        (lambda data: data.replace(b'"m0"', b'"' + b"x" * 9000 + b'"'), "Episode cannot hold this id"),
        (lambda data: data.replace(b'"settings":{}', b'"settings":{"weave":3}'), "weave must be"),
        (lambda data: data * 2, "after the checksum"),
        (lambda data: data.decode().encode("utf-16"), "not UTF-8"),
        (lambda _: b'{"text": "A fox."}\n', "does not begin like"),
        (lambda _: b"", "empty"),
    ],
)
def test_a_damaged_file_is_refused_before_any_store_is_opened(exported, tmp_path, spoil, cause):
    (tmp_path / "bad.jsonl").write_bytes(spoil(exported[0].read_bytes()))
    with pytest.raises(BadInputError, match=cause):
        ExportFile(tmp_path / "bad.jsonl")


def test_windows_line_ends_and_a_byte_order_mark_do_no_harm(exported, tmp_path):
    (tmp_path / "saved.jsonl").write_text(exported[0].read_text() + "\n", "utf-8-sig", newline="\r\n")
    assert list(ExportFile(tmp_path / "saved.jsonl")) == list(ExportFile(exported[0]))


def forged(path, folder, change):
    """Change the lines of an export, and give it a fitting checksum."""
    body = b"".join(change(line) for line in path.read_bytes().splitlines(keepends=True)[:-1])
    (folder / "forged.jsonl").write_bytes(body + orjson.dumps({"sha256": sha256(body).hexdigest()}))
    return ExportFile(folder / "forged.jsonl")


@pytest.mark.parametrize(
    "change",
    [
        lambda line: line.replace(b"very small", b"very large"),
        lambda line: line * 2 if line.startswith(b'["Word",1,') else line,
        lambda line: b"" if line.startswith(b'["Cell",') else line,
        lambda line: line.replace(b'"goals":{"stored":4', b'"goals":{"stored":4000000000000'),
    ],
    ids=["text", "doubled", "loose", "tally"],
)
def test_rows_that_do_not_fit_together_change_nothing(exported, location, store, name, tmp_path, change):
    keys = []
    with connect(location) as importer, pytest.raises(BadInputError, match="Cannot import"):
        importer.import_memories(
            forged(exported[0], tmp_path, change),
            {"bob": f"{name}-bob", "ada": name},
            lambda *_: keys.extend(imports(store)[0].keys if not keys else ()),
        )
    assert (store.memory(name).info(), store.memory(f"{name}-bob").info(), imports(store)) == (None, None, [])
    assert [counts(store, key) for key in keys] == [{}, {}]


def test_a_file_does_not_choose_the_encoder(exported, tmp_path):
    settings = b'"settings":{"meaning":true,"encoder":"stranger/model@f00d"}'
    export = forged(exported[0], tmp_path, lambda line: line.replace(b'"settings":{}', settings))
    with connect(tmp_path / "a.db", encoder="ours/model") as store:
        store.import_memories(export)
        assert store.memory("bob").info().settings.encoder == "ours/model@f00d"


def test_a_name_that_is_taken_before_or_meanwhile_keeps_its_memory(exported, store, memory):
    names = {"ada": f"{memory.name}-ada", "bob": memory.name}
    for _ in range(2):
        with pytest.raises(ConflictError, match="already"):
            store.import_memories(ExportFile(exported[0]), names, lambda *_: memory.store_sentence("Mine.", id="a"))
    assert ([each.text for each in memory.sentences().items], store.memory(names["ada"]).info()) == (["Mine."], None)


def test_commits_with_an_unknown_outcome_count_once(exported, store, memory, monkeypatch):
    def cut(*_):
        monkeypatch.undo()
        fail_next_write(monkeypatch, store, TransientError("cut"), committed=True)

    store.import_memories(ExportFile(exported[0]), {"bob": memory.name}, cut)
    assert (memory.sentences().total, memory.check()) == (1, [])


def test_a_sweep_spares_a_slow_import_and_takes_an_abandoned_one(exported, store, other, memory, monkeypatch):
    def dawdle(done, total):
        time.sleep(2.5 if done == total else 0)
        other.sweep()

    def stall(done, total):
        if done > total / 2 and (listed := imports(store)):
            keys.extend(listed[0].keys)
            assert counts(store, keys[0])
            store.engine.backend.run(Mode.WRITE, lambda tx: tx.update(IMPORT, ROOT, [listed[0]._replace(expires_at=0)]))
            other.sweep()

    keys = []
    with pytest.raises(UnavailableError, match="abandoned"):
        store.import_memories(ExportFile(exported[0]), {"ada": memory.name}, stall)
    assert (counts(store, keys[0]), memory.info()) == ({}, None)
    monkeypatch.setattr(importing, "LEASE_SECONDS", 2)
    store.import_memories(ExportFile(exported[0]), {"bob": memory.name}, dawdle)
    assert memory.sentences().total == 1


@pytest.mark.slow
def test_exports_beside_writers_and_consolidation_all_pass_their_check(store, other, memory, tmp_path):
    fill(memory)

    def churn(writer=other.memory(memory.name)):  # noqa: B008
        for number in range(8):
            writer.update_sentence("m2", text=f"My monkey is {number}.")
            writer.observe("pump", steps(0, 100))
            writer.consolidate()

    with ThreadPoolExecutor(1) as thread, connect(tmp_path / "copies.db") as copies:
        churning, number = thread.submit(churn), 0
        while not churning.done():
            store.export_memories(tmp_path / "out.jsonl", [memory.name])
            copies.import_memories(ExportFile(tmp_path / "out.jsonl"), {memory.name: str(number := number + 1)})
            assert copies.memory(str(number)).sentences().total == memory.sentences().total
        churning.result()
