"""The `watch` command."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from ..files.options import FileOptions
from ..options import DEFAULT_MEMORY, DEFAULT_STORE, MemoryOption, StoreOption
from ..output import counted, say, say_json, tell
from . import file_options

if TYPE_CHECKING:
    from ...graph import Memory, Observation, StepInput

_VALUES_AT_ONCE = 5_000
_KNOWN_STEPS = 200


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
    format: file_options.RowFormatOption = None,
    encoding: file_options.EncodingOption = None,
    delimiter: file_options.DelimiterOption = None,
    decimal: file_options.DecimalOption = None,
    dates: file_options.DatesOption = None,
    header_line: file_options.HeaderLineOption = None,
    text: file_options.TextOption = None,
    ignore: file_options.IgnoreOption = None,
) -> None:
    """Feed a CSV stream row by row, and show its alarms.

    Each column is a channel. Rows from a pipe are judged as they arrive, in the stream `default`. A file has a stream
    of its own, so watching it again goes on after the last row that was fed.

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

    try:
        zone = ZoneInfo(timezone)
    except (LookupError, ValueError, OSError):
        raise BadInputError(f"There is no time zone called {timezone!r}; write it like Europe/Paris.") from None
    options, live = (
        FileOptions(encoding, delimiter, decimal, dates, header_line, text or (), ignore or ()),
        is_pipe(file),
    )
    name = ("default" if live else stream_of(file)) if stream is None else stream
    fed = alarms = 0
    with open_lines(file, encoding) as lines, connect(store) as opened:
        lines.growing = not (live or stream) and is_fresh(file)
        watcher = opened.memory(memory)
        before = watcher.stream(name)
        latest = watcher.history(name, newest_first=True, first=_KNOWN_STEPS).items if before else []
        batches = read_rows(file, lines, format, options, [each.values for each in latest], tell, live)
        first = next(batches)
        if lines.remark:
            tell(lines.remark)
        steps = Steps(first, time, label, zone, tell)
        if live:
            opened.consolidate_in_background()
        with progress_bar("Watching", shown=not live) as progress:
            for rows in chain([first], batches):
                new = steps.of(rows)
                if before and not (live or stream):
                    new = _continuing(new, before.steps, latest)
                for observation in _observe(watcher, name, new, learn):
                    progress(fed := fed + 1, len(new))
                    alarms += observation.alarm
                    if observation.alarm or every_step:
                        _show(observation, as_json)
        tell(f"{counted(fed, 'new steps')} and {counted(alarms, 'alarms')} in the stream {name!r}.")
        consolidate_with_progress(watcher)


def _continuing(steps: "list[StepInput]", count: int, latest: "list[Observation]") -> "list[StepInput]":
    """Return the steps that a file's stream has not had, if the file still begins with those that it has."""
    from ...graph import BadInputError

    if count > len(steps) or any(
        (steps[old.step].values, steps[old.step].time) != (old.values, old.time) for old in latest
    ):
        advice = "add it to a stream with --stream NAME, or `pulsemem forget` the file to start again"
        raise BadInputError(f"It no longer begins with the {counted(count, 'rows')} watched before; {advice}.")
    return steps[count:]


def _observe(memory: "Memory", stream: str, steps: "list[StepInput]", learn: bool) -> "Iterator[Observation]":
    size = _VALUES_AT_ONCE // max((len(step.values) + 1 for step in steps), default=1) + 1
    for start in range(0, len(steps), size):
        yield from memory.observe(stream, steps[start : start + size], learn)


def _show(observation: "Observation", as_json: bool) -> None:
    from ..views import observation_view

    if as_json:
        return say_json(observation_view(observation))
    causes = ", ".join(f"{channel}={observation.values.get(channel)}" for channel, _ in observation.causes())
    parts = (
        f"step {observation.step}",
        observation.time and observation.time.isoformat(),
        f"anomaly {observation.anomaly:.2f}",
        "ALARM" if observation.alarm else None,
        causes,
        observation.label and f"state {observation.label}",
    )
    say("  ".join(filter(None, parts)))
