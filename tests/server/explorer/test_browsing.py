"""The Sentences, Names and Settings views, and dropped files."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from pulsemem.graph import SentenceInput

from ..commands.samples import docx, pdf
from .driving import texts

PDF, WORD = pdf([(10, 700, "Owls hoot.")]), docx(("Normal", "Cats purr."))
DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def drop(page, files):
    page.evaluate(DROP, [[name, list(content)] for name, content in files.items()])


@pytest.mark.slow
def test_sentences_are_paged_filtered_edited_and_forgotten(explorer, page, memory):
    def on(day):
        return datetime(2026, 3, day, 23, 30, tzinfo=UTC)

    memory.store_sentences([SentenceInput(f"Note {day}.", source="diary", time=on(day)) for day in range(1, 20)])
    memory.store_sentences([SentenceInput(f"{who} keeps bees.", source="chat", speaker=who) for who in ("Ada", "Bo")])
    listed = page.locator(".list .text")
    explorer.open("sentences")
    expect(page.locator(".pager")).to_contain_text("1–20 of 21")
    explorer.press("Next")
    expect(listed).to_have_text(["Note 1."])
    explorer.press("Forget", explorer.sentence("Note 1."))
    explorer.confirm("Forget")
    expect(page.locator(".pager")).to_contain_text("1–20 of 20")

    explorer.field("From").fill("2026-03-04")
    explorer.field("To").fill("2026-03-05")
    expect(listed).to_have_text(["Note 5.", "Note 4."])
    for label, value in {"From": "", "To": "", "Words": "bee"}.items():
        explorer.field(label).fill(value)
    expect(listed).to_contain_text(["keeps bees.", "keeps bees."])
    explorer.field("Speaker").fill("Ada")
    expect(listed).to_have_text(["Ada keeps bees."])
    explorer.press("Edit", explorer.sentence("Ada"))
    explorer.field("Source").fill("")
    explorer.confirm("Save")
    for label in ("Words", "Speaker"):
        explorer.field(label).fill("")
    explorer.press("chat")
    expect(listed).to_have_text(["Bo keeps bees."])

    explorer.field("Filter sources").fill("DIA")
    expect(page.locator("#sources .choice")).to_have_text(["diary"])
    explorer.press("Forget", page.locator("#sources"))
    expect(explorer.dialog).to_contain_text("the 18 sentences")
    explorer.confirm("Forget")
    assert [(each.speaker, each.source) for each in memory.sentences().items] == [("Ada", None), ("Bo", "chat")]


@pytest.mark.slow
def test_dropped_files_are_learned_and_a_second_of_one_name_asks_first(explorer, page, memory):
    def line(name):
        return page.locator(".files li", has_text=name).first

    explorer.open("names")
    expect(page.locator("#names")).to_be_visible()
    files = {"bees.md": b"# Bees\n\nBees hum.", "owls.pdf": PDF, "cats.docx": WORD, "photo.png": b"\x89PNG"}
    drop(page, files | {"fruit.csv": b"fruit,grams\nplum,60\npear,170\n"})
    expect(line("fruit.csv")).to_contain_text("Stored 2 records.")
    expect(line("photo.png").get_by_role("alert")).to_contain_text(".pdf")
    assert texts(memory) == ["Bees hum.", "Owls hoot.", "Cats purr."]
    expect(page.locator("#sources .choice")).to_have_text(["bees.md", "owls.pdf", "cats.docx"])

    explorer.press("Store as sentences, to ask about")
    expect(page.locator("#counts")).to_have_text("5 sentences · 0 records")
    explorer.press("Forget", line("fruit.csv"))
    expect(page.locator("#counts")).to_have_text("3 sentences · 0 records")

    other = {"name": "bees.md", "mimeType": "text/markdown", "buffer": b"Bees dance."}
    explorer.field("Files to store").set_input_files(other)
    expect(line("bees.md")).to_contain_text("already stored")
    assert "Bees hum." in texts(memory)
    explorer.press("Replace it")
    expect(line("bees.md")).to_contain_text("Stored 1 sentence.")
    assert sorted(texts(memory)) == ["Bees dance.", "Cats purr.", "Owls hoot."]


def test_a_name_has_a_timeline_neighbours_and_connections(explorer, page, memory):
    facts = ["Anna Novak lives in Leeds.", "Anna Novak works at Harbour Clinic.", "Anna Novak lives in Glasgow."]
    memory.store_sentences([*facts, "Harbour Clinic is run by Omar Reed."])
    explorer.open("names")
    expect(page.locator(".timeline .text")).to_have_text(facts)
    expect(page.locator(".timeline .outdated .text")).to_have_text(facts[:1])
    explorer.submit("Another name", "Omar Reed")
    expect(page.locator(".connection .chip")).to_have_text(["Harbour Clinic", "Omar Reed"])
    page.locator("#name .chip", has_text="Harbour Clinic").first.click()
    expect(page.locator("h2.name")).to_have_text("Harbour Clinic in 2 sentences")
    page.go_back()
    expect(page.locator("h2.name")).to_contain_text("Anna Novak")
    explorer.field("Find a name").fill("ree")
    expect(page.locator("#names .choice")).to_have_text(["Omar Reed"])


def test_a_memory_is_made_and_deleted_and_spaces_make_no_look_alike(explorer, page, store, memory, name):
    memory.store_sentence("Bees hum.")
    explorer.open(memory=f"{name} ")
    expect(page.locator("#counts")).to_contain_text("1 sentence")
    for typed in (f" {name}-new ", f"{name} "):
        explorer.press("New…")
        explorer.field("Memory's name").fill(typed)
        explorer.confirm("Make")
        expect(page.locator("#memory")).to_have_value(typed.strip())
    assert [each.name for each in store if name in each.name] == [name, f"{name}-new"]

    store.memory(f"{name} ").configure()
    explorer.show("Settings")
    explorer.press("Delete this memory")
    expect(explorer.dialog).to_contain_text("1 sentence")
    explorer.confirm("Delete")
    expect(page.locator("#memory option", has_text=name)).to_have_text([f"“{name}␣”", f"{name}-new"])


@pytest.mark.slow
def test_meaning_is_switched_on_and_finds_a_rewording(explorer, page, memory, encoder_folder):
    memory.store_sentences(["I own a Toyota Corolla.", "Bees hum."])
    explorer.open("settings")
    explorer.press("Switch meaning on")
    explorer.confirm("Switch on")
    expect(page.locator("#meaning")).to_contain_text("Meaning is on.")
    memory.consolidate()
    explorer.show("Ask")
    explorer.submit("Question", "What car do I drive?")
    expect(page.locator("article .text").first).to_have_text("I own a Toyota Corolla.")
    expect(page.locator(".charges").first).to_contain_text("It means something close to the question.")
