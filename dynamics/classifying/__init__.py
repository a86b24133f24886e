"""Records: finding similar ones and filling in their attributes (dissertation chapters 6 and 7)."""

from .table import RecordTable
from .values import AttributeKind, Prediction, Record, RecordError, ScoredValue, Value, Verdict

__all__ = ["AttributeKind", "Prediction", "Record", "RecordError", "RecordTable", "ScoredValue", "Value", "Verdict"]
