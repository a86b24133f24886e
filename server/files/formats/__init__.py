"""The file formats. To add one, write a module in this folder and give it a line in `Format` and in `READERS`.

A document's module has `read_document(lines) -> (text, TextFormat)`, and converts to Markdown or HTML. A table's has
`read_rows(lines, request) -> Iterator[Rows]`, and also `read_objects` if its rows may be sentences.
A module is imported only when a file needs it.
"""

from enum import StrEnum
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple


class Format(StrEnum):
    """JSON holds sentences or records, as its fields suggest. `jsonl-sentences` and `jsonl-records` say which."""

    TEXT = "text"
    MARKDOWN = "markdown"
    HTML = "html"
    RST = "rst"
    PDF = "pdf"
    WORD = "word"
    CSV = "csv"
    EXCEL = "excel"
    SPREADSHEET = "spreadsheet"
    PARQUET = "parquet"
    JSON = "json"
    JSONL = "jsonl"
    SENTENCES = "jsonl-sentences"
    RECORDS = "jsonl-records"


class Reader(NamedTuple):
    module: str
    endings: tuple[str, ...]
    row: str | None = None
    """For a table, the word by which messages count its rows."""
    library: str | None = None
    """What it imports from the `files` extra."""


READERS = {
    Format.TEXT: Reader("plain", (".txt", ".text")),
    Format.MARKDOWN: Reader("markdown", (".md", ".markdown", ".mdx")),
    Format.HTML: Reader("html", (".html", ".htm", ".xhtml")),
    Format.RST: Reader("rst", (".rst",)),
    Format.PDF: Reader("pdf", (".pdf",), library="pypdfium2"),
    Format.WORD: Reader("word", (".docx",), library="mammoth"),
    Format.CSV: Reader("delimited", (".csv", ".tsv"), "line"),
    Format.EXCEL: Reader("excel", (".xlsx", ".xlsm"), "row", "openpyxl"),
    Format.SPREADSHEET: Reader("spreadsheet", (".xls", ".xlsb", ".ods"), "row", "python_calamine"),
    Format.PARQUET: Reader("parquet", (".parquet",), "row", "pyarrow"),
    Format.JSON: Reader("json_array", (".json",), "item"),
    Format.JSONL: Reader("json_lines", (".jsonl", ".ndjson"), "line"),
    Format.SENTENCES: Reader("json_lines", (), "line"),
    Format.RECORDS: Reader("json_lines", (), "line"),
}

if TYPE_CHECKING:
    RowFormat = Format
else:  # The formats that `classify` and `watch` take.
    RowFormat = StrEnum(
        "RowFormat", {each.name: each.value for each, how in READERS.items() if how.row and how.endings}
    )

_BY_ENDING = {ending: format for format, reader in READERS.items() for ending in reader.endings}


def ending_of(file: str | Path) -> str:
    """Return the ending of a file's name in small letters, passing over a last `.gz`."""
    return Path(str(file).lower().removesuffix(".gz")).suffix


def format_of(file: str | Path) -> Format | None:
    return _BY_ENDING.get(ending_of(file))


def load_reader(format: Format) -> Any:
    """Return a format's module, or name the library that it lacks."""
    from ....graph import BadInputError

    reader = READERS[format]
    if reader.library and find_spec(reader.library) is None:
        raise BadInputError(f"Reading it needs {reader.library}: run `pip install 'pulsemem[files]'`.")
    return import_module(f"{__name__}.{reader.module}")
