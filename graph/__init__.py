"""Memories: the Python API that every interface calls. Start with `connect`."""

from ..dynamics.classifying import AttributeKind
from .catalog import Page
from .errors import BadInputError, ConflictError, NotFoundError, PulsememError, TooLargeError, UnavailableError
from .memory import Memory, MemoryInfo
from .records.types import Attribute, Classification, Record, RecordInput, RecordMatch
from .sentences.types import Answer, Match, Sentence, SentenceFilter, SentenceInput
from .settings import Settings
from .store import MemoryPage, Store, connect

__all__ = [
    "Answer",
    "Attribute",
    "AttributeKind",
    "BadInputError",
    "Classification",
    "ConflictError",
    "Match",
    "Memory",
    "MemoryInfo",
    "MemoryPage",
    "NotFoundError",
    "Page",
    "PulsememError",
    "Record",
    "RecordInput",
    "RecordMatch",
    "Sentence",
    "SentenceFilter",
    "SentenceInput",
    "Settings",
    "Store",
    "TooLargeError",
    "UnavailableError",
    "connect",
]
