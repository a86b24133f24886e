"""The options that commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ..graph import Memory, Store

DEFAULT_STORE = "pulsemem.db"

StoreOption = Annotated[
    str,
    typer.Option(
        metavar="PATH_OR_URL",
        envvar="PULSEMEM_STORE",
        help="A SQLite file, or a neo4j:// or bolt:// URL with NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE.",
    ),
]
OnlyMemoryOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only this memory, instead of all.")]


def chosen_memories(store: "Store", name: str | None) -> "list[Memory]":
    """Return the named memory, which must exist, or else all of them."""
    from ..graph import NotFoundError

    if name is None:
        return list(store)
    if store.memory(name).info() is None:
        raise NotFoundError(f"There is no memory called {name!r}.")
    return [store.memory(name)]
