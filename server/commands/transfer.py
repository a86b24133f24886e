"""The `pulsemem export` and `pulsemem import` commands."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import DEFAULT_STORE, EncoderOption, OnlyMemoryOption, StoreOption, existing
from ..output import say


def export(
    file: Annotated[Path, typer.Argument(help="The JSON Lines file to write. Only an earlier export is replaced.")],
    store: StoreOption = DEFAULT_STORE,
    memory: OnlyMemoryOption = None,
) -> None:
    """Write whole memories to a file, while servers run. API keys are left out."""
    from ...graph import connect
    from ..progress import progress_bar

    with connect(store, create=False) as opened, progress_bar("Exporting") as progress:
        names = opened.export_memories(file, None if memory is None else [existing(opened, memory).name], progress)
    say(f"Exported {_counted(names)} to {file}.")


def import_(
    file: Annotated[Path, typer.Argument(help="A file from `pulsemem export`.")],
    store: StoreOption = DEFAULT_STORE,
    memory: OnlyMemoryOption = None,
    new_name: Annotated[
        str | None, typer.Option("--as", metavar="NAME", help="Another name for the one memory that is imported.")
    ] = None,
    encoder: EncoderOption = None,
) -> None:
    """Add the memories in an export to a store, all or none. Their names must be free."""
    from ...graph import BadInputError, ExportFile, connect
    from ..progress import progress_bar

    export_file = ExportFile(file)
    names = export_file.names if memory is None else [memory]
    if new_name is not None and len(names) != 1:
        raise BadInputError(f"--as needs one memory, and {file} holds {len(names):,}: choose one with --memory.")
    with connect(store, encoder=encoder) as opened, progress_bar("Importing") as progress:
        opened.import_memories(export_file, {name: name if new_name is None else new_name for name in names}, progress)
    say(f"Imported {_counted(names)}.")


def _counted(names: list[str]) -> str:
    return f"the memory {names[0]!r}" if len(names) == 1 else f"{len(names):,} memories"
