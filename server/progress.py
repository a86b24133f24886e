"""Progress bars for long commands."""

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ..graph import Memory


def consolidate_with_progress(memory: Memory) -> None:
    """Consolidate a memory, with a bar if standard error is a terminal."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Consolidating", total=None)
        memory.consolidate(lambda done, total: bar.update(task, completed=done, total=total))
