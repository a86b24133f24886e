"""The cortical learning algorithm (Samaritano's thesis, chapters 5 and 6) for streams of many channels."""

from .channels import Step, Value
from .cortex import Cortex, Observation
from .patterns import NameCell
from .rows import CortexRows, export_rows, import_rows
from .settings import Classifier, CortexSettings, HierarchySettings, RegionSettings, StreamInputError

__all__ = [
    "Classifier",
    "Cortex",
    "CortexRows",
    "CortexSettings",
    "HierarchySettings",
    "NameCell",
    "Observation",
    "RegionSettings",
    "Step",
    "StreamInputError",
    "Value",
    "export_rows",
    "import_rows",
]
