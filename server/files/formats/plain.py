"""Plain text, such as a note or a saved log."""

import re

from ....graph import TextFormat
from ..lines import Lines

_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def read_document(lines: Lines) -> tuple[str, TextFormat]:
    return _TERMINAL_COLOUR.sub("", "".join(lines)), TextFormat.PLAIN
