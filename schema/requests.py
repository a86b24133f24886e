"""One GraphQL request, from its query and variables to its response."""

from typing import Any

import graphql

from ..graph import Caller, TooLargeError
from ..graph.limits import ALSO
from . import limits
from .common import Context
from .cost import argument, check_cost
from .documents import SCHEMA, Document
from .errors import format_errors
from .executor import Executor
from .projection import ResponseTooLarge

_FEW_VALUES = 5_000


class Request:
    """A request that is valid and within the limits."""

    def __init__(self, document: Document, variables: dict[str, Any], operation_name: str | None) -> None:
        self._document, self._operation_name = document, operation_name
        self._plan = document.plan(operation_name)
        self._variables = self._plan.variable_defaults | variables
        self._cost = check_cost(self._plan, self._variables)
        self._sent = variables

    @property
    def label(self) -> str:
        """What it asks for, in the schema's words and none of the caller's."""
        return self._plan.label

    @property
    def is_one_question(self) -> bool:
        """Whether it is a single askQuestion, with a response of an everyday size."""
        return self._plan.label == "askQuestion" and self._cost.operations == 1 and self._cost.values <= _FEW_VALUES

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
        executor = Executor.build(
            SCHEMA,
            self._document.node,
            context_value=Context(caller, writing),
            raw_variable_values=self._sent,
            operation_name=self._operation_name,
            is_awaitable=_never,
            is_async_iterable=_never,
            projections=self._document.projections,
        )
        if isinstance(executor, list):  # The variables do not fit their types.
            return {"data": None, "errors": format_errors(executor)}
        try:
            result: Any = executor.execute_operation()
        except ResponseTooLarge:
            limit = f"{limits.RESPONSE_VALUES:,} values or {limits.RESPONSE_CHARACTERS:,} characters"
            written = " The mutations up to that point were carried out." if writing else ""
            raise TooLargeError(f"The response is past the limit of {limit}; ask for less.{written}") from None
        finally:
            vars(executor).clear()  # It refers to itself, so the request's data would wait for the collector.
        return {"data": result.data} | ({"errors": format_errors(result.errors)} if result.errors else {})


def _never(_: object) -> Any:
    return False
