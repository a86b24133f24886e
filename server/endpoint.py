"""POST /graphql. The event loop only moves bytes: whatever can wait or take long runs on a thread."""

import time
from typing import Any, NamedTuple

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from ..graph import BadInputError, Caller, Store, TooLargeError, UnauthenticatedError, UnavailableError
from ..graph.access.caller import share_checks
from ..schema import Documents, InvalidQueryError, Request
from ..schema.errors import format_errors, format_failure
from .bodies import Bodies, decode, encode, headers_of
from .metrics import Metrics
from .workers import GroupedQueues, Workers

_SMALL_BYTES = 16_000
"""A body that is quicker to read on the event loop than to hand to a thread."""


class Reply(NamedTuple):
    body: bytes
    error_codes: set[str]

    @classmethod
    def of(cls, response: dict[str, Any]) -> "Reply":
        return cls(encode(response), {error["extensions"]["code"] for error in response.get("errors", ())})

    @classmethod
    def of_failure(cls, error: Exception) -> "Reply":
        invalid = isinstance(error, InvalidQueryError)
        return cls.of({"errors": format_errors(error.errors) if invalid else [format_failure(error)]})

    def response(self, status: int = 200) -> Response:
        if UnauthenticatedError.code in self.error_codes:
            return Response(self.body, 401, {"www-authenticate": "Bearer"}, "application/json")
        return Response(self.body, status, media_type="application/json")


class Endpoint:
    """Answers GraphQL requests."""

    def __init__(self, store: Store, local: bool, workers: Workers, metrics: Metrics) -> None:
        self._store, self._local, self._workers, self._metrics = store, local, workers, metrics
        self._bodies, self._questions = Bodies(), GroupedQueues(workers, _run_together)
        self.documents = Documents()

    async def caller(self, headers: dict[str, str]) -> Caller:
        """Return who is calling. A stranger is refused before the body is read."""
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        caller = self._store.caller(secret.strip() if scheme.lower() == "bearer" else None, self._local)
        if not caller.known:
            await self._workers.run((), caller.confirm)
        return caller

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = headers_of(scope)
        began, label, status, caller, sent = time.perf_counter(), "refused", 200, None, None
        self._metrics.in_flight.inc()
        try:
            caller = await self.caller(headers)
            async with self._bodies.read(int(headers.get("content-length", 0)), receive) as body:
                small = len(body) <= _SMALL_BYTES
                sent = decode(body) if small else await self._workers.run((), decode, body)
                body.clear()
                if small and sent[0] in self.documents:
                    request = self._prepare(*sent)
                else:
                    request = await self._workers.run((), self._prepare, *sent)
                label = request.label
                # Only its own, so that a caller cannot use up the turns of a memory that is closed to it.
                memories = frozenset(filter(caller.expects, request.memories()))
                if request.is_one_question and memories:
                    reply = await self._questions.run(memories, (request, caller))
                else:
                    reply = await self._workers.run(memories, _run, request, caller)
        except Exception as error:
            reply = Reply.of_failure(error)
            if caller:
                reply = await self._workers.run((), _vouched, reply, caller)
            if sent is None and isinstance(error, BadInputError):  # It was no GraphQL request at all.
                status = 413 if isinstance(error, TooLargeError) else 400
        finally:
            self._metrics.in_flight.dec()
        await reply.response(status)(scope, receive, send)
        self._metrics.record(label, time.perf_counter() - began, reply.error_codes)

    def _prepare(self, query: str, variables: dict[str, Any], operation_name: str | None) -> Request:
        return Request(self.documents.read(query), variables, operation_name)


def _run(request: Request, caller: Caller) -> Reply:
    try:
        reply = Reply.of(request.run(caller))
    except Exception as error:
        reply = Reply.of_failure(error)
    return _vouched(reply, caller)


def _run_together(questions: list[tuple[Request, Caller]]) -> list[Reply]:
    share_checks([caller for _, caller in questions])
    return [_run(request, caller) for request, caller in questions]


def _vouched(reply: Reply, caller: Caller) -> Reply:
    """Keep even a reply that used no memory from a caller whose key was revoked."""
    if reply.error_codes.isdisjoint([UnauthenticatedError.code, UnavailableError.code]):
        try:
            caller.confirm()
        except (UnauthenticatedError, UnavailableError) as error:
            return Reply.of_failure(error)
    return reply
