"""Running the server."""

import logging
import os
import signal
import socket
import sys
from collections.abc import Sequence

import uvicorn

from ..graph import ForbiddenError, Store, UnavailableError, connect
from ..graph.errors import describe_fault
from ..schema import limits
from . import garbage
from .app import create_app
from .connections import CONNECTIONS, limited_protocol
from .guard import check_origin, is_local

_DRAIN_SECONDS = 25
"""This is within the 30 seconds after which Kubernetes kills a process."""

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
        _require_a_key(location)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ipv6 else socket.AF_INET)
    except OSError as error:
        raise UnavailableError(f"Cannot listen on port {port} of {host}: {error.strerror}.") from None
    for handler in logging.getLogger().handlers:
        handler.addFilter(_without_traceback)
    with listener, connect(location, memory_budget=memory_budget, meaning=meaning, encoder=encoder) as store:
        store.consolidate_in_background()
        server = create_server(store, hosts, origins, _most_connections())
        # uvicorn handles these only while it runs, and raises them again when it has stopped.
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, server.handle_exit)
        sys.setswitchinterval(_SWITCH_SECONDS)
        garbage.collect_as_a_server()
        address = f"[{host}]" if ipv6 else host
        url = f"http://{address}:{listener.getsockname()[1]}"
        print(f"pulsemem is serving {url}/graphql and the explorer at {url}/", flush=True)
        server.run([listener])
    os._exit(0)  # Python would wait for the threads of requests that outlasted the drain. None was acknowledged.


def create_server(store: Store, hosts: Sequence[str], origins: Sequence[str], most_connections: int) -> uvicorn.Server:
    """Return uvicorn, set up to serve an open store within the limits on connections."""
    config = uvicorn.Config(
        create_app(store, hosts, origins, stopping=lambda: server.should_exit),
        http=limited_protocol(most_connections),
        ws="websockets-sansio",
        ws_max_size=limits.STREAMED_REQUEST_BYTES,
        ws_per_message_deflate=False,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    server = uvicorn.Server(config)
    return server


def _most_connections() -> int:
    """Raise the limit on open files where that is allowed, and leave half of them for the store's connections."""
    if sys.platform == "win32":
        return CONNECTIONS
    import resource

    soft, hard = (limit if limit > 0 else sys.maxsize for limit in resource.getrlimit(resource.RLIMIT_NOFILE))
    files = max(soft, min(hard, 2 * CONNECTIONS))
    if files > soft:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    return min(CONNECTIONS, files // 2)


def _require_a_key(location: str) -> None:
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
