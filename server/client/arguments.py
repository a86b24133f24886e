"""Turning a method's arguments into GraphQL variables, as the schema's input types ask for them."""

import dataclasses
from collections.abc import Iterable, Mapping
from datetime import date, time
from enum import Enum
from typing import Any

import graphql
import numpy as np
from graphql import GraphQLInputObjectType, GraphQLList

from ...graph import BadInputError
from ..json_values import camel_case


def to_variable(value: Any, kind: Any) -> Any:
    """Return a value as JSON for an input type. What does not fit is left for the server to refuse."""
    kind = graphql.get_nullable_type(kind)
    if value is None:
        return None
    if isinstance(kind, GraphQLList):
        if isinstance(value, Mapping) and str(graphql.get_named_type(kind)) == "AttributeInput":
            value = [{"name": name, "kind": declared} for name, declared in value.items()]
        if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
            raise BadInputError(f"A list is needed, not {type(value).__name__}.")  # GraphQL would wrap it in one.
        return [to_variable(each, kind.of_type) for each in value]
    if isinstance(kind, GraphQLInputObjectType):
        return _input_object(value, kind)
    if graphql.is_enum_type(kind):
        return value.name if isinstance(value, Enum) else str(value).upper()
    return value


def _input_object(value: Any, kind: GraphQLInputObjectType) -> Any:
    if dataclasses.is_dataclass(value):
        given = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
        value = {name: part for name, part in given.items() if part is not None}
    elif not isinstance(value, Mapping) or "values" in kind.fields:  # The short form: only a text, or only values.
        value = {next(iter(kind.fields)): value}
    if unknown := [name for name in value if camel_case(name) not in kind.fields]:
        raise BadInputError(f"{kind.name} has no field called {unknown[0]!r}.")
    return {camel_case(name): to_variable(part, kind.fields[camel_case(name)].type) for name, part in value.items()}


def plain_json(value: Any) -> Any:
    """Return the JSON form of what the `json` module does not know: a time, a mapping, or a NumPy value."""
    if isinstance(value, date | time | np.datetime64):
        if value != value:
            raise ValueError("NaT is not a time; give None for a missing value")
        return str(value) if isinstance(value, np.datetime64) else value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not JSON")
