"""Splitting Markdown into sentences that know their headings and their markup."""

import re
import string
import textwrap
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from operator import itemgetter

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.front_matter import front_matter_plugin

from .. import limits
from ..errors import TooLargeError
from ..validation import check_text
from .html_blocks import split_html
from .prose import NEW_BLOCK, Piece, locate_sentences, read_plain, unwrap

_DEEPEST = 60
"""The parser drops what is nested deeper than this. A list and its item are a level each."""

# Without text_join, an escaped character stays a token of its own.
_PARSER = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"]).disable("text_join")
_PARSER.use(front_matter_plugin)
_LINE_END = re.compile(r"\r\n?|\n")
_FRONT_MATTER = re.compile(r"""---[ \t]*\r?\n(?:#.*\n)*["']?\w[\w .-]*["']?:\s""")
"""The parser takes any rule on the first line for front matter, and drops all up to the next. YAML has a key."""


def read_markdown(text: str, calls: int = 1) -> Iterator[Piece]:
    """Yield the sentences of a document. A code block or a table is one, and so is a heading with nothing under it.

    The limits on size are those of this many calls.
    """
    text = check_text("Markdown text", text, calls * limits.MARKDOWN_CHARACTERS).removeprefix("\ufeff")
    text = text if _FRONT_MATTER.match(text) else "\n" + text
    tokens = _PARSER.parse(text)
    every = [each for token in tokens for each in (token, *(token.children or ()))]
    if any(token.level >= _DEEPEST - 1 for token in every):
        raise TooLargeError(f"text nests lists, quotations or emphasis deeper than {_DEEPEST // 2 - 1} levels.")
    # A reference or an indent is written once and stored many times.
    _check_size(sum(len(str(value)) for token in every for value in token.attrs.values()), calls)
    reader, size = _Reader(_LINE_END.split(text)), 0
    for piece in chain(reader.blocks(SyntaxTreeNode(tokens), "", ""), reader.close_sections(1)):
        _check_size(size := size + len(piece.markup or ""), calls)
        yield piece


def _check_size(size: int, calls: int) -> None:
    if size > (limit := calls * limits.CALL_CHARACTERS):
        raise TooLargeError(f"Written out, the text's markup is past the limit of {limit:,} characters.")


class _Inline:
    """A paragraph as plain text, and the marks that were taken out of it."""

    def __init__(self, node: SyntaxTreeNode) -> None:
        self._parts: list[str] = []
        self._length = 0
        self._marks: list[tuple[float, str]] = []
        """Each at its offset in the plain text; a closing mark is half a character earlier."""
        self._read(node)
        self.plain = "".join(self._parts).rstrip()

    def markup(self, start: int, end: int) -> str:
        """Return a stretch of the plain text with its marks put back."""
        low = bisect_left(self._marks, start, key=itemgetter(0)) if start else 0
        high = bisect_left(self._marks, end, key=itemgetter(0)) if end < len(self.plain) else None
        parts = []
        for offset, mark in self._marks[low:high]:
            parts += self.plain[start : (start := int(offset + 0.5))], mark
        return "".join([*parts, self.plain[start:end]]).strip()

    def _read(self, node: SyntaxTreeNode) -> None:
        for before, child, after in zip(
            [None, *node.children], node.children, [*node.children[1:], None], strict=False
        ):
            if child.type == "softbreak" and before and after and before.type == after.type == "text":
                joint = unwrap(f"{before.content[-1:]}\n{after.content[:1]}")
                self._write("" if len(joint) == 2 else " ")
            elif child.type.endswith("break"):
                self._write(" ")
            elif child.type == "html_inline":
                self._mark(child.content, closing=child.content.startswith("</"))
                self._write(" " if child.content.startswith("<br") else "")
            elif child.type == "code_inline":
                padding = " " * (child.content.strip("`") != child.content)
                self._write(padding.join([child.markup, child.content, child.markup]))
            elif child.type in ("link", "image"):
                self._mark("[" if child.type == "link" else "![")
                self._read(child)
                self._mark(f"]({child.attrs.get('href', child.attrs.get('src'))})", closing=True)
            elif child.is_nested:
                self._mark(child.markup)
                self._read(child)
                self._mark(child.markup, closing=True)
            else:
                if child.type == "text_special" and child.content in string.punctuation:
                    self._mark("\\")
                self._write(child.content)

    def _write(self, text: str) -> None:
        text = re.sub(r"\s+", " ", text)
        if text := text if self._parts and self._parts[-1][-1] != " " else text.lstrip():
            self._parts.append(text)
            self._length += len(text)

    def _mark(self, mark: str, closing: bool = False) -> None:
        earliest = self._marks[-1][0] if self._marks else 0
        self._marks.append((max(self._length - closing / 2, earliest), mark))


