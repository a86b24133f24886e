"""The Records view."""

from playwright.sync_api import expect


def test_records_offer_known_values_keep_their_digits_and_are_evaluated(explorer, page, memory):
    flats = [{"kind": "flat", "area": "town", "price": 134567.78 + 1000 * at} for at in range(6)]
    farms = [{"kind": "farm", "area": "hills", "price": 900000.25 + 1000 * at} for at in range(6)]
    memory.store_records([*flats, *farms])
    explorer.open("records")
    explorer.field("Fill in").select_option("kind")
    explorer.field("area").focus()
    expect(page.locator("label", has=explorer.field("area")).locator("option")).to_have_count(2)
    assert set(explorer.field("area").evaluate("field => [...field.list.options].map(o => o.value)")) == {
        "town",
        "hills",
    }
    explorer.submit("price", "134567.78")
    expect(page.locator(".scores.trusted li").first).to_contain_text("flat")
    expect(page.locator("#classify td:last-child")).to_contain_text(["134567.78", "134567.78"])
    explorer.field("area").fill("moon")
    explorer.submit("price", "1e12")
    expect(page.locator("#classify .unknown")).to_contain_text("area moon")
    expect(page.locator(".scores.trusted")).to_have_count(0)
    explorer.submit("price", "dear")
    expect(page.locator("#classify [role=alert]")).to_contain_text("price takes a number")

    explorer.press("Evaluate")
    expect(page.locator(".verdict")).to_have_text(f"{memory.evaluate('kind').accuracy:.0%} right")
    explorer.field("Fill in").select_option("price")
    explorer.press("Evaluate")
    expect(page.locator(".verdict")).to_contain_text(f"Off by {int(memory.evaluate('price').error)}")
