"""The `watch` command."""

from itertools import chain
from typing import Annotated

import typer

from ..files.options import FileOptions
from ..options import DEFAULT_MEMORY, DEFAULT_STORE, MemoryOption, StoreOption
from ..output import tell
from . import file_options


def watch(
    file: file_options.RowsArgument = "-",
    store: StoreOption = DEFAULT_STORE,
    memory: MemoryOption = DEFAULT_MEMORY,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, a line for each step shown.")] = False,
    stream: Annotated[
        str | None, typer.Option(metavar="NAME", help="Add every row to this stream, instead of the file's own.")
    ] = None,
    every_step: Annotated[bool, typer.Option("--all", help="Show every step, not only the alarms.")] = False,
    time: Annotated[str | None, typer.Option(metavar="COLUMN", help="The time; by default the first of dates.")] = None,
    timezone: Annotated[str, typer.Option(metavar="ZONE", help="Of times with no offset, as Europe/Paris.")] = "UTC",
    label: Annotated[str | None, typer.Option(metavar="COLUMN", help="Names each step's state, where filled.")] = None,
    learn: Annotated[bool, typer.Option(help="Learn each step after judging it.")] = True,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Names each row's station, which gets its own stream; '' for no column."),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="0..1", help="Set the anomaly that raises the alarm; at first 0.5.")
    ] = None,
    silence: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Set how long without rows raises the alarm; 0 is never.")
    ] = None,
    format: file_options.RowFormatOption = None,
    encoding: file_options.EncodingOption = None,
    delimiter: file_options.DelimiterOption = None,
    decimal: file_options.DecimalOption = None,
    dates: file_options.DatesOption = None,
    header_line: file_options.HeaderLineOption = None,
    sheet: file_options.SheetOption = None,
    text: file_options.TextOption = None,
    ignore: file_options.IgnoreOption = None,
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
    options = FileOptions(
        encoding, delimiter, decimal, dates, header_line, text or (), ignore or (), sheet=sheet, recent_years=True
    )
    live = is_pipe(file)
    name, on_bad = ("default" if live else stream_of(file)) if stream is None else stream, tell if live else None
    settings = {key: value for key, value in (("threshold", threshold), ("silence", silence)) if value is not None}
    with open_lines(file, encoding) as lines, connect(store) as opened:
        lines.growing = not (live or stream) and is_fresh(file)
        watcher = Watcher(opened.memory(memory), name, by, settings, learn, every_step, as_json)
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