class _Reader:
    """Walks a document's blocks, keeping track of the headings above them."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._headings: list[tuple[int, str]] = []
        self._unshown: list[str] = []
        """The markup of the last headings, if no sentence has come under them yet."""
        self._gap = NEW_BLOCK

    def blocks(self, parent: SyntaxTreeNode, first: str, rest: str) -> Iterator[Piece]:
        """Yield the pieces of a container whose first line and other lines begin with these marks."""
        for node in parent.children:
            if node.type == "list_item":
                marker = f"{node.info}{node.markup} "
                yield from self.blocks(node, first + marker, rest + " " * len(marker))
            elif node.type == "blockquote":
                yield from self.blocks(node, first + "> ", rest + "> ")
            elif node.type.endswith("_list"):
                yield from self.blocks(node, first, rest)
                if parent.type != "list_item" or node is not parent.children[-1]:
                    self._gap = NEW_BLOCK
            elif node.type == "heading":
                title = _Inline(node.children[0])
                if len(title.plain) > limits.NAME_CHARACTERS:  # A paragraph with a rule right under it.
                    yield from self._placed(_sentences(title), "", "")
                else:
                    yield from self._heading(int(node.tag[1]), title.plain, title.markup(0, len(title.plain)))
            elif node.type == "html_block":
                yield from self._html(node.content, first, rest)
            else:
                yield from self._placed(self._leaf(node, first), first, rest)
                self._gap = "\n" if node.hidden else NEW_BLOCK  # A tight list has no blank lines.
            first = rest

    def close_sections(self, level: int) -> Iterator[Piece]:
        """Leave the sections of this level and below."""
        if self._unshown and self._headings[-1][0] >= level:
            yield from self._placed(iter([Piece(self._headings.pop()[1], markup=self._unshown.pop())]), "", "")
        self._headings = [heading for heading in self._headings if heading[0] < level]

    def _heading(self, level: int, title: str, markup: str) -> Iterator[Piece]:
        if title:
            yield from self.close_sections(level)
            self._headings.append((level, title))
            self._unshown.append(f"{'#' * level} {markup}")

    def _html(self, block: str, first: str, rest: str) -> Iterator[Piece]:
        for tag, text in split_html(block):
            if tag.startswith("h") and len(text) <= limits.NAME_CHARACTERS:
                yield from self._heading(int(tag[1]), text, text)
            elif text.strip():
                pieces = _indented(text) if tag == "pre" else map(Piece, _whole(text)) if tag else read_plain(text)
                yield from self._placed(pieces, first, rest)
                self._gap, first = NEW_BLOCK, rest

    def _leaf(self, node: SyntaxTreeNode, first: str) -> Iterator[Piece]:
        if node.type == "paragraph":
            yield from _sentences(_Inline(node.children[0]))
        elif node.type == "code_block":
            yield from _indented(node.content)
        elif node.type == "fence":
            for code in _whole(node.content):
                yield Piece(code, markup=f"{node.markup}{node.info}\n{code}\n{node.markup}")
        elif node.type == "table" and node.map:
            table = "\n".join(line.lstrip("> \t") for line in self._lines[slice(*node.map)])
            yield from map(Piece, _whole(table.removeprefix(first.lstrip("> "))))  # It may open a list item.

    def _placed(self, pieces: Iterator[Piece], first: str, rest: str) -> Iterator[Piece]:
        """Put the pieces of one block under their headings, and inside their containers."""
        path = "\n".join(title for _, title in self._headings) or None
        for number, piece in enumerate(pieces):
            lead = piece.lead
            if number == 0:
                lead = NEW_BLOCK.join(["", *self._unshown, first]) if self._unshown else self._gap + first
                self._unshown = []
            markup = (piece.markup or piece.text).replace("\n", "\n" + rest)
            yield Piece(piece.text, lead, None if markup == piece.text else markup, path)


def _sentences(inline: _Inline) -> Iterator[Piece]:
    found = list(locate_sentences(inline.plain))
    cuts = [0, *(start for start, _ in found[1:]), len(inline.plain)]
    for (start, end), (_, piece) in zip(pairwise(cuts), found, strict=False):
        yield piece._replace(markup=inline.markup(start, end))


def _indented(block: str) -> Iterator[Piece]:
    return (Piece(code, markup=textwrap.indent(code, "    ")) for code in _whole(block))


def _whole(block: str) -> Iterator[str]:
    """Yield a block in one piece, unless it is too long for a sentence: then cut it between lines."""
    rest = block.strip("\n")
    start, longest = 0, limits.TEXT_CHARACTERS
    while start < len(rest):
        end = start + longest
        if end < len(rest) and (line_end := rest.rfind("\n", start + 1, end)) > 0:
            end = line_end
        if part := rest[start:end].lstrip("\n").rstrip():
            yield part
        start = end
