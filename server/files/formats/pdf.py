"""PDF, through PDFium. It gives lines of text, from whose sizes and places the paragraphs and headings are found."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low
from typing import Any, NamedTuple

from ....graph import BadInputError, TextFormat
from ....graph.text.html import escape
from ..archives import ENCRYPTED
from ..isolation import run_isolated
from ..lines import Lines

_LINE = re.compile(r"[^\s\x02][^\r\n\x02]*\x02?")
"""PDFium puts \\x02 in the place of a hyphen that ends a line, and of that line's end."""
_UNPRINTABLE = re.compile("[\x00\x01\x03-\x1f\ue000-\uf8ff\ufffe\uffff]")
_HYPHENATED = re.compile(r"(\w{1,40})\x02\n(\w+)")
_BULLET = re.compile(r"[•◦▪■●‣∙\uf0b7\uf0a7] *")
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){5}\s*(?:\d+|[ivx]+)$")
_PAGE_NUMBER = re.compile(r"^(?:- ?)?(\d{1,5})(?: ?-)?$|\bpage (\d{1,5})$|\b(\d{1,5}) (?:of|/) \d+$", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?:。][\"'”’)]*(?:\s|$)")
_LARGER = 1.15
"""A line this much larger than the body's text is a heading."""
_PARAGRAPH_GAP = 1.2
"""Lines this much further apart than usual are in different paragraphs."""


class _Line(NamedTuple):
    text: str
    size: float
    height: float
    """The height of its baseline above the page's foot."""


def read_document(lines: Lines) -> tuple[str, TextFormat]:
    content = lines.read_bytes()
    return run_isolated(_to_markdown, content, len(content), "PDF"), TextFormat.MARKDOWN


def _to_markdown(content: bytes) -> str:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise BadInputError(ENCRYPTED) from None
        raise
    with document:
        pages = _without_running_heads([_lines_of(page) for page in document])
    if not any(char.isalpha() for page in pages for line in page for char in line.text):
        raise BadInputError("It has no text, as with a scan; add some with an OCR program such as OCRmyPDF.")
    return _join_hyphenated("\n\n".join(_blocks(pages)))


def _lines_of(page: Any) -> list[_Line]:
    from pypdfium2 import raw

    characters, matrix, lines = page.get_textpage(), raw.FS_MATRIX(), []
    codes = (raw.FPDFText_GetUnicode(characters, at) for at in range(characters.count_chars()))
    for found in _LINE.finditer("".join(chr(code) if code < 0x110000 else " " for code in codes)):
        sizes, heights = [], []
        for at in (found.start(), found.start() + len(found[0].rstrip()) - 1):
            raw.FPDFText_GetMatrix(characters, at, matrix)
            sizes.append(raw.FPDFText_GetFontSize(characters, at) * math.hypot(matrix.c, matrix.d))
            heights.append(matrix.f)
        text = _BULLET.sub("• ", found[0], count=1) if _BULLET.match(found[0]) else found[0]
        text = _UNPRINTABLE.sub(" ", text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")).strip()
        if text and not _CONTENTS_ENTRY.search(text[-40:]):
            size = max(sizes) if text[0] == "•" else min(sizes)
            lines.append(_Line(text, round(size, 1), min(heights)))
    page.close()
    return lines


def _without_running_heads(pages: list[list[_Line]]) -> list[list[_Line]]:
    """Drop a page's top or bottom line if other pages repeat it there, with at most the page's number changed."""

    def margins(number: int, page: list[_Line]) -> Iterator[tuple[_Line, tuple[Any, ...]]]:
        edges = (min(line.height for line in page), max(line.height for line in page)) if page else ()
        for line in (line for line in page if any(abs(line.height - edge) < 1 for edge in edges)):
            yield line, (round(line.height), line.text)
            if found := _PAGE_NUMBER.search(line.text[-200:]):
                yield line, (round(line.height), int(found[found.lastindex or 0]) - number)

    at_margins = [list(margins(number, page)) for number, page in enumerate(pages)]
    counts = Counter(key for found in at_margins for key in {key for _, key in found})
    kept, seen = [], set()
    for page, found in zip(pages, at_margins, strict=True):
        # The first of a repeated line stays, since it may be the only one that says what the document is.
        dropped = {line for line, key in found if counts[key] > 1 and (key in seen or isinstance(key[1], int))}
        seen |= {key for _, key in found}
        kept.append([line for line in page if line not in dropped])
    return kept


def _blocks(pages: list[list[_Line]]) -> list[str]:
    """Return Markdown blocks, with a mark before each page. A sentence stays whole, on the page where it starts."""
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page):
        sizes[line.size] += len(line.text)
    body = sizes.most_common(1)[0][0]
    larger = sorted((size for size in sizes if size >= _LARGER * body), reverse=True)
    steps = [
        above.height - below.height
        for page in pages
        for above, below in pairwise(page)
        if above.size == below.size == body and above.height - below.height > body / 2
    ]
    # Most steps are those within a paragraph, unless most paragraphs are one line long.
    spacing = min(median_low(steps or [math.inf]) / body if body else 0, 2.4)
    blocks: list[str] = []
    unfinished = None
    for number, page in enumerate(pages, 1):
        blocks.append(f"<!-- page {number} -->")
        for size, text in _paragraphs(page, spacing):
            if unfinished is not None and size == body and text[0].islower():
                end = found.end() if (found := _SENTENCE_END.search(text)) else len(text)
                blocks[unfinished] += "\n" + escape(text[:end])
                text, unfinished = text[end:].strip(), None if found else unfinished
            if not text:
                continue
            if size in larger and any(map(str.isalpha, text)):
                blocks.append(f"{'#' * min(larger.index(size) + 1, 6)} {escape(' '.join(text.split()))}")
            else:
                blocks.append(f"- {escape(text[1:])}" if text[0] == "•" else escape(text))
            if size >= body:
                unfinished = len(blocks) - 1 if size == body and not _SENTENCE_END.search(text[-3:]) else None
    return blocks


def _paragraphs(page: list[_Line], spacing: float) -> Iterator[tuple[float, str]]:
    """Yield the size and the text of each paragraph of a page."""
    cuts = [
        at
        for at, (above, below) in enumerate(pairwise(page), 1)
        if below.text[0] == "•"
        or max(above.size, below.size) >= _LARGER * min(above.size, below.size)
        or not -below.size < above.height - below.height <= _PARAGRAPH_GAP * spacing * below.size
    ]
    for start, end in pairwise([0, *cuts, len(page)]) if page else ():
        yield max(line.size for line in page[start:end]), "\n".join(line.text for line in page[start:end])


def _join_hyphenated(markdown: str) -> str:
    """Join the words that a line's end cut. The hyphen stays if the document's other words suggest that it belongs."""
    markdown = re.sub(r"\x02\s+", "\x02\n", markdown.replace("\x02\n\n", "-\n\n"))
    words = set(re.findall(r"\w+(?:-\w+)?", _HYPHENATED.sub(" ", markdown).lower()))

    def join(found: re.Match[str]) -> str:
        left, right = found[1].lower(), found[2].lower()
        belongs = f"{left}-{right}" in words or {left, right} <= words or not right.isalpha() or found[2].istitle()
        return found[1] + "-" * (belongs and left + right not in words) + found[2]

    return _HYPHENATED.sub(join, markdown).replace("\x02", "-")
