"""What every part of the schema uses: described fields and arguments, and the way to the Python API."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial, wraps
from typing import Annotated, Any, TypeVar

import strawberry

from ..graph import Memory, Store

Resolver = TypeVar("Resolver", bound=Callable[..., Any])

_THREADS = ThreadPoolExecutor(64, "pulsemem-request")


@dataclass(frozen=True)
class Context:
    """What a request may reach."""

    store: Store

    def memory(self, name: str) -> Memory:
        return self.store.memory(name)


Info = strawberry.Info[Context, None]


def about(description: str) -> Any:
    """Describe an argument, inside `Annotated`."""
    return strawberry.argument(description=description)


def field(description: str, **options: Any) -> Any:
    """Describe a field. An output field reads the attribute of the same name from the Python API's result."""
    return strawberry.field(description=description, **options)


def optional(description: str) -> Any:
    """Describe an input field that may be left out."""
    return strawberry.field(description=description, default=strawberry.UNSET)


def blocking(returns: Any, description: str) -> Callable[[Resolver], Resolver]:
    """Make a field of a resolver that may wait for the store, and run it off the event loop."""

    def decorate(resolve: Any) -> Any:
        @wraps(resolve)
        async def on_thread(*args: Any, **kwargs: Any) -> Any:
            return await asyncio.get_running_loop().run_in_executor(_THREADS, partial(resolve, *args, **kwargs))

        return strawberry.field(on_thread, description=description, graphql_type=returns)

    return decorate


def given(**values: Any) -> dict[str, Any]:
    """Keep the arguments or input fields that the caller did not leave out."""
    return {name: value for name, value in values.items() if value is not strawberry.UNSET}


MemoryName = Annotated[str, about("The memory's name. Memories are isolated from each other.")]
First = Annotated[int, about("How many to return at most.")]
After = Annotated[str | None, about("The `next` of the page before.")]
NEXT_PAGE = "Pass as `after` for the following page; null on the last. It stays valid across writes."
