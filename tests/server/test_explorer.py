"""The explorer, in a real browser on a real server. The page cannot tell the stores apart, so one will do."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from pulsemem.graph import SentenceInput

MARKUP = '<img src="explorer/logo.svg" class="injected">'
PATIENCE_MS = 30_000


@pytest.fixture
def location(tmp_path):
    return str(tmp_path / "test.db")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No browser: install chromium.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[offline])


@pytest.fixture
def page(browser, serve):
    """A page that must end with no script error, no breach of its policy, and no call but to the public API."""
    url, faults, requests = str(serve().http.base_url), [], set()
    with browser.new_context(base_url=url, reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: "status of 401" in message.text or faults.append(message.text))
        page.on("request", lambda request: requests.add(request.url.removeprefix(url).partition("?")[0]))
        yield page
    assert faults == []
    assert {path for path in requests if not path.startswith("/explorer/")} == {"/", "/graphql"}


def submit(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.locator("form", has=page.get_by_label(label, exact=True)).get_by_role("button").click()


def lit(page, role):
    return page.locator(f".column:has(.{role}) text")


def test_the_example_is_asked_recalled_classified_and_plotted(page, store):
    page.goto("/")
    expect(page.locator("#notice")).to_contain_text("load the example")
    page.get_by_role("button", name="Load example").click()
    expect(page.locator("#counts")).to_have_text("12 sentences · 16 records")

    submit(page, "Question", "Where does it sit?")
    best = store.memory("explorer-example").ask("Where does it sit?").best
    winner = page.locator(".matches > li").first
    expect(winner.locator("p")).to_have_text("It likes to sit on my head.")
    expect(winner.locator(".charges li")).to_have_text([f"{c.cue} {c.via} {c.charge:.2f}" for c in best.because])

    expect(page.locator(".spelled")).to_have_text("my son has a small dog")
    expect(lit(page, "recalled")).to_have_text(["a", "small", "has", "dog"])
    expect(page.locator(".column:has(text:text-is('my')) .neuron")).to_have_count(4)
    page.get_by_label("Simulated time").fill("50")
    expect(lit(page, "recalled")).to_have_text(["has"])
    expect(page.locator(".spark[visibility=visible]")).to_have_count(1)
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".synapse.recalled")).to_have_count(4)
    page.get_by_label("Network").select_option("WORDS")
    expect(page.locator(".column:has(text:text-is('my')) .neuron")).to_have_count(1)

    page.get_by_role("link", name="Records").click()
    expect(page.locator(".scores li").first).to_contain_text("lemon")
    for attribute, value in {"colour": "purple", "grams": "62", "sugar": ""}.items():
        page.get_by_role("textbox", name=attribute).fill(value)
    page.get_by_role("button", name="Classify").click()
    expect(page.locator(".scores li").first).to_contain_text("plum")
    expect(page.locator("#classify tbody tr").nth(1)).to_contain_text("plumpurple")

    page.get_by_role("link", name="Streams").click()
    expect(page.locator("#stream tbody tr")).to_contain_text(["flow", "pressure"])
    expect(page.locator("#stream figure").first.locator(".alarm")).to_have_count(2)

    page.set_viewport_size({"width": 360, "height": 700})
    for view in ("Sentences", "Records", "Streams"):
        page.get_by_role("link", name=view).click()
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")


def test_a_key_opens_its_memories_and_their_text_stays_text(page, store, keys):
    memory = store.memory(MARKUP)
    memory.store_sentences([SentenceInput(f"Look {MARKUP} here.", source=MARKUP, speaker=MARKUP)])
    memory.store_sentence(" ".join(f"word{number}" for number in range(60)))
    memory.store_records([{MARKUP: MARKUP, "constructor": 1}, {MARKUP: "other", "constructor": 9}])
    memory.observe(MARKUP, [{MARKUP: MARKUP}, {MARKUP: "other"}])
    store.memory("closed").configure()
    secret = keys.create("app", read=[MARKUP], write=["new"])

    page.goto("/")
    expect(page.locator("#notice")).to_contain_text("needs a valid API key")
    submit(page, "Key", secret)
    expect(page.locator("#memory option")).to_have_text([MARKUP])
    submit(page, "Question", "Look where?")
    expect(page.locator(".matches p")).to_have_text(f"Look {MARKUP} here.")
    submit(page, "Cue", "zebra")
    expect(page.locator("#recall")).to_contain_text("Nothing fired")
    submit(page, "Cue", "word55")
    expect(lit(page, "recalled")).to_have_text(["word56", "word57", "word58", "word59"])
    expect(page.locator(".legend")).to_contain_text("of a larger graph")
    submit(page, "Text to store", "Bees hum.")
    expect(page.locator("#store [role=alert]")).to_contain_text(f"may not write to the memory '{MARKUP}'")
    page.get_by_role("link", name="Records").click()
    page.get_by_role("textbox", name="constructor").fill("1")
    page.get_by_role("button", name="Classify").click()
    expect(page.locator(".scores li").first).to_contain_text(MARKUP)
    expect(page.locator("figcaption").first).to_have_text(MARKUP)
    expect(page.locator(".injected")).to_have_count(0)

    page.get_by_role("link", name="Sentences").click()
    page.get_by_role("button", name="Other…").click()
    submit(page, "Memory's name", "new")
    expect(page.locator("#memory")).to_have_value("new")
    submit(page, "Text to store", "Bees hum. Owls hoot.")
    expect(page.locator(".column text")).to_have_text(["bees", "hum", "owls", "hoot"])
    page.reload()
    expect(page.locator("#counts")).to_have_text("2 sentences · 0 records")


def test_the_page_allows_only_its_own_files(api):
    policy = api.http.get("/").headers["content-security-policy"]
    assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)
    assert api.http.get("/explorer/main.js").headers["content-type"].startswith("text/javascript")
    assert api.http.get("/explorer/%2e%2e/app.py").status_code == 404
