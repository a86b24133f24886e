"""One browser for all the explorer's tests, and one server for each store."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from pulsemem.graph import connect

from .driving import Explorer, Server

PATIENCE_MS = 30_000


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No browser: install chromium.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[offline])


@pytest.fixture(scope="package", params=["sqlite", pytest.param("neo4j", marks=pytest.mark.slow_on_neo4j)])
def location(request, tmp_path_factory):
    if request.param == "neo4j":
        return request.getfixturevalue("neo4j_url")
    return str(tmp_path_factory.mktemp("explorer") / "test.db")


@pytest.fixture(scope="package")
def server(location):
    with connect(location) as store:
        running = Server(store)
        running.start()
        yield running
        running.stop()


@pytest.fixture
def device():
    return {"viewport": {"width": 1280, "height": 800}}


@pytest.fixture
def explorer(browser, server, name, device):
    """A page that must end with no script error, no breach of its policy, and no call but to the public API."""
    faults, requests = [], set()
    with browser.new_context(base_url=server.url, reduced_motion="reduce", timezone_id="UTC", **device) as context:
        page = context.new_page()
        page.clock.install()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: "Failed to load resource" in message.text or faults.append(message.text))
        page.on("request", lambda request: requests.add(request.url.removeprefix(server.url).partition("?")[0]))
        yield Explorer(page, name)
    server.start()
    assert faults == []
    assert {path for path in requests if not path.startswith("/explorer/")} <= {"/", "/graphql", "/files"}


@pytest.fixture
def page(explorer):
    return explorer.page
