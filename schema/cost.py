"""Weighing a request before it runs: nested lists, aliases and reused variables multiply."""

from typing import Any

from graphql import VariableNode, value_from_ast_untyped

from ..graph import TooLargeError
from ..graph.limits import CALL_ITEMS, RESULTS
from ..graph.validation import check_list
from . import limits
from .documents import Plan, Step

_COUNTS = ("first", "limit", "maxWords")


def check_cost(plan: Plan, variables: dict[str, Any]) -> "QueryCost":
    """Weigh a request, and refuse one that asks for too much. A list of unknown length counts as one item."""
    given = 0
    for name, uses in plan.variable_uses.items():
        value = variables.get(name)
        for part in value.values() if isinstance(value, dict) else [value]:
            if isinstance(part, list) and len(part) > CALL_ITEMS:  # Before each item is checked against its type.
                check_list(f"A list in ${name}", part)
        given += uses * len(str(value)) if uses > 1 else 0
    cost = QueryCost(variables)
    cost.weigh(plan.steps, 1, 1)
    for amount, limit, what in (
        (given, limits.BODY_BYTES, "characters in variables that it uses more than once"),
        (cost.operations, limits.OPERATIONS, "operations"),
        (cost.items, limits.ITEMS, "items to take in or look up"),
        (cost.values, limits.RESPONSE_VALUES, "values in its response"),
    ):
        if amount > limit:
            raise TooLargeError(f"The request comes to {amount:,} {what}; the limit is {limit:,}. Split it up.")
    return cost


def argument(step: Step, name: str, variables: dict[str, Any]) -> Any:
    """Return an argument as it was sent, or its default. It is not checked against its type yet."""
    node = step.arguments.get(name)
    if node is None or (isinstance(node, VariableNode) and node.name.value not in variables):
        return step.definition.args[name].default_value
    return value_from_ast_untyped(node, variables)


class QueryCost:
    def __init__(self, variables: dict[str, Any]) -> None:
        self._variables = variables
        self.operations = self.items = self.values = 0

    def weigh(self, steps: list[Step], times: int, inherited: int) -> None:
        """A field's size is the length of its own list, or else of the lists just inside it, as on a page."""
        for step in steps:
            size = self._size(step) if step.definition.args else 0
            if step.is_operation:
                self.operations += times
                self.items += times * size
            each = times * (size or inherited) if step.is_list else times
            self.values += each
            if step.parts:
                self.weigh(step.parts, each, 1 if step.is_list else size or 1)

    def _size(self, step: Step) -> int:
        size = 0
        for name in step.definition.args:
            if name in step.arguments or name in _COUNTS:
                value = argument(step, name, self._variables)
                if isinstance(value, list):
                    size = max(size, len(value))
                elif name in _COUNTS and isinstance(value, int | float) and value <= RESULTS:  # Or it is refused.
                    size = max(size, int(max(value, 0)))
        return size
