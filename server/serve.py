"""Running the server."""

import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import Sequence

import uvicorn

from ..graph import ForbiddenError, UnavailableError, connect
from ..graph.errors import describe_fault
from .app import create_app
from .guard import check_origin, is_local

_DRAIN_SECONDS = 25
"""Inside the 30 seconds after which Kubernetes kills."""

_SWITCH_SECONDS = 0.0005
"""A light request waits this long for a heavy one each time it gives up the GIL. Python's default is ten times that."""


def run_server(
    location: str,
    host: str,
    port: int,
    allowed_hosts: Sequence[str],
    allowed_origins: Sequence[str],
    memory_budget: int,
    meaning: bool,
    encoder: str | None,
) -> None:
    """Serve a store until a signal says to stop, finish the requests in flight, and end the process."""
    hosts, origins, ipv6 = [host, *allowed_hosts], [check_origin(origin) for origin in allowed_origins], ":" in host
    if not is_local(hosts):
        _demand_a_key(location)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ipv6 else socket.AF_INET)
    except OSError as error:
        raise UnavailableError(f"Cannot listen on port {port} of {host}: {error.strerror}.") from None
    for handler in logging.getLogger().handlers:
        handler.addFilter(_without_traceback)
    with listener, connect(location, memory_budget=memory_budget, meaning=meaning, encoder=encoder) as store:
        store.consolidate_in_background()
        config = uvicorn.Config(
            create_app(store, hosts, origins),
            log_config=None,
            access_log=False,
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
        server = uvicorn.Server(config)
        for stop in (
            signal.SIGTERM,
            signal.SIGINT,
        ):  # For before uvicorn runs, and after, when it raises them again.
            signal.signal(stop, server.handle_exit)
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.freeze()  # A collection stops every thread; this leaves the libraries' objects out of it.
        address = f"[{host}]" if ipv6 else host
        url = f"http://{address}:{listener.getsockname()[1]}"
        print(f"pulsemem is serving {url}/graphql and the explorer at {url}/", flush=True)
        server.run([listener])
    os._exit(0)  # Python would wait for the threads of requests that outlasted the drain. None was acknowledged.


def _demand_a_key(location: str) -> None:
    with connect(location) as store:
        if not store.keys.all():
            advice = "make one first, as in: pulsemem keys create app --write '*'"
            raise ForbiddenError(f"Serving beyond loopback needs an API key; {advice}")


def _without_traceback(record: logging.LogRecord) -> bool:
    """A library's traceback may quote stored text."""
    if record.exc_info and record.exc_info[1]:
        record.msg, record.args = f"{record.getMessage().strip()}: {describe_fault(record.exc_info[1])}", None
    record.exc_info = record.exc_text = None
    return True
