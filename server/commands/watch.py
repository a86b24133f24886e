"""The `watch` command."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import click

from ..files.formats import RowFormat
from ..files.options import FileOptions
from ..options import memory_option, store_option
from ..output import tell
from . import file_options


@click.command()
@file_options.rows_argument(default="-")
@store_option
@memory_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON, a line for each step shown.")
@click.option("--stream", metavar="NAME", help="Add every row to this stream, instead of the file's own.")
@click.option("--all", "every_step", is_flag=True, help="Show every step, not only the alarms.")
@click.option("--time", metavar="COLUMN", help="The time; by default the first of dates.")
@click.option("--timezone", default="UTC", metavar="ZONE", help="Of times with no offset, as Europe/Paris.")
@click.option("--label", metavar="COLUMN", help="Names each step's state, where filled.")
@click.option("--learn/--no-learn", default=True, help="Learn each step after judging it.")
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="Names each row's station, which gets its own stream; '' for no column.",
)
@click.option("--threshold", type=float, metavar="0..1", help="Set the anomaly that raises the alarm; at first 0.5.")
@click.option(
    "--silence", type=float, metavar="SECONDS", help="Set how long without rows raises the alarm; 0 is never."
)
@file_options.row_format
@file_options.table_options
def watch(
    file: str,
    store: str,
    memory: str,
    as_json: bool,
    stream: str | None,
    every_step: bool,
    time: str | None,
    timezone: str,
    label: str | None,
    learn: bool,
    by: Sequence[str],
    threshold: float | None,
    silence: float | None,
    format: RowFormat | None,
    **table: Any,
) -> None:
    """Feed a table's rows to a stream, and show its alarms.

    Each column is a channel. Rows from a pipe are judged as they arrive, in the stream `default`. A file is fed in
    order of time to a stream of its own, so watching it again goes on after the last row that was fed. A table like
    time,station,value has a stream for each station.

    \b
      pulsemem watch pump.csv
      tail -n +1 -f pump.csv | pulsemem watch --stream pump
    """
    from zoneinfo import ZoneInfo

    from ...graph import BadInputError, connect
    from ..files.lines import is_fresh, is_pipe, open_lines, stream_of
    from ..files.rows import read_rows
    from ..files.steps import Steps
    from ..progress import consolidate_with_progress, progress_bar
    from .watching import Watcher

    try:
        zone = ZoneInfo(timezone)
    except (LookupError, ValueError, OSError):
        raise BadInputError(f"There is no time zone called {timezone!r}; write it like Europe/Paris.") from None
    options = FileOptions(**table, recent_years=True)
    live = is_pipe(file)
    name, on_bad = ("default" if live else stream_of(file)) if stream is None else stream, tell if live else None
    settings = {key: value for key, value in (("threshold", threshold), ("silence", silence)) if value is not None}
    with open_lines(file, options.encoding) as lines, connect(store) as opened:
        lines.growing = not (live or stream) and is_fresh(file)
        watcher = Watcher(opened.memory(memory), name, by or None, settings, learn, every_step, as_json)
        batches = read_rows(file, lines, format, options, watcher.known_values(), tell, live, on_bad)
        first = next(batches)
        if lines.remark:
            tell(lines.remark)
        steps = Steps(first, time, label, zone, tell)
        if live:
            opened.consolidate_in_background()
            with watcher.showing_silences():
                watcher.feed_live(steps.of(rows, on_bad) for rows in chain([first], batches))
        else:
            with progress_bar("Watching") as progress:
                watcher.feed_file(
                    [step for rows in chain([first], batches) for step in steps.of(rows)], not stream, progress
                )
        watcher.summarise()
        consolidate_with_progress(watcher.memory)
