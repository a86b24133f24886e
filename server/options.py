"""The options that commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ..graph import Memory, Store

DEFAULT_STORE = "pulsemem.db"
DEFAULT_MEMORY = "default"
NO_MCP = "MCP needs an extra: install pulsemem[mcp], in a checkout with pip install '.[mcp]'."

StoreOption = Annotated[
    str,
    typer.Option(
        metavar="PATH_OR_URL",
        envvar="PULSEMEM_STORE",
        help="A SQLite file, or a neo4j:// or bolt:// URL with NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE.",
    ),
]
OnlyMemoryOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only this memory, instead of all.")]
MemoryOption = Annotated[str, typer.Option(metavar="NAME", help="The memory to use.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
MeaningOption = Annotated[bool, typer.Option("--meaning", help="New memories also answer by meaning.")]
EncoderOption = Annotated[
    str | None, typer.Option(metavar="NAME_OR_FOLDER", help="The encoder for meaning, instead of all-MiniLM-L6-v2.")
]


def existing(store: "Store", name: str) -> "Memory":
    """Return a memory that must exist: on the command line, an unknown name is most likely a typing error."""
    from ..graph import NotFoundError

    if store.memory(name).info() is None:
        raise NotFoundError(f"There is no memory called {name!r}; `pulsemem memories` lists them.")
    return store.memory(name)


def chosen_memories(store: "Store", name: str | None) -> "list[Memory]":
    """Return the named memory, or else all of them."""
    return list(store) if name is None else [existing(store, name)]


@contextmanager
def open_memory(location: str, name: str) -> "Iterator[Memory]":
    from ..graph import connect

    with connect(location, create=False) as store:
        yield existing(store, name)
