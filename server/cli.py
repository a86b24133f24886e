"""The `pulsemem` command. Each command imports what it needs, so that `--help` starts at once."""

import io
import logging
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from . import garbage
from .output import harmless, tell

_COMMANDS = {
    "learn": "learn.learn",
    "ask": "questions.ask",
    "recall": "questions.recall",
    "names": "names.names",
    "name": "names.name",
    "connection": "names.connection",
    "classify": "classify.classify",
    "evaluate": "evaluate.evaluate",
    "watch": "watch.watch",
    "memories": "memories.memories",
    "forget": "memories.forget",
    "export": "transfer.export",
    "import": "transfer.import_",
    "mcp": "integration.mcp",
    "schema": "integration.schema",
    "graph": "graph.graph",
    "consolidate": "maintenance.consolidate",
    "check": "maintenance.check",
    "repair": "maintenance.repair",
    "serve": "serve.serve",
    "keys": "keys.keys",
}
"""Each command's module in `commands`, and its name there."""

_INTERRUPTED = 130


class _Commands(click.Group):
    """Imports a command's module only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, _, name = _COMMANDS[cmd_name].partition(".")
        return getattr(import_module(f".commands.{module}", __package__), name)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as error:  # click suggests only commands that are loaded.
            raise click.NoSuchCommand(error.command_name, possibilities=_COMMANDS, ctx=ctx) from None


app = _Commands(help="A knowledge memory server.", context_settings={"show_default": True})


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. An error is one line, and a status of 1, or of 2 if the command is misspelled."""
    garbage.collect_as_a_command()
    logging.basicConfig(format="%(levelname)s: %(message)s")
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)  # Its failures reach us as exceptions too.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        status = app(arguments, prog_name="pulsemem", standalone_mode=False)
    except click.Abort as error:
        status = _INTERRUPTED if isinstance(error.__cause__, KeyboardInterrupt) else 1
    except click.ClickException as error:
        status, message = error.exit_code, error.format_message()
        if message.startswith("Usage:"):
            print(harmless(message), file=sys.stderr)
        else:
            tell(f"pulsemem: {message}{'' if message.endswith(('.', '?', '?)')) else '.'} See --help.")
    except Exception as error:
        from ..graph.errors import describe_fault

        status = 1
        tell(f"pulsemem: {describe_fault(error)}")
    sys.exit(status or 0)
