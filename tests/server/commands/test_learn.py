"""`learn`, `forget` and `memories`: a file is a source, and is replaced."""

from functools import partial

import pytest

from pulsemem.graph import limits
from pulsemem.graph.engine.consolidation import Consolidator
from pulsemem.server.paging import every

from .conftest import sqlite_only


def texts(memory):
    return [sentence.text for sentence in memory.sentences(first=1_000).items]


def values(memory):
    return [record.values for record in memory.records(first=1_000).items]


def test_learning_again_replaces_and_never_doubles(pulsemem, write, memory, tmp_path):
    write("notes.md", "# Bees\n\nI keep **bees**. They sting.")
    write("fruit.csv", "fruit,grams\napple,150\napple,150\n")
    assert pulsemem("learn", "notes.md", "fruit.csv") == "notes.md: 2 sentences\nfruit.csv: 2 records\n"
    (tmp_path / "link.md").symlink_to("notes.md")
    for path in ("./notes.md", tmp_path / "notes.md", "link.md", "fruit.csv"):
        assert pulsemem("learn", path).endswith(", unchanged\n")

    write("notes.md", "# Bees\n\nI keep **bees**. They hum.")
    write("fruit.csv", "fruit,grams\nApple,150 or so\n")
    pulsemem("learn", "notes.md", "fruit.csv")
    assert (texts(memory), values(memory)) == (
        ["I keep bees.", "They hum."],
        [{"fruit": "Apple", "grams": "150 or so"}],
    )
    assert (memory.info().pending, memory.check()) == (0, [])


def test_files_of_one_name_are_two_sources_and_are_forgotten_apart(pulsemem, write, memory, tmp_path):
    write("ann/notes.txt", "Ann sings.")
    write("anna/notes.txt", "Anna dances.")
    write("anna/.hidden.txt", "A secret.")
    write("anna/photo.jpg", b"\xff\xd8")
    pulsemem("learn", "ann", "anna")
    (listed,) = pulsemem.json("memories")
    assert [each["name"] for each in listed["sources"]] == [str(tmp_path / f"{n}/notes.txt") for n in ("ann", "anna")]
    assert "no file" in pulsemem.error("forget", "ann", "typo.txt")
    assert "no file" in pulsemem.error("forget", "")
    (tmp_path / "ann/notes.txt").unlink()
    assert pulsemem("forget", "ann") == "Forgot 1 sentence.\n"
    assert (texts(memory), memory.info().pending) == (["Anna dances."], 0)


@sqlite_only
def test_piped_inputs_replace_each_other_only_under_one_name(pulsemem, memory):
    for text in ("One fish.", "Two fish.", "One fish."):
        pulsemem("learn", stdin=text)
    for text in ("Red fish.", "Blue fish."):
        pulsemem("learn", "-", "--source", "colours", stdin=text)
    assert texts(memory) == ["One fish.", "Two fish.", "Blue fish."]
    assert pulsemem.json("forget", "--source", "colours") == {"sentences": 1, "records": 0, "streams": 0}


@sqlite_only
def test_ctrl_c_while_consolidating_stops_at_once_and_loses_nothing(pulsemem, write, memory, monkeypatch):
    def interrupt(*_):
        turns.append(1)
        raise KeyboardInterrupt

    pulsemem("learn", write("notes.txt", "An old note."))
    turns = []
    with monkeypatch.context() as patch:
        patch.setattr(Consolidator, "take_turn", interrupt)
        result = pulsemem.run("learn", write("notes.txt", "A new note."))
    assert (result.status, "Nothing is lost" in result.err, turns, texts(memory)) == (130, True, [1], ["A new note."])
    pulsemem("consolidate")
    assert (memory.info().pending, memory.check()) == (0, [])


@sqlite_only
def test_json_lines_hold_sentences_or_records(pulsemem, write, memory):
    write("log.jsonl", '\ufeff{"text": "Hi.", "speaker": "Ada", "id": 7, "time": "2026-03-01T09:00Z"}\r\n\r\n"Bye."')
    pulsemem("learn", "log.jsonl")
    first, second = memory.sentences().items
    assert (first.speaker, first.metadata, first.time.hour, second.text) == ("Ada", {"id": 7}, 9, "Bye.")
    pulsemem("learn", write("log.jsonl", '{"text": "Hi.", "label": "00123", "size": NaN}'))
    assert (texts(memory), values(memory)) == ([], [{"text": "Hi.", "label": "00123", "size": None}])
    pulsemem("learn", write("log.jsonl", '{"a": "red", "b": 1}\n{"a": "red", "b": "n/a"}\n{"a": "Red ", "b": "2.5"}'))
    assert values(memory) == [{"a": "red", "b": 1}, {"a": "red", "b": None}, {"a": "red", "b": 2.5}]


