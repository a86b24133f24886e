"""Printing. Stored text is untrusted, so it must not control a terminal or run as a spreadsheet's formula."""

import json
import re
import sys
from collections.abc import Iterable
from typing import Any

from .json_values import to_json

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Spell out control characters and changes of direction. Tabs and line feeds stay."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return harmless(text).replace("\n", "\\n")


def say(line: str) -> None:
    """Print one line of a result."""
    print(one_line(line), flush=True)


def tell(line: str) -> None:
    """Print one line that is no part of the result."""
    print(one_line(line), file=sys.stderr, flush=True)


def say_json(value: Any) -> None:
    """Print a result, or dicts and lists of results, as JSON on one line, in ASCII."""
    print(json.dumps(to_json(value)), flush=True)


def say_csv(rows: Iterable[Iterable[Any]]) -> None:
    from defusedcsv import csv

    def cell(value: Any) -> Any:
        if isinstance(value, bool | list):
            return json.dumps(value)
        return harmless(value).strip() if isinstance(value, str) else value

    csv.writer(sys.stdout, lineterminator="\n").writerows(map(cell, row) for row in rows)


def counted(count: int, noun: str) -> str:
    """Put a count before a plural noun."""
    return f"{count:,} {noun.removesuffix('s') if count == 1 else noun}"
