"""Builds a response within the limits on size and time, and uses a projection where fields only read attributes."""

import time
from typing import Any

import graphql

from ..graph import TooLargeError
from . import limits
from .common import uses_memory
from .projection import Projection, ResponseSize, projection_of

Projections = dict[tuple[int, ...], Projection | None]
"""The key holds the ids of a type and of the document's nodes that select from it."""


class Executor(graphql.Executor[Any]):
    """graphql-core's executor, with a fast path. It caches what it compiles in the given `projections`."""

    def __init__(self, *arguments: Any, projections: Projections, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._size, self._projections = ResponseSize(), projections
        self._deadline = time.monotonic() + limits.SECONDS

    def projection(self, return_type: Any, field_details_list: Any) -> Projection | None:
        key = id(return_type), *[id(details.node) for details in field_details_list]
        if key not in self._projections:
            self._projections[key] = projection_of(return_type, field_details_list, self.collect_subfields)
        return self._projections[key]

    def complete_value(
        self, return_type: Any, field_details_list: Any, info: Any, path: Any, result: Any, position_context: Any
    ) -> Any:
        if project := self.projection(return_type, field_details_list):
            size = self._size
            before = size.values, size.characters
            try:
                return project([result], size)[0]
            except Exception:  # The standard executor below finds the fault again, and reports it with its path.
                size.values, size.characters = before
        return super().complete_value(return_type, field_details_list, info, path, result, position_context)

    def execute_field(
        self, parent_type: Any, source: Any, field_details_list: Any, path: Any, position_context: Any
    ) -> Any:
        self._size.add(1, len(path.key))
        if time.monotonic() > self._deadline:
            field = self.schema.get_field(parent_type, field_details_list[0].node.name.value)
            if field and uses_memory(field):
                late = TooLargeError(f"The request is past the limit of {limits.SECONDS} s; this was not started.")
                return self.handle_field_error(late, field.type, field_details_list, path)
        return super().execute_field(parent_type, source, field_details_list, path, position_context)
