"""The schema's custom scalars."""

from datetime import datetime
from typing import Any

import graphql
import strawberry
from strawberry.scalars import JSON

from .streams import BigInt


def _parse_json(node: graphql.ValueNode, variables: dict[str, Any] | None = None) -> Any:
    """Read a literal. An omitted variable is left out of an object and is null in a list, as in GraphQL's own types."""
    if isinstance(node, graphql.ObjectValueNode):
        fields = ((field.name.value, _parse_json(field.value, variables)) for field in node.fields)
        return {name: value for name, value in fields if value is not graphql.Undefined}
    if isinstance(node, graphql.ListValueNode):
        items = (_parse_json(item, variables) for item in node.values)
        return [None if item is graphql.Undefined else item for item in items]
    return graphql.value_from_ast_untyped(node, variables)


SCALARS: dict[object, Any] = {
    datetime: strawberry.scalar(
        name="DateTime",
        description="ISO 8601 with a UTC offset, such as 2026-03-01T09:30:00+01:00.",
        serialize=datetime.isoformat,
        parse_value=datetime.fromisoformat,
    ),
    BigInt: strawberry.scalar(name="BigInt", description="A whole JSON number; Int stops at 32 bits.", serialize=int),
    JSON: strawberry.scalar(
        name="JSON",
        description="Any JSON value.",
        specified_by_url="https://ecma-international.org/wp-content/uploads/ECMA-404_2nd_edition_december_2017.pdf",
        parse_value=lambda value: value,
        parse_literal=_parse_json,
    ),
}
