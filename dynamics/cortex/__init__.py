"""The cortical learning algorithm (Samaritano's thesis, chapters 5 and 6) for streams of many channels."""

from .channels import MAX_CHANNELS, MAX_LABELS, Channels, Kind, Step, Value, are_known_numbers
from .cortex import AlarmReason, Cortex, Observation
from .forecasts import Forecast
from .patterns import NameCell
from .rows import CortexRows, export_rows, import_rows
from .settings import Classifier, CortexSettings, HierarchySettings, RegionSettings, StreamInputError, StreamLimitError
from .timing import Skipped

__all__ = [
    "MAX_CHANNELS",
    "MAX_LABELS",
    "AlarmReason",
    "Channels",
    "Classifier",
    "Cortex",
    "CortexRows",
    "CortexSettings",
    "Forecast",
    "HierarchySettings",
    "Kind",
    "NameCell",
    "Observation",
    "RegionSettings",
    "Skipped",
    "Step",
    "StreamInputError",
    "StreamLimitError",
    "Value",
    "are_known_numbers",
    "export_rows",
    "import_rows",
]
