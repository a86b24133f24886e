"""Markdown."""

from ....graph import TextFormat
from ..lines import Lines


def read_document(lines: Lines) -> tuple[str, TextFormat]:
    return "".join(lines), TextFormat.MARKDOWN
