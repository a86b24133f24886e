"""Refuses requests from other sites' pages. Listening on loopback stops neither DNS rebinding nor a posted form."""

import re
from collections.abc import Collection
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from ..graph import BadInputError, ForbiddenError
from .bodies import headers_of
from .replies import HttpError, Reply

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_PROBES = ("/healthz", "/readyz")
"""These reveal no data, and an orchestrator calls them by an address that is not known beforehand."""


def is_local(hosts: Collection[str]) -> bool:
    """Whether all of these names and addresses are loopback's."""
    try:
        return all(host.lower() == "localhost" or ip_address(host).is_loopback for host in hosts)
    except ValueError:
        return False


def check_origin(origin: str) -> str:
    """Return an origin as browsers send it."""
    if not re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/*\s]+", written := origin.lower().removesuffix("/")):
        raise BadInputError(
            f"{origin!r} is not an origin; write one like https://app.example or http://localhost:3000."
        )
    return written


class Guard:
    """Refuses an unlisted Host, an Origin that is neither listed nor the server's own, and a body that is not JSON."""

    def __init__(self, app: ASGIApp, hosts: Collection[str], origins: Collection[str]) -> None:
        self._app = app
        self._hosts = {host.lower() for host in (*LOOPBACK_NAMES, *hosts)}
        self._origins = origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        guarded = scope["type"] != "lifespan" and scope["path"] not in _PROBES
        refused = self._refusal(headers_of(scope), scope.get("method", "GET")) if guarded else None
        if refused and scope["type"] == "websocket":
            refused = WebSocketClose()  # Before the handshake is accepted, this sends status 403.
        await (refused or self._app)(scope, receive, send)

    def _refusal(self, headers: dict[str, str], method: str) -> Response | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        if _hostname(host) not in self._hosts:
            status, error = 403, ForbiddenError("This Host is not allowed; name it with --allow-host.")
        elif origin is not None and origin.partition("://")[2] != host and origin not in self._origins:
            status, error = 403, ForbiddenError("This Origin is not allowed; name it with --allow-origin.")
        elif method == "POST" and media_type != "application/json":
            status, error = 415, BadInputError("Send the body as JSON, with Content-Type: application/json.")
        else:
            return None
        return Reply.of_failure(HttpError(status, error)).response()


@lru_cache(maxsize=64)
def _hostname(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
