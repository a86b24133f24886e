"""The ASGI app: the explorer, /graphql, /mcp, /files, /healthz, /readyz and /metrics."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from ..graph import Store, UnauthenticatedError, UnavailableError
from .bodies import Bodies
from .clients import Clients
from .endpoint import Endpoint
from .execution import Execution
from .guard import Guard, is_local
from .mcp_http import McpEndpoint
from .metrics import Metrics
from .page import explorer_routes, graphiql
from .replies import Reply
from .sockets import Sockets
from .uploads import FileEndpoint
from .workers import Workers

QUERY_KEPT_SECONDS = 60


def create_app(
    store: Store,
    allowed_hosts: Collection[str] = (),
    allowed_origins: Collection[str] = (),
    stopping: Callable[[], bool] = lambda: False,
) -> ASGIApp:
    """Return an app that serves an open store, to loopback names and the allowed hosts.

    With any host beyond loopback, every caller needs a key, whether or not the store has one.
    Subscriptions over HTTP end once `stopping` returns true.
    """
    workers, metrics, bodies = Workers(), Metrics(store), Bodies()
    clients, execution = Clients(store, is_local(allowed_hosts), workers), Execution(workers, metrics)
    endpoint = Endpoint(clients, bodies, execution, metrics, stopping)
    mcp = McpEndpoint(clients, bodies, metrics)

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
            client, caller = await clients.admit(request.headers.get("authorization", ""))
            with client.requests.take():
                with suppress(UnavailableError):  # A key that was valid at its last use may see that the store is down.
                    await client.run((), caller.confirm)
                return Response(await client.run((), metrics.render), media_type=CONTENT_TYPE_LATEST)
        except (UnauthenticatedError, UnavailableError) as error:
            return Reply.of_failure(error).refusal()

    async def forget_queries() -> None:
        while True:
            await asyncio.sleep(QUERY_KEPT_SECONDS)
            execution.documents.clear()

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        forgetting = asyncio.create_task(forget_queries())
        async with mcp.running():
            yield
        forgetting.cancel()

    routes = [
        Route("/graphql", endpoint, methods=["POST"]),
        Route("/graphql", graphiql),
        WebSocketRoute("/graphql", Sockets(clients, execution)),
        Route("/mcp", mcp, methods=["POST"]),
        Route("/files", FileEndpoint(clients, bodies, metrics), methods=["PUT", "DELETE"]),
        Route("/healthz", healthz),
        Route("/readyz", readyz),
        Route("/metrics", scrape),
        *explorer_routes(),
    ]
    pages = Starlette(routes=routes, lifespan=lifespan)

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        """Call the GraphQL endpoint directly, which saves the time of Starlette's middleware and router."""
        is_graphql = (scope.get("method"), scope.get("path")) == ("POST", "/graphql")
        await (endpoint if is_graphql else pages)(scope, receive, send)

    # A listed origin may send any header: Apollo Client, MCP clients and tracing libraries each add their own.
    shared = CORSMiddleware(route, list(allowed_origins), ["POST", "PUT", "DELETE"], ["*"])
    return Guard(shared if allowed_origins else route, allowed_hosts, allowed_origins)
