"""The `learn` command."""

from typing import Annotated

import typer

from ..files.formats import Format
from ..files.options import FileOptions, RowsAs
from ..options import DEFAULT_MEMORY, DEFAULT_STORE, EncoderOption, JsonOption, MemoryOption, StoreOption
from ..output import say_json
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
    follow: Annotated[bool, typer.Option("--follow", help="Keep learning each change, until interrupted.")] = False,
    meaning: Annotated[
        bool, typer.Option("--meaning", help="Switch meaning on for the memory, whether it is new or not.")
    ] = False,
    encoder: EncoderOption = None,
    format: Annotated[
        Format | None, typer.Option(help="By default from the name's ending, and text for a pipe.")
    ] = None,
    rows_as: Annotated[
        RowsAs | None, typer.Option("--as", help="Tables: records to classify, by default, or sentences to ask about.")
    ] = None,
    sheet: file_options.SheetOption = None,
    encoding: file_options.EncodingOption = None,
    delimiter: file_options.DelimiterOption = None,
    decimal: file_options.DecimalOption = None,
    dates: file_options.DatesOption = None,
    header_line: file_options.HeaderLineOption = None,
    text: file_options.TextOption = None,
    ignore: file_options.IgnoreOption = None,
) -> None:
    """Learn documents, tables and folders of them.

    Text, Markdown, HTML, reStructuredText, PDF and Word become sentences. CSV, Excel and Parquet become records, and
    JSON can hold either. A file takes the place of what was learned from it before, and a folder's deleted files are
    forgotten, so run it again after an edit or an interruption: nothing doubles.

    \b
      pulsemem learn notes.md handbook/
      pulsemem learn penguins.csv --memory birds
      echo "I keep bees." | pulsemem learn
    """
    from ...graph import BadInputError, connect
    from ..files.learning import Learner
    from ..files.lines import is_pipe, source_of
    from ..files.receipts import Receipts
    from ..files.syncing import Inputs, Sync, find_inputs, follow_changes, stamps_of
    from ..progress import consolidate_with_progress

    inputs = find_inputs(files)
    if source is not None and len(inputs.files) > 1:
        raise BadInputError(f"--source names one input, and there are {len(inputs.files):,}.")
    if follow and (any(map(is_pipe, inputs.files.values())) or (source is not None and inputs.folders)):
        raise BadInputError("--follow needs files or folders, and no --source for a folder.")
    options = FileOptions(encoding, delimiter, decimal, dates, header_line, text or (), ignore or (), sheet)
    with connect(store, meaning=meaning, encoder=encoder) as opened:
        target = opened.memory(memory)
        if meaning and (info := target.info()) and not info.settings.meaning:
            target.configure(meaning=True)
        learner = Learner(
            target, Receipts(store if "://" in store else source_of(store), memory), options, format, rows_as
        )

        def sync(inputs: Inputs, only: set[str] | None = None) -> int:
            (one := Sync(learner, inputs, quiet=as_json)).run(source, only)
            if as_json:
                say_json(one.results)
            if one.results and consolidate:
                consolidate_with_progress(target)
            return one.refused

        seen = stamps_of(inputs) if follow else {}
        refused = sync(inputs)
        if follow:
            follow_changes(files or [], seen, sync)
    raise typer.Exit(1 if refused else 0)
