"""Memories: the Python API that every interface calls. Start with `connect`."""

from ..dynamics.classifying import AttributeKind, ClassScore, ConfidenceBand, Evaluation, Importance
from ..dynamics.cortex import Classifier, NameCell
from ..dynamics.motivation import Goal, Pain, PainReport, ResourceReport, Saccade
from ..dynamics.pulsing import NeuronState, Novelty, Permeability, Pulse, Trace, WeightedWord
from .access.caller import Caller
from .access.keys import Key
from .engine.catalog import Page
from .engine.repairing import Repaired
from .errors import (
    BadInputError,
    ConflictError,
    DamagedError,
    ForbiddenError,
    NotFoundError,
    PulsememError,
    TooLargeError,
    UnauthenticatedError,
    UnavailableError,
)
from .kinds.records.types import Attribute, Classification, Record, RecordInput, RecordMatch, UnseenValue, ValueCount
from .kinds.sentences.names.types import Connection, Fact, NameCount, NameInfo
from .kinds.sentences.recall.types import Network, Recall
from .kinds.sentences.types import Answer, ChainLink, Match, Sentence, SentenceFilter, SentenceInput, Source, TextFormat
from .kinds.sources import Learned, SourceState
from .kinds.streams.settings import StreamSettings
from .kinds.streams.types import (
    Alarm,
    AlarmPage,
    AlarmReason,
    ChannelScore,
    Convergence,
    Forecast,
    Mark,
    Observation,
    ObservationPage,
    Skipped,
    StepInput,
    Stream,
    StreamPage,
)
from .layers.types import Edge, Layer, Node, Subgraph
from .listing import MemoryPage
from .memory import Memory, MemoryInfo
from .settings import Preset, Settings
from .store import Store, connect
from .transfer.foreign import ForeignFile
from .transfer.lines import ExportFile

__all__ = [
    "Alarm",
    "AlarmPage",
    "AlarmReason",
    "Answer",
    "Attribute",
    "AttributeKind",
    "BadInputError",
    "Caller",
    "ChainLink",
    "ChannelScore",
    "ClassScore",
    "Classification",
    "Classifier",
    "ConfidenceBand",
    "ConflictError",
    "Connection",
    "Convergence",
    "DamagedError",
    "Edge",
    "Evaluation",
    "ExportFile",
    "Fact",
    "ForbiddenError",
    "Forecast",
    "ForeignFile",
    "Goal",
    "Importance",
    "Key",
    "Layer",
    "Learned",
    "Mark",
    "Match",
    "Memory",
    "MemoryInfo",
    "MemoryPage",
    "NameCell",
    "NameCount",
    "NameInfo",
    "Network",
    "NeuronState",
    "Node",
    "NotFoundError",
    "Novelty",
    "Observation",
    "ObservationPage",
    "Page",
    "Pain",
    "PainReport",
    "Permeability",
    "Preset",
    "Pulse",
    "PulsememError",
    "Recall",
    "Record",
    "RecordInput",
    "RecordMatch",
    "Repaired",
    "ResourceReport",
    "Saccade",
    "Sentence",
    "SentenceFilter",
    "SentenceInput",
    "Settings",
    "Skipped",
    "Source",
    "SourceState",
    "StepInput",
    "Store",
    "Stream",
    "StreamPage",
    "StreamSettings",
    "Subgraph",
    "TextFormat",
    "TooLargeError",
    "Trace",
    "UnauthenticatedError",
    "UnavailableError",
    "UnseenValue",
    "ValueCount",
    "WeightedWord",
    "connect",
]
