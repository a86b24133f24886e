"""The nodes and links of sentences: LTM episodes, ANAKG words and LUMAKG cells."""

from typing import NamedTuple

from ...stores.tables import Label, Link, PairRow


class EpisodeRow(NamedTuple):
    """One stored version of a sentence. Neo4j Browser captions a node by its `name`, so that holds the text."""

    serial: int
    id: str
    place: int
    name: str
    source: str | None
    speaker: str | None
    time: str | None
    stored_at: str
    metadata: str | None
    key: str | None = None
    superseded: bool = False
    current: str | None = None
    """The key again, until it is superseded: an index of these finds a fact however long its history is."""
    lead: str | None = None
    """What came between the sentence before and this one in a document: white space, headings, a list's marker."""
    markup: str | None = None
    """Its Markdown, if that differs from the text."""
    headings: str | None = None
    """The headings above it, a line each, outermost first."""
    encoder: str | None = None
    """The fingerprint of the encoder that made the vector."""
    vector: bytes | None = None

    @property
    def heading(self) -> str | None:
        return self.headings and self.headings.rpartition("\n")[2]


class PlaceRow(NamedTuple):
    """As much of an episode as orders it within its source."""

    serial: int
    place: int
    source: str | None


class WordRow(NamedTuple):
    number: int
    name: str
    activations: int = 0
    starts: int = 0
    ends: int = 0


class CellRow(NamedTuple):
    """A cell's number is its word's, with its index in the low bits."""

    number: int
    name: str
    word: int
    index: int  # pyright: ignore[reportIncompatibleMethodOverride]
    activations: int = 0
    starts: int = 0
    ends: int = 0
    successors: int = 0
    """How many gap-1 synapses leave it."""


class AssociatesRow(NamedTuple):
    source: int
    target: int
    gaps: list[int]
    efficiency: float
    paths: bytes
    """Which cells of the two columns are joined by gap-1 synapses, so that a path is followed without reading a hub.

    Four bytes each: as lists, the thousands of a pair like "of the" would take a third of Neo4j's time for a batch.
    """


class PredictsRow(NamedTuple):
    source: int
    target: int
    gaps: list[int]
    efficiency: float


class HoldsRow(NamedTuple):
    source: int
    target: int
    position: int


EPISODE = Label("Episode", EpisodeRow, indexed=["id", "source", "current"])
PLACE = EPISODE.narrowed(PlaceRow)
WORD = Label("Word", WordRow, indexed=["name"])
CELL = Label("Cell", CellRow, indexed=["word"])
ASSOCIATES = Link("ASSOCIATES", AssociatesRow, WORD, WORD, keyed=True)
PREDICTS = Link("PREDICTS", PredictsRow, CELL, CELL, keyed=True)
IN_COLUMN = Link("IN_COLUMN", PairRow, CELL, WORD)
HOLDS = Link("HOLDS", HoldsRow, EPISODE, CELL)
NEXT = Link("NEXT", PairRow, EPISODE, EPISODE)
