"""Building a response: within the limits on size and time, and quickly where fields only read attributes."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any

import graphql
from graphql import GraphQLList, GraphQLNonNull, GraphQLObjectType
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext

from ..graph import TooLargeError
from . import limits
from .common import strawberry_field, uses_memory

Projection = Callable[[Any], Any]
"""Turns what a resolver returned into its part of the response."""


class ResponseTooLarge(BaseException):
    """Ends the whole request. An `Exception` would only make one field null."""


class Executor(StrawberryGraphQLCoreExecutionContext):
    """graphql-core's executor, which spends microseconds on each field, with a short cut past it.

    Where nothing below a field has a resolver, the attributes are copied out directly. If that fails, the long way
    is taken, to report the error as the specification says.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._values = self._characters = 0
        self._deadline = time.monotonic() + limits.SECONDS
        self._projections: dict[tuple[int, int], tuple[Any, Projection | None]] = {}

    def complete_value(
        self, return_type: Any, field_details_list: Any, info: Any, path: Any, result: Any, position_context: Any
    ) -> Any:
        if project := self._projection(return_type, field_details_list):
            spent = self._values, self._characters
            try:
                return project(result)
            except Exception:
                self._values, self._characters = spent
        return super().complete_value(return_type, field_details_list, info, path, result, position_context)

    def execute_field(
        self, parent_type: Any, source: Any, field_details_list: Any, path: Any, position_context: Any
    ) -> Any:
        self._spend(1, len(path.key))
        if time.monotonic() > self._deadline:
            field = self.schema.get_field(parent_type, field_details_list[0].node.name.value)
            if field and uses_memory(field):
                late = TooLargeError(f"The request is past the limit of {limits.SECONDS} s; this was not started.")
                return self.handle_field_error(late, field.type, field_details_list, path)
        return super().execute_field(parent_type, source, field_details_list, path, position_context)

    def _spend(self, values: int, characters: int) -> None:
        self._values += values
        self._characters += characters
        if self._values > limits.RESPONSE_VALUES or self._characters > limits.RESPONSE_CHARACTERS:
            raise ResponseTooLarge

    def _projection(self, kind: Any, selected: Any) -> Projection | None:
        key = id(kind), id(selected)
        if key not in self._projections:  # The selection is kept too, so that its id is not used again.
            self._projections[key] = selected, self._project(kind, selected)
        return self._projections[key][1]

    def _project(self, kind: Any, selected: Any) -> Projection | None:
        required = isinstance(kind, GraphQLNonNull)
        kind = kind.of_type if required else kind
        if isinstance(kind, GraphQLList):
            project = self._project_list(kind, selected)
        elif isinstance(kind, GraphQLObjectType):
            project = self._project_object(kind, selected)
        else:
            project = self._project_leaf(kind) if graphql.is_leaf_type(kind) else None
        if project is None or required:
            return project
        return lambda value: None if value is None else project(value)

    def _project_list(self, kind: GraphQLList[Any], selected: Any) -> Projection | None:
        if (project_item := self._projection(kind.of_type, selected)) is None:
            return None

        def project(items: Any) -> list[Any]:
            if not isinstance(items, list | tuple):  # An iterator could not be read again on the long way.
                raise TypeError
            self._spend(len(items), 0)
            return [project_item(item) for item in items]

        return project

    def _project_object(self, kind: GraphQLObjectType, selected: Any) -> Projection | None:
        attributes, parts = _plain_attributes(kind), []
        for key, details in self.collect_subfields(kind, selected).grouped_field_set.items():
            name = details[0].node.name.value
            if name == "__typename":  # Many clients add it everywhere.
                parts.append((key, "__class__", lambda _: kind.name))
            elif name in attributes and (project_part := self._projection(kind.fields[name].type, details)):
                parts.append((key, attributes[name], project_part))
            else:
                return None
        characters = sum(len(key) for key, _, _ in parts)

        def project(source: Any) -> dict[str, Any]:
            if source is None:
                raise TypeError
            self._spend(len(parts), characters)
            return {key: project_part(getattr(source, attribute)) for key, attribute, project_part in parts}

        return project

    def _project_leaf(self, kind: Any) -> Projection:
        coerce = kind.coerce_output_value

        def project(value: Any) -> Any:
            if value is None:
                raise TypeError
            value = coerce(value)
            if isinstance(value, str | dict | list):
                self._spend(0, len(str(value)))
            return value

        return project


@cache
def _plain_attributes(kind: GraphQLObjectType) -> dict[str, str]:
    """Return the attribute behind each field that has no resolver."""
    fields = {name: strawberry_field(field) for name, field in kind.fields.items()}
    return {name: field.python_name for name, field in fields.items() if field and field.is_basic_field}
