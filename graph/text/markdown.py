"""Splitting Markdown into sentences that know their headings, their page and their markup."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from markdown_it.tree import SyntaxTreeNode

from .. import limits
from ..validation import check_text
from .budget import Budget
from .front_matter import spell_out, split_front_matter
from .html import fragment_to_markdown
from .long_blocks import cut_between_lines, cut_table
from .markdown_parser import parse_blocks, parse_inline
from .paragraphs import Paragraph
from .prose import NEW_BLOCK, Piece, has_words

_LINE_END = re.compile(r"\r\n?")
_PAGE_MARK = re.compile(r"<!-- page (\d{1,9}) -->")
_TERM = re.compile(r"(`[^`]{1,100}`)|\*\*([^*]{1,100})\*\*|([^.:!?\n]{1,40}?)(?::| [-–—]) |([\w .]{1,100})\(")
"""How a list item names its subject: in code, in bold, before a colon or a dash, or as a function."""
_WHOLE_ITEM = 800
"""A list item's first paragraph stays in one piece up to this length, so that no answer is cut from its subject."""


class Document(NamedTuple):
    fields: dict[str, Any]
    """The front matter."""
    pieces: Iterator[Piece]


def read_markdown(text: str, calls: int = 1) -> Document:
    """Split a document that may fill this many calls.

    A code block is one sentence. So is a heading with nothing under it, and each field of the front matter but `title`.
    """
    text = check_text("Markdown text", text, calls * limits.MARKDOWN_CHARACTERS, blank=True).removeprefix("\ufeff")
    fields, body = split_front_matter(_LINE_END.sub("\n", text))
    reader = _Reader(Budget(len(text), calls))
    return Document(fields, chain(reader.fields(fields), reader.read(body, "", ""), reader.close_sections(1)))


class _Reader:
    """Walks a document's blocks, keeping track of the headings above them.

    `first` and `rest` are the marks with which the containers around a block begin its first line and its other lines.
    """

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._references: dict[str, Any] = {}
        self._headings: list[tuple[int, str]] = []
        self._subjects: list[str] = []
        """The subjects of the list items around the current block. They count as its innermost headings."""
        self._pending_headings: list[str] = []
        """The markup of the last headings, if no sentence has come under them yet."""
        self._gap = NEW_BLOCK
        self._page: int | None = None

    def fields(self, fields: dict[str, Any]) -> Iterator[Piece]:
        for name, value in fields.items():
            if name != "title":
                yield from self._placed(self._paragraph(f"{name}: {spell_out(value)}").sentences(), "", "")

    def read(self, markdown: str, first: str, rest: str) -> Iterator[Piece]:
        yield from self._blocks(parse_blocks(markdown, self._budget, self._references).children, first, rest)

    def close_sections(self, level: int) -> Iterator[Piece]:
        """Leave the sections of this level and below."""
        if self._pending_headings and self._headings[-1][0] >= level:
            yield from self._placed([Piece(self._headings.pop()[1], markup=self._pending_headings.pop())], "", "")
        self._headings = [heading for heading in self._headings if heading[0] < level]

    def _blocks(self, nodes: list[SyntaxTreeNode], first: str, rest: str) -> Iterator[Piece]:
        for node in nodes:
            if node.type == "list_item":
                marker = f"{node.info}{node.markup} "
                yield from self._item(node, first + marker, rest + " " * len(marker))
            elif node.type == "blockquote":
                yield from self._blocks(node.children, first + "> ", rest + "> ")
            elif node.type.endswith("_list"):
                yield from self._blocks(node.children, first, rest)
                if not (node.parent and node.parent.type == "list_item" and node is nodes[-1]):
                    self._gap = NEW_BLOCK
            elif node.type == "heading":
                yield from self._heading(int(node.tag[1]), self._paragraph(node.children[0].content))
            elif node.type != "html_block":
                yield from self._placed(self._leaf(node), first, rest)
                self._gap = "\n" if node.hidden else NEW_BLOCK  # A tight list has no blank lines.
            elif page := _PAGE_MARK.fullmatch(node.content.strip()):
                self._page = int(page[1])
            else:
                yield from self.read(fragment_to_markdown(node.content), first, rest)
            first = rest

    def _item(self, item: SyntaxTreeNode, first: str, rest: str) -> Iterator[Piece]:
        """Keep an item's opening in one piece, unless it is a numbered step, and put what follows under its subject."""
        if not item.children or item.children[0].type != "paragraph":
            yield from self._blocks(item.children, first, rest)
            return
        opening, *others = item.children
        paragraph = self._paragraph(opening.children[0].content)
        whole = paragraph.whole()
        term = _TERM.match(whole.markup or "") if (whole.markup or "").startswith("**") else _TERM.match(whole.text)
        is_label = len(whole.text) <= limits.NAME_CHARACTERS and ". " not in f"{whole.text} "
        subject = whole.text if is_label else term and term[term.lastindex or 0]
        outer, pieces = self._subjects, paragraph.sentences()
        inner = [*outer, subject] if subject else outer
        if len(whole.text) > _WHOLE_ITEM:
            self._subjects = inner
        elif has_words(whole.text) and (term or not item.info):
            pieces = [whole]
        yield from self._placed(pieces, first, rest)
        self._subjects, self._gap = inner, "\n" if opening.hidden else NEW_BLOCK
        yield from self._blocks(others, rest, rest)
        self._subjects = outer

    def _heading(self, level: int, title: Paragraph) -> Iterator[Piece]:
        if len(title.plain) > limits.NAME_CHARACTERS:  # This is a paragraph with a rule right under it.
            yield from self._placed(title.sentences(), "", "")
        elif title.plain:
            yield from self.close_sections(level)
            self._headings.append((level, title.plain))
            self._pending_headings.append(f"{'#' * level} {title.whole().markup}")

    def _leaf(self, node: SyntaxTreeNode) -> Iterator[Piece]:
        if node.type == "paragraph":
            yield from self._paragraph(node.children[0].content).sentences()
        elif node.type == "code_block":
            yield from (Piece(code, markup=textwrap.indent(code, "    ")) for code in cut_between_lines(node.content))
        elif node.type == "fence":
            for code in cut_between_lines(node.content):
                yield Piece(code, markup=f"{node.markup}{node.info}\n{code}\n{node.markup}")
        elif node.type == "table":
            yield from map(Piece, cut_table(node.content))

    def _paragraph(self, content: str) -> Paragraph:
        return Paragraph(parse_inline(content, self._references), self._budget)

    def _placed(self, pieces: Iterable[Piece], first: str, rest: str) -> Iterator[Piece]:
        """Put the pieces of one block under their headings, and inside their containers."""
        path = "\n".join([*(title for _, title in self._headings), *self._subjects]) or None
        for number, piece in enumerate(pieces):
            lead = piece.lead + rest * piece.lead.endswith("\n")
            if number == 0:
                above, self._pending_headings = self._pending_headings, []
                lead = NEW_BLOCK.join(["", *above, first]) if above else self._gap + first
            markup = (piece.markup or piece.text).replace("\n", "\n" + rest)
            self._budget.spend(len(lead) + len(markup) + len(path or ""))
            yield Piece(piece.text, lead, None if markup == piece.text else markup, path, self._page)
