"""CSV and other delimited text."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from ....graph import BadInputError
from ..columns import cell_of
from ..lines import Lines
from ..spellings import read_number
from ..table import SAMPLE_LINES, Request, Rows, find_header, read_table

_SAMPLE_CHARACTERS = 20_000
_QUOTED = re.compile(r'"[^"]*"')


def read_rows(lines: Lines, request: Request) -> Iterator[Rows]:
    """Yield a table's records all at once, or if it is live those that have arrived."""
    options = request.options
    least = (options.header_line or 1) + 1 if request.live else SAMPLE_LINES
    while len(lines.waiting) < least and lines.wait():
        pass
    skipped = [lines.waiting.popleft() for _ in range(min((options.header_line or 1) - 1, len(lines.waiting)))]
    sample = list(islice(lines.waiting, SAMPLE_LINES))
    delimiter = _delimiter(sample, options.delimiter)
    if not (header_line := options.header_line):
        header_line = find_header(split := dict(_split(sample, delimiter, request, strict=False)), request.note)
        _refuse_title(sample, split, header_line, delimiter)
    skipped += islice(lines, header_line - 1 - len(skipped))
    rows = _split(lines, delimiter, request, len(skipped))
    yield from read_table(rows, request, delimiter, lambda: request.live and not lines.waiting)


def is_unicode_text(content: bytes) -> bool:
    """Return whether a file is what Excel saves as "Unicode Text": UTF-16, with as many tabs in each row."""
    if not content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    lines = content[: 2 * _SAMPLE_CHARACTERS].decode("utf-16", "replace").splitlines()
    rows = list(filter(any, csv.reader(lines, delimiter="\t")))
    rows = rows[:-1] if len(content) > 2 * _SAMPLE_CHARACTERS else rows
    return len(rows) > 1 and len({*map(len, rows)}) == 1 and max(sum(map(bool, row)) for row in rows) > 1


def _delimiter(sample: list[str], given: str | None) -> str:
    if given is None:
        import clevercsv  # It takes a quarter of a second, which a command that reads no CSV is spared.

        text = "".join(sample)
        end = text.find("\n", max(_SAMPLE_CHARACTERS, len("".join(sample[:2])) - 1))
        dialect = clevercsv.Detector().detect(text[:end], delimiters=list(",;\t|"))
        return (dialect and dialect.delimiter) or ","
    if len(given := "\t" if given in ("tab", r"\t") else given) != 1 or given in '"\r\n':
        raise BadInputError(f"--delimiter is one character or `tab`, not {given!r}.")
    return given


def _split(
    lines: Iterable[str], delimiter: str, request: Request, read: int = 0, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Yield numbered rows. Where reading goes on past bad rows, a row is one line, so a stray quote spoils no other."""
    parts = ([line] for line in lines) if request.on_bad else [lines]
    for before, part in enumerate(parts, read):
        yield from _rows(part, delimiter, request, before, strict)


def _rows(
    lines: Iterable[str], delimiter: str, request: Request, read: int, strict: bool
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    while True:
        line = read + reader.line_num + 1
        try:
            yield line, list(map(cell_of, next(reader)))
        except StopIteration:
            return
        except csv.Error as error:
            advice = 'a quoted cell ends with a quote, and a quote inside it is written ""'
            request.refuse_row(f"line {line}: {error}", advice)


def _refuse_title(sample: list[str], split: Mapping[int, list[str]], line: int, delimiter: str) -> None:
    """Refuse a header that alone is punctuated like prose, if the next row could be the names as well."""
    spaced = [at for at, text in enumerate(sample, 1) if f"{delimiter} " in _QUOTED.sub("", text)]
    below = [at for at, cells in split.items() if at > line and any(cells)]
    if spaced == [line] and len(below) > 1 and not any(map(read_number, split[below[0]])):
        advice = f"give --header-line {below[0]} if it is, and --header-line {line} if it names the columns"
        raise BadInputError(f"line {line}: {sample[line - 1].strip()[:60]!r} may be a title; {advice}.")
