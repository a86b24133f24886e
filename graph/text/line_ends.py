"""Telling a line that was only wrapped from one that stands alone, as in a pasted list."""

from collections.abc import Sequence
from itertools import pairwise

import regex

_ENDS_SENTENCE = regex.compile(r"[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\"'`]*$", regex.REVERSE)
_GOES_ON = regex.compile(
    r"(?:[,，、(]|\p{L}-|\b(?:an?|and|as|at|by|for|from|in|is|of|on|or|that|the|to|with))$", regex.REVERSE
)
_OPENS_SENTENCE = regex.compile(r"\p{Ll}{3}[.!?] \W?\p{Lu}")
_FIELD = regex.compile(r"\w[\w '-]{0,30}: |[^\t]+\t")
_NARROWEST_WRAP = 45
_FULL = 0.7
"""A line is full if, with the next line's first word, it takes this share of the longest line's width."""


def standalone_lines(lines: Sequence[str], evenly_wrapped: bool) -> list[int]:
    """Return the indexes of the stripped lines that end a sentence, with or without a full stop.

    If the text is `evenly_wrapped`, a line that stops well short of the margin was ended on purpose.
    """
    if len(lines) < 2:
        return []
    width = max(map(len, lines))
    full = [len(line) + 1 + len(below.partition(" ")[0]) > _FULL * width for line, below in pairwise(lines)]
    # The lines from `tail` on never reach a full stop, so they are a list unless they look like a wrapped paragraph.
    tail = max((at + 1 for at, line in enumerate(lines) if _ENDS_SENTENCE.search(line)), default=0)
    continued = any(not line[:1].isupper() and line[:1].isalpha() for line in lines[tail + 1 :])
    continued = continued or any(map(_OPENS_SENTENCE.search, lines[tail:-1]))
    if lines[-1].endswith((":", ";", ",")) or (width >= _NARROWEST_WRAP and continued and all(full[tail:])):
        tail = len(lines)
    return [
        at
        for at, (line, below) in enumerate(pairwise(lines))
        if (_FIELD.match(line) and _FIELD.match(below) and ("\t" in line or not below[:1].islower()))
        or (
            not _GOES_ON.search(line)
            and (at >= tail or (evenly_wrapped and not full[at] and _starts_anew(line, below)))
        )
    ]


def _starts_anew(line: str, below: str) -> bool:
    """A capital shows nothing in a text that is all capitals, and a full stop is left to the sentence splitter."""
    return below[:1].isupper() and not (line.isupper() and below.isupper()) and not line.endswith(".")
