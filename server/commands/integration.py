"""The `mcp` and `schema` commands, for agents and app developers."""

import os
from collections.abc import Sequence
from importlib.util import find_spec

import click

from ..options import NO_MCP, encoder_option, meaning_option, store_option


@click.command()
@store_option
@click.option("--memory", metavar="NAME", help="Keep the agent to this memory. By default it may name any.")
@click.option("--also", multiple=True, metavar="NAME", help="A shared memory that also answers. Can be repeated.")
@meaning_option
@encoder_option
def mcp(store: str, memory: str | None, also: Sequence[str], meaning: bool, encoder: str | None) -> None:
    """Give an agent remember, ask, forget and classify, over MCP.

    It speaks on standard input and output. If the store has API keys, put one in PULSEMEM_KEY.
    `pulsemem serve` offers the same tools over HTTP, at /mcp.
    """
    from ...graph import UnavailableError

    if find_spec("mcp") is None:
        raise UnavailableError(NO_MCP)
    from ..mcp_server import run_mcp

    run_mcp(store, os.environ.get("PULSEMEM_KEY"), memory, also, meaning=meaning, encoder=encoder)


@click.command()
def schema() -> None:
    """Print the GraphQL schema, for code generators and editors."""
    from ...schema import schema as served

    print(served.as_str())
