"""A memory is loaded from stored segments, which answer as the sentences do and keep nothing that was forgotten."""

import random
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest

from pulsemem.graph import ExportFile, SentenceFilter, SentenceInput, connect
from pulsemem.graph.engine import segment_upkeep, segments
from pulsemem.graph.engine.segment_bytes import unpack_segment
from pulsemem.graph.engine.segments import SEGMENT
from pulsemem.graph.engine.system_tables import ROOT, WEAVE
from pulsemem.graph.kinds.sentences import kind
from pulsemem.graph.kinds.sentences.index_version import index_sources
from pulsemem.graph.kinds.sentences.tables import EPISODE
from pulsemem.graph.kinds.sentences.view import SentenceView
from pulsemem.graph.stores.backend import Mode

from ..stored import counts, key_of, rows
from ..stores.test_purge import in_files

STEP = 8
sqlite_only = pytest.mark.parametrize("location", ["sqlite"], indirect=True)

PEOPLE, TOWNS = ["Anna Berg", "Anna", "Omar Haddad", "Ilse", "Dr Okafor"], ["Oslo", "Lisbon", "Graz", "São Paulo"]
FORMS = [
    "{person} lives in {town}.",
    "She works in {town}.",
    "My rent is {number}.",
    "No, I meant {number}.",
    "{person} is my sister.",
    "I painted the harbour of {town} yesterday.",
    "The painter {person} was born in {town} and paints harbours, boats and the long grey evenings of the north.",
    "Where is getUserById{number}?",
    "{person} 住在东京。",
    "서울에서 {number}",
]
QUESTIONS = [
    "Where does my sister live?",
    "Where does Anna work?",
    "What is my rent?",
    "What did Will paint on 3 May 2024?",
    "harbor painters",
    "user by id 2 东京 서울",
]
SECRET = SentenceInput(
    "Zorblat Quuxley lives in Xanthia.",
    id="secret-id",
    source="secret-source",
    speaker="Vexilla",
    metadata={"title": "Plughton"},
)
SECRET_WORDS = [b"zorblat", b"quuxle", b"xanthia", b"secret", b"vexilla", b"plughton"]


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    for module in (segments, segment_upkeep):
        monkeypatch.setattr(module, "STEP", STEP)
    monkeypatch.setattr(segment_upkeep, "MOST_WEIGHT", 3 * STEP)


@pytest.fixture
def analysed(monkeypatch):
    """The serials of the sentences that are indexed from their text."""
    serials, analyse = [], SentenceView.analyse

    def counting(self, rows):
        serials.extend(row.serial for row in rows)
        return analyse(self, rows)

    monkeypatch.setattr(SentenceView, "analyse", counting)
    return serials


def text(chance):
    return chance.choice(FORMS).format(
        person=chance.choice(PEOPLE), town=chance.choice(TOWNS), number=chance.randrange(4)
    )


def sentence(chance):
    return SentenceInput(
        text(chance),
        source=chance.choice([None, "chat", "chat", "notes"]),
        speaker=chance.choice([None, None, "Will", "Ilse"]),
        time=chance.choice([None, datetime(2024, 5, chance.randrange(2, 6), tzinfo=UTC)]),
        metadata=chance.choice([None, None, {"title": "Graz", "n": 1.0}, {"n": [1, 2]}]),
        key=chance.choice([None] * 9 + ["rent"]),
    )


def shown(memory):
    answers = [memory.ask(question) for question in QUESTIONS]
    matches = [[(each.sentence, each.score, each.chain, each.replaced_by) for each in a.matches] for a in answers]
    listed = [memory.sentences(where, first=999).items for where in (None, SentenceFilter(metadata={"n": 1}))]
    told = [(answer.confidence, answer.unknown_words, answer.context()) for answer in answers]
    return matches, told, listed, memory.sources().items, memory.names()


