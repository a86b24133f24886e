"""Splitting plain text into sentences."""

import textwrap
from collections.abc import Iterator

import regex
from sentencex import segment  # pyright: ignore[reportAttributeAccessIssue]

from .. import limits

_LONG_QUOTATION = 200
"""sentencex keeps a quotation or an aside whole. One that is longer than this is split all the same."""

_LINE_END = regex.compile(r"\r\n|[\r\x85\u2028]")
_BREAK = regex.compile(r"\n[^\S\n]*+\n|[\f\u2029]|\n(?=[ \t]*+(?:[*•–-]|\d{1,2}[.)])[ \t])")
_ITEM_NUMBER = regex.compile(r"\d{1,2}\. ")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\u3001-\u303f\uff01-\uff60]"
_WRAP_IN_UNSPACED = regex.compile(rf"(?<={_UNSPACED})[^\S\n]*+\n[^\S\n]*+(?={_UNSPACED})")
_OPENING = regex.compile(r"""[“‘„«「『（(\[`]|(?<![^\s(—-])["'](?=\S)""")
_STRAIGHT_QUOTE = regex.compile(r"""["']""")


def split_prose(text: str) -> Iterator[str]:
    """Yield the sentences of a text. A blank line or a list item ends one; any other line end is only a wrap."""
    for block in _BREAK.split(_LINE_END.sub("\n", text.removeprefix("\ufeff"))):
        for sentence in _split_paragraph(" ".join(_WRAP_IN_UNSPACED.sub("", block).split())):
            if len(sentence) > limits.TEXT_CHARACTERS:
                yield from textwrap.wrap(sentence, limits.TEXT_CHARACTERS)
            elif any(map(str.isalnum, sentence)):
                yield sentence.strip()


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
