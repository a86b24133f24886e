"""Progress bars for long commands."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..graph import Memory
from ..graph.engine.engine import Progress
from .output import one_line, tell


@contextmanager
def progress_bar(title: str, shown: bool = True) -> Iterator[Progress]:
    """Show a bar while the block runs, if standard error is a terminal. What is printed meanwhile goes above it."""
    if not (shown and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    name = progress.TextColumn("{task.description}", markup=False)
    with progress.Progress(
        *(name, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(one_line(title), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def consolidate_with_progress(memory: Memory) -> None:
    """Consolidate a memory. If a server turns out to be at it too, this only shows how far it is."""
    try:
        with progress_bar("Consolidating") as report:
            memory.consolidate(report)
    except KeyboardInterrupt:
        tell("Interrupted. Nothing is lost: a server or `pulsemem consolidate` does the rest.")
        raise
