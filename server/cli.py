"""The `pulsemem` command. Each command imports what it needs, so that `--help` starts at once."""

import atexit
import gc
import io
import logging
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from .commands import (
    classify,
    evaluate,
    graph,
    integration,
    keys,
    learn,
    maintenance,
    memories,
    names,
    questions,
    transfer,
    watch,
)
from .options import DEFAULT_STORE, EncoderOption, MeaningOption, StoreOption
from .output import harmless, tell

app = typer.Typer(help="A knowledge memory server.", no_args_is_help=True, add_completion=False, rich_markup_mode=None)
app.add_typer(keys.app, name="keys")
app.command()(learn.learn)
app.command()(questions.ask)
app.command()(questions.recall)
app.command()(names.names)
app.command()(names.name)
app.command()(names.connection)
app.command()(classify.classify)
app.command()(evaluate.evaluate)
app.command()(watch.watch)
app.command()(memories.memories)
app.command()(memories.forget)
app.command()(transfer.export)
app.command("import")(transfer.import_)
app.command()(integration.mcp)
app.command()(integration.schema)
app.command()(graph.graph)
app.command()(maintenance.consolidate)
app.command()(maintenance.check)
app.command()(maintenance.repair)


@app.callback()
def _reduce_garbage_collection(context: typer.Context) -> None:
    """Looking for cycles among the libraries' objects, at import and at exit, is a quarter of a quick command."""
    atexit.register(gc.freeze)
    if context.invoked_subcommand not in ("serve", "mcp"):
        gc.set_threshold(50_000)


@app.command()
def serve(
    store: StoreOption = DEFAULT_STORE,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on; beyond loopback needs keys.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that clients reach it by. Keys are then needed.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="A web origin whose pages may call it (CORS).")
    ] = None,
    memory_budget: Annotated[int, typer.Option(min=1, metavar="MIB", help="How much to keep loaded.")] = 1024,
    meaning: MeaningOption = False,
    encoder: EncoderOption = None,
) -> None:
    """Serve the explorer at / and GraphQL at /graphql, and consolidate in the background."""
    from .serve import run_server

    run_server(store, host, port, allow_host or [], allow_origin or [], memory_budget << 20, meaning, encoder)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. An error is one line, and a status of 1, or of 2 if the command is misspelled."""
    logging.basicConfig(format="%(levelname)s: %(message)s")
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)  # Its failures reach us as exceptions too.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        status = app(arguments, prog_name="pulsemem", standalone_mode=False)
    except typer.Abort:
        status = 1
    except typer.TyperException as error:
        status, message = error.exit_code, error.format_message()
        if message.startswith("Usage:"):
            print(harmless(message), file=sys.stderr)
        else:
            tell(f"pulsemem: {message.removesuffix('.')}. See --help.")
    except Exception as error:
        from ..graph.errors import describe_fault

        status = 1
        tell(f"pulsemem: {describe_fault(error)}")
    sys.exit(status or 0)
