"""Learning one file as a source."""

import io
import os
from dataclasses import dataclass
from hashlib import blake2b
from itertools import islice
from typing import Any

from ...graph import BadInputError, Learned, Memory, SentenceFilter, SentenceInput, TooLargeError, limits
from ...graph.engine.engine import Progress
from ...graph.validation import check_list, check_name, naming
from ..output import tell
from ..paging import every
from .archives import gunzip, upload_limits
from .columns import Note, cell_of
from .formats import READERS, Format, ending_of, format_of, load_reader
from .formats.delimited import is_unicode_text
from .lines import Lines, is_pipe, open_lines, source_of, title_of
from .objects import are_sentences, tidy_records, to_sentence
from .options import FileOptions, RowsAs
from .receipts import Receipts, digest_of
from .rows import KNOWN_RECORDS
from .table import Request, Rows, counting_by

_PROSE_WORDS = 4
"""A column whose cells mostly have this many words is text that someone may want to ask about."""


class EmptyFileError(BadInputError):
    def __init__(self, message: str = "It holds nothing to learn. What was learned from it before stays.") -> None:
        super().__init__(message)


@dataclass(frozen=True)
class Learner:
    """Learns files into a memory, with the options of one command."""

    memory: Memory
    receipts: Receipts
    options: FileOptions
    format: Format | None = None
    rows_as: RowsAs | None = None

    def learn(self, file: str, source: str | None, progress: Progress, in_folder: bool = False) -> Learned:
        """Read all of a file before storing any. A pipe has no name, so its source is named after its content.

        A table `in_folder` that was learned as sentences stays so, since a folder has no options for one file.
        """

        def note(remark: str) -> None:
            tell(f"{title_of(file)}: {remark}")

        with open_lines(file, self.options.encoding) as lines:
            format = self.format or format_of(file) or (None if ending_of(file) else Format.TEXT)
            if format is None:
                raise BadInputError(f"Its name does not tell its format; give --format {', '.join(Format)}.")
            content = lines.read_bytes()
            name = None if is_pipe(file) else os.path.basename(source_of(file))
            if source is None:
                source = source_of(file) if name else _source_of_pipe(content, format, self.options.encoding)
            if name and self.format is None and format is Format.TEXT and is_unicode_text(content):
                format = Format.CSV
            digest, reading = digest_of(content), repr((name, format, self.rows_as, self.options))
            state = self.memory.source_state(source)
            if state and self.receipts.is_current(source, digest, reading, state):
                return Learned(source, state.kind, state.count, changed=False)
            lines = Lines(io.BytesIO(content), self.options.encoding)
            if READERS[format].row:
                stays = in_folder and not self.rows_as and state and state.kind == RowsAs.SENTENCES
                table = TableLearner(self.memory, source, name, RowsAs.SENTENCES if stays else self.rows_as, note)
                learned = table.learn(lines, format, self.options, progress)
            else:
                text, text_format = load_reader(format).read_document(lines)
                if not text.strip() and not (name and format is Format.MARKDOWN):
                    raise EmptyFileError
                metadata = {"file": name} if name else None
                learned = self.memory.learn_text(source, text, text_format, metadata=metadata, progress=progress)
        if name and (state := self.memory.source_state(source)):
            self.receipts.keep(source, digest, reading, state)
        return learned

    def has_learned(self, source: str) -> bool:
        """Return whether a source came from a file, as its receipt or the file's name in its sentences shows."""
        if self.receipts.content_of(source):
            return True
        named = SentenceFilter(source=source, metadata={"file": os.path.basename(source)})
        return bool(self.memory.sentences(named, first=1).items)


