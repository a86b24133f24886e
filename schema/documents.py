"""Parses a query within the limits, validates it, and caches it, since apps repeat a few queries."""

import threading
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import graphql
from cachetools import LRUCache
from graphql import FieldNode, FragmentDefinitionNode, FragmentSpreadNode, OperationDefinitionNode, SelectionSetNode

from ..graph import BadInputError, TooLargeError
from ..graph.engine.shared_lru import SharedLru
from . import limits
from .common import uses_memory
from .executor import Projections
from .root import schema

SCHEMA = schema._schema

_LONGEST_CACHED = 8_000
_CACHED_CHARACTERS = 250_000
_PREPARED_QUESTIONS = 16


class InvalidQueryError(Exception):
    """The query or its variables do not fit the schema."""

    def __init__(self, errors: list[graphql.GraphQLError]) -> None:
        self.errors = errors


class Selection(NamedTuple):
    """A selected field, with fragments written out."""

    node: FieldNode
    arguments: dict[str, graphql.ValueNode]
    definition: graphql.GraphQLField
    is_list: bool
    is_operation: bool
    parts: "list[Selection]"


class Plan(NamedTuple):
    """One operation of a document."""

    node: OperationDefinitionNode
    selections: list[Selection]
    variable_uses: Counter[str]
    variable_defaults: dict[str, Any]
    label: str
    """The name in the schema of its one root field, or "several"."""
    question: Selection | None
    """Its only root field, if that is askQuestion, with no directive and no arguments in its selection."""


class Document:
    """A valid query."""

    def __init__(self, query: str) -> None:
        if len(query) > limits.QUERY_CHARACTERS:
            raise TooLargeError(f"The query is past {limits.QUERY_CHARACTERS:,} characters; send data as variables.")
        self.characters = len(query)
        self._selections = self._aliases = self._directives = 0
        self._projections: Projections = {}
        self.prepared: SharedLru[str, Any] = SharedLru(_PREPARED_QUESTIONS)
        """What requests of a single question have worked out, by all that they sent beside the question."""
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
        """The projections cached by earlier requests. With directives none are, since the selection can vary."""
        return {} if self._directives else self._projections

    def plan(self, name: str | None) -> Plan:
        """Return the operation of this name, or the only one."""
        named = [plan for plan in self._plans if name is None or (plan.node.name and plan.node.name.value == name)]
        if len(named) != 1:
            raise BadInputError("operationName must name one of the operations that were sent.")
        return named[0]

    def _plan(self, node: OperationDefinitionNode) -> Plan:
        uses: Counter[str] = Counter()
        root, directives = SCHEMA.get_root_type(node.operation), self._directives
        selections = list(self._walk(root, node.selection_set, 1, uses))
        defaults = {
            each.variable.name.value: graphql.value_from_ast_untyped(each.default_value)
            for each in node.variable_definitions or ()
            if each.default_value
        }
        fields = root.fields if root else {}
        names = {name for name, field in fields.items() if any(each.definition is field for each in selections)}
        label = names.pop() if len(names) == 1 else "several" if names else "schema"
        is_question = label == "askQuestion" and len(selections) == 1 and self._directives == directives
        question = selections[0] if is_question and not _has_arguments(selections[0].parts) else None
        return Plan(node, selections, uses, defaults, label, question)

    def _walk(self, parent: Any, chosen: SelectionSetNode, depth: int, uses: Counter[str]) -> Iterator[Selection]:
        """Walk selections, and stop at the first limit. Validation reports unknown fields later."""
        if depth > limits.QUERY_DEPTH:
            raise _too_deep()
        for node in chosen.selections:
            self._count(node)
            if not isinstance(node, FieldNode):
                fragment: Any = self._fragments.get(node.name.value) if isinstance(node, FragmentSpreadNode) else node
                yield from self._walk(parent, fragment.selection_set, depth, uses) if fragment else ()
                continue
            field = SCHEMA.get_field(parent, node.name.value) if graphql.is_object_type(parent) else None
            inner = field and graphql.get_named_type(field.type)
            parts = list(self._walk(inner, node.selection_set, depth + 1, uses)) if node.selection_set else []
            arguments = {argument.name.value: argument.value for argument in node.arguments or ()}
            uses.update(name for value in arguments.values() for name in _variables(value))
            if field:
                is_list = graphql.is_list_type(graphql.get_nullable_type(field.type))
                yield Selection(node, arguments, field, is_list, uses_memory(field), parts)

    def _count(self, node: graphql.SelectionNode) -> None:
        self._selections += 1
        self._directives += bool(node.directives)
        self._aliases += isinstance(node, FieldNode) and node.alias is not None
        if self._selections > limits.QUERY_SELECTIONS:
            raise TooLargeError(f"With fragments written out, the query is past {limits.QUERY_SELECTIONS:,} fields.")
        if self._aliases > limits.QUERY_ALIASES:
            raise TooLargeError(f"The query is past the limit of {limits.QUERY_ALIASES} aliases.")


class Documents:
    """A cache of short queries. A query may quote text that is later forgotten, so `clear` the cache regularly."""

    def __init__(self) -> None:
        self._cache = LRUCache[str, Document](_CACHED_CHARACTERS, getsizeof=lambda document: document.characters)
        self._lock = threading.Lock()

    def __contains__(self, query: str) -> bool:
        return query in self._cache

    def read(self, query: str) -> Document:
        with self._lock:
            document = self._cache.get(query)
        if document is None:
            document = Document(query)
            if len(query) <= _LONGEST_CACHED:
                with self._lock:
                    self._cache[query] = document
        return document

    def clear(self) -> None:
        with self._lock:
            self._cache.clear()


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


def _has_arguments(selections: list[Selection]) -> bool:
    return any(each.arguments or _has_arguments(each.parts) for each in selections)


def _variables(value: graphql.ValueNode) -> Iterator[str]:
    if isinstance(value, graphql.VariableNode):
        yield value.name.value
    elif isinstance(value, graphql.ListValueNode):
        yield from (name for item in value.values or () for name in _variables(item))
    elif isinstance(value, graphql.ObjectValueNode):
        yield from (name for field in value.fields or () for name in _variables(field.value))


def _too_deep() -> TooLargeError:
    return TooLargeError(f"The query is nested deeper than the limit of {limits.QUERY_DEPTH} levels.")
