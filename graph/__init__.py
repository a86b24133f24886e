"""Memories: the Python API that every interface calls. Start with `connect`."""

from ..dynamics.classifying import AttributeKind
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
from .listing import MemoryPage
from .memory import Memory, MemoryInfo
from .records.types import Attribute, Classification, Record, RecordInput, RecordMatch
from .sentences.types import Answer, Match, Sentence, SentenceFilter, SentenceInput, Source, TextFormat
from .settings import Settings
from .store import Store, connect

__all__ = [
    "Answer",
    "Attribute",
    "AttributeKind",
    "BadInputError",
    "Caller",
    "Classification",
    "ConflictError",
    "ForbiddenError",
    "Key",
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
    "Source",
    "Store",
    "TextFormat",
    "TooLargeError",
    "UnauthenticatedError",
    "UnavailableError",
    "connect",
]
