"""Checks on input, made once and before anything changes. Each error names the argument and the cause."""

import json
import math
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from enum import Enum
from itertools import islice
from numbers import Integral
from typing import Any, TypeVar

from . import limits
from .errors import BadInputError, TooLargeError

Item = TypeVar("Item")
Member = TypeVar("Member", bound=Enum)

_INTEGER_BITS = 4_096
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def check_text(what: str, value: object, longest: int = limits.TEXT_CHARACTERS, blank: bool = False) -> str:
    """Return a string that both stores can hold."""
    if not isinstance(value, str):
        raise BadInputError(f"{what} must be a string, not {type(value).__name__}.")
    if len(value) > longest:
        raise TooLargeError(f"{what} has {len(value):,} characters; the limit is {longest:,}.")
    if not blank and (not value or value.isspace()):
        raise BadInputError(f"{what} is empty.")
    if found := _UNSTORABLE.search(value):
        cause = "a NUL character" if found[0] == "\x00" else "a lone surrogate, which is not valid Unicode,"
        raise BadInputError(f"{what} holds {cause} at position {found.start()}.")
    return str.__str__(value)  # Not a subclass, such as NumPy's.


def check_name(what: str, value: object) -> str:
    return check_text(what, value, limits.NAME_CHARACTERS)


def check_optional(what: str, value: object, longest: int = limits.NAME_CHARACTERS) -> str | None:
    return None if value is None else check_text(what, value, longest)


def check_time(what: str, value: object) -> datetime:
    if not isinstance(value, datetime):
        raise BadInputError(f"{what} must be a datetime, not {type(value).__name__}.")
    if value.utcoffset() is None:
        raise BadInputError(f"{what} has no UTC offset; write it like 2026-03-01T09:30:00Z or 2026-03-01T09:30+01:00.")
    return value


def check_count(what: str, value: object, most: int = limits.RESULTS, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or (count := int(value)) < least:
        raise BadInputError(f"{what} must be a whole number of at least {least}.")
    if count > most:
        raise TooLargeError(f"{what} is {count:,}; the limit is {most:,}.")
    return count


def check_cursor(after: object) -> int:
    """Return the number that a page's `next` stands for."""
    if not (isinstance(after, str) and after.isdecimal() and len(after) < 19):
        raise BadInputError("after is not a cursor; pass the `next` of the page before.")
    return int(after)


def check_member(what: str, value: object, options: type[Member]) -> Member:
    """Return a member of an enum, given as itself or by its name in any case."""
    member = options.__members__.get(value.upper()) if isinstance(value, str) else value
    if not isinstance(member, options):
        raise BadInputError(f"{what} must be one of {', '.join(options.__members__)}.")
    return member


def check_list(what: str, values: Iterable[Item], most: int = limits.CALL_ITEMS) -> list[Item]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise BadInputError(f"{what} must be a list, not {type(values).__name__}.")
    listed = list(islice(values, most + 1))
    if len(listed) > most:
        raise TooLargeError(f"{what} has more than {most:,} items, which is the limit for one call.")
    return listed


def check_ids(what: str, ids: Iterable[str]) -> list[str]:
    """Return the distinct ids of a list."""
    return list(dict.fromkeys(check_name(f"An id in {what}", each) for each in check_list(what, ids)))


def check_object(what: str, value: object) -> dict[str, Any]:
    """Return a JSON object whose every part both stores can hold."""
    if not isinstance(value, Mapping):
        raise BadInputError(f"{what} must be a JSON object, not {type(value).__name__}.")
    _check_json(what, value := dict(value), limits.JSON_DEPTH)
    return value


def _check_json(what: str, value: object, depth: int) -> None:
    if isinstance(value, dict | list | tuple):
        if depth == 0:
            raise TooLargeError(f"{what} is nested deeper than {limits.JSON_DEPTH} levels.")
        for key in value if isinstance(value, dict) else ():
            check_text(f"A key in {what}", key, blank=True)
        for part in value.values() if isinstance(value, dict) else value:
            _check_json(what, part, depth - 1)
    elif isinstance(value, str):
        check_text(f"A string in {what}", value, limits.METADATA_CHARACTERS, blank=True)
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise BadInputError(f"{what} holds {value}, which is not a JSON number.")
    elif isinstance(value, int):
        if value.bit_length() > _INTEGER_BITS:
            raise TooLargeError(f"{what} holds an integer of more than {_INTEGER_BITS:,} bits.")
    elif value is not None:
        raise BadInputError(f"{what} holds a {type(value).__name__}, which is not JSON.")


def to_json(value: Any) -> str:
    """Write checked JSON for storing. The standard library keeps integers of any size exact."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def comparable(value: Any) -> Hashable:
    """Return a form in which JSON values compare as JSON does: 1 equals 1.0 but not true, and keys have no order."""
    if isinstance(value, dict):
        return frozenset((key, comparable(part)) for key, part in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(comparable, value))
    return (bool, value) if isinstance(value, bool) else value


@contextmanager
def naming(what: str) -> Iterator[None]:
    """Say which item of a list a refusal is about."""
    try:
        yield
    except BadInputError as error:
        raise type(error)(f"{what}: {error}") from None