@dataclass(frozen=True)
class TableLearner:
    """Learns a table's rows as one source. `name` is its file's name, if it has one."""

    memory: Memory
    source: str
    name: str | None
    rows_as: RowsAs | None
    note: Note
    is_upload: bool = False

    def learn(self, lines: Lines, format: Format, options: FileOptions, progress: Progress | None = None) -> Learned:
        reader, as_sentences = load_reader(format), self.rows_as is RowsAs.SENTENCES
        known = [] if as_sentences else self._known()
        request = Request(options, known, self.note, storing=True, all_text=as_sentences)
        has_objects = hasattr(reader, "read_objects")
        with counting_by(READERS[format].row):
            rows = next((reader.read_objects if has_objects else reader.read_rows)(lines, request), {})
            if self.is_upload:
                check_list("It", rows.values())
            if has_objects:
                may_be_sentences = format is not Format.RECORDS and self.rows_as is not RowsAs.RECORDS
                if rows and (format is Format.SENTENCES or (may_be_sentences and are_sentences(rows))):
                    sentences = map(to_sentence, rows, rows.values())
                    return self.memory.learn_sentences(self.source, sentences, lines=rows, progress=progress)
                rows = tidy_records(rows, request.columns(), request)
            if not (rows := {at: row for at, row in rows.items() if any(value is not None for value in row.values())}):
                raise EmptyFileError
            if as_sentences:
                metadata = {"file": self.name} if self.name else None
                sentences = (SentenceInput(_row_as_text(row), metadata=metadata) for row in rows.values())
                return self.memory.learn_sentences(self.source, sentences, lines=rows, progress=progress)
            if self.rows_as is None and not self.is_upload:
                _suggest_sentences(rows, self.note)
            return self.memory.learn_records(self.source, rows.values(), lines=rows, progress=progress)

    def _known(self) -> list[dict[str, Any]]:
        """Return records of other sources, since a file's old edition must not decide how its new one is read."""
        others = (record for record in every(self.memory.records) if record.source != self.source)
        return [record.values for record in islice(others, KNOWN_RECORDS)]


def learn_upload(memory: Memory, name: str, content: bytes, rows_as: RowsAs | None, note: Note) -> Learned:
    """Learn a file that a client sent, as the source `name`. It must fit in one call, and the disk is not looked at."""
    with naming(check_name("The file's name", name)), upload_limits():
        if (format := format_of(name) or (None if ending_of(name) else Format.TEXT)) is None:
            endings = ", ".join(ending for reader in READERS.values() for ending in reader.endings)
            raise BadInputError(f"Its name does not end in one of {endings}.")
        content = gunzip(content) if name.lower().endswith(".gz") else content
        if len(content) > limits.CALL_CHARACTERS:
            raise TooLargeError(f"It has more than {limits.CALL_CHARACTERS:,} bytes; use `pulsemem learn`.")
        format = Format.CSV if format is Format.TEXT and is_unicode_text(content) else format
        lines = Lines(io.BytesIO(content), None)
        if READERS[format].row:
            return TableLearner(memory, name, name, rows_as, note, is_upload=True).learn(lines, format, FileOptions())
        text, text_format = load_reader(format).read_document(lines)
        before = memory.source_state(name)
        text = text if text.strip() or format is not Format.MARKDOWN else "---"  # An empty note is stored as its name.
        stored = memory.store_text(text, format=text_format, replace=True, source=name, metadata={"file": name})
        return Learned(name, "sentences", len(stored), memory.source_state(name) != before)


def _source_of_pipe(content: bytes, format: Format, encoding: str | None) -> str:
    """Text is decoded first, so that its encoding and its line ends do not change the name."""
    if not READERS[format].library:
        content = "".join(Lines(io.BytesIO(content), encoding)).encode()
    return f"stdin:{blake2b(content, digest_size=8).hexdigest()}"


def _row_as_text(row: dict[str, Any]) -> str:
    return "; ".join(f"{name}: {' '.join(text.split())}" for name, value in row.items() if (text := cell_of(value)))


def _suggest_sentences(rows: Rows, note: Note) -> None:
    sample = list(islice(rows.values(), 100))
    for name in sample[0]:
        texts = [row[name] for row in sample if isinstance(row.get(name), str)]
        if 2 * sum(len(text.split()) >= _PROSE_WORDS for text in texts) > len(sample):
            return note("Its rows are learned as records, to classify. For `ask` to find them, give --as sentences.")
