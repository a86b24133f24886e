"""The text of an HTML block in a Markdown document, in the parts that a browser would show."""

import html
import re
from collections.abc import Iterator, Mapping
from typing import Any

from .prose import NEW_BLOCK

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_WHOLE = re.compile(r"<(table|pre|h[1-6])(?:\s[^<>]*)?>(.*?)(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_ROW = re.compile(r"<tr(?:\s[^<>]*)?>", re.IGNORECASE)
_CELL = re.compile(r"<t[dh](?:\s[^<>]*)?>", re.IGNORECASE)
_TAG = re.compile(r"</?(?=[A-Za-z])(\w*)(?!\w)[^<>]*>")
_INLINE = "a abbr b code del em i ins kbd mark s small span strong sub sup u"
_BLOCKS = "blockquote caption dd details div dt figcaption hr li ol p summary tr ul"
_JOINTS: Mapping[Any, str] = dict.fromkeys(_INLINE.split(), "") | dict.fromkeys(_BLOCKS.split(), NEW_BLOCK)
"""What stands for a tag in the text. Any other is a space."""


def split_html(block: str) -> Iterator[tuple[str, str]]:
    """Yield each table, `pre` and heading as its tag and its text, and the prose between them with no tag."""
    block, start = _HIDDEN.sub("", block), 0
    for found in _WHOLE.finditer(block):
        yield "", _text(block[start : found.start()])
        tag, inner, start = found[1].lower(), found[2], found.end()
        if tag == "table":
            yield tag, "\n".join(filter(None, map(_row, _ROW.split(inner))))
        else:
            yield tag, _text(inner) if tag == "pre" else _line(inner)
    yield "", _text(block[start:])


def _row(markup: str) -> str:
    """Return a table's row with bars between its cells, or else what stands outside any cell: a caption."""
    outside, *cells = map(_line, _CELL.split(markup))
    return " | ".join([outside, *cells] if outside else cells) if outside or any(cells) else ""


def _line(markup: str) -> str:
    return " ".join(_text(markup).split())


def _text(markup: str) -> str:
    return html.unescape(_TAG.sub(lambda tag: _JOINTS.get(tag[1].lower(), " "), markup))