def shown_afresh(location, name, from_segments=True):
    with pytest.MonkeyPatch.context() as patch, connect(location) as store:
        if not from_segments:
            patch.setattr(segments, "STEP", 10**9)
        found = shown(store.memory(name))
        if not from_segments:
            store.engine.segments.abandon()
        return found


def filled(location, name, count=60, **settings):
    with connect(location) as store:
        store.memory(name).configure(**{"weave": False} | settings)
        more = [f"Monkey {number} sits on a branch." for number in range(count)]
        store.memory(name).store_sentences([*more[:30], SECRET, *more[30:]])


def indexed_by_a_load(location, name, analysed):
    """Count the sentences that a new connection indexes to answer and to close."""
    with connect(location) as store:
        analysed.clear()
        assert store.memory(name).ask("Where does monkey 7 sit?").best.sentence.text.startswith("Monkey 7 ")
    return len(analysed)


def secrets_in_segments(store, name):
    unpacked = [unpack_segment(row.data) for row in rows(store, name, SEGMENT)]
    strings = b"".join(column.strings for each in unpacked for column in each.columns.values()).lower()
    return [word for word in SECRET_WORDS if word in strings]


def change(store, name, table, row):
    store.engine.backend.run(Mode.WRITE, lambda tx: tx.update(table, key_of(store, name), [row]))


