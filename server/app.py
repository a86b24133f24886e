"""The ASGI app: the explorer, /graphql, /healthz, /readyz and /metrics."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from ..graph import Store, UnauthenticatedError, UnavailableError
from .bodies import headers_of
from .endpoint import Endpoint, Reply
from .guard import Guard, is_local
from .metrics import Metrics
from .page import explorer_routes
from .workers import Workers

QUERY_KEPT_SECONDS = 60


def create_app(store: Store, allowed_hosts: Collection[str] = (), allowed_origins: Collection[str] = ()) -> ASGIApp:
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
            caller = await endpoint.caller(headers_of(request.scope))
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

    routes = [
        Route("/graphql", endpoint, methods=["POST"]),
        Route("/healthz", healthz),
        Route("/readyz", readyz),
        Route("/metrics", scrape),
        *explorer_routes(),
    ]
    pages = Starlette(routes=routes, lifespan=lifespan)

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        """Take GraphQL past Starlette's layers, which it has no use for."""
        await (endpoint if (scope.get("method"), scope.get("path")) == ("POST", "/graphql") else pages)(
            scope, receive, send
        )

    shared = CORSMiddleware(route, list(allowed_origins), ["POST"], ["authorization"]) if allowed_origins else route
    return Guard(shared, allowed_hosts, allowed_origins)
