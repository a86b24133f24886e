"""The options that commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ..graph import Memory, Store

DEFAULT_MEMORY = "default"
NO_MCP = "MCP needs an extra: install pulsemem[mcp], in a checkout with pip install '.[mcp]'."

store_option = click.option(
    "--store",
    default="pulsemem.db",
    metavar="PATH_OR_URL",
    envvar="PULSEMEM_STORE",
    show_envvar=True,
    help="A SQLite file, or a neo4j:// or bolt:// URL with NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE.",
)
only_memory_option = click.option("--memory", metavar="NAME", help="Only this memory, instead of all.")
memory_option = click.option("--memory", default=DEFAULT_MEMORY, metavar="NAME", help="The memory to use.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
encoding_option = click.option(
    "--encoding", metavar="NAME", help="If the file is not UTF-8 or UTF-16: windows-1252, shift_jis and so on."
)
meaning_option = click.option("--meaning", is_flag=True, help="New memories also answer by meaning.")
encoder_option = click.option(
    "--encoder", metavar="NAME_OR_FOLDER", help="The encoder for meaning, instead of all-MiniLM-L6-v2."
)


class EnumValues(click.Choice[Any]):
    """A choice among an enum's members that is written as their values, where click takes their names."""

    def normalize_choice(self, choice: Any, ctx: click.Context | None) -> str:
        return super().normalize_choice(getattr(choice, "value", choice), ctx)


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
