"""markdown-it, set up so that its time and memory stay in proportion to the text."""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from ..errors import TooLargeError
from .budget import Budget
from .names import WIKI_LINK

_DEEPEST = 60
"""The parser drops what is nested deeper than this. A list and its item are a level each."""
_DEEPEST_BRACKETS = 6
"""The parser reads the text after a bracket once for each bracket around it, up to this many times."""
_STRETCH = 10_000
"""A longer paragraph is parsed in stretches of this length, since some runs of marks take quadratic time."""

_DELIMITER_CELL = re.compile(r"\s*:?-+:?\s*")
_BAR = re.compile(r"(?<!\\)\|")
_EMBEDDED_FILE = re.compile(r"(?<=\]\()data:[^()\s]*+")


def parse_blocks(text: str, budget: Budget, references: dict[str, Any]) -> SyntaxTreeNode:
    """Return the tree of a text's blocks, whose inline content is not parsed yet. Link targets go to `references`."""
    budget.check_blocks(text.count("\n") + text.count("\r") - text.count("\r\n"))
    return SyntaxTreeNode(_BLOCKS.parse(text, {"budget": budget, "references": references}))


def parse_inline(content: str, references: dict[str, Any]) -> Iterator[Token]:
    """Yield the tokens of a paragraph or a heading."""
    content, start = _EMBEDDED_FILE.sub("", content), 0
    while start < len(content):
        end = start + _STRETCH
        if end < len(content):
            end = next((at + 2 for cut in (".\n", ". ", " ") if (at := content.rfind(cut, start, end)) > start), end)
        for token in _INLINE.parseInline(content[start:end], {"references": references})[0].children or ():
            _check_depth(token.level)
            yield token
        start = end


def _check_depth(level: int) -> None:
    if level >= _DEEPEST - 1:
        raise TooLargeError(f"text nests lists, quotations or emphasis deeper than {_DEEPEST // 2 - 1} levels.")


def _check_limits(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A block rule that matches nothing. It runs before each block, so a refusal comes before the memory is taken."""
    state.env["budget"].check_blocks(len(state.tokens))
    _check_depth(state.level + 1)
    return False


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Match a table as one token. The library's own rule makes three for each cell, even one that a row leaves out."""

    def line(number: int) -> str:
        inside = number < end and state.sCount[number] >= state.blkIndent and not state.is_code_block(number)
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].strip() if inside else ""

    if not (delimiter := line(start + 1)).startswith(("|", ":", "--", "-|", "-:")) or "|" not in line(start):
        return False
    names, rules = (_BAR.split(row.removeprefix("|").removesuffix("|")) for row in (line(start), delimiter))
    if len(names) != len(rules) or not all(map(_DELIMITER_CELL.fullmatch, rules)):
        return False
    if not silent:
        other_blocks, after = state.md.block.ruler.getRules("blockquote"), start + 2
        while line(after) and not any(starts(state, after, end, True) for starts in other_blocks):
            after += 1
        state.push("table", "table", 0).content = "\n".join(map(line, range(start, after)))
        state.line = after
    return True


def _wiki_link(state: StateInline, silent: bool) -> bool:
    if (link := WIKI_LINK.match(state.src, state.pos, state.posMax)) is None:
        return False
    if not silent:
        state.push("wiki_link", "", 0).content = link[0]
    state.pos = link.end()
    return True


_BLOCKS = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).disable(["inline", "text_join"])
_BLOCKS.block.ruler.before("code", "limits", _check_limits)
_BLOCKS.block.ruler.before("code", "whole_table", _table, {"alt": ["paragraph", "reference"]})

# Without text_join, an escaped character stays a token of its own.
_INLINE = MarkdownIt("commonmark", {"maxNesting": _DEEPEST_BRACKETS}).enable("strikethrough").disable("text_join")
_INLINE.inline.ruler.before("link", "wiki_link", _wiki_link)
