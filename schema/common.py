"""What every part of the schema uses: described fields and arguments, and the context of a request."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypeVar

import strawberry
from graphql import GraphQLField

from ..graph import Answer, Caller, Memory

Resolver = TypeVar("Resolver", bound=Callable[..., Any])


@dataclass(frozen=True)
class Context:
    """The store as one request may use it, and the server's counter of alarms."""

    store: Caller
    writing: bool
    count_alarms: Callable[[int], None] = lambda _: None
    answer: Answer | None = None
    """The answer to the request's one question, if that was ranked with others."""

    def memory(self, name: str) -> Memory:
        return self.store.memory(name, self.writing)


Info = strawberry.Info[Context, None]

RunWithCaller = Callable[[Callable[[Caller], Any]], Awaitable[Any]]
"""A subscription's context. It runs a function on a thread with a new `Caller`, so the key is checked each time."""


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
    """Make a field of a resolver that uses a memory. It counts against a request's limit on operations."""
    decorate: Any = partial(strawberry.field, description=description, graphql_type=returns, metadata={"blocks": True})
    return decorate


def definition_of(part: Any) -> Any:
    """Return our definition of a type, field or argument of the schema. Introspection types have none."""
    return part.extensions.get("strawberry-definition")


def uses_memory(field: GraphQLField) -> bool:
    """Whether a field was made with `blocking`."""
    return (definition := definition_of(field)) is not None and "blocks" in definition.metadata


def given(**values: Any) -> dict[str, Any]:
    """Keep the arguments or input fields that the caller did not leave out."""
    return {name: value for name, value in values.items() if value is not strawberry.UNSET}


MemoryName = Annotated[str, about("The memory's name. Memories are isolated from each other.")]
First = Annotated[int, about("How many to return at most.")]
After = Annotated[str | None, about("The `next` of the page before.")]
NEXT_PAGE = "Pass as `after` for the following page; null on the last. It stays valid across writes."
