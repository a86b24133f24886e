"""A method of the embedded API as a GraphQL request. Its signature and the schema say all that is needed."""

import dataclasses
import inspect
import secrets
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, NamedTuple, get_type_hints

from graphql import GraphQLField, GraphQLSchema, build_schema, get_named_type

from ...graph import BadInputError, Memory
from ...graph.kinds.sentences.api import Keep
from ...graph.kinds.streams.writing import no_stream
from ..json_values import camel_case
from .arguments import to_variable
from .results import selection


@cache
def _schema() -> GraphQLSchema:
    return build_schema((files("pulsemem.schema") / "schema.graphql").read_text(encoding="utf-8"))


class Request(NamedTuple):
    """A query with a gap for the selection of its result."""

    before: str
    after: str
    variables: dict[str, Any]

    def body(self, selected: str) -> dict[str, Any]:
        return {"query": f"{self.before} {selected} {self.after}", "variables": self.variables}


@dataclasses.dataclass(frozen=True)
class Operation:
    method: Callable[..., Any]
    path: tuple[str, ...]
    """The GraphQL fields from the root to the result."""
    renamed: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """The arguments that the schema calls something else."""

    @cached_property
    def returns(self) -> Any:
        return get_type_hints(self.method)["return"]

    @cached_property
    def selection(self) -> str:
        return selection(self.returns, self._fields[-1].type, costly=self.method is not Memory.ask_questions)

    @cached_property
    def _is_write(self) -> bool:
        mutation = _schema().mutation_type
        return mutation is not None and self.path[0] in mutation.fields

    @cached_property
    def _fields(self) -> list[GraphQLField]:
        kind: Any = _schema().mutation_type if self._is_write else _schema().query_type
        fields = []
        for name in self.path:
            fields.append(kind.fields[name])
            kind = get_named_type(fields[-1].type)
        return fields

    def request(self, memory: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Request:
        """Return the request for a call. A write gets ids where it has none, so that it is safe to repeat."""
        given, root = self._named(arguments, options), self._fields[0]
        if "stream" in given and "stream" not in root.args:
            given["name"] = given.pop("stream")
        if own := "memory" if "memory" in root.args else "name" if "name" in root.args else None:
            given[own] = memory
        variables, declared, calls = {}, [], []
        for name, field in zip(self.path, self._fields, strict=True):
            taken = {each: argument.type for each, argument in field.args.items() if each in given}
            variables |= {each: to_variable(given.pop(each), kind) for each, kind in taken.items()}
            if self._is_write and not variables.get("replace") and not name.startswith("update"):
                _give_ids(field, variables)
                taken |= {"id": field.args["id"].type} if "id" in variables else {}
            declared += [f"${each}: {kind}" for each, kind in taken.items()]
            calls.append(name + _in_brackets([f"{each}: ${each}" for each in taken]))
        if given:
            raise BadInputError(f"A server does not take the argument {min(given)!r}.")
        head = ("mutation" if self._is_write else "query") + _in_brackets(declared)
        return Request(" { ".join([head, *calls]), "} " * len(calls), variables)

    def result(self, request: Request, data: Any) -> Any:
        """Return the part of a response's data that the path leads to."""
        if self.path[0] == "stream" and data["stream"] is None and self.method is not Memory.stream:
            raise no_stream(request.variables["name"])
        for name in self.path:
            data = [] if data is None else data[name]  # A memory that does not exist has empty lists.
        return data

    def _named(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments that differ from their defaults, under the schema's names."""
        signature = inspect.signature(self.method)
        given = dict(list(signature.bind(None, *arguments, **options).arguments.items())[1:])
        for name, parameter in signature.parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                rest = given.pop(name, {})
                given |= {"settings": rest} if "settings" in self._fields[0].args else rest
            elif name in given and (given[name] is parameter.default or given[name] is Keep.KEEP):
                del given[name]
        return {self.renamed.get(name) or camel_case(name): value for name, value in given.items()}


def _give_ids(field: GraphQLField, variables: dict[str, Any]) -> None:
    prefix = secrets.token_hex(12)
    if "id" in field.args and variables.get("id") is None:
        variables["id"] = prefix
    for name, argument in field.args.items():
        if "id" in getattr(get_named_type(argument.type), "fields", ()):
            for number, item in enumerate(variables.get(name) or ()):
                if item is not None and item.get("id") is None:
                    item["id"] = f"{prefix}{number:04x}"


def _in_brackets(parts: list[str]) -> str:
    return f"({', '.join(parts)})" if parts else ""
