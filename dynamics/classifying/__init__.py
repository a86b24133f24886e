"""Records: finding similar ones and filling in their attributes (dissertation chapters 6 and 7)."""

from .network import Calibration, Snapshot
from .table import RecordTable
from .values import AttributeKind, Prediction, Preset, Record, RecordError, Scalar, ScoredValue, Value, Verdict

__all__ = [
    "AttributeKind",
    "Calibration",
    "Prediction",
    "Preset",
    "Record",
    "RecordError",
    "RecordTable",
    "Scalar",
    "ScoredValue",
    "Snapshot",
    "Value",
    "Verdict",
]
