"""The Ask view: answers, their reasons, recall and the example."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pulsemem.graph import SentenceInput

from .driving import texts

SISTER = ["My sister is Anna Novak.", "Anna Novak lives in Leeds.", "Anna Novak lives in Glasgow.", "Bees hum."]


@pytest.fixture
def example(store):
    yield store.memory("explorer-example")
    store.memory("explorer-example").delete()


def test_the_example_shows_a_chain_a_changed_fact_and_what_it_does_not_know(example, explorer, page):
    explorer.open()
    expect(page.locator("#welcome")).to_contain_text("load the example")
    explorer.press("Load example")
    explorer.confirm("Load")
    expect(page.locator("#counts")).to_have_text("20 sentences · 16 records")
    expect(page.locator(".likely .path .text")).to_have_text(
        ["My sister is Anna Novak.", "Anna Novak lives in Glasgow."]
    )
    expect(page.locator(".best .chip")).to_have_text("Anna Novak")
    expect(page.locator(".best .outdated .text")).to_have_text("Anna Novak lives in Leeds.")
    expect(page.locator(".unknown")).to_contain_text("This memory does not know.")
    because = example.ask("Where does my sister live?").best.because
    charges = page.locator("article > details > .charges")
    expect(charges.locator("data")).to_have_text([f"{part.charge:.2f}" for part in because if abs(part.charge) > 0.005])
    expect(charges).to_contain_text("sisterThe chain's first sentence has this word.")

    expect(page.locator(".spelled")).to_have_text("my son has a small dog")
    expect(explorer.fired("recalled")).to_have_count(4)
    explorer.field("Simulated time").fill("50")
    expect(explorer.fired("recalled")).to_have_text(["has"])
    explorer.press("Play")
    page.clock.fast_forward(10_000)
    expect(page.locator(".synapse.recalled")).to_have_count(4)
    my_cells = page.locator(".column:has(text:text-is('my')) .neuron")
    expect(my_cells).to_have_count(4)
    explorer.field("Network").select_option("WORDS")
    expect(my_cells).to_have_count(1)

    explorer.show("Records")
    expect(page.locator(".scores li").first).to_contain_text("lemon")
    explorer.show("Streams")
    expect(page.locator("#alarms tbody tr")).to_contain_text(["flow", "pressure"])


def test_a_wrong_sentence_is_edited_and_forgotten_from_its_answer(explorer, page, memory):
    memory.store_sentences(SISTER)
    explorer.open()
    explorer.submit("Question", "Where does my sister live?")
    explorer.press("Edit", explorer.sentence("Glasgow"))
    explorer.field("Text").fill("Anna Novak lives in Perth.")
    explorer.confirm("Save")
    expect(page.locator(".best .path .text").last).to_have_text("Anna Novak lives in Perth.")
    explorer.press("Forget", explorer.sentence("Perth"))
    explorer.confirm("Forget")
    expect(page.locator(".best .path .text").last).to_have_text("Anna Novak lives in Leeds.")
    assert texts(memory) == [SISTER[0], SISTER[1], SISTER[3]]


def test_an_answer_shows_the_fact_that_it_superseded_by_key(explorer, page, memory):
    memory.store_sentences([SentenceInput(text, key="drink") for text in ("Tea is best.", "I prefer coffee.")])
    explorer.open()
    explorer.submit("Question", "Do I prefer coffee?")
    expect(page.locator(".best .outdated .text")).to_have_text("Tea is best.")


def test_an_unlikely_match_does_not_look_like_a_winner(explorer, page, memory):
    memory.store_sentences(SISTER)
    explorer.open()
    explorer.submit("Question", "What car does Anna Novak drive?")
    expect(page.locator("article")).to_contain_text(re.compile("(does|may) not know"))
    expect(page.locator(".likely")).to_have_count(0)


def test_never_stored_goes_once_the_word_is_stored_here_or_by_another_client(explorer, page, memory):
    memory.store_sentences(SISTER)
    explorer.open()
    explorer.submit("Question", "Where is the zebra?")
    expect(page.locator(".unknown")).to_contain_text("Never stored: zebra.")
    expect(page.locator(".best")).to_have_count(0)
    explorer.submit("Text to store", "The zebra is in the barn.")
    expect(page.locator(".best .text")).to_have_text("The zebra is in the barn.")
    expect(page.locator("#ask")).not_to_contain_text("Never stored")

    explorer.submit("Question", "Where is the okapi?")
    expect(page.locator(".unknown")).to_contain_text("Never stored: okapi.")
    expect(page.locator("#counts")).to_contain_text("5 sentences")
    memory.store_sentence("The okapi is in the yard.")
    explorer.poll()
    expect(page.locator("#ask")).not_to_contain_text("Never stored")


def test_recall_names_the_cue_words_that_it_left_out(explorer, page, memory):
    memory.store_sentences([*SISTER, " ".join(f"word{number}" for number in range(60))])
    explorer.open()
    explorer.submit("Cue", "zebra")
    expect(page.locator("#recall")).to_contain_text("Nothing fired")
    explorer.submit("Cue", "Zebra word55 okapi")
    expect(explorer.fired("recalled")).to_have_text(["word56", "word57", "word58", "word59"])
    expect(page.locator("#recall")).to_contain_text("not in the graph: zebra, okapi.")
    expect(page.locator(".legend")).to_contain_text("of a larger graph")


def test_every_documented_reason_has_plain_words():
    root = Path(__file__).parents[3]
    tables = re.findall(r"^\| `via` \|.*?\n\n", (root / "docs/answering.md").read_text(), re.M | re.S)
    documented = {via for table in tables for via in re.findall(r"^\| `([^`]+)` \|", table, re.M)} - {"via"}
    explained = set(re.findall(r'^  \["([^"]+)", "', (root / "server/explorer/reasons.js").read_text(), re.M))
    assert "word" in documented
    assert documented - explained == set()
