"""Records, as callers give and get them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson

from ...dynamics.classifying import AttributeKind, Prediction
from .. import limits
from ..errors import BadInputError, TooLargeError
from ..validation import check_count, check_name, check_text
from .tables import RecordRow

_INTEGERS = range(-(2**63), 2**64)


@dataclass(frozen=True)
class RecordInput:
    """A record to store: attribute -> number, string, boolean or None. With an `id`, storing it is safe to repeat."""

    values: Mapping[str, Any]
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Record:
    """A stored record."""

    id: str
    values: dict[str, Any]
    source: str | None

    @classmethod
    def from_row(cls, row: RecordRow) -> "Record":
        return cls(row.id, orjson.loads(row.values), row.source)


@dataclass(frozen=True, slots=True)
class Attribute:
    """An attribute that stored records hold."""

    name: str
    kind: AttributeKind


@dataclass(frozen=True, slots=True)
class RecordMatch:
    """A stored record, and its similarity from 0 to 1."""

    record: Record
    similarity: float


@dataclass(frozen=True, slots=True)
class Classification:
    """One prediction for each attribute asked for, in the order asked."""

    predictions: list[Prediction]
    _evidence: list[tuple[RecordRow, float]] = field(repr=False)

    def evidence(self, limit: int = 3) -> list[RecordMatch]:
        """Return the stored records behind the predictions, most similar first. Ten are kept."""
        rows = self._evidence[: check_count("limit", limit)]
        return [RecordMatch(Record.from_row(row), similarity) for row, similarity in rows]


def check_values(what: str, values: object) -> dict[str, Any]:
    """Return a record's values, or say which is wrong."""
    if not isinstance(values, Mapping):
        raise BadInputError(f"{what} must be an object of attributes and their values, not {type(values).__name__}.")
    if len(values) > limits.ATTRIBUTES:
        raise TooLargeError(f"{what} has {len(values):,} attributes; the limit is {limits.ATTRIBUTES:,}.")
    for name, value in values.items():
        check_name(f"An attribute's name in {what}", name)
        if isinstance(value, str):
            check_text(f"{name!r} in {what}", value, blank=True)
        elif isinstance(value, float):
            if not math.isfinite(value):
                raise BadInputError(f"{name!r} in {what} is {value}; give null for a missing value.")
        elif isinstance(value, int):
            if int(value) not in _INTEGERS:
                raise BadInputError(f"{name!r} in {what} does not fit 64 bits; give it as a string.")
        elif value is not None:
            raise BadInputError(f"{name!r} in {what} is a {type(value).__name__}, not a number, string or boolean.")
    return dict(values)
