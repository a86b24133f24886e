"""The `learn` command."""

from collections.abc import Sequence
from typing import Any

import click

from ..files.formats import Format
from ..files.options import FileOptions, RowsAs
from ..options import EnumValues, encoder_option, json_option, memory_option, store_option
from ..output import say_json
from . import file_options


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...", help="Files or folders; - or none is standard input.")
@store_option
@memory_option
@json_option
@click.option("--source", metavar="NAME", help="Learn one input under this name, instead of its path.")
@click.option(
    "--consolidate/--no-consolidate",
    default=True,
    help="Wait for the graph that recall uses. If not, a running server weaves it.",
)
@click.option("--follow", is_flag=True, help="Keep learning each change, until interrupted.")
@click.option("--meaning", is_flag=True, help="Switch meaning on for the memory, whether it is new or not.")
@encoder_option
@click.option("--format", type=EnumValues(Format), help="By default from the name's ending, and text for a pipe.")
@click.option(
    "--as",
    "rows_as",
    type=EnumValues(RowsAs),
    help="Tables: records to classify, by default, or sentences to ask about.",
)
@file_options.table_options
def learn(
    files: Sequence[str],
    store: str,
    memory: str,
    as_json: bool,
    source: str | None,
    consolidate: bool,
    follow: bool,
    meaning: bool,
    encoder: str | None,
    format: Format | None,
    rows_as: RowsAs | None,
    **table: Any,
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

    inputs = find_inputs(list(files))
    if source is not None and len(inputs.files) > 1:
        raise BadInputError(f"--source names one input, and there are {len(inputs.files):,}.")
    if follow and (any(map(is_pipe, inputs.files.values())) or (source is not None and inputs.folders)):
        raise BadInputError("--follow needs files or folders, and no --source for a folder.")
    options = FileOptions(**table)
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
            follow_changes(list(files), seen, sync)
    raise SystemExit(1 if refused else 0)
