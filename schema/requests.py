"""One GraphQL request, from its query and variables to its response."""

from typing import Any

import graphql

from ..graph import Caller, TooLargeError
from ..graph.limits import ALSO
from . import limits
from .common import Context
from .documents import SCHEMA, Document
from .errors import format_errors
from .executor import Executor, ResponseTooLarge
from .work import argument, check_work


class Request:
    """A request that is valid and within the limits."""

    def __init__(self, document: Document, variables: dict[str, Any], operation_name: str | None) -> None:
        self._document, self._operation_name = document, operation_name
        self._plan = document.plan(operation_name)
        self._variables = self._plan.variable_defaults | variables
        check_work(self._plan, self._variables)
        self._sent = variables

    @property
    def label(self) -> str:
        """What it asks for, in the schema's words and none of the caller's."""
        return self._plan.label

    def memories(self) -> set[str]:
        """Name the memories that it is about. This is for taking turns; access is checked where a memory is used."""
        names = []
        for step in self._plan.steps:
            taken = step.definition.args
            if not step.is_operation:
                continue
            if own := "memory" if "memory" in taken else "name" if "name" in taken else None:
                names.append(argument(step, own, self._variables))
            if "also" in taken and isinstance(also := argument(step, "also", self._variables), list):
                names += also[:ALSO]
        return {name for name in names if isinstance(name, str)}

    def run(self, caller: Caller) -> dict[str, Any]:
        """Return the response. This waits for the store, so keep it off the event loop."""
        writing = self._plan.node.operation is graphql.OperationType.MUTATION
        try:
            result = graphql.execute_sync(
                SCHEMA,
                self._document.node,
                context_value=Context(caller, writing),
                variable_values=self._sent,
                operation_name=self._operation_name,
                executor_class=Executor,
            )
        except ResponseTooLarge:
            limit = f"{limits.RESPONSE_VALUES:,} values or {limits.RESPONSE_CHARACTERS:,} characters"
            written = " The mutations up to that point were carried out." if writing else ""
            raise TooLargeError(f"The response is past the limit of {limit}; ask for less.{written}") from None
        return {"data": result.data} | ({"errors": format_errors(result.errors)} if result.errors else {})
