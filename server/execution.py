"""Runs GraphQL requests for every transport. Whatever can block or take long runs on a thread."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from typing import Any

from ..graph import Caller, UnauthenticatedError, UnavailableError
from ..graph.access.caller import share_checks
from ..schema import Documents, Request, ask_together
from .bodies import Parameters
from .clients import Client
from .metrics import Metrics
from .replies import Reply
from .workers import GroupedQueues, Workers

_RETRY_SECONDS = 1
_ASKING = ("askQuestion", "askQuestions")


class Execution:
    """Prepares and runs requests. Use it from the event loop."""

    def __init__(self, workers: Workers, metrics: Metrics) -> None:
        self._metrics, self._questions = metrics, GroupedQueues(workers, _ask_together)
        self.documents = Documents()

    async def prepare(self, client: Client, parameters: Parameters, is_small: bool) -> Request:
        """Validate a request. A small one with a cached query is quicker to prepare here than on a thread."""
        if is_small and parameters.query in self.documents:
            return self._prepare(*parameters)
        return await client.run((), self._prepare, *parameters)

    async def answer(self, client: Client, caller: Caller, request: Request) -> Reply:
        """Run a query or a mutation."""
        memories = request.memories()
        if request.question is not None and (granted := frozenset(filter(caller.expects, memories))):
            return await self._questions.run(granted, (request, caller))
        return await client.run(memories, self._run, request, caller)

    async def refuse(self, client: Client, caller: Caller, error: Exception) -> Reply:
        """Return the reply to a request that failed before it ran."""
        reply = Reply.of_failure(error)
        return reply if reply.status in (408, 429) else await client.run((), _if_key_is_valid, reply, caller)

    async def subscribe(self, client: Client, request: Request) -> AsyncGenerator[Reply, None]:
        """Yield a reply for each event. The key is checked at each poll and event, and any refusal is raised."""
        started = False

        async def run(work: Callable[[Caller], Any]) -> Any:
            nonlocal started
            while True:
                try:
                    result = await client.run((), lambda: work(_confirmed(client.new_caller())))
                except UnavailableError:
                    if not started:
                        raise
                    await asyncio.sleep(_RETRY_SECONDS)  # The cursor has not moved, so waiting loses no event.
                else:
                    started = True
                    return result

        with client.subscriptions.take(), self._metrics.subscriptions.track_inprogress():
            async with aclosing(request.events(run)) as events:
                async for event in events:
                    yield await run(lambda caller, event=event: Reply.of(request.run(caller, event=event)))

    def _prepare(self, query: str, variables: dict[str, Any], operation_name: str | None) -> Request:
        return Request(self.documents.read(query), variables, operation_name)

    def _run(self, request: Request, caller: Caller) -> Reply:
        if request.label in _ASKING:  # Otherwise each passage and context would check its memory again.
            share_checks([caller])
        return _reply(partial(request.run, caller, self._metrics.alarms.inc), caller)


def _ask_together(asked: list[tuple[Request, Caller]]) -> list[Reply]:
    return [_reply(respond, caller) for respond, (_, caller) in zip(ask_together(asked), asked, strict=True)]


def _reply(respond: Callable[[], dict[str, Any]], caller: Caller) -> Reply:
    try:
        reply = Reply.of(respond())
    except Exception as error:
        reply = Reply.of_failure(error)
    return _if_key_is_valid(reply, caller)


def _confirmed(caller: Caller) -> Caller:
    caller.confirm()
    return caller


def _if_key_is_valid(reply: Reply, caller: Caller) -> Reply:
    """Replace the reply with an error if the key was revoked. A request that used no memory has not checked that."""
    if reply.error_codes.isdisjoint([UnauthenticatedError.code, UnavailableError.code]):
        try:
            caller.confirm()
        except (UnauthenticatedError, UnavailableError) as error:
            return Reply.of_failure(error)
    return reply
