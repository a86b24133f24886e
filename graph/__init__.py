"""Memories: the Python API that every interface calls. Start with `connect`."""

from ..dynamics.classifying import AttributeKind
from ..dynamics.cortex import Classifier, NameCell
from ..dynamics.motivation import Goal, Pain, PainReport, ResourceReport, Saccade
from ..dynamics.pulsing import NeuronState, Novelty, Permeability, Pulse, Trace, WeightedWord
from .access import Caller
from .catalog import Page
from .errors import (
    BadInputError,
    ConflictError,
    ForbiddenError,
    NotFoundError,
    PulsememError,
    TooLargeError,
    UnauthenticatedError,
    UnavailableError,
)
from .keys import Key
from .layers.types import Edge, Layer, Node, Subgraph
from .listing import MemoryPage
from .memory import Memory, MemoryInfo
from .recall.types import Network, Recall
from .records.types import Attribute, Classification, Record, RecordInput, RecordMatch
from .sentences.types import Answer, Match, Sentence, SentenceFilter, SentenceInput, Source, TextFormat
from .settings import Preset, Settings
from .sources import Learned
from .store import Store, connect
from .streams.settings import StreamSettings
from .streams.types import ChannelScore, Convergence, Observation, ObservationPage, StepInput, Stream, StreamPage
from .transfer.lines import ExportFile

__all__ = [
    "Answer",
    "Attribute",
    "AttributeKind",
    "BadInputError",
    "Caller",
    "ChannelScore",
    "Classification",
    "Classifier",
    "ConflictError",
    "Convergence",
    "Edge",
    "ExportFile",
    "ForbiddenError",
    "Goal",
    "Key",
    "Layer",
    "Learned",
    "Match",
    "Memory",
    "MemoryInfo",
    "MemoryPage",
    "NameCell",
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
    "ResourceReport",
    "Saccade",
    "Sentence",
    "SentenceFilter",
    "SentenceInput",
    "Settings",
    "Source",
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
    "WeightedWord",
    "connect",
]
