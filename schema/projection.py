"""The executor's fast path. It copies fields that only read attributes, one field of all objects at a time.

graphql-core spends microseconds on each field of each object. A projection raises an exception on any unusual value.
The executor then falls back on graphql-core, which reports the error as the specification says.
"""

from collections.abc import Callable
from functools import cache
from itertools import chain, islice, repeat
from math import isfinite
from operator import attrgetter
from typing import Any

import graphql
from graphql import GraphQLList, GraphQLNonNull, GraphQLObjectType

from . import limits
from .common import definition_of


class ResponseTooLarge(BaseException):
    """Ends the whole request. An `Exception` would only make one field null."""


class ResponseSize:
    """Counts the size of a response, and stops it at the limits."""

    def __init__(self) -> None:
        self.values = self.characters = 0

    def add(self, values: int, characters: int) -> None:
        self.values += values
        self.characters += characters
        if self.values > limits.RESPONSE_VALUES or self.characters > limits.RESPONSE_CHARACTERS:
            raise ResponseTooLarge


Projection = Callable[[list[Any], ResponseSize], list[Any]]
"""Turns values of one type into their parts of the response."""

Collect = Callable[[GraphQLObjectType, Any], Any]
"""Groups the fields that are selected below a field."""

_NONE = type(None)


def projection_of(kind: Any, selected: Any, collect: Collect) -> Projection | None:
    """Return the projection of a selection, or None if something in it has a resolver."""
    required = isinstance(kind, GraphQLNonNull)
    kind = kind.of_type if required else kind
    if isinstance(kind, GraphQLList):
        project = (of_item := projection_of(kind.of_type, selected, collect)) and _lists(of_item)
    elif isinstance(kind, GraphQLObjectType):
        project = _objects(kind, selected, collect)
    else:
        project = _leaves(kind) if graphql.is_leaf_type(kind) else None
    return project if project is None or required else _nullable(project)


def _nullable(project_present: Projection) -> Projection:
    def project(values: list[Any], size: ResponseSize) -> list[Any]:
        present = iter(project_present([value for value in values if value is not None], size))
        return [None if value is None else next(present) for value in values]

    return project


def _lists(project_items: Projection) -> Projection:
    def project(lists: list[Any], size: ResponseSize) -> list[Any]:
        if not {*map(type, lists)} <= {list, tuple}:  # The fallback executor would find an iterator exhausted.
            raise TypeError
        size.add(sum(map(len, lists)), 0)
        items = iter(project_items(list(chain.from_iterable(lists)), size))
        return [list(islice(items, len(each))) for each in lists]

    return project


def _objects(kind: GraphQLObjectType, selected: Any, collect: Collect) -> Projection | None:
    attributes, fields = _plain_attributes(kind), collect(kind, selected).grouped_field_set
    parts: list[tuple[Callable[[Any], Any], Projection]] = []
    for details in fields.values():
        name = details[0].node.name.value
        if name == "__typename":  # Many clients add it everywhere.
            parts.append((type, lambda values, _: [kind.name] * len(values)))
        elif name in attributes and (project_part := projection_of(kind.fields[name].type, details, collect)):
            parts.append((attrgetter(attributes[name]), project_part))
        else:
            return None
    keys, characters = list(fields), sum(map(len, fields))

    def project(sources: list[Any], size: ResponseSize) -> list[Any]:
        if _NONE in map(type, sources):
            raise TypeError
        size.add(len(keys) * len(sources), characters * len(sources))
        columns = [project_part(list(map(read, sources)), size) for read, project_part in parts]
        return list(map(dict, map(zip, repeat(keys), zip(*columns, strict=True))))

    return project if parts else None


def _leaves(kind: Any) -> Projection:
    coerce = kind.coerce_output_value
    is_text, is_number = kind.name in ("String", "ID"), kind.name == "Float"

    def project(values: list[Any], size: ResponseSize) -> list[Any]:
        types = {*map(type, values)}
        if is_text and types == {str}:
            size.add(0, sum(map(len, values)))
        elif _NONE in types:
            raise TypeError
        elif not (is_number and types == {float} and isfinite(sum(values))):
            values = list(map(coerce, values))
            size.add(0, sum([len(str(value)) for value in values if isinstance(value, str | dict | list)]))
        return values

    return project


@cache
def _plain_attributes(kind: GraphQLObjectType) -> dict[str, str]:
    """Return the attribute behind each field that has no resolver."""
    fields = {name: definition_of(field) for name, field in kind.fields.items()}
    return {name: field.python_name for name, field in fields.items() if field and field.is_basic_field}
