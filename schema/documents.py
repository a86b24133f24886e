"""Reading a query: parsed within limits, validated, and kept for a while since apps send the same few."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import graphql
from graphql import FieldNode, FragmentDefinitionNode, FragmentSpreadNode, OperationDefinitionNode

from ..graph import BadInputError, TooLargeError
from . import limits
from .common import uses_memory
from .executor import Projections
from .root import schema

SCHEMA = schema._schema

_LONGEST_KEPT = 8_000
_KEPT_CHARACTERS = 250_000


class InvalidQueryError(Exception):
    """The query does not fit the schema."""

    def __init__(self, errors: list[graphql.GraphQLError]) -> None:
        self.errors = errors


class Step(NamedTuple):
    """A selected field, with fragments written out."""

    arguments: dict[str, graphql.ValueNode]
    definition: graphql.GraphQLField
    is_list: bool
    is_operation: bool
    parts: "list[Step]"


class Plan(NamedTuple):
    """One query or mutation of a document."""

    node: OperationDefinitionNode
    steps: list[Step]
    variable_uses: Counter[str]
    variable_defaults: dict[str, Any]
    label: str
    """The name in the schema of its one root field, or "several"."""


class Document:
    """A valid query."""

    def __init__(self, query: str) -> None:
        if len(query) > limits.QUERY_CHARACTERS:
            raise TooLargeError(f"The query is past {limits.QUERY_CHARACTERS:,} characters; send data as variables.")
        self._selections = self._aliases = self._directives = 0
        self._projections: Projections = {}
        try:
            self.node = _parse(query)
            definitions = self.node.definitions
            self._fragments = {n.name.value: n for n in definitions if isinstance(n, FragmentDefinitionNode)}
            self._plans = [self._plan(node) for node in definitions if isinstance(node, OperationDefinitionNode)]
            errors = graphql.validate(SCHEMA, self.node)
        except RecursionError:
            raise _too_deep() from None
        if errors:
            raise InvalidQueryError(errors)

    @property
    def projections(self) -> Projections:
        """Those that earlier requests made, unless a directive can make the selection differ between requests."""
        return {} if self._directives else self._projections

    def plan(self, name: str | None) -> Plan:
        """Return the operation of this name, or the only one."""
        named = [plan for plan in self._plans if name is None or (plan.node.name and plan.node.name.value == name)]
        if len(named) != 1:
            raise BadInputError("operationName must name one of the queries or mutations that were sent.")
        return named[0]

    def _plan(self, node: OperationDefinitionNode) -> Plan:
        uses: Counter[str] = Counter()
        root = SCHEMA.get_root_type(node.operation)
        steps = list(self._steps(root, node.selection_set, 1, uses))
        defaults = {
            each.variable.name.value: graphql.value_from_ast_untyped(each.default_value)
            for each in node.variable_definitions or ()
            if each.default_value
        }
        names = [name for name, field in (root.fields if root else {}).items() for s in steps if s.definition is field]
        return Plan(node, steps, uses, defaults, names[0] if len(set(names)) == 1 else "several" if names else "schema")

    def _steps(self, parent: Any, chosen: graphql.SelectionSetNode, depth: int, uses: Counter[str]) -> Iterator[Step]:
        """Walk selections, and stop at the first limit. What the schema lacks is left to validation."""
        if depth > limits.QUERY_DEPTH:
            raise _too_deep()
        for node in chosen.selections:
            self._count(node)
            if not isinstance(node, FieldNode):
                fragment: Any = self._fragments.get(node.name.value) if isinstance(node, FragmentSpreadNode) else node
                yield from self._steps(parent, fragment.selection_set, depth, uses) if fragment else ()
                continue
            field = SCHEMA.get_field(parent, node.name.value) if graphql.is_object_type(parent) else None
            inner = field and graphql.get_named_type(field.type)
            parts = list(self._steps(inner, node.selection_set, depth + 1, uses)) if node.selection_set else []
            arguments = {argument.name.value: argument.value for argument in node.arguments or ()}
            uses.update(name for value in arguments.values() for name in _variables(value))
            if field:
                is_list = graphql.is_list_type(graphql.get_nullable_type(field.type))
                yield Step(arguments, field, is_list, uses_memory(field), parts)

    def _count(self, node: graphql.SelectionNode) -> None:
        self._selections += 1
        self._directives += bool(node.directives)
        self._aliases += isinstance(node, FieldNode) and node.alias is not None
        if self._selections > limits.QUERY_SELECTIONS:
            raise TooLargeError(f"With fragments written out, the query is past {limits.QUERY_SELECTIONS:,} fields.")
        if self._aliases > limits.QUERY_ALIASES:
            raise TooLargeError(f"The query is past the limit of {limits.QUERY_ALIASES} aliases.")


class Documents:
    """Short queries that were seen lately. One may quote text that is later forgotten, so `clear` it every so often."""

    def __init__(self) -> None:
        self.clear()

    def __contains__(self, query: str) -> bool:
        return query in self._kept

    def read(self, query: str) -> Document:
        if (document := self._kept.get(query)) is None:
            document = Document(query)
            if len(query) <= _LONGEST_KEPT:
                if self._characters + len(query) > _KEPT_CHARACTERS:
                    self.clear()
                self._kept[query] = document
                self._characters += len(query)
        return document

    def clear(self) -> None:
        self._kept: dict[str, Document] = {}
        self._characters = 0


def _parse(query: str) -> graphql.DocumentNode:
    try:
        return graphql.parse(query, max_lexical_tokens=limits.QUERY_TOKENS, max_comments=limits.QUERY_TOKENS)
    except graphql.GraphQLSyntaxError as error:
        if error.description.startswith("Document contains more than"):
            advice = "send data as variables"
            raise TooLargeError(f"The query is past the limit of {limits.QUERY_TOKENS:,} tokens; {advice}.") from None
        if "nested too deeply" in error.description:
            raise _too_deep() from None
        raise InvalidQueryError([error]) from None


def _variables(value: graphql.ValueNode) -> Iterator[str]:
    if isinstance(value, graphql.VariableNode):
        yield value.name.value
    elif isinstance(value, graphql.ListValueNode):
        yield from (name for item in value.values or () for name in _variables(item))
    elif isinstance(value, graphql.ObjectValueNode):
        yield from (name for field in value.fields or () for name in _variables(field.value))


def _too_deep() -> TooLargeError:
    return TooLargeError(f"The query is nested deeper than the limit of {limits.QUERY_DEPTH} levels.")