@pytest.mark.slow_on_neo4j
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))])
def test_answers_from_segments_equal_those_from_the_sentences(location, store, memory, seed):
    chance = random.Random(seed)
    memory.configure(weave=bool(seed % 2))
    for _ in range(3 if seed == 0 else 8):
        ids = [each.id for each in memory.sentences(first=999).items]
        memory.store_sentences([sentence(chance) for _ in range(chance.choice([3, 20, 60]))])
        for each in chance.sample(ids, min(len(ids), 2)):
            memory.update_sentence(each, text=text(chance), source=chance.choice([None, "chat"]))
        memory.forget_sentences(chance.sample(ids, len(ids) // chance.choice([2, 10])))
        chance.choice([memory.consolidate, store.engine.segments.finish, memory.info])()
        assert shown(memory) == shown_afresh(location, memory.name, False) == shown_afresh(location, memory.name)
    assert rows(store, memory.name, SEGMENT)


@pytest.mark.slow_on_neo4j
def test_closing_stores_the_index_and_later_writes_extend_it(location, store, name, analysed):
    filled(location, name)
    assert indexed_by_a_load(location, name, analysed) == 0
    for number in range(STEP + 1):
        analysed.clear()
        with connect(location) as brief:
            brief.memory(name).store_sentence(f"Gibbon {number + 100} swings.")
        assert all(serial > 61 for serial in analysed)
    assert indexed_by_a_load(location, name, analysed) < STEP


@sqlite_only
def test_a_small_write_leaves_a_missing_index_to_the_next_reader(location, store, name, analysed):
    filled(location, name, 62)
    store.engine.segments.delete_all(store.engine.loader.head(name))
    analysed.clear()
    with connect(location) as brief:
        brief.memory(name).store_sentence("The sixty-fourth.")
    assert not analysed
    assert [indexed_by_a_load(location, name, analysed) for _ in range(2)] == [64, 0]


def test_a_forgotten_sentence_leaves_its_segment_and_no_other_is_written(location, store, name, analysed):
    filled(location, name)
    before = rows(store, name, SEGMENT)
    assert secrets_in_segments(store, name) == SECRET_WORDS
    analysed.clear()
    with connect(location) as brief:
        brief.memory(name).forget_sentences([SECRET.id])
    (outdated,) = set(before) - set(rows(store, name, SEGMENT))
    assert (secrets_in_segments(store, name), analysed) == ([], [])
    assert indexed_by_a_load(location, name, analysed) == 0
    if "://" not in location:
        files = in_files(location)
        assert not any(word in files for word in [*SECRET_WORDS, outdated.data[:60].lower()])


@sqlite_only
def test_no_earlier_copy_of_a_segment_stays_in_the_files(location, store, memory):
    chance, outdated = random.Random(0), set()
    memory.configure(weave=False)
    ids = [each.id for each in memory.store_sentences([text(chance) for _ in range(400)])]
    memory.consolidate()
    for _ in range(3):
        outdated |= {row.data for row in rows(store, memory.name, SEGMENT)}
        memory.forget_sentences(chance.sample(ids, 150))
        memory.consolidate()
    present, files = [row.data for row in rows(store, memory.name, SEGMENT)], in_files(location)
    pieces = {data[start : start + 64] for data in outdated for start in range(0, len(data) - 64, 200)}
    gone = [piece for piece in pieces if not any(piece in data for data in present)]
    assert gone
    assert not any(piece.lower() in files for piece in gone)


@pytest.mark.parametrize("racer", ["forget", "segment"])
def test_a_forget_that_races_with_a_writer_of_segments_leaves_nothing(monkeypatch, store, other, memory, racer):
    def forget():
        other.memory(memory.name).forget_sentences([SECRET.id])
        other.engine.consolidate(memory.name, weaving=False)

    def after_forgetting(segment):
        monkeypatch.setattr(segment_upkeep, "pack_segment", pack)
        forget()
        return pack(segment)

    memory.configure(weave=False)
    memory.store_sentences([SECRET, *(f"Monkey {number}." for number in range(STEP))])
    upkeep, head, pack = store.engine.segments, store.engine.loader.head(memory.name), segment_upkeep.pack_segment
    if racer == "forget":  # It is erased between the planning of a segment and its commit.
        monkeypatch.setattr(segment_upkeep, "pack_segment", after_forgetting)
        upkeep.save_all(memory.name)
        assert rows(store, memory.name, SEGMENT)
    else:  # A segment that was planned earlier commits just before the batch that erases.
        monkeypatch.setattr(type(upkeep.kind), "dead_near", lambda *_: set())
        monkeypatch.setattr(other.engine.segments, "scrub", lambda *_: upkeep.save_next(head))
        forget()
        assert upkeep.saved == 1
    assert secrets_in_segments(store, memory.name) == []


@sqlite_only
@pytest.mark.parametrize("at", [0, 10, 0.5, -1])
def test_a_damaged_segment_is_ignored_and_made_again(location, store, name, analysed, at):
    filled(location, name)
    row = rows(store, name, SEGMENT)[1]
    data = bytearray(row.data)
    data[int(at * len(data)) if at == 0.5 else at] ^= 0x40
    change(store, name, SEGMENT, row._replace(data=bytes(data)))
    assert [indexed_by_a_load(location, name, analysed) for _ in range(2)] == [3 * STEP, 0]


@pytest.mark.slow_on_neo4j
def test_versions_keep_their_own_segments_but_none_keeps_what_is_forgotten(
    monkeypatch, location, store, name, analysed
):
    filled(location, name)
    older = rows(store, name, SEGMENT)
    monkeypatch.setattr(kind.SENTENCES, "segment_version", "next")
    assert [indexed_by_a_load(location, name, analysed) for _ in range(2)] == [61, 0]
    assert set(older) < set(rows(store, name, SEGMENT))
    store.memory(name).forget_sentences([SECRET.id])
    store.memory(name).consolidate()
    assert secrets_in_segments(store, name) == []
    monkeypatch.setattr(segment_upkeep, "OTHER_VERSION_SECONDS", 0)
    store.memory(name).store_sentences(["More."] * STEP)
    store.memory(name).consolidate()
    assert {row.version for row in rows(store, name, SEGMENT)} == {"next"}


def test_the_version_covers_the_rules_for_terms_names_and_topics():
    covered = {path.stem for path in index_sources()}
    assert covered >= {"words", "terms", "language", "name_words", "names", "statements", "traits", "labels", "rows"}


@sqlite_only
def test_repair_shows_an_edit_from_outside(location, store, name, analysed):
    filled(location, name)
    (row,) = [row for row in rows(store, name, EPISODE) if row.id == SECRET.id]
    change(store, name, EPISODE, row._replace(name="Nobody lives here."))
    store.memory(name).repair()
    assert b"zorblat" not in secrets_in_segments(store, name)
    assert indexed_by_a_load(location, name, analysed) == 0


@sqlite_only
def test_segments_are_not_exported_but_made_after_an_import_and_swept(tmp_path, location, store, name, analysed):
    filled(location, name)
    store.export_memories(tmp_path / "out.jsonl", [name])
    assert SEGMENT.name not in (tmp_path / "out.jsonl").read_text()
    with connect(tmp_path / "copy.db") as copy:
        copy.import_memories(ExportFile(tmp_path / "out.jsonl"))
    assert indexed_by_a_load(tmp_path / "copy.db", name, analysed) == 0
    key = key_of(store, name)
    store.memory(name).delete()
    store.sweep()
    assert counts(store, key) == {}


@pytest.mark.slow_on_neo4j
def test_closing_does_not_wait_for_a_lock_to_store_the_index(monkeypatch, location, store, memory):
    monkeypatch.setattr(segment_upkeep, "LOCK_WAIT_SECONDS", 0.05)
    memory.store_sentences([f"Monkey {number}." for number in range(30)])
    with store.engine.backend.transaction(Mode.WRITE) as tx:
        tx.lock(WEAVE, ROOT, memory.name)
        with connect(location) as asking:
            assert asking.memory(memory.name).ask("monkey 7").matches
            monkeypatch.setattr(segment_upkeep, "settled_head", pytest.fail)
    monkeypatch.undo()
    assert not rows(store, memory.name, SEGMENT)


@pytest.mark.slow_on_neo4j
def test_a_program_that_never_closes_its_store_leaves_the_index(location, store, name):
    program = "import sys, pulsemem.graph as g; m = g.connect(sys.argv[1]).memory(sys.argv[2])\n"
    program += "m.store_sentences(['A.'] * 300)"
    subprocess.run([sys.executable, "-c", program, location, name], check=True)
    assert [row.last for row in rows(store, name, SEGMENT)] == [300]


@sqlite_only
def test_a_long_name_in_metadata_is_not_repeated_for_every_member_of_its_list(store, memory):
    memory.store_sentence("Monkey.", metadata={"k" * 10_000: list(range(1_000))})
    assert memory.sentences(SentenceFilter(metadata={"k" * 10_000: 7.0})).total == 1
    assert store.engine.cache.nbytes < 1_000_000


@sqlite_only
@pytest.mark.usefixtures("encoder_folder")
def test_vectors_join_the_segments_and_leave_with_their_sentence(location, store, name):
    filled(location, name, 40, meaning=True)
    store.memory(name).consolidate()
    vectors = {row.vector for row in rows(store, name, EPISODE) if row.id != SECRET.id}
    store.memory(name).forget_sentences([SECRET.id])
    store.memory(name).consolidate()
    arrays = [each for row in rows(store, name, SEGMENT) for each in unpack_segment(row.data).arrays.values()]
    assert {vector.tobytes() for each in arrays if each.ndim == 2 for vector in each} == vectors
    assert shown_afresh(location, name) == shown_afresh(location, name, from_segments=False)


@pytest.mark.slow
def test_a_worker_stores_the_index_and_makes_it_again_once_a_load_finds_it_damaged(monkeypatch, location, name):
    def sound_segment():
        deadline = time.monotonic() + 60
        while not (found := [row for row in rows(store, name, SEGMENT) if unpack_segment(row.data)]):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return found[0]

    monkeypatch.undo()
    with connect(location) as store:
        store.consolidate_in_background()
        store.memory(name).configure(weave=False)
        store.memory(name).store_sentences([f"Monkey {number}." for number in range(300)])
        change(store, name, SEGMENT, sound_segment()._replace(data=b"damaged"))
        assert store.memory(name).ask("monkey 7").matches
        assert sound_segment().last == 300
