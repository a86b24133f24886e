"""The explorer's files. They hold no data and need no key: the page calls /graphql like any other client."""

from functools import partial
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

_FOLDER = Path(__file__).with_name("explorer")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
"""Not left to the system's table, in which a wrong type for .js would stop every module."""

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


def explorer_routes() -> list[Route]:
    """Return a route for the page and one for each of its files, so that no request ever names a path on disk."""
    files = (file for file in sorted(_FOLDER.iterdir()) if file.suffix in _MEDIA_TYPES)
    return [
        Route("/" if file.name == "index.html" else f"/explorer/{file.name}", partial(_send, file)) for file in files
    ]


async def _send(file: Path, _: Request) -> Response:
    return FileResponse(file, headers=_HEADERS, media_type=_MEDIA_TYPES[file.suffix])
