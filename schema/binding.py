"""Makes graphql-core call the resolvers directly. Strawberry's wrapper would convert every argument a second time."""

from collections.abc import Callable
from typing import Any

from graphql import GraphQLInputObjectType, GraphQLObjectType, GraphQLSchema
from strawberry.types.fields.resolver import StrawberryResolver

from .common import definition_of


def bind_resolvers(schema: GraphQLSchema) -> None:
    """Make arguments arrive under their Python names and as their input classes, and pass them straight on."""
    for kind in schema.type_map.values():
        if isinstance(kind, GraphQLInputObjectType):
            kind.out_type = _building(definition_of(kind).origin)  # pyright: ignore[reportAttributeAccessIssue]
            for part in kind.fields.values():
                part.out_name = definition_of(part).python_name
        elif isinstance(kind, GraphQLObjectType) and definition_of(kind):
            for field in kind.fields.values():
                if resolver := definition_of(field).base_resolver:
                    setattr(field, "subscribe" if field.subscribe else "resolve", _calling(resolver))
                    for argument in field.args.values():
                        argument.out_name = definition_of(argument).python_name


def _building(input_class: type) -> Callable[[dict[str, Any]], Any]:
    return lambda values: input_class(**values)


def _calling(resolver: StrawberryResolver[Any]) -> Callable[..., Any]:
    """A resolver takes its parent first. It gets graphql-core's `info`, and may use only `info.context`."""
    function: Any = resolver.wrapped_func
    return function if resolver.info_parameter else lambda parent, _, **arguments: function(parent, **arguments)
