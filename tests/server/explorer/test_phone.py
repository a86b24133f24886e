"""The page on a phone, 390 px wide and worked by touch."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

BOXES = "labels => labels.map(label => label.getBoundingClientRect().toJSON())"


@pytest.fixture
def device():
    return {"viewport": {"width": 390, "height": 660}, "has_touch": True}


def overlap(a, b):
    return a["left"] < b["right"] and b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"]


def test_fired_words_do_not_cover_each_other(explorer, page, memory):
    words = "Management recommends immediate commencement of a WOMMWOMMWOMM programme, whereas warehouse workmen "
    words += "remember somewhat unwelcome momentum among the women members in Wimbledon"
    memory.store_sentences([words, "The women remember a programme.", "A warehouse of the members."])
    explorer.open()
    explorer.submit("Cue", "Management recommends")
    expect(explorer.fired("recalled")).to_have_count(18)
    expect(page.locator(".spelled")).to_be_in_viewport()
    boxes = page.locator(".column text").evaluate_all(BOXES)
    assert [pair for pair in combinations(boxes, 2) if overlap(*pair)] == []
    assert all(box["left"] >= 0 and box["right"] <= 390 for box in boxes)


def test_results_come_into_view_and_no_view_is_wider_than_the_screen(explorer, page, memory):
    memory.store_sentence(f"Anna Novak keeps bees at {'x' * 200}.", source="/a/long/path" * 20)
    memory.store_records([{"a kind": kind, **dict.fromkeys("bcdefghijklm", at)} for at, kind in enumerate("xyxy")])
    folder = "/srv/monitoring/exports/production/europe"
    for stream in ("pump", f"{folder}/web/cpu.csv", f"{folder}/db/cpu.csv", f"{folder}/db/disk.csv"):
        memory.observe(stream, [{"load": 1}])
    explorer.open("records")
    explorer.submit("m", "1")
    expect(page.locator(".scores li").first).to_be_in_viewport()
    explorer.show("Ask")
    explorer.submit("Question", "Who keeps bees?")
    expect(page.locator("article .text")).to_be_in_viewport()
    explorer.show("Streams")
    expect(explorer.field("Stream").locator("option")).to_have_text(
        ["…/db/cpu.csv", "…/disk.csv", "…/web/cpu.csv", "pump"]
    )
    loaded = {"Streams": ".trace", "Ask": ".column", "Sentences": ".list", "Names": ".timeline", "Records": ".scores"}
    for view, selector in (loaded | {"Settings": "#delete"}).items():
        explorer.show(view)
        expect(page.locator(selector).first).to_be_attached()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, view


def test_dialogs_are_cancelled_by_touch(explorer, page, memory):
    memory.store_sentence("Bees hum.")
    explorer.open("sentences")
    for opener in ("New…", "API key", "Forget"):
        for cancel in (page.get_by_role("button", name="Cancel").tap, lambda: page.touchscreen.tap(5, 5)):
            page.get_by_role("button", name=opener).tap()
            expect(explorer.dialog).to_be_visible()
            cancel()
            expect(explorer.dialog).to_have_count(0)
    assert memory.info().sentence_count == 1
