"""HTML, in the encoding that it declares."""

import io
import json
import re

from ....graph import TextFormat
from ..lines import Lines

_CHARSET = re.compile(rb"""<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_HEAD_BYTES = 4_096
_MEANT = {"iso-8859-1": "windows-1252", "latin1": "windows-1252", "us-ascii": "windows-1252", "utf-16": "utf-8"}
"""How browsers read these declarations in a file without a byte-order mark."""


def read_document(lines: Lines) -> tuple[str, TextFormat]:
    content, encoding = lines.read_bytes(), lines.encoding
    if (
        not encoding
        and json.detect_encoding(content) == "utf-8"
        and (found := _CHARSET.search(content, 0, _HEAD_BYTES))
    ):
        encoding = _MEANT.get(declared := found[1].decode().lower(), declared)
    return "".join(Lines(io.BytesIO(content), encoding)), TextFormat.HTML
