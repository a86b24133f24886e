"""The layers of a memory's graph, and what is read from them."""

from dataclasses import dataclass
from enum import Enum
from typing import Any


class Layer(Enum):
    """A part of the stored graph that makes one picture."""

    WORDS = "words"
    MINICOLUMNS = "minicolumns"
    EPISODES = "episodes"
    NAMES = "names"
    RECORDS = "records"
    STREAMS = "streams"
    GOALS = "goals"


@dataclass(frozen=True, slots=True)
class Node:
    """A stored node. Its `id` is its label and its key, as in `Word:7`."""

    id: str
    label: str
    name: str
    properties: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Edge:
    """A stored link between the ids of two nodes."""

    source: str
    target: str
    type: str
    weight: float
    properties: dict[str, Any]


@dataclass(frozen=True)
class Subgraph:
    """Some nodes of a layer, and the edges between them."""

    nodes: list[Node]
    edges: list[Edge]
    truncated: bool = False
    """Whether a limit left out nodes or edges that were asked for."""
    pending: int = 0
    """The stored items that are not woven yet, and so are not linked."""
