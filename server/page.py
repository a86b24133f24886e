"""The explorer's files and GraphiQL. They hold no data and need no key: each calls /graphql like any client."""

from functools import partial
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import Route
from strawberry.http.ides import get_graphql_ide_html

from ..graph import BadInputError
from .replies import HttpError, Reply, choose_media_type

_FOLDER = Path(__file__).with_name("explorer")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
"""The system's table is not used, since a wrong type for .js in it would stop every module from loading."""

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "content-security-policy": "; ".join(_POLICY),
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}

# Strawberry's page loads GraphiQL from unpkg.com, pinned by hashes. It may send data only to this server.
_GRAPHIQL_POLICY = (
    "default-src 'none'",
    "script-src 'unsafe-inline' https://unpkg.com",
    "style-src 'unsafe-inline' https://unpkg.com",
    "img-src data:",
    "font-src data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
)
_NO_CDN = "<p>GraphiQL loads from unpkg.com. If it does not appear, use <a href='./'>the explorer</a>.</p>"


async def graphiql(request: Request) -> Response:
    """Answer GET /graphql: a browser gets GraphiQL, and any other client is told to use POST."""
    if not choose_media_type(request.headers.get("accept", ""), "text/html"):
        refusal = Reply.of_failure(HttpError(405, BadInputError("Send GraphQL with POST."))).response()
        refusal.headers["allow"] = "POST"
        return refusal
    page = get_graphql_ide_html("graphiql").replace("Loading...", _NO_CDN)
    # The page would otherwise save the headers, and so the API key, in the browser's storage.
    page = page.replace("shouldPersistHeaders: true", "shouldPersistHeaders: false")
    policy = {"content-security-policy": "; ".join(_GRAPHIQL_POLICY), "referrer-policy": "no-referrer"}
    return HTMLResponse(page, headers=_HEADERS | policy)


def explorer_routes() -> list[Route]:
    """Return a route for the page and one for each of its files, so that no request ever names a path on disk."""
    files = (file for file in sorted(_FOLDER.iterdir()) if file.suffix in _MEDIA_TYPES)
    return [
        Route("/" if file.name == "index.html" else f"/explorer/{file.name}", partial(_send, file)) for file in files
    ]


async def _send(file: Path, _: Request) -> Response:
    return FileResponse(file, headers=_HEADERS, media_type=_MEDIA_TYPES[file.suffix])
