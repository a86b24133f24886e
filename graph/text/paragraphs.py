"""A Markdown paragraph as plain text, with the marks that were taken out of it."""

import re
import string
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import itemgetter

from markdown_it.token import Token

from .budget import Budget
from .line_ends import standalone_lines
from .names import WIKI_LINK
from .prose import NEW_BLOCK, Piece, locate_sentences, unwrap

_SPACE = re.compile(r"\s+")


class Paragraph:
    def __init__(self, tokens: Iterable[Token], budget: Budget) -> None:
        self._budget = budget
        self._parts: list[str] = []
        self._length = 0
        self._marks: list[tuple[float, str]] = []
        """Each mark with its offset in the plain text. A closing mark's offset is half a character less."""
        self._line_starts = [0]
        self._has_hard_break = self._after_break = False
        self._read(tokens)
        self.plain = "".join(self._parts).rstrip()

    def whole(self) -> Piece:
        return Piece(self.plain, markup=self._markup(0, len(self.plain)))

    def sentences(self) -> Iterator[Piece]:
        bounds = [*self._line_starts, len(self.plain)]
        lines = [self.plain[start:end].strip() for start, end in pairwise(bounds)]
        ends = [bounds[at + 1] for at in standalone_lines(lines, evenly_wrapped=self._has_hard_break)]
        for low, high in pairwise([0, *ends, len(self.plain)]):
            start, held = low, None
            for offset, piece in locate_sentences(self.plain[low:high].strip(), "\n" if low else NEW_BLOCK):
                if held:
                    yield held._replace(markup=self._markup(start, start := low + offset))
                held = piece
            if held:
                yield held._replace(markup=self._markup(start, high))

    def _markup(self, start: int, end: int) -> str:
        """Return a stretch of the plain text with its marks put back."""
        low = bisect_left(self._marks, start, key=itemgetter(0)) if start else 0
        high = bisect_left(self._marks, end, key=itemgetter(0)) if end < len(self.plain) else None
        parts = []
        for offset, mark in self._marks[low:high]:
            parts += self.plain[start : (start := int(offset + 0.5))], mark
        return "".join([*parts, self.plain[start:end]]).strip()

    def _read(self, tokens: Iterable[Token]) -> None:
        target = ""
        for token in tokens:
            if token.type.endswith("break"):
                self._break_line(hard=token.type == "hardbreak")
            elif token.type == "html_inline":
                self._mark(token.content, closing=token.content.startswith("</"))
                if token.content.startswith("<br"):
                    self._break_line(hard=True)
            elif token.type == "code_inline":
                padding = " " * (token.content.strip("`") != token.content)
                self._write(padding.join([token.markup, token.content, token.markup]))
            elif token.type == "wiki_link" and (link := WIKI_LINK.match(token.content)):
                start, end = link.span("shown" if link["shown"] else "target")
                self._mark(link[0][:start])
                self._write(link[0][start:end])
                self._mark(link[0][end:], closing=True)
            elif token.type == "link_open":
                target = token.attrs["href"]
                self._mark("[")
            elif token.type == "link_close":
                self._mark(f"]({target})", closing=True)
            elif token.type == "image":
                self._mark("![")
                self._read(token.children or ())
                self._mark(f"]({token.attrs['src']})", closing=True)
            elif token.nesting:
                self._mark(token.markup, closing=token.nesting < 0)
            else:
                if token.type == "text_special" and token.content in string.punctuation:
                    self._mark("\\")
                self._write(token.content)

    def _break_line(self, hard: bool) -> None:
        self._has_hard_break |= hard
        self._after_break = bool(self._parts)

    def _write(self, text: str) -> None:
        if self._after_break and text:
            self._after_break = False
            if "\n" in unwrap(f"{self._parts[-1][-2:]}\n{text[0]}"):
                self._write(" ")
            self._line_starts.append(self._length)
        text = _SPACE.sub(" ", text)
        if text := text if self._parts and self._parts[-1][-1] != " " else text.lstrip():
            self._parts.append(text)
            self._length += len(text)

    def _mark(self, mark: str, closing: bool = False) -> None:
        if self._after_break and not closing:
            self._after_break = False
            self._write(" ")
            self._line_starts.append(self._length)
        self._budget.spend(len(mark))
        earliest = self._marks[-1][0] if self._marks else 0
        self._marks.append((max(self._length - closing / 2, earliest), mark))
