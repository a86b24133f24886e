"""Keeping web pages out. Listening on loopback does not stop a page whose name is rebound to it, nor a form."""

from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def refusal(status: int, code: str, message: str) -> JSONResponse:
    """Return an HTTP error in the shape of a GraphQL one."""
    return JSONResponse({"errors": [{"message": message, "extensions": {"code": code}}]}, status)


class Guard:
    """Refuses a Host that is not listed, an Origin other than the server's own, and a body that is not JSON."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app = app
        self._hosts = {host.lower() for host in (*LOOPBACK_NAMES, *hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = self._refusal(Headers(scope=scope), scope["method"]) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers, method: str) -> JSONResponse | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            known = urlsplit(f"//{host}").hostname in self._hosts
        except ValueError:
            known = False
        if not known:
            return refusal(403, "FORBIDDEN", "This Host is not allowed; name it with --allow-host.")
        if origin is not None and origin.partition("://")[2] != host:
            return refusal(403, "FORBIDDEN", "Requests from other origins are not allowed.")
        if method == "POST" and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            return refusal(415, "BAD_INPUT", "Send the body as JSON, with Content-Type: application/json.")
        return None
