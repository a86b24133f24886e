"""One GraphQL request, from its query and variables to its response."""

from collections.abc import AsyncGenerator, Callable, Collection
from dataclasses import dataclass
from typing import Any

import graphql
from graphql.execution.collect_fields import FieldDetails

from ..graph import Answer, Caller, TooLargeError
from ..graph.limits import ALSO
from . import limits
from .common import Context, RunWithCaller
from .cost import argument, check_cost
from .documents import SCHEMA, Document, InvalidQueryError
from .errors import format_errors, format_failure
from .executor import Executor
from .projection import Projection, ResponseTooLarge

_FEW_VALUES = 5_000
_LITTLE_WORK = 2_000
"""Operations times matches. Questions share a thread, so a request that is past one of these two runs by itself."""
_LONGEST_CACHED_VARIABLES = 500


@dataclass(frozen=True, eq=False)
class PreparedQuestion:
    """All of a single askQuestion that does not depend on the question's text."""

    memories: Collection[str]
    arguments: dict[str, Any]
    """The resolver's other arguments."""
    batch: str
    """It is equal for questions whose other arguments are."""
    response_key: str
    projection: Projection | None


class Request:
    """A request that is valid and within the limits."""

    def __init__(self, document: Document, variables: dict[str, Any], operation_name: str | None) -> None:
        self._document, self._operation_name = document, operation_name
        self._plan = document.plan(operation_name)
        self._variables = self._plan.variable_defaults | variables
        self._sent = variables
        self.question, self._cache_key = self._split_off_question()
        """Its text, if the request is a single askQuestion with a small response."""
        self._prepared: PreparedQuestion | None = document.prepared.get(self._cache_key) if self._cache_key else None
        if self._prepared is None:
            cost = check_cost(self._plan, self._variables)
            if cost.operations * cost.items > _LITTLE_WORK or cost.values > _FEW_VALUES:
                self.question = None

    @property
    def label(self) -> str:
        """The root field's name, for metrics. It comes from the schema, so it holds no text of the caller's."""
        return self._plan.label

    @property
    def is_subscription(self) -> bool:
        return self._plan.node.operation is graphql.OperationType.SUBSCRIPTION

    @property
    def is_mutation(self) -> bool:
        return self._plan.node.operation is graphql.OperationType.MUTATION

    def memories(self) -> Collection[str]:
        """Return the names of the memories that it uses, for queueing. Access is checked where a memory is used."""
        if self._prepared:
            return self._prepared.memories
        names = []
        for selection in self._plan.selections:
            taken = selection.definition.args
            if not selection.is_operation:
                continue
            if own := "memory" if "memory" in taken else "name" if "name" in taken else None:
                names.append(argument(selection, own, self._variables))
            if "also" in taken:  # GraphQL wraps a single value in a list.
                also = argument(selection, "also", self._variables)
                names += also[:ALSO] if isinstance(also, list) else [also]
        return {name for name in names if isinstance(name, str)}

    def prepare_question(self) -> PreparedQuestion:
        """Return the rest of a request that has a `question`. Raise if its variables do not fit their types."""
        if self._prepared is None:
            selection, executor = self._plan.question, self._executor(None, None)
            assert selection is not None
            node, field = selection.node, selection.definition
            arguments = graphql.get_argument_values(field, node, executor.variable_values)
            del arguments["question"]
            projection = executor.projection(field.type, [FieldDetails(node, None)])
            vars(executor).clear()
            response_key = (node.alias or node.name).value
            memories = {arguments["memory"], *(arguments.get("also") or ())[:ALSO]}  # More are refused.
            self._prepared = PreparedQuestion(memories, arguments, repr(arguments), response_key, projection)
            if self._cache_key:
                self._document.prepared.put(self._cache_key, self._prepared)
        return self._prepared

    def run(
        self,
        caller: Caller,
        count_alarms: Callable[[int], None] = lambda _: None,
        event: Any = None,
        answer: Answer | None = None,
    ) -> dict[str, Any]:
        """Return the response, or a subscription's response to one `event`. Keep this off the event loop: it blocks."""
        context = Context(caller, self.is_mutation, count_alarms, answer)
        executor = self._executor(context, event, is_async_iterable=_never)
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

    def _split_off_question(self) -> tuple[str | None, str | None]:
        """Return the text of a single question, and a key for all else that was sent, if that is short."""
        if (selection := self._plan.question) is None:
            return None, None
        node, others = selection.arguments["question"], dict(self._variables)
        if isinstance(node, graphql.VariableNode):
            text, is_reused = others.pop(node.name.value, None), self._plan.variable_uses[node.name.value] > 1
        else:
            text, is_reused = graphql.value_from_ast_untyped(node), False
        if not isinstance(text, str):
            return None, None
        key = repr((self._operation_name, others))
        return text, None if is_reused or len(key) > _LONGEST_CACHED_VARIABLES else key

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
