"""What goes into a record table and what comes out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

Scalar = str | int | float | bool | None
Value = Scalar | Sequence[float] | Sequence[Sequence[float]] | np.ndarray
"""A scalar, a vector or an image. None is a missing value."""
Record = Mapping[str, Value]

Embed = Callable[[str], np.ndarray]
"""Returns a vector for the meaning of a text."""

EVIDENCE = 10
"""Records named behind an answer."""
ALTERNATIVES = 5
"""Runners-up named beside a predicted value."""


class RecordError(ValueError):
    """A question that the stored records cannot answer. The message names the attribute and the cause."""


class AttributeKind(StrEnum):
    """How the values of an attribute are compared."""

    NUMBER = "NUMBER"
    CATEGORY = "CATEGORY"
    DATE = "DATE"
    TEXT = "TEXT"
    VECTOR = "VECTOR"
    IMAGE = "IMAGE"
    IGNORED = "IGNORED"


@dataclass(frozen=True)
class ScoredValue:
    value: Scalar
    score: float


@dataclass(frozen=True)
class Prediction:
    """One filled-in attribute. The alternatives are the runners-up, best first."""

    attribute: str
    value: Scalar
    confidence: float
    alternatives: list[ScoredValue]


@dataclass(frozen=True)
class Verdict:
    """The predictions for one record, and the (slot, similarity) of the records behind them, best first."""

    predictions: list[Prediction]
    evidence: list[tuple[int, float]]
    familiarity: float
    unseen: list[str]
    """The attributes whose given values are unlike any stored."""
