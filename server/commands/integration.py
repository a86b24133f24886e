"""The `mcp` and `schema` commands, for agents and app developers."""

import os
from importlib.util import find_spec
from typing import Annotated

import typer

from ..options import DEFAULT_STORE, NO_MCP, EncoderOption, MeaningOption, StoreOption


def mcp(
    store: StoreOption = DEFAULT_STORE,
    memory: Annotated[
        str | None, typer.Option(metavar="NAME", help="Keep the agent to this memory. By default it may name any.")
    ] = None,
    also: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A shared memory that also answers. Can be repeated.")
    ] = None,
    meaning: MeaningOption = False,
    encoder: EncoderOption = None,
) -> None:
    """Give an agent remember, ask, forget and classify, over MCP.

    It speaks on standard input and output. If the store has API keys, put one in PULSEMEM_KEY.
    `pulsemem serve` offers the same tools over HTTP, at /mcp.
    """
    from ...graph import UnavailableError

    if find_spec("mcp") is None:
        raise UnavailableError(NO_MCP)
    from ..mcp_server import run_mcp

    run_mcp(store, os.environ.get("PULSEMEM_KEY"), memory, also or [], meaning=meaning, encoder=encoder)


def schema() -> None:
    """Print the GraphQL schema, for code generators and editors."""
    from ...schema import schema as served

    print(served.as_str())
