"""Estimates the cost of a request before it runs. Nested lists, aliases and reused variables multiply it."""

from typing import Any

from graphql import VariableNode, value_from_ast_untyped

from ..graph import TooLargeError
from ..graph.limits import CALL_ITEMS, RESULTS
from ..graph.validation import check_list
from . import limits
from .documents import Plan, Selection

_COUNTS = ("first", "limit", "maxWords")


def check_cost(plan: Plan, variables: dict[str, Any]) -> "QueryCost":
    """Estimate the cost, and refuse a request that is past a limit. A list of unknown length counts as one item."""
    reused = 0
    for name, uses in plan.variable_uses.items():
        value = variables.get(name)
        for part in value.values() if isinstance(value, dict) else [value]:
            if isinstance(part, list) and len(part) > CALL_ITEMS:  # Refuse it before the slow type check.
                check_list(f"A list in ${name}", part)
        reused += uses * len(str(value)) if uses > 1 else 0
    cost = QueryCost(variables)
    cost.add(plan.selections, 1, 1)
    for amount, limit, what in (
        (reused, limits.BODY_BYTES, "characters in variables that it uses more than once"),
        (cost.operations, limits.OPERATIONS, "operations"),
        (cost.items, limits.ITEMS, "items to take in or look up"),
        (cost.values, limits.RESPONSE_VALUES, "values in its response"),
    ):
        if amount > limit:
            raise TooLargeError(f"The request comes to {amount:,} {what}; the limit is {limit:,}. Split it up.")
    return cost


def argument(selection: Selection, name: str, variables: dict[str, Any]) -> Any:
    """Return an argument as it was sent, or its default. It is not checked against its type yet."""
    node = selection.arguments.get(name)
    if node is None or (isinstance(node, VariableNode) and node.name.value not in variables):
        return selection.definition.args[name].default_value
    return value_from_ast_untyped(node, variables)


class QueryCost:
    """Running totals of a request's operations, input items and response values."""

    def __init__(self, variables: dict[str, Any]) -> None:
        self._variables = variables
        self.operations = self.items = self.values = 0

    def add(self, selections: list[Selection], times: int, inherited: int) -> None:
        """Add fields that occur `times` times. A list with no size of its own inherits its parent's, as on a page."""
        for selection in selections:
            size = self._size(selection) if selection.definition.args else 0
            if questions := self._questions(selection):  # Each is an operation, with `size` matches.
                self.operations += times * questions
                self.items += times * questions * size
                self.values += times * questions
                self.add(selection.parts, times * questions, size)
                continue
            if selection.is_operation:
                self.operations += times
                self.items += times * size
            each = times * (size or inherited) if selection.is_list else times
            self.values += each
            if selection.parts:
                self.add(selection.parts, each, 1 if selection.is_list else size or 1)

    def _questions(self, selection: Selection) -> int:
        if "questions" not in selection.arguments:
            return 0
        questions = argument(selection, "questions", self._variables)
        return len(questions) if isinstance(questions, list) else 1  # GraphQL wraps a single value in a list.

    def _size(self, selection: Selection) -> int:
        size = 0
        for name in selection.definition.args:
            if name in _COUNTS or (name in selection.arguments and name != "questions"):
                value = argument(selection, name, self._variables)
                if isinstance(value, list):
                    size = max(size, len(value))
                elif name in _COUNTS and isinstance(value, int | float) and value <= RESULTS:  # More is refused.
                    size = max(size, int(max(value, 0)))
        return size
