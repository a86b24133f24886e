"""Records: finding similar ones and filling in their attributes (dissertation chapters 6 and 7)."""

from .basis import Plan, Question
from .evaluation import ClassScore, ConfidenceBand, Evaluation, Importance, evaluate
from .forms import Census, check_added, count_forms
from .network import Calibration, Snapshot
from .table import RecordTable, Routes
from .values import AttributeKind, Prediction, Record, RecordError, Scalar, ScoredValue, Value, Verdict

__all__ = [
    "AttributeKind",
    "Calibration",
    "Census",
    "ClassScore",
    "ConfidenceBand",
    "Evaluation",
    "Importance",
    "Plan",
    "Prediction",
    "Question",
    "Record",
    "RecordError",
    "RecordTable",
    "Routes",
    "Scalar",
    "ScoredValue",
    "Snapshot",
    "Value",
    "Verdict",
    "check_added",
    "count_forms",
    "evaluate",
]
