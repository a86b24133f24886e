"""The `serve` command."""

from collections.abc import Sequence

import click

from ..options import encoder_option, meaning_option, store_option


@click.command()
@store_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    metavar="N",
    help="The port to listen on; 0 takes a free one.",
)
@click.option("--host", default="127.0.0.1", help="The address to listen on; beyond loopback needs keys.")
@click.option(
    "--allow-host", multiple=True, metavar="NAME", help="A name that clients reach it by. Keys are then needed."
)
@click.option("--allow-origin", multiple=True, metavar="URL", help="A web origin whose pages may call it (CORS).")
@click.option("--memory-budget", type=click.IntRange(1), default=1024, metavar="MIB", help="How much to keep loaded.")
@meaning_option
@encoder_option
def serve(
    store: str,
    port: int,
    host: str,
    allow_host: Sequence[str],
    allow_origin: Sequence[str],
    memory_budget: int,
    meaning: bool,
    encoder: str | None,
) -> None:
    """Serve the explorer at / and GraphQL at /graphql, and consolidate in the background."""
    from ..serve import run_server

    run_server(store, host, port, allow_host, allow_origin, memory_budget << 20, meaning, encoder)
