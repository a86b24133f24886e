"""GraphQL responses, with the media type and status that the GraphQL over HTTP specification gives them."""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

import orjson
from starlette.responses import Response
from starlette.types import Send

from ..graph import BadInputError, ForbiddenError, TooLargeError, UnauthenticatedError, UnavailableError
from ..schema import InvalidQueryError
from ..schema.errors import format_errors, format_failure
from .clients import UNCOUNTED_BYTES, BusyError, Client

JSON, GRAPHQL_JSON = "application/json", "application/graphql-response+json"

_STATUSES = {
    BadInputError.code: 400,
    TooLargeError.code: 400,
    ForbiddenError.code: 403,
    UnavailableError.code: 503,
}


class HttpError(Exception):
    """A refusal that has the same status under every media type, since no GraphQL request was read."""

    def __init__(self, status: int, cause: Exception) -> None:
        self.status, self.cause = status, cause


class Reply(NamedTuple):
    """An encoded response."""

    body: bytes
    error_codes: set[str]
    has_data: bool
    status: int | None = None
    """None lets the errors and the media type decide."""

    @classmethod
    def of(cls, response: dict[str, Any], status: int | None = None) -> "Reply":
        codes = {error["extensions"]["code"] for error in response.get("errors", ())}
        return cls(encode(response), codes, "data" in response, status)

    @classmethod
    def of_failure(cls, error: Exception) -> "Reply":
        if isinstance(error, HttpError):
            return cls.of(failure(error.cause), error.status)
        return cls.of(failure(error), 429 if isinstance(error, BusyError) else None)

    def response(self, media_type: str = JSON) -> Response:
        """Return it for HTTP. Under plain JSON a well-formed GraphQL request gets 200, whatever its errors."""
        if UnauthenticatedError.code in self.error_codes:
            return Response(self.body, 401, {"www-authenticate": "Bearer"}, media_type)
        status = self.status or (200 if self.has_data or media_type == JSON else self._error_status())
        return Response(self.body, status, {"connection": "close"} if status == 408 else None, media_type)

    def refusal(self) -> Response:
        """Return a failure for a client that does not speak GraphQL, and so needs a status other than 200."""
        return self._replace(status=self.status or self._error_status()).response()

    def _error_status(self) -> int:
        return max(_STATUSES.get(code, 500) for code in self.error_codes)


def failure(error: Exception) -> dict[str, Any]:
    """Return the response to a request that was not executed. It has no `data`."""
    return {"errors": format_errors(error.errors) if isinstance(error, InvalidQueryError) else [format_failure(error)]}


def encode(response: Any) -> bytes:
    try:
        return orjson.dumps(response, option=orjson.OPT_SERIALIZE_NUMPY)
    except TypeError:  # orjson refuses an integer past 64 bits, and a lone surrogate that an error quotes.
        return json.dumps(response, separators=(",", ":")).encode()


@lru_cache(maxsize=64)
def choose_media_type(accept: str, *offered: str) -> str | None:
    """Return the offered type that an Accept header names with the highest weight. A tie goes to the first offered."""
    weights = {}
    for part in accept.lower().split(","):
        weight = re.search(r";\s*q=(\d(?:\.\d*)?)", part)
        weights[part.partition(";")[0].strip()] = float(weight[1]) if weight else 1
    best = max(offered, key=lambda media_type: weights.get(media_type, 0))
    return best if weights.get(best) else None


async def send_and_drain(response: Response, client: Client, send: Send) -> None:
    """Send a response, which counts against its key's allowance until the client has read it or is cut off."""
    start = {"type": "http.response.start", "status": response.status_code, "headers": response.raw_headers}
    if len(response.body) <= UNCOUNTED_BYTES:
        await send(start)
        return await send({"type": "http.response.body", "body": response.body})
    async with client.sending(len(response.body)):
        await send(start)
        await send({"type": "http.response.body", "body": response.body, "more_body": True})
        await send({"type": "http.response.body"})  # uvicorn makes a send wait until its buffer has drained.
