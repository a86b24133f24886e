"""Subscriptions. They poll the store from a cursor, so they see what was written through any server."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Annotated

import strawberry

from .common import MemoryName, RunWithCaller, about
from .streams import Alarm

POLL_SECONDS = 0.5
_PAGE = 100


@strawberry.type(description="Events, over a WebSocket (graphql-transport-ws), server-sent events or multipart HTTP.")
class Subscription:
    @strawberry.subscription(description="Alarms as they are raised, oldest first. It ends if the API key is revoked.")
    async def alarms(
        self,
        info: strawberry.Info[RunWithCaller, None],
        memory: MemoryName = "default",
        streams: Annotated[list[str] | None, about("Only the alarms of these streams.")] = None,
        after: Annotated[str | None, about("The `cursor` to resume from. Without it, only new alarms come.")] = None,
    ) -> AsyncGenerator[Alarm, None]:
        run = info.context
        cursor = await run(lambda caller: caller.memory(memory).alarm_cursor()) if after is None else after
        while True:
            page = await run(lambda caller, after=cursor: caller.memory(memory).alarms(after, streams, _PAGE))
            for alarm in page.items:
                yield alarm
            cursor = page.cursor
            if not page.more:
                await asyncio.sleep(POLL_SECONDS)
