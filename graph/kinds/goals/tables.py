"""The nodes and links of goals: the motivated agent's associative memory (dissertation 2.4)."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from zlib import crc32

import orjson

from ....dynamics.motivation import Event, Motivation, MotivationRows, Outcome, PainReport, ResourceReport
from ...stores.tables import Label, Link, Table

_EVENTS = {event.__name__: event for event in (Outcome, PainReport, ResourceReport)}


class EventRow(NamedTuple):
    """An outcome or a report."""

    serial: int
    id: str | None
    name: str
    """The name of the event's class."""
    content: str
    """JSON: its fields."""

    @classmethod
    def of(cls, event: Event, event_id: str | None) -> "EventRow":
        # Adding 0.0 gives each number one form, with no negative zero, which a store need not keep.
        fields = {name: v if isinstance(v, str | None) else float(v) + 0.0 for name, v in event._asdict().items()}
        return cls(0, event_id, type(event).__name__, orjson.dumps(fields).decode())

    def event(self) -> Event:
        return _EVENTS[self.name](**orjson.loads(self.content))


class PainRow(NamedTuple):
    name: str
    level: float | None


class ActionRow(NamedTuple):
    name: str


class ConceptRow(NamedTuple):
    """A concept. It has an `amount` if it was reported as a resource."""

    name: str
    amount: float | None
    most: float | None
    desired: float | None
    pain: str | None


class TriesRow(NamedTuple):
    """The dissertation's wPA, with the weight, expected relief and tries of the action's goal on each concept."""

    source: str
    target: str
    weight: float
    concepts: list[str]
    weights: list[float]
    reliefs: list[float]
    tries: list[int]


class ActsOnRow(NamedTuple):
    """The dissertation's wAC."""

    source: str
    target: str
    weight: float


EVENT = Label("GoalEvent", EventRow, indexed=["id"])
PAIN = Label("Pain", PainRow)
ACTION = Label("Action", ActionRow)
CONCEPT = Label("Concept", ConceptRow)
TRIES = Link("TRIES", TriesRow, PAIN, ACTION, keyed=True)
ACTS_ON = Link("ACTS_ON", ActsOnRow, ACTION, CONCEPT, keyed=True)

Graph = Mapping[Table[Any], list[Any]]

FIELDS: dict[Table[Any], tuple[str, ...]] = {
    PAIN: PainRow._fields,
    ACTION: ActionRow._fields,
    CONCEPT: ConceptRow._fields,
    TRIES: ("pain", "action", *TriesRow._fields[2:]),
    ACTS_ON: ("action", "concept", "weight"),
}
"""What `MotivationRows` calls each table's columns, in the order of its parts."""


def graph_of(motivation: Motivation) -> Graph:
    parts = zip(FIELDS.items(), motivation.export_rows(), strict=True)
    return {table: [table.row(*map(row.get, fields)) for row in rows] for (table, fields), rows in parts}


def motivation_of(graph: Graph) -> Motivation:
    parts = (
        [{name: value for name, value in zip(fields, row, strict=True) if value is not None} for row in graph[table]]
        for table, fields in FIELDS.items()
    )
    return Motivation.import_rows(MotivationRows(*parts))


def checksum(rows: Iterable[tuple[Any, ...]]) -> int:
    """A sum over rows, so that a batch can keep a table's up to date from the rows that it changes."""
    return sum(crc32(orjson.dumps(tuple(row))) for row in rows)
