"""One GraphQL request, from its query and variables to its response."""

from collections.abc import AsyncGenerator, Callable
from typing import Any

import graphql

from ..graph import Caller, TooLargeError
from ..graph.limits import ALSO
from . import limits
from .common import Context, RunWithCaller
from .cost import argument, check_cost
from .documents import SCHEMA, Document, InvalidQueryError
from .errors import format_errors, format_failure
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
        """The root field's name, for metrics. It comes from the schema, so it holds no text of the caller's."""
        return self._plan.label

    @property
    def is_one_question(self) -> bool:
        """Whether it is a single askQuestion with a small response."""
        return self._plan.label == "askQuestion" and self._cost.operations == 1 and self._cost.values <= _FEW_VALUES

    @property
    def is_subscription(self) -> bool:
        return self._plan.node.operation is graphql.OperationType.SUBSCRIPTION

    @property
    def is_mutation(self) -> bool:
        return self._plan.node.operation is graphql.OperationType.MUTATION

    def memories(self) -> set[str]:
        """Return the names of the memories that it uses, for queueing. Access is checked where a memory is used."""
        names = []
        for selection in self._plan.selections:
            taken = selection.definition.args
            if not selection.is_operation:
                continue
            if own := "memory" if "memory" in taken else "name" if "name" in taken else None:
                names.append(argument(selection, own, self._variables))
            if "also" in taken and isinstance(also := argument(selection, "also", self._variables), list):
                names += also[:ALSO]
        return {name for name in names if isinstance(name, str)}

    def run(
        self, caller: Caller, count_alarms: Callable[[int], None] = lambda _: None, event: Any = None
    ) -> dict[str, Any]:
        """Return the response, or a subscription's response to one `event`. Keep this off the event loop: it blocks."""
        executor = self._executor(Context(caller, self.is_mutation, count_alarms), event, is_async_iterable=_never)
        try:
            result: Any = executor.execute_operation()
        except ResponseTooLarge:
            limit = f"{limits.RESPONSE_VALUES:,} values or {limits.RESPONSE_CHARACTERS:,} characters"
            written = " The mutations up to that point were carried out." if self.is_mutation else ""
            error = TooLargeError(f"The response is past the limit of {limit}; ask for less.{written}")
            return {"data": None, "errors": [format_failure(error)]}
        finally:
            vars(executor).clear()  # Break its reference cycle, so that the request's data is freed at once.
        return {"data": result.data} | ({"errors": format_errors(result.errors)} if result.errors else {})

    def events(self, run: RunWithCaller) -> AsyncGenerator[Any, None]:
        """Return a subscription's endless events. Pass each to `run` for its response."""
        events: Any = graphql.create_source_event_stream(self._executor(run, None))
        if isinstance(events, graphql.ExecutionResult):
            raise InvalidQueryError(events.errors or [])
        return events

    def _executor(self, context: Any, root: Any, **options: Any) -> Any:
        executor = Executor.build(
            SCHEMA,
            self._document.node,
            root_value=root,
            context_value=context,
            raw_variable_values=self._sent,
            operation_name=self._operation_name,
            is_awaitable=_never,
            projections=self._document.projections,
            **options,
        )
        if isinstance(executor, list):  # The variables do not fit their types.
            raise InvalidQueryError(executor)
        return executor


def _never(_: object) -> Any:
    return False
