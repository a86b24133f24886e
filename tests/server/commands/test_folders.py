"""`learn` keeps a memory in step with a folder."""

import shutil

import pytest

from pulsemem.graph import TextFormat
from pulsemem.server.files import syncing
from pulsemem.server.files.formats import markdown

from .conftest import sqlite_only
from .test_learn import texts, values


def test_deleted_files_are_forgotten_and_moved_ones_keep_their_ids(pulsemem, write, memory, tmp_path):
    write("shop/offer.md", "The code is SPRING.")
    write("shop/hours.md", "We open at nine.")
    write("shop/prices.csv", "item,price\ntea,2\n")
    pulsemem("learn", "shop")
    before = memory.ask("open").best.sentence
    (tmp_path / "shop/offer.md").unlink()
    (tmp_path / "shop/prices.csv").unlink()
    (tmp_path / "shop/new").mkdir()
    (tmp_path / "shop/hours.md").rename("shop/new/times.md")
    assert pulsemem("learn", "shop").splitlines() == [
        "shop/offer.md: gone, forgot 1 sentence",
        "shop/prices.csv: gone, forgot 1 record",
        "shop/new/times.md: 1 sentence, moved from shop/hours.md",
    ]
    (after,) = memory.sentences().items
    assert (after.id, after.source) == (before.id, str(tmp_path / "shop/new/times.md"))
    assert (after.metadata, values(memory), memory.check()) == ({"file": "times.md"}, [], [])


@sqlite_only
def test_only_what_the_folder_would_list_is_forgotten(pulsemem, write, memory, tmp_path):
    others = [f"{tmp_path}/{path}" for path in ("shop2/a.md", "shop/.own/a.md", "shop/a.log", "shop/a.md#1")]
    for source in [*others, "shop/a.md", f"{tmp_path}/shop/gone.md"]:  # The last is as `learn` left it.
        memory.learn_text(source, "Old.", TextFormat.MARKDOWN, metadata={"file": source.rpartition("/")[2]})
    write("shop/new.md", "New.")
    assert pulsemem.json("learn", "shop")[0]["forgotten"] == 1
    assert set(memory.source_names()) == {*others, "shop/a.md", f"{tmp_path}/shop/new.md"}


@sqlite_only
def test_what_was_stored_under_a_path_in_the_folder_is_kept_and_named(pulsemem, write, memory, tmp_path):
    sources = [f"{tmp_path}/shop/{name}" for name in ("empty.txt", "new.md", "old/new.md")]
    memory.store_text("Mine.", source=sources[0])
    memory.store_text("Mine too.", source=sources[2])
    write("shop/empty.txt", "")
    write("shop/new.md", "New.")
    assert "Kept 1 source with no file, which something else may have stored: shop/old/new.md." in (
        pulsemem.run("learn", "shop").err
    )
    assert memory.source_names() == sources


@sqlite_only
def test_a_file_without_a_receipt_is_followed_by_its_name(pulsemem, write, memory, tmp_path):
    memory.learn_text(f"{tmp_path}/shop/a.txt", "Kept. Edited.", metadata={"file": "a.txt"})
    memory.learn_text(f"{tmp_path}/shop/b.txt", "Deleted.", metadata={"file": "b.txt"})
    before = memory.ask("kept").best.sentence.id
    write("shop/new/a.txt", "Kept.")
    write("shop/new/b.txt", b"Caf\xe9")
    assert "shop/new/a.txt: 1 sentence, moved from shop/a.txt" in pulsemem.run("learn", "shop").out
    assert [each.id for each in memory.sentences().items] == [before]


@sqlite_only
def test_a_folder_that_is_empty_or_missing_is_refused(pulsemem, write, memory, tmp_path):
    write("disk/a.md", "Kept.")
    pulsemem("learn", "disk")
    (tmp_path / "disk/a.md").unlink()
    assert "holds no file" in pulsemem.error("learn", "disk")
    (tmp_path / "disk").rmdir()
    assert ("No such file" in pulsemem.error("learn", "disk"), texts(memory)) == (True, ["Kept."])


@sqlite_only
def test_what_is_skipped_is_counted_and_named_and_a_bad_file_keeps_what_it_taught(pulsemem, write, memory):
    write("notes/emptied.txt", "Gone.")
    write("notes/broken.txt", "Kept.")
    pulsemem("learn", "notes")
    for name, content in {"a.jpg": "", "b.png": "", ".git/x.md": "x", "package.json": "{}", "emptied.txt": ""}.items():
        write(f"notes/{name}", content)
    write("notes/broken.txt", b"Caf\xe9")
    result = pulsemem.run("learn", "notes")
    assert (result.status, texts(memory)) == (1, ["Kept."])
    assert result.err.splitlines()[1:] == [
        "Skipped 1 (hidden): notes/.git/.",
        "Skipped 2 (unknown format): notes/a.jpg, notes/b.png.",
        "Skipped 1 (empty): notes/emptied.txt.",
        "Skipped 1 (JSON that is no table): notes/package.json.",
    ]


@sqlite_only
def test_a_file_is_parsed_again_only_if_it_or_its_source_has_changed(pulsemem, write, memory, monkeypatch, tmp_path):
    def parses():
        parsed.clear()
        pulsemem("learn", "notes", "--no-consolidate")
        return len(parsed)

    parsed, read = [], markdown.read_document
    monkeypatch.setattr(markdown, "read_document", lambda lines: parsed.append(1) or read(lines))
    write("notes/a.md", "One. Two.")
    assert [parses(), parses()] == [1, 0]
    write("notes/a.md", "One. Ten.")
    assert [parses(), parses()] == [1, 0]
    memory.forget_sentences([memory.ask("ten").best.sentence.id])
    assert (parses(), texts(memory)) == (1, ["One.", "Ten."])


@sqlite_only
def test_following_takes_in_each_change_and_outlasts_a_missing_folder(pulsemem, write, memory, monkeypatch, tmp_path):
    def changes():
        for change in (
            lambda: write("notes/b.md", "Two."),
            lambda: (tmp_path / "notes/a.md").unlink(),
            lambda: shutil.rmtree("notes"),
            lambda: write("notes/b.md", "Three."),
        ):
            change()
            yield from range(3)
            seen.append(texts(memory))
        raise KeyboardInterrupt

    seen, steps = [], changes()
    monkeypatch.setattr(syncing, "sleep", lambda _: next(steps))
    write("notes/a.md", "One.")
    result = pulsemem.run("learn", "notes", "--follow")
    assert seen == [["One.", "Two."], ["Two."], ["Two."], ["Three."]]
    assert (result.status, result.err.count("No such file")) == (130, 1)


@pytest.mark.slow
@sqlite_only
def test_learning_with_meaning_finds_other_words(pulsemem, write, memory):
    pulsemem("learn", write("a.md", "My car is red. The soup is hot."), "--meaning")
    assert memory.ask("automobile").best.sentence.text == "My car is red."
