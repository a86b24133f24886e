"""The nodes and links of sentences: LTM episodes, ANAKG words and LUMAKG cells, and names."""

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
    activations: int
    starts: int
    ends: int
    parts: int
    """Each set bit stands for one `WordAxon` node, which holds counts that no longer fitted `axon`."""
    axon: bytes
    """The latest of the packed `GapCounts` that leave it."""
    column: bytes
    """Its cells' activations and successors again, so that placing a sentence need not read every cell."""


class CellRow(NamedTuple):
    """A cell's number is its word's, with its index in the low bits. `parts` and `axon` are like a word's."""

    number: int
    name: str
    activations: int
    starts: int
    ends: int
    parts: int
    axon: bytes
    index: int  # pyright: ignore[reportIncompatibleMethodOverride]
    successors: int
    """How many gap-1 synapses leave it."""


class AxonPartRow(NamedTuple):
    """Packed `GapCounts` that leave one neuron. The number is the neuron's, with a bit's position in the low bits."""

    number: int
    synapses: bytes


class AssociatesRow(NamedTuple):
    """The synapse from a word to one that directly followed it. Its later gaps are in the source's axon."""

    source: int
    target: int
    gaps: list[int]
    """One count: that of gap 1."""
    efficiency: float
    """That of gap 1, for readers."""
    paths: bytes
    """Which cells of the two columns are joined by gap-1 synapses, so that placing a sentence reads no cell's axon.

    Four bytes each: as lists, the thousands of a pair like "of the" would take a third of Neo4j's time for a batch.
    """


class HoldsRow(NamedTuple):
    source: int
    target: int
    position: int


class NameRow(NamedTuple):
    """A proper name. Its number is a hash of the key by which questions know it."""

    number: int
    name: str
    """Its commonest spelling."""
    sentences: int
    """How many episodes write it, or have it as their document's title."""
    spellings: list[str]
    counts: list[int]
    """Those of the spellings, so that a forgotten sentence takes its own away."""


class TopicRow(NamedTuple):
    """The episodes that may replace one another. Its number is a hash of what they talk about."""

    number: int
    episodes: bytes


EPISODE = Label("Episode", EpisodeRow, indexed=["id", "source", "current"])
PLACE = EPISODE.narrowed(PlaceRow)
WORD = Label("Word", WordRow, indexed=["name"])
CELL = Label("Cell", CellRow)
WORD_AXON = Label("WordAxon", AxonPartRow)
CELL_AXON = Label("CellAxon", AxonPartRow)
ASSOCIATES = Link("ASSOCIATES", AssociatesRow, WORD, WORD, keyed=True)
PREDICTS = Link("PREDICTS", PairRow, CELL, CELL, packed=True)
IN_COLUMN = Link("IN_COLUMN", PairRow, CELL, WORD)
HOLDS = Link("HOLDS", HoldsRow, EPISODE, CELL, packed=True)
NEXT = Link("NEXT", PairRow, EPISODE, EPISODE)
NAME = Label("Name", NameRow)
TOPIC = Label("Topic", TopicRow)
ABOUT = Link("ABOUT", PairRow, EPISODE, NAME, by_target=True)
MENTIONS = Link("MENTIONS", PairRow, EPISODE, NAME, by_target=True)
REPLACES = Link("REPLACES", PairRow, EPISODE, EPISODE)

GRAPH = [
    *(WORD, CELL, WORD_AXON, CELL_AXON, NAME, TOPIC),
    *(ASSOCIATES, PREDICTS, IN_COLUMN, HOLDS, NEXT, ABOUT, MENTIONS, REPLACES),
]
"""The tables that weaving fills."""
