"""Clients of the app, in process and over a real socket."""

import re
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import httpx2
import pytest
from starlette.testclient import TestClient

from pulsemem.server.app import create_app
from pulsemem.server.serve import create_server

PULSEMEM = [sys.executable, "-m", "pulsemem.server"]


class Api:
    """Calls GraphQL with `$m` bound to one memory's name."""

    def __init__(self, http, memory, process=None):
        self.http, self.memory, self.process = http, memory, process

    def post(self, query, **variables):
        return self.http.post("/graphql", json={"query": query, "variables": {"m": self.memory, **variables}}).json()

    def __call__(self, query, **variables):
        """Return the data of the one field asked for."""
        response = self.post(query, **variables)
        assert "errors" not in response
        (data,) = response["data"].values()
        return data

    def error(self, query, **variables):
        error = self.post(query, **variables)["errors"][0]
        return error["extensions"]["code"], error["message"]


@pytest.fixture
def api(store, name):
    with TestClient(create_app(store), base_url="http://localhost") as client:
        yield Api(client, name)


@contextmanager
def start_server(location, name, *options):
    command = [*PULSEMEM, "serve", "--store", location, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://[^/]+", process.stdout.readline())[0]
            with httpx2.Client(base_url=url, timeout=60, trust_env=False) as http:
                yield Api(http, name, process)
        finally:
            process.terminate()


@pytest.fixture
def serve(location, name):
    """Start `pulsemem serve` on a free port. Every server that was started is stopped afterwards."""
    with ExitStack() as stack:
        yield lambda *options: stack.enter_context(start_server(location, name, *options))


@pytest.fixture
def serve_here(store, name):
    """Serve the store over a real socket from a thread of this process, where a test can lower the limits."""
    with ExitStack() as stack:

        def start(origins=(), most_connections=100):
            server = create_server(store, [], origins, most_connections)
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return Api(stack.enter_context(httpx2.Client(base_url=url, timeout=60, trust_env=False)), name, server)

        yield start
