"""Sending requests to a server, and sending them again when it is unavailable."""

import json
import os
from functools import partial
from typing import Any, Self

import httpx2
import tenacity

from ...graph import Answer, BadInputError, Memory, MemoryPage, PulsememError, Store, UnavailableError, errors
from .arguments import plain_json
from .memories import AsyncRemoteMemory, RemoteMemory
from .operations import Operation, Request
from .results import Origin, build

DEFAULT_URL = "http://127.0.0.1:8000"

_ERRORS = {
    each.code: each
    for each in vars(errors).values()
    if isinstance(each, type) and issubclass(each, PulsememError) and "code" in vars(each)
}
_GATEWAY_FAULTS = (502, 503, 504)
_MEMORIES = Operation(Store.memories, ("memories",))


class _Connection:
    def __init__(
        self, url: str | None = None, key: str | None = None, *, timeout: float = 120, retry_seconds: float = 15
    ) -> None:
        """`url` and `key` default to PULSEMEM_URL and PULSEMEM_KEY. A call is tried again for `retry_seconds`."""
        url = url or os.environ.get("PULSEMEM_URL") or DEFAULT_URL
        key = (key or os.environ.get("PULSEMEM_KEY", "")).strip()
        if not (key.isascii() and key.isprintable()):  # The HTTP library's own error would quote the key.
            raise BadInputError("The API key holds a character that no key has.")
        if not url.startswith(("http://", "https://")):
            raise BadInputError(f"A server's URL begins with http:// or https://, as in {DEFAULT_URL}.")
        self._url = url.rstrip("/").removesuffix("/graphql") + "/graphql"
        headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {key}"} if key else {})
        self._options: dict[str, Any] = {"headers": headers, "timeout": timeout}
        self._policy: dict[str, Any] = {
            "retry": tenacity.retry_if_exception_type(UnavailableError),
            "wait": tenacity.wait_random_exponential(multiplier=0.05, max=2),
            # A try that times out has used up `retry_seconds` by itself, and still gets a second.
            "stop": tenacity.stop_after_delay(retry_seconds) & tenacity.stop_after_attempt(2 if retry_seconds else 1),
            "reraise": True,
        }
        self._http = httpx2.Client(**self._options)

    def _call(self, operation: Operation, memory: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        request = operation.request(memory, arguments, options)
        return self._built(operation, memory, request, self._select(operation, request, operation.selection))

    def _post(self, content: bytes) -> Any:
        try:
            return _data(self._http.post(self._url, content=content))
        except httpx2.TransportError as error:
            raise _unreachable(error) from error

    def _select(self, operation: Operation, request: Request, selected: str) -> Any:
        return operation.result(request, tenacity.Retrying(**self._policy)(self._post, _encoded(request, selected)))

    def _built(self, operation: Operation, memory: str, request: Request, data: Any) -> Any:
        if operation.method is not Memory.ask_questions:
            return build(operation.returns, data, Origin(memory, partial(self._select, operation, request)))

        def ask_again(question: str, selected: str) -> Any:
            alone = request._replace(variables=request.variables | {"questions": [question]})
            return self._select(operation, alone, selected)[0]

        answered = zip(request.variables["questions"], data, strict=True)
        return [build(Answer, each, Origin(memory, partial(ask_again, question))) for question, each in answered]


class Client(_Connection):
    """A connection to a server. It is safe to share between threads."""

    def memory(self, name: str = "default") -> RemoteMemory:
        """Return a handle on a memory. This sends nothing."""
        return RemoteMemory(self._call, name)

    def memories(self, first: int = 50, after: str | None = None) -> MemoryPage:
        """List by name the memories that the key may read."""
        return self._call(_MEMORIES, "", (first, after), {})

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Connection):
    """A connection to a server, for one event loop."""

    _async_http: httpx2.AsyncClient | None = None

    def memory(self, name: str = "default") -> AsyncRemoteMemory:
        """Return a handle on a memory. This sends nothing."""
        return AsyncRemoteMemory(self._call_async, RemoteMemory(self._call, name))

    async def memories(self, first: int = 50, after: str | None = None) -> MemoryPage:
        """List by name the memories that the key may read."""
        return await self._call_async(_MEMORIES, "", (first, after), {})

    async def close(self) -> None:
        self._http.close()
        if self._async_http:
            await self._async_http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _post_async(self, content: bytes) -> Any:
        self._async_http = self._async_http or httpx2.AsyncClient(**self._options)
        try:
            return _data(await self._async_http.post(self._url, content=content))
        except httpx2.TransportError as error:
            raise _unreachable(error) from error

    async def _call_async(
        self, operation: Operation, memory: str, arguments: tuple[Any, ...], options: dict[str, Any]
    ) -> Any:
        request = operation.request(memory, arguments, options)
        data = await tenacity.AsyncRetrying(**self._policy)(self._post_async, _encoded(request, operation.selection))
        return self._built(operation, memory, request, operation.result(request, data))


def _encoded(request: Request, selected: str) -> bytes:
    try:
        return json.dumps(request.body(selected), default=plain_json, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise BadInputError(f"An argument cannot be sent: {error}.") from None


def _unreachable(error: httpx2.TransportError) -> UnavailableError:
    return UnavailableError(f"The server did not answer ({type(error).__name__}: {error}).")


def _data(response: httpx2.Response) -> Any:
    """Return a response's data, or raise its first error as the class that the embedded API raises."""
    try:
        reply = response.json()
        if not reply.get("errors"):
            return reply["data"]
        first = reply["errors"][0]
        error = _ERRORS.get(first["extensions"]["code"], PulsememError)(first["message"])
    except (ValueError, LookupError, AttributeError, TypeError):
        kind = UnavailableError if response.status_code in _GATEWAY_FAULTS else PulsememError
        error = kind(f"The reply, with status {response.status_code}, is not from pulsemem.")
    raise error