@sqlite_only
@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("a.txt", b"Fine.\nCaf\xe9.", "line 2: 'Caf?.' is not utf-8; save the file as UTF-8, or name its encoding"),
        ("a.txt", " \n", "holds nothing to learn"),
        ("a.csv", "name,size\n", "holds nothing to learn"),
        ("a.pptx", b"PK\x03\x04", "give --format"),
        ("a.jsonl", '{"a": 1}\n{"a": 2,', "line 2: '{\"a\": 2,' is not JSON"),
        ("a.jsonl", '{"a": 1}\n{"a": 2}\n{"a": "many"}', "line 3: 'many' in column 'a' is not a number"),
        ("a.jsonl", '{"a": 1}\n\n{"a": {"b": 1}}', "line 3: 'a' is a dict"),
        ("a.jsonl", '{"text": "Hi.", "time": "2026-03-01T09:00"}', "line 1: time has no UTC offset"),
        ("a.jsonl", '{"text": "Hi.", "key": "home"}', "line 1: A sentence that is replaced with its source has no key"),
        ("a.jsonl", '{"text": "Hi."}\n{"text": "Yo.", "mood": 1}', "line 2: 'mood' is not a field of a sentence"),
    ],
)
def test_a_bad_file_is_named_and_keeps_what_it_taught(pulsemem, write, memory, file, content, message):
    pulsemem("learn", write(file, "Kept."), "--format", "text", "--no-consolidate")
    error = pulsemem.error("learn", write(file, content), write("good.txt", "Good."), "--no-consolidate")
    assert (error.startswith(f"pulsemem: {file}: "), message in error) == (True, True), error
    assert texts(memory) == ["Kept.", "Good."]


@sqlite_only
def test_forgetting_by_id_and_deleting_a_memory(pulsemem, memory):
    gone, _ = memory.store_sentences(["Gone.", "Stays."])
    (record,) = memory.store_records([{"a": 1}])
    assert "'typo'" in pulsemem.error("forget", "--id", gone.id, "--id", "typo")
    assert pulsemem("forget", "--id", gone.id, "--id", record.id) == "Forgot 1 sentence and 1 record.\n"
    assert "Name files" in pulsemem.error("forget")
    assert (pulsemem.run("forget", "--all", stdin="n\n").status, texts(memory)) == (1, ["Stays."])
    pulsemem("forget", "--all", "--yes")
    assert memory.info() is None


@sqlite_only
def test_forgetting_a_folder_forgets_the_files_linked_into_it(pulsemem, write, memory, tmp_path):
    pulsemem("learn", write("outside/other.txt", "Stays."))
    write("notes/own.txt", "Own.")
    (tmp_path / "notes/link.txt").symlink_to(tmp_path / write("outside/linked.txt", "Linked."))
    pulsemem("learn", "notes")
    assert (pulsemem("forget", "notes"), texts(memory)) == ("Forgot 2 sentences.\n", ["Stays."])


@sqlite_only
def test_a_value_that_does_not_fit_in_a_later_part_changes_nothing(pulsemem, write, memory, monkeypatch):
    monkeypatch.setattr(limits, "CALL_ITEMS", 2)
    bad = '{"a": 7}\n{"a": 8}\n{"a": "nine"}'
    assert ("'nine'" in pulsemem.error("learn", write("a.jsonl", bad)), memory.info()) == (True, None)
    pulsemem("learn", write("a.jsonl", '{"a": 1}\n{"a": 2}\n{"a": 3}'))
    assert "'nine'" in pulsemem.error("learn", write("a.jsonl", bad))
    assert values(memory) == [{"a": 1}, {"a": 2}, {"a": 3}]


@sqlite_only
def test_a_long_table_still_follows_the_records_stored_after_it(pulsemem, write, memory, monkeypatch):
    monkeypatch.setattr("pulsemem.server.files.learning.KNOWN_RECORDS", 2)
    monkeypatch.setattr("pulsemem.server.files.learning.every", partial(every, page_size=2))
    pulsemem("learn", write("short.csv", "fruit\napple\n"), write("long.csv", "Fruit\nplum\npear\nlime\n"))
    pulsemem("learn", write("short.csv", "fruit\ncherry\n"))
    assert pulsemem("learn", "long.csv") == "long.csv: 3 records, unchanged\n"
    assert {name for record in values(memory) for name in record} == {"fruit"}


@sqlite_only
def test_one_column_with_decimal_commas_is_refused_with_a_fix_that_works(pulsemem, write, memory):
    assert "--delimiter ';'" in pulsemem.error("learn", write("a.csv", "kg\n1,5\n2,5\n3,25\n"))
    pulsemem("learn", "a.csv", "--delimiter", ";")
    assert values(memory) == [{"kg": 1.5}, {"kg": 2.5}, {"kg": 3.25}]
