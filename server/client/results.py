"""Asking for the fields of a result class, and building that class from the response."""

import dataclasses
from collections.abc import Callable
from datetime import datetime
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

import graphql
from graphql import GraphQLObjectType

from ...dynamics.answering import Contribution
from ...graph import Answer, AttributeKind, Classification, Match, RecordMatch, Settings
from ...graph.validation import check_count
from ..json_values import camel_case

_BECAUSE = "because { cue via charge }"


class Origin(NamedTuple):
    """Where a result came from."""

    memory: str
    select_again: Callable[[str], Any]
    """Runs the same operation with another selection, and waits for its data."""


class _Match(Match):
    _because: list[Contribution] | None
    _passages: dict[tuple[int, int], str | None]
    _origin: Origin

    @property
    def because(self) -> list[Contribution]:
        if self._because is None:
            return build(list[Contribution], self._select_again(_BECAUSE) or [], self._origin)
        return self._because

    def passage(self, before: int = 1, after: int = 2) -> str:
        around = check_count("before", before, least=0), check_count("after", after, least=0)
        passage = self._passages.get(around) or self._select_again(f"passage(before: {before}, after: {after})")
        self._passages[around] = passage
        return passage or self.sentence.text

    def _select_again(self, field: str) -> Any:
        """Ask the question again for one field of this match. Return None if the sentence no longer matches."""
        matches = self._origin.select_again(f"{{ matches {{ sentence {{ id memory }} wanted: {field} }} }}")["matches"]
        ours = {"id": self.sentence.id, "memory": self.sentence.memory}
        return next((each["wanted"] for each in matches if each["sentence"] == ours), None)


class _Answer(Answer):
    _knows: bool
    _context: str | None
    _origin: Origin

    @property
    def best(self) -> Match | None:
        return self.matches[0] if self._knows else None

    def context(self, max_characters: int | None = None) -> str:
        if max_characters is None:
            return self._origin.select_again("{ context }")["context"] if self._context is None else self._context
        most = check_count("maxCharacters", max_characters, 2**31 - 1)
        return self._origin.select_again(f"{{ context(maxCharacters: {most}) }}")["context"]


class _Classification(Classification):
    _matches: list[RecordMatch]

    def evidence(self, limit: int = 3) -> list[RecordMatch]:
        return self._matches[: check_count("limit", limit)]


class _Extra(NamedTuple):
    """What a class works out on demand when embedded, and must get from the server here."""

    selection: str
    attributes: Callable[[dict[str, Any], Origin], dict[str, Any]]
    subclass: type | None = None
    costly: str = ""
    """A further selection, which a batch of questions leaves out. The subclass then fetches it when it is used."""


_EXTRAS: dict[type, _Extra] = {
    Match: _Extra(
        "",
        lambda data, origin: {
            "_because": build(list[Contribution], data.get("because"), origin),
            "_passages": {(1, 2): data.get("passage")},
            "_origin": origin,
        },
        _Match,
        f"{_BECAUSE} passage",
    ),
    Answer: _Extra(
        "best { score }",
        lambda data, origin: {"_knows": bool(data["best"]), "_context": data.get("context"), "_origin": origin},
        _Answer,
        "context",
    ),
    Classification: _Extra(
        "evidence(limit: 10) { similarity record { id values source } }",
        lambda data, origin: {"_matches": build(list[RecordMatch], data["evidence"], origin)},
        _Classification,
    ),
    Settings: _Extra(
        "declared: attributes { name kind }",
        lambda data, _: {"attributes": {a["name"]: AttributeKind[a["kind"]] for a in data["declared"]} or None},
    ),
}


def selection(hint: Any, kind: Any, costly: bool) -> str:
    """Return the selection of each field of a GraphQL type that a Python type has too."""
    kind, hint = graphql.get_named_type(kind), _without_none(hint)
    while get_origin(hint) in (list, tuple):
        hint = _without_none(get_args(hint)[0])
    if not isinstance(kind, GraphQLObjectType):
        return ""
    parts = [extra.selection, extra.costly * costly] if (extra := _EXTRAS.get(hint)) else []
    for name, inner in _fields(hint).items():
        if (field := kind.fields.get(camel_case(name))) and (
            (below := selection(inner, field.type, costly)) or graphql.is_leaf_type(graphql.get_named_type(field.type))
        ):
            parts.append(f"{camel_case(name)} {below}")
    return f"{{ {' '.join(parts)} }}" if parts else ""


def build(hint: Any, data: Any, origin: Origin) -> Any:
    """Return a part of a response as the Python type that the embedded API gives."""
    hint = _without_none(hint)
    kind = get_origin(hint) or hint
    if data is None:
        return None
    if kind in (list, tuple):
        return kind(build(get_args(hint)[0], each, origin) for each in data)
    if kind is int:  # An ID comes as a string.
        return int(data)
    if kind is datetime:
        return datetime.fromisoformat(data)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind[data]
    if not (fields := _fields(hint)):
        return data
    values = {name: _field(name, inner, data, origin) for name, inner in fields.items()}
    extra = _EXTRAS.get(kind)
    values |= extra.attributes(data, origin) if extra else {}
    if not dataclasses.is_dataclass(kind):
        return kind(**values)
    made: Any = (extra and extra.subclass) or kind
    result = object.__new__(made)  # Some constructors take stored rows.
    for name, value in values.items():
        object.__setattr__(result, name, value)
    return result


def _field(name: str, hint: Any, data: dict[str, Any], origin: Origin) -> Any:
    value = data.get(camel_case(name), origin.memory if name == "memory" else None)
    return {} if value is None and get_origin(hint) is dict else build(hint, value, origin)


@cache
def _fields(hint: Any) -> dict[str, Any]:
    """Return the types of the public fields of a dataclass or named tuple. Any other type has none."""
    kind: Any = get_origin(hint) or hint
    is_dataclass = dataclasses.is_dataclass(kind)
    names = [each.name for each in dataclasses.fields(kind)] if is_dataclass else getattr(kind, "_fields", ())
    hints = get_type_hints(kind) if names else {}
    if get_args(hint):  # A page of some type of item.
        hints = {name: each[get_args(hint)] if _is_generic(each) else each for name, each in hints.items()}
    return {name: hints[name] for name in names if not name.startswith("_")}


def _is_generic(hint: Any) -> bool:
    return any(isinstance(each, TypeVar) for each in get_args(hint))


def _without_none(hint: Any) -> Any:
    options = [each for each in get_args(hint) if each is not NoneType]
    return options[0] if get_origin(hint) in (Union, UnionType) and len(options) == 1 else hint
