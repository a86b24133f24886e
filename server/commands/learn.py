"""The `learn` command."""

from typing import Annotated

import typer

from ..files.options import FileOptions, Format
from ..options import DEFAULT_MEMORY, DEFAULT_STORE, JsonOption, MemoryOption, StoreOption
from ..output import counted, say, say_json, tell
from . import file_options


def learn(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="Files or folders; - or none is standard input.")
    ] = None,
    store: StoreOption = DEFAULT_STORE,
    memory: MemoryOption = DEFAULT_MEMORY,
    as_json: JsonOption = False,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Learn one input under this name, instead of its path.")
    ] = None,
    consolidate: Annotated[
        bool, typer.Option(help="Wait for the graph that recall uses. If not, a running server weaves it.")
    ] = True,
    format: Annotated[
        Format | None, typer.Option(help="By default from the name's ending, and text for a pipe.")
    ] = None,
    encoding: file_options.EncodingOption = None,
    delimiter: file_options.DelimiterOption = None,
    decimal: file_options.DecimalOption = None,
    dates: file_options.DatesOption = None,
    header_line: file_options.HeaderLineOption = None,
    text: file_options.TextOption = None,
    ignore: file_options.IgnoreOption = None,
) -> None:
    """Learn text, Markdown, CSV or JSON Lines files.

    Text and Markdown become sentences, CSV becomes records, and JSON Lines can hold either. A file takes the place of
    what was learned from it before, so run it again after an edit or an interruption: nothing doubles.

    \b
      pulsemem learn notes.md handbook/
      pulsemem learn penguins.csv --memory birds
      echo "I keep bees." | pulsemem learn
    """
    from dataclasses import asdict

    from ...graph import BadInputError, connect
    from ..files.learning import learn_file, list_files
    from ..files.lines import title_of
    from ..progress import consolidate_with_progress, progress_bar

    chosen = list_files(files)
    if source is not None and len(chosen) > 1:
        raise BadInputError(f"--source names one input, and there are {len(chosen):,}.")
    options, results = FileOptions(encoding, delimiter, decimal, dates, header_line, text or (), ignore or ()), []
    with connect(store) as opened:
        learner = opened.memory(memory)
        for file in chosen:
            try:
                with progress_bar(f"Learning {title_of(file)}") as progress:
                    results.append(learned := learn_file(learner, file, source, format, options, progress))
            except BadInputError as error:
                tell(f"pulsemem: {error}")
                continue
            if not as_json:
                same = "" if learned.changed else ", unchanged"
                say(f"{title_of(file)}: {counted(learned.count, learned.kind)}{same}")
        if as_json:
            say_json(list(map(asdict, results)))
        if results and consolidate:
            consolidate_with_progress(learner)
    raise typer.Exit(0 if len(results) == len(chosen) else 1)
