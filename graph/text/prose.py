"""Splitting plain text into sentences."""

import textwrap
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import regex
from sentencex import segment  # pyright: ignore[reportAttributeAccessIssue]

from .. import limits
from .line_ends import standalone_lines

NEW_BLOCK = "\n\n"

_LONG_QUOTATION = 200
"""sentencex keeps a quotation or an aside whole. One that is longer than this is split all the same."""

_LINE_END = regex.compile(r"\r\n|[\r\x85\u2028]")
_BLOCK_END = regex.compile(r"\n[^\S\n]*+\n|[\f\u2029]")
_ITEM = regex.compile(r"(?:^|\n)(?=[ \t]*+(?:[*•–-]|\d{1,2}[.)])[ \t])")
_UNFINISHED = regex.compile(r"[\w,]\s*$", regex.REVERSE)
_WRAP_AFTER_HYPHEN = regex.compile(r"(?<=\p{L}-)[^\S\n]*+\n[^\S\n]*+(?=\p{L})")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\u3001-\u303f\uff01-\uff60]"
_WRAP_IN_UNSPACED = regex.compile(rf"(?<={_UNSPACED})[^\S\n]*+\n[^\S\n]*+(?={_UNSPACED})")
_OPENING = regex.compile(r"""[“‘„«「『（(\[`]|(?<![^\s(—-])["'](?=\S)""")
_STRAIGHT_QUOTE = regex.compile(r"""["']""")

# sentencex is given no language, so it cuts at full stops that end no sentence: after a list item's number, an
# initial beyond Latin, a title that it lacks or a German ordinal; and after an abbreviation, which shows in the small
# letter that follows.
_NO_END = regex.compile(
    r"(?:^\d{1,2}|\b(?:[\p{Cyrillic}\p{Greek}]|Ms|Mx|Sra|(?i:[aiu]m|vom|zu[mr]|de[mnrs]|das) \d{1,2}))\. $",
    regex.REVERSE,
)
_MISSED_END = regex.compile(
    r"""(?:"[^"]*"|“[^“”]*”|\([^()]*\)|`[^`]*`)(*SKIP)(*FAIL)|(?<=\b(?:no|etc)\. )(?=(?:I|A|\p{Lu}\p{Ll}+)[ ,'’])"""
)
"""sentencex takes "no." and "etc." for abbreviations even before a capital. Quotations and code are skipped."""
_ABBREVIATION = regex.compile(
    r"\b(?:abs|al|appr?ox|apr|apt|art|aug|avg|bzw|ca|cf|ch|chap|dec|dept|eqs?|est|excl|ext|feb|figs?|incl|inkl|jan"
    r"|jul|jun|max|min|nos|nov|nr|oct|para|pp?|refs?|resp|rev|sect?|sept?|tab|tel|ver|vgl|viz|vols?|vs)\. $",
    regex.REVERSE | regex.IGNORECASE,
)
"""These end no sentence unless a capital follows."""
_CITATION = regex.compile(r"[\[(]\d[\w, –-]{0,20}[\])](?:[,;]| \p{Ll})")
_ENDS_IN_CITATION = regex.compile(r"\. ?\[\d[\d, –-]{0,20}\] ?$", regex.REVERSE)
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]")
_SMALL_WORD = regex.compile(r"\p{Ll}+\b")


class Piece(NamedTuple):
    """A sentence of a document, with the columns of an episode that say how it stood there."""

    text: str
    lead: str = NEW_BLOCK
    markup: str | None = None
    headings: str | None = None
    page: int | None = None


def read_plain(text: str) -> Iterator[Piece]:
    """Yield the sentences of a text. A blank line, a list item or a line that stands alone ends one."""
    for block in _BLOCK_END.split(_LINE_END.sub("\n", text.removeprefix("\ufeff"))):
        items = _ITEM.split(block)
        if len(items) == 2 and _UNFINISHED.match(items[0]):  # A lone dash or number that a wrap put first on a line.
            items = [block]
        for position, run in enumerate(chain.from_iterable(map(_runs_of_lines, items))):
            for _, piece in locate_sentences(" ".join(unwrap(run).split()), "\n" if position else NEW_BLOCK):
                yield piece


def _runs_of_lines(item: str) -> Iterator[str]:
    """Cut a paragraph or a list item after each line that stands alone."""
    lines = [line for line in map(str.strip, item.split("\n")) if line]
    is_wrapped_item = _ITEM.match(item) and item.strip().partition("\n")[2][:1].isspace()
    ends = [] if is_wrapped_item else standalone_lines(lines, evenly_wrapped=True)
    for start, end in pairwise([0, *(at + 1 for at in ends), len(lines)]) if lines else ():
        yield "\n".join(lines[start:end])


def has_words(text: str) -> bool:
    """Return whether a text has a letter, a digit or an emoji."""
    return any(map(str.isalnum, text)) or _EMOJI.search(text) is not None


def unwrap(text: str) -> str:
    """Join the lines that need no space between them: after a hyphen, and in scripts that put none between words."""
    return _WRAP_IN_UNSPACED.sub("", _WRAP_AFTER_HYPHEN.sub("", text))


def locate_sentences(paragraph: str, lead: str = NEW_BLOCK) -> Iterator[tuple[int, Piece]]:
    """Yield the sentences of a paragraph on one line, each with its offset."""
    end = 0
    for whole in _split_paragraph(paragraph):
        too_long = len(whole) > limits.TEXT_CHARACTERS
        for sentence in textwrap.wrap(whole, limits.TEXT_CHARACTERS) if too_long else [whole.strip()]:
            if has_words(sentence):
                start = paragraph.find(sentence, end)
                yield start, Piece(sentence, " " * (start > end) if end else lead)
                end = start + len(sentence)


def _split_paragraph(paragraph: str) -> Iterator[str]:
    held = ""
    for part in chain.from_iterable(map(_MISSED_END.split, _segments(paragraph))):
        if len(held) > limits.TEXT_CHARACTERS or not _continues(held, part):
            yield held
            held = ""
        held += part
    yield held


def _continues(held: str, part: str) -> bool:
    """Return whether sentencex was wrong to cut between two parts. Emoji after a sentence belong to it."""
    return bool(
        _NO_END.match(held)
        or (held[:1].isupper() and held.endswith(". ") and _SMALL_WORD.match(part))
        or (_ABBREVIATION.match(held) and not part.lstrip("\"'“‘(`")[:1].isupper())
        or _CITATION.match(part)
        or (_ENDS_IN_CITATION.match(held) and not part[:1].isupper())
        or (_EMOJI.match(part) and not any(map(str.isalnum, part)))
    )


def _windows(paragraph: str) -> Iterator[str]:
    """Segment a paragraph a stretch at a time, since sentencex takes quadratic time on a long one."""
    start = 0
    while stretch := paragraph[start : start + limits.TEXT_CHARACTERS]:
        sentences = segment("en", stretch) or [stretch]
        if start + len(stretch) < len(paragraph):  # The stretch ends in the middle of its last sentence.
            sentences = sentences[:-1] or [stretch[: stretch.rfind(" ") + 1] or stretch]
        yield from sentences
        start += sum(map(len, sentences))


def _segments(paragraph: str) -> Iterator[str]:
    for sentence in _windows(paragraph):
        if len(sentence) <= _LONG_QUOTATION:
            yield sentence
            continue
        # Replacing the opening quotes and brackets by letters lets sentencex cut inside them, at the same offsets.
        start = 0
        for part in segment("en", _STRAIGHT_QUOTE.sub("”", _OPENING.sub("A", sentence))):
            yield sentence[start : start + len(part)]
            start += len(part)
