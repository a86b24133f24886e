"""The ASGI app: the explorer, /graphql, /healthz, /readyz and /metrics."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from ..graph import Store, UnauthenticatedError, UnavailableError
from .endpoint import Endpoint, Reply
from .guard import Guard, is_local
from .metrics import Metrics
from .page import explorer_routes
from .workers import Workers

QUERY_KEPT_SECONDS = 60


def create_app(store: Store, allowed_hosts: Collection[str] = (), allowed_origins: Collection[str] = ()) -> Starlette:
    """Return an app that serves an open store, to loopback names and the allowed hosts.

    With any host beyond loopback, every caller needs a key, whether or not the store has one.
    """
    workers, metrics = Workers(), Metrics(store)
    endpoint = Endpoint(store, is_local(allowed_hosts), workers, metrics)

    async def healthz(_: Request) -> Response:
        return PlainTextResponse("ok\n")

    def readyz(_: Request) -> Response:
        try:
            store.ping()
        except UnavailableError as error:
            return PlainTextResponse(f"{error}\n", 503)
        return PlainTextResponse("ok\n")

    async def scrape(request: Request) -> Response:
        try:
            caller = await endpoint.caller(request)
            with suppress(UnavailableError):  # A key that was good last time may see that the store is away.
                await workers.run((), caller.confirm)
        except (UnauthenticatedError, UnavailableError) as error:
            return Reply.of_failure(error).response(503)
        return Response(await workers.run((), metrics.render), media_type=CONTENT_TYPE_LATEST)

    async def forget_queries() -> None:
        while True:
            await asyncio.sleep(QUERY_KEPT_SECONDS)
            endpoint.documents.clear()

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        forgetting = asyncio.create_task(forget_queries())
        yield
        forgetting.cancel()

    middleware = [Middleware(Guard, allowed_hosts, allowed_origins)]
    if allowed_origins:
        middleware.append(Middleware(CORSMiddleware, list(allowed_origins), ["POST"], ["authorization"]))
    routes = [
        Route("/graphql", endpoint.answer, methods=["POST"]),
        Route("/healthz", healthz),
        Route("/readyz", readyz),
        Route("/metrics", scrape),
        *explorer_routes(),
    ]
    return Starlette(routes=routes, middleware=middleware, lifespan=lifespan)
