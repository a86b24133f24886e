"""The `pulsemem export` and `pulsemem import` commands."""

from pathlib import Path

import click

from ..options import encoder_option, existing, only_memory_option, store_option
from ..output import counted, say


@click.command()
@click.argument(
    "file", type=click.Path(path_type=Path), help="The JSON Lines file to write. Only an earlier export is replaced."
)
@store_option
@only_memory_option
def export(file: Path, store: str, memory: str | None) -> None:
    """Write whole memories to a file, while servers run. API keys are left out."""
    from ...graph import connect
    from ..progress import progress_bar

    with connect(store, create=False) as opened, progress_bar("Exporting") as progress:
        names = opened.export_memories(file, None if memory is None else [existing(opened, memory).name], progress)
    say(f"Exported {_memories(names)} to {file}.")


@click.command("import")
@click.argument(
    "file", type=click.Path(path_type=Path), help="An export, an MCP memory.jsonl, or mem0's get_all as JSON."
)
@store_option
@only_memory_option
@click.option("--as", "new_name", metavar="NAME", help="Another name for the one memory that is imported.")
@encoder_option
def import_(file: Path, store: str, memory: str | None, new_name: str | None, encoder: str | None) -> None:
    """Add the memories in an export to a store, all or none. Their names must be free.

    Another product's file is added to the memory `default`, or to one for each of mem0's users. Importing it again
    adds only what is new.
    """
    from ...graph import BadInputError, ExportFile, connect
    from ...graph.transfer.foreign import ForeignFile
    from ...graph.transfer.lines import is_export
    from ..progress import progress_bar

    source = ExportFile(file) if is_export(file) else ForeignFile(file)
    if isinstance(source, ForeignFile) and len(source.names) == 1 and new_name is None:
        memory, new_name = None, memory  # There is nothing to choose, so --memory says where it goes.
    names = source.names if memory is None else [memory]
    if new_name is not None and len(names) != 1:
        raise BadInputError(f"--as needs one memory, and {file} holds {len(names):,}: choose one with --memory.")
    targets = {name: name if new_name is None else new_name for name in names}
    with connect(store, encoder=encoder) as opened, progress_bar("Importing") as progress:
        if isinstance(source, ExportFile):
            opened.import_memories(source, targets, progress)
            return say(f"Imported {_memories(names)}.")
        count = opened.import_foreign(source, targets)
    say(f"Imported {counted(count, 'sentences')} into {_memories(list(targets.values()))}.")


def _memories(names: list[str]) -> str:
    return f"the memory {names[0]!r}" if len(names) == 1 else f"{len(names):,} memories"
