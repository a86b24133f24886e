"""The cortical learning algorithm (Samaritano's thesis, chapters 5 and 6) for streams of many channels."""

from .channels import MAX_CHANNELS, MAX_LABELS, Channels, Kind, Step, Value
from .cortex import Cortex, Observation
from .patterns import NameCell
from .rows import CortexRows, export_rows, import_rows
from .settings import Classifier, CortexSettings, HierarchySettings, RegionSettings, StreamInputError, StreamLimitError

__all__ = [
    "MAX_CHANNELS",
    "MAX_LABELS",
    "Channels",
    "Classifier",
    "Cortex",
    "CortexRows",
    "CortexSettings",
    "HierarchySettings",
    "Kind",
    "NameCell",
    "Observation",
    "RegionSettings",
    "Step",
    "StreamInputError",
    "StreamLimitError",
    "Value",
    "export_rows",
    "import_rows",
]
