"""Results of the Python API as JSON values, for `--json` and MCP.

The result classes are the one definition: GraphQL's types read the same attributes, under the same camel-case names.
This module does not import the schema, since that would slow the start of a command.
"""

import dataclasses
import inspect
import re
from collections.abc import Callable, Collection, Mapping
from datetime import date
from enum import Enum
from functools import cache, cached_property
from operator import attrgetter, methodcaller
from typing import Any


def to_json(value: Any, without: Collection[str] = ()) -> Any:
    """Return a result as dicts, lists and scalars. The fields named in `without` are left out at every depth.

    A result's fields are its public attributes, its properties, and those of its methods that need no argument.
    """
    if isinstance(value, Enum):
        return value.name
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {key: to_json(part, without) for key, part in value.items()}
    if readers := _readers(type(value)):
        return {name: to_json(read(value), without) for name, read in readers.items() if name not in without}
    if hasattr(value, "tolist"):  # A NumPy array or scalar.
        return value.tolist()
    return [to_json(item, without) for item in value]


@cache
def _readers(kind: type) -> dict[str, Callable[[Any], Any]]:
    """Return a function that reads each field of a dataclass or named tuple. Any other class has no fields."""
    is_dataclass = dataclasses.is_dataclass(kind)
    names = [field.name for field in dataclasses.fields(kind)] if is_dataclass else getattr(kind, "_fields", ())
    readers: dict[str, Callable[[Any], Any]] = {name: attrgetter(name) for name in names}
    for name, member in inspect.getmembers_static(kind) if names else ():
        if isinstance(member, property | cached_property):
            readers[name] = attrgetter(name)
        elif inspect.isfunction(member) and member.__code__.co_argcount == 1 + len(member.__defaults__ or ()):
            readers[name] = methodcaller(name)
    return {camel_case(name): read for name, read in readers.items() if not name.startswith("_")}


def camel_case(name: str) -> str:
    return re.sub("_(.)", lambda found: found[1].upper(), name)
