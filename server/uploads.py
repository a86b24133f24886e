"""PUT and DELETE /files: learn a file's bytes as a source, or forget that source."""

import asyncio
import time
from typing import Any
from weakref import WeakKeyDictionary

from starlette.datastructures import QueryParams
from starlette.types import Receive, Scope, Send

from ..graph import BadInputError, Caller, ConflictError, Memory
from ..graph.validation import check_name
from .bodies import Bodies, headers_of
from .clients import Client, Clients
from .files.options import RowsAs
from .metrics import Metrics
from .replies import HttpError, Reply

BODY_BYTES = 16 << 20
"""A file is stored in one call, which takes no more than this."""

_PARAMETERS = {"memory": None, "name": None, "as": set(RowsAs), "replace": {"true", "false"}}
_USAGE = "The URL needs a `name`, and may have `memory`, `as=records` or `as=sentences`, and `replace=true`, once each."
_READ_AT_ONCE = 2
"""Reading a file takes many times its size in memory."""


class FileEndpoint:
    """Checks the key and the limits as /graphql does. Both methods need the write grant."""

    def __init__(self, clients: Clients, bodies: Bodies, metrics: Metrics) -> None:
        self._clients, self._bodies, self._metrics = clients, bodies, metrics
        self._reading = asyncio.Semaphore(_READ_AT_ONCE)
        self._turns: WeakKeyDictionary[Client, asyncio.Lock] = WeakKeyDictionary()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, began = headers_of(scope), time.perf_counter()
        try:
            client, caller = await self._clients.admit(headers.get("authorization", ""))
            with client.requests.take(), self._metrics.in_flight.track_inprogress():
                reply = Reply.of({"data": await self._answer(client, caller, scope, receive)})
        except Exception as error:
            reply = Reply.of_failure(HttpError(409, error) if isinstance(error, ConflictError) else error)
        self._metrics.record("files", time.perf_counter() - began, reply.error_codes)
        await (reply.response() if reply.has_data else reply.refusal())(scope, receive, send)

    async def _answer(self, client: Client, caller: Caller, scope: Scope, receive: Receive) -> dict[str, Any]:
        query = _checked(QueryParams(scope["query_string"]))
        memory = await client.run((), caller.memory, query.get("memory", "default"), True)
        if scope["method"] == "DELETE":
            return await client.run([memory.name], memory.forget_source, query["name"])
        # A key has one file at a time in the queue for reading, so that its many files cannot hold up another key's.
        async with (
            self._bodies.read(client, headers_of(scope), receive, BODY_BYTES) as body,
            self._turns.setdefault(client, asyncio.Lock()),
            self._reading,
        ):
            return await client.run([memory.name], _learn, memory, query, bytes(body))


def _checked(query: QueryParams) -> QueryParams:
    if "name" not in query or len(query) < len(query.multi_items()) or query.keys() - _PARAMETERS:
        raise BadInputError(_USAGE)
    if any(allowed and name in query and query[name] not in allowed for name, allowed in _PARAMETERS.items()):
        raise BadInputError(_USAGE)
    check_name("name", query["name"])
    return query


def _learn(memory: Memory, query: QueryParams, content: bytes) -> dict[str, Any]:
    from .files.learning import learn_upload  # The readers are slow to import, and most servers never need them.

    # A browser gives a file's name without its folder, so two different files can come under one name.
    if query.get("replace") != "true" and memory.holds_source(query["name"]):
        raise ConflictError("A file of this name is already stored.")
    notes: list[str] = []
    rows_as = RowsAs(query["as"]) if "as" in query else None
    learned = learn_upload(memory, query["name"], content, rows_as, notes.append)
    return {"kind": learned.kind, "count": learned.count, "notes": notes}
