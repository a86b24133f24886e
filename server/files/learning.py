"""Learning a file as the source that it is."""

import os
import sys
from collections.abc import Iterator
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from typing import Any

from ...graph import BadInputError, Learned, Memory, TextFormat
from ...graph.engine.engine import Progress
from ..output import tell
from ..paging import every
from .columns import Columns
from .json_lines import are_sentences, read_objects, tidy_records, to_sentence
from .lines import STDIN, is_pipe, open_lines, source_of, title_of
from .options import FileOptions, Format, format_of
from .rows import KNOWN_RECORDS
from .table import read_table

_EMPTY = "It holds nothing to learn. What was learned from it before stays until `pulsemem forget`."


def list_files(given: list[str] | None) -> list[str]:
    """Put the files of a known format in place of their folder, and name each file once."""
    if not given and sys.stdin.isatty():
        raise BadInputError("Name a file to learn, or pipe text in.")
    files: dict[str, str] = {}
    for path in given or [STDIN]:
        if path != STDIN and not os.path.exists(path):
            raise BadInputError(f"{path}: No such file or directory.")
        if not (found := list(files_in(path)) if os.path.isdir(path) else [path]):
            raise BadInputError(f"{path}: It holds no text, Markdown, CSV or JSON Lines files.")
        for file in found:
            files.setdefault(source_of(file), file)
    return list(files.values())


def files_in(top: str) -> Iterator[str]:
    """Yield the files that a folder stands for."""

    def refuse(error: OSError) -> None:
        raise BadInputError(f"{error.filename}: {error.strerror}.")

    for folder, below, names in os.walk(top, onerror=refuse):
        below[:] = sorted(name for name in below if not name.startswith("."))
        paths = (os.path.join(folder, name) for name in sorted(names) if format_of(name) and not name.startswith("."))
        yield from filter(os.path.isfile, paths)


def learn_file(
    memory: Memory, file: str, source: str | None, format: Format | None, options: FileOptions, progress: Progress
) -> Learned:
    """Read all of a file before storing any. A pipe has no name, so its source is named after its content."""

    def note(remark: str) -> None:
        tell(f"{title_of(file)}: {remark}")

    with open_lines(file, options.encoding) as lines:
        format = format or format_of(file) or (None if Path(file).suffix else Format.TEXT)
        if format is None:
            raise BadInputError(f"Its name does not tell its format; give --format {', '.join(Format)}.")
        while lines.wait():
            pass
        if source is None:
            content = "".join(lines.waiting).encode() if is_pipe(file) else None
            source = source_of(file) if content is None else f"stdin:{blake2b(content, digest_size=8).hexdigest()}"
        if not any(map(str.strip, lines.waiting)):
            raise BadInputError(_EMPTY)
        if format in (Format.TEXT, Format.MARKDOWN):
            text_format = TextFormat.PLAIN if format is Format.TEXT else TextFormat.MARKDOWN
            return memory.learn_text(source, "".join(lines), text_format, progress=progress)
        if format is Format.CSV:
            rows = next(read_table(lines, options, _known(memory, source), note), {})
        else:
            rows = next(read_objects(lines, options.ignore), {})
            if format is Format.SENTENCES or (format is Format.JSONL and are_sentences(rows)):
                sentences = map(to_sentence, rows, rows.values())
                return memory.learn_sentences(source, sentences, lines=rows, progress=progress)
            rows = tidy_records(rows, Columns(options, ",", _known(memory, source), note))
        if not (rows := {line: row for line, row in rows.items() if any(value is not None for value in row.values())}):
            raise BadInputError(_EMPTY)
        return memory.learn_records(source, rows.values(), lines=rows, progress=progress)


def _known(memory: Memory, source: str) -> list[dict[str, Any]]:
    """Return records of other sources: the file's last edition has no say in how its next is read."""
    others = (record for record in every(memory.records) if record.source != source)
    return [record.values for record in islice(others, KNOWN_RECORDS)]
