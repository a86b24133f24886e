"""Running the server."""

import signal
import socket
import sys
from collections.abc import Sequence

import uvicorn

from ..graph import UnavailableError, connect
from .app import create_app


def run_server(location: str, host: str, port: int, allowed_hosts: Sequence[str], memory_budget: int) -> None:
    """Serve a store until a signal says to stop."""
    ipv6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ipv6 else socket.AF_INET)
    except OSError as error:
        raise UnavailableError(f"Cannot listen on port {port} of {host}: {error.strerror}.") from None
    # uvicorn drains, then raises the signal again; left at its default, that would skip closing the store.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with listener, connect(location, memory_budget=memory_budget) as store:
        store.consolidate_in_background()
        app = create_app(store, [host, *allowed_hosts])
        address = f"[{host}]" if ipv6 else host
        print(f"pulsemem is serving http://{address}:{listener.getsockname()[1]}/graphql", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, ws="none")).run([listener])
