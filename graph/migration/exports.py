"""Upgrading an export while it is imported. The file itself is left as it is."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from ..engine.engine import Engine
from ..engine.system_tables import Head, Watermark
from ..errors import BadInputError
from ..kinds.sentences.kind import SENTENCES
from .format1 import WOVEN_LABELS, WOVEN_LINKS, added_columns
from .memories import MEMORY_STEPS, unwoven

Line = tuple[int, int, Any]
"""A line's number, its length and its value."""


def upgraded_lines(header: dict[str, Any], lines: Iterable[Line]) -> Iterator[Line]:
    """Turn the lines of a format 1 export into those of the present format. Malformed ones pass, to be refused."""
    if header["version"] != 1:
        raise BadInputError("its header names no format that was ever released; the file was edited or damaged.")
    added = {table.name: [_written(each) for each in columns.values()] for table, columns in added_columns()}
    for number, length, value in lines:
        if isinstance(value, dict):
            with suppress(LookupError, TypeError, AttributeError):
                marks = value["marks"]
                marks[SENTENCES.name] = unwoven(Watermark(**marks[SENTENCES.name]))._asdict()
        elif isinstance(value, list) and value and isinstance(value[0], str):
            if value[0] in (*WOVEN_LABELS, *WOVEN_LINKS):
                continue
            value += added.get(value[0], ())
        yield number, length, value


def _written(value: Any) -> Any:
    return b64encode(value).decode() if isinstance(value, bytes) else list(value) if isinstance(value, tuple) else value


def upgrade_imported(engine: Engine, head: Head) -> Head:
    """Convert a memory whose rows are stored, before it is checked and given its name. Return its head after that."""
    for batch in MEMORY_STEPS.values():
        cursor = ""
        while cursor is not None:
            head, cursor = engine.consolidator.write(partial(batch, head=head, cursor=cursor))
    return head
