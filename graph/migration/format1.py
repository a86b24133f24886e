"""What format 1 stored, where that differs from the present format."""

from collections.abc import Iterator
from typing import Any

from ..memory import KINDS
from ..stores.tables import Table

WOVEN_LABELS = ("Cell", "Word")
WOVEN_LINKS = ("ASSOCIATES", "PREDICTS", "IN_COLUMN", "HOLDS", "NEXT")
"""The graph of sentences. It follows from the episodes, so it is dropped and woven again."""

RENAMED_COLUMNS = (("Memory", "tallies", "counts"), ("Weave", "marks", "watermarks"))
RENAMED_LABELS = (("Retired", "RetiredKey"), ("PendingImport", "ImportLease"))
"""Every read and write of format 1 needs one of these names, so a process that was left running fails harmlessly."""

_LAST_COLUMNS = {
    "Episode": "vector",
    "Record": "arrays",
    "Attribute": "wide",
    "Value": "records",
    "HAS_VALUE": "target",
    "NEIGHBOUR": "target",
    "DEFINES": "target",
    "StreamNotice": "urgent",
    "Stream": "first_held",
    "StreamFeed": "content",
    "StreamReceipt": "last",
    "StreamHistory": "observations",
    "StreamAlarms": "observations",
    "Checkpoint": "state",
    "NameCell": "label",
    "StreamCell": "lead",
    "Region": "purpose",
    "Channel": "state",
    "NAMES": "target",
    "HEBBIAN": "counts",
    "IN_REGION": "target",
    "HEARS": "target",
    "IN_STREAM": "target",
    "GoalEvent": "content",
    "Pain": "level",
    "Action": "name",
    "Concept": "pain",
    "TRIES": "weights",
    "ACTS_ON": "weight",
}
"""The last column of each table that is kept. The present format only adds columns after it."""


def added_columns() -> Iterator[tuple[Table[Any], dict[str, Any]]]:
    """Yield each table that has gained columns, with the value that a row of format 1 gets for each."""
    for table in (table for kind in KINDS for table in kind.tables if table.name in _LAST_COLUMNS):
        names, defaults = list(table.columns), table.row._field_defaults
        if added := names[names.index(_LAST_COLUMNS[table.name]) + 1 :]:
            yield table, {name: defaults[name] if name in defaults else table.columns[name]() for name in added}
