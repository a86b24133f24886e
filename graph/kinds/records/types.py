"""Records, as callers give and get them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ....dynamics.classifying import AttributeKind, Prediction, Scalar
from ...validation import check_count
from .tables import RecordRow
from .values import unpack


@dataclass(frozen=True)
class RecordInput:
    """A record to store: attribute -> number, string, boolean, None, vector or image. With `id`, safe to repeat."""

    values: Mapping[str, Any]
    id: str | None = None


def _values_of(record: "Record") -> dict[str, Any]:
    values = unpack(vars(record)["_row"])
    return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in values.items()}


@dataclass(frozen=True, init=False)
class Record:
    """A stored record. Its values are unpacked when first read, with vectors and images as lists."""

    id: str
    values: dict[str, Any] = cached_property(_values_of)  # pyright: ignore[reportAssignmentType]  # noqa: RUF009
    source: str | None

    def __init__(self, row: RecordRow) -> None:
        vars(self).update(id=row.id, source=row.source, _row=row)


@dataclass(frozen=True, slots=True)
class Attribute:
    """An attribute that stored records hold."""

    name: str
    kind: AttributeKind


@dataclass(frozen=True, slots=True)
class ValueCount:
    """A value of an attribute, and how many stored records have it."""

    value: Scalar
    count: int


@dataclass(frozen=True, slots=True)
class UnseenValue:
    """A given value that is unlike any stored for its attribute. A vector or an image is shown as None."""

    attribute: str
    value: Scalar


@dataclass(frozen=True, slots=True)
class RecordMatch:
    """A stored record, and its similarity from 0 to 1."""

    record: Record
    similarity: float


@dataclass(frozen=True, slots=True)
class Classification:
    """One prediction for each attribute asked for, in the order asked.

    `familiarity` is 1 for a record like the stored ones, and falls towards 0 for one that is not. Confidences follow.
    """

    predictions: list[Prediction]
    familiarity: float
    unseen: list[UnseenValue]
    _evidence: list[tuple[RecordRow, float]] = field(repr=False)

    @property
    def unfamiliar(self) -> bool:
        """Whether the record is too unlike the stored ones for its predictions to be trusted."""
        return self.familiarity < 0.5

    def evidence(self, limit: int = 3) -> list[RecordMatch]:
        """Return the stored records behind the predictions, most similar first. Ten are kept."""
        rows = self._evidence[: check_count("limit", limit)]
        return [RecordMatch(Record(row), similarity) for row, similarity in rows]
