"""A server that can be stopped and started on one port, and the steps that a user takes on its page."""

import socket
import threading
from urllib.parse import urlencode

from playwright.sync_api import expect

from pulsemem.server.serve import create_server

POLL_MS = 2_000


class Server:
    def __init__(self, store):
        self._store, self._port, self._thread = store, 0, None

    @property
    def url(self):
        return f"http://127.0.0.1:{self._port}"

    def start(self):
        if self._thread is None:
            listener = socket.create_server(("127.0.0.1", self._port))
            self._port = listener.getsockname()[1]
            self._server = create_server(self._store, [], [], 100)
            self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
            self._thread.start()

    def stop(self):
        self._server.should_exit = True
        self._thread.join()
        self._thread = None


class Explorer:
    def __init__(self, page, name):
        self.page, self._name = page, name
        # A closed dialog loses its role before it leaves the page, and until then its fields can still be found.
        self.dialog = page.locator("dialog")

    def open(self, view="ask", memory=None):
        self.page.goto(f"/?{urlencode({'memory': memory or self._name})}#{view}")

    def show(self, view):
        self.page.get_by_role("link", name=view, exact=True).click()

    def press(self, button, within=None):
        (within or self.page).get_by_role("button", name=button, exact=True).click()

    def field(self, label):
        return self.page.locator(f'[aria-label="{label}"]')

    def submit(self, label, text):
        self.field(label).fill(text)
        self.page.locator("form", has=self.field(label)).locator("button:not([type])").click()

    def confirm(self, button):
        self.press(button, self.dialog)
        expect(self.dialog).to_have_count(0)

    def poll(self):
        """Skip the wait for the page's next poll."""
        self.page.clock.fast_forward(POLL_MS)

    def hold(self, operation):
        """Keep the next request with this word in it from the server. Return the list that will hold its route."""
        held = []

        def intercept(route):
            held.append(route) if not held and operation in route.request.post_data else route.fallback()

        self.page.route("**/graphql", intercept)
        return held

    def route_in(self, held):
        while not held:
            self.page.wait_for_timeout(10)
        return held[0]

    def sentence(self, text):
        return self.page.locator(".sentence", has_text=text).first

    def fired(self, role):
        return self.page.locator(f".column:has(.{role}) text")


def texts(memory):
    return [sentence.text for sentence in memory.sentences().items]
