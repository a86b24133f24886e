"""Cutting code blocks and tables that are too long to be one sentence."""

from collections.abc import Iterator

from .. import limits

_TABLE_PIECE = 600
"""The characters of rows in one piece of a table, unless its header or a single row is longer."""


def cut_between_lines(block: str, longest: int = limits.TEXT_CHARACTERS) -> Iterator[str]:
    """Yield a block in pieces of at most this length. Only a longer line is cut in the middle."""
    rest, start = block.strip("\n"), 0
    while start < len(rest):
        end = start + longest
        if end < len(rest) and (line_end := rest.rfind("\n", start + 1, end)) > 0:
            end = line_end
        if part := rest[start:end].lstrip("\n").rstrip():
            yield part
        start = end


def cut_table(table: str) -> Iterator[str]:
    """Yield a Markdown table a few rows at a time, each time under its header."""
    names, delimiter, *rows = table.split("\n")
    header = f"{names}\n{delimiter}\n"
    if not rows or len(header) > limits.TEXT_CHARACTERS // 2:
        yield from cut_between_lines(table)
        return
    groups, size = [[]], 0
    for row in rows:
        if groups[-1] and size + len(row) > max(_TABLE_PIECE, len(header)):
            groups.append([])
            size = 0
        groups[-1].append(row)
        size += len(row) + 1
    for group in groups:
        yield from (header + part for part in cut_between_lines("\n".join(group), limits.TEXT_CHARACTERS - len(header)))
