"""Splitting plain text into sentences."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

import regex
from sentencex import segment  # pyright: ignore[reportAttributeAccessIssue]

from .. import limits

NEW_BLOCK = "\n\n"

_LONG_QUOTATION = 200
"""sentencex keeps a quotation or an aside whole. One that is longer than this is split all the same."""

_LINE_END = regex.compile(r"\r\n|[\r\x85\u2028]")
_BREAK = regex.compile(r"(\n[^\S\n]*+\n|[\f\u2029]|\n(?=[ \t]*+(?:[*•–-]|\d{1,2}[.)])[ \t]))")
_ITEM_NUMBER = regex.compile(r"\d{1,2}\. ")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\u3001-\u303f\uff01-\uff60]"
_WRAP_IN_UNSPACED = regex.compile(rf"(?<={_UNSPACED})[^\S\n]*+\n[^\S\n]*+(?={_UNSPACED})")
_OPENING = regex.compile(r"""[“‘„«「『（(\[`]|(?<![^\s(—-])["'](?=\S)""")
_STRAIGHT_QUOTE = regex.compile(r"""["']""")


class Piece(NamedTuple):
    """A sentence of a document, with the columns of an episode that say how it stood there."""

    text: str
    lead: str = NEW_BLOCK
    markup: str | None = None
    headings: str | None = None


def read_plain(text: str) -> Iterator[Piece]:
    """Yield the sentences of a text. A blank line or a list item ends one; any other line end is only a wrap."""
    parts = ["", *_BREAK.split(_LINE_END.sub("\n", text.removeprefix("\ufeff")))]
    for gap, block in zip(parts[::2], parts[1::2], strict=True):
        for _, piece in locate_sentences(" ".join(unwrap(block).split()), gap if gap == "\n" else NEW_BLOCK):
            yield piece


def unwrap(text: str) -> str:
    """Join the lines of scripts that put no space between words."""
    return _WRAP_IN_UNSPACED.sub("", text)


def locate_sentences(paragraph: str, lead: str = NEW_BLOCK) -> Iterator[tuple[int, Piece]]:
    """Yield the sentences of a paragraph on one line, each with its offset."""
    end = 0
    for whole in _split_paragraph(paragraph):
        too_long = len(whole) > limits.TEXT_CHARACTERS
        for sentence in textwrap.wrap(whole, limits.TEXT_CHARACTERS) if too_long else [whole.strip()]:
            if any(map(str.isalnum, sentence)):
                start = paragraph.find(sentence, end)
                yield start, Piece(sentence, " " * (start > end) if end else lead)
                end = start + len(sentence)


def _split_paragraph(paragraph: str) -> Iterator[str]:
    sentences = segment("en", paragraph)
    if sentences and _ITEM_NUMBER.fullmatch(sentences[0]):
        sentences[:2] = ["".join(sentences[:2])]
    for sentence in sentences:
        if len(sentence) <= _LONG_QUOTATION:
            yield sentence
            continue
        # With letters for its opening marks, nothing in it is paired; the cuts fall at the same offsets.
        start = 0
        for part in segment("en", _STRAIGHT_QUOTE.sub("”", _OPENING.sub("A", sentence))):
            yield sentence[start : start + len(part)]
            start += len(part)
        yield sentence[start:]
