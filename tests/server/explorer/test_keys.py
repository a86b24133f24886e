"""API keys on the page, and what the page keeps stored text and other sites from doing."""

import httpx2
import pytest
from playwright.sync_api import expect

from pulsemem.graph import SentenceInput

MARKUP = '<img src="explorer/logo.svg" class="injected">'


def test_a_wrong_key_is_told_and_signing_out_or_a_revocation_clears_the_page(explorer, page, memory, name, keys):
    memory.store_records([{"fruit": "quince", "grams": 1}, {"fruit": "quince", "grams": 2}])
    memory.observe("boiler", [{"heat": 1}, {"heat": 2}])
    secret = keys.create("app", read=[name])
    keys.create("another", read=[name])
    page.goto("/")
    for wrong in ("wrong", "wröng"):
        explorer.submit("Key", wrong)
        expect(explorer.dialog.get_by_role("alert")).to_contain_text("does not accept this key")
    explorer.submit("Key", f" {secret} ")
    expect(page.locator("#access")).to_contain_text("Key in use")
    explorer.submit("Text to store", "Bees hum.")
    expect(page.locator("#store [role=alert]")).to_contain_text("may not write")
    explorer.show("Records")
    explorer.submit("grams", "1")
    expect(page.locator("#classify")).to_contain_text("quince")
    explorer.show("Streams")
    expect(page.locator("figcaption").first).to_contain_text("heat")

    explorer.press("Sign out")
    explorer.confirm("Cancel")
    for view in ("Records", "Streams", "Ask"):
        explorer.show(view)
        assert [word for word in ("quince", "heat", "boiler", name, "Key in use") if word in page.content()] == []
    assert page.evaluate("sessionStorage.length") == 0

    explorer.press("Enter a key")
    explorer.submit("Key", secret)
    expect(page.locator("#counts")).to_contain_text("2 records")
    expect(explorer.field("Text to store")).to_have_value("")
    keys.revoke("app")
    explorer.poll()
    expect(explorer.dialog).to_contain_text("no longer accepted")
    assert name not in page.content()


@pytest.mark.slow
def test_stored_text_stays_text_in_every_view(explorer, page, store, name):
    memory = store.memory(name + MARKUP)
    memory.store_sentences([SentenceInput(f"Anna Novak wrote {MARKUP} here.", source=MARKUP, speaker=MARKUP)])
    memory.store_records([{MARKUP: MARKUP, "constructor": 1}, {MARKUP: "other", "constructor": 9}])
    memory.observe(MARKUP, [{MARKUP: MARKUP}, {MARKUP: "other"}])
    memory.mark_steps(MARKUP, MARKUP, first_step=0, last_step=1)
    explorer.open(memory=memory.name)
    explorer.submit("Question", f"Who wrote {MARKUP}?")
    shown = {"Ask": "article .text", "Sentences": ".list .text", "Names": ".timeline .text", "Records": ".fields"}
    for view, selector in (shown | {"Streams": ".mark text", "Settings": "#delete"}).items():
        explorer.show(view)
        expect(page.locator(selector).first).to_contain_text(MARKUP)
        expect(page.locator(".injected")).to_have_count(0)
    explorer.show("Records")
    explorer.submit("constructor", "1")
    expect(page.locator(".scores li").first).to_contain_text(MARKUP)


def test_the_page_allows_only_its_own_files(server):
    with httpx2.Client(base_url=server.url, trust_env=False) as http:
        policy = http.get("/").headers["content-security-policy"]
        assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)
        assert http.get("/explorer/main.js").headers["content-type"].startswith("text/javascript")
        assert http.get("/explorer/%2e%2e/app.py").status_code == 404
