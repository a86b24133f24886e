"""Writes that add records, or take the place of earlier ones."""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from operator import attrgetter

import orjson

from ..items import add_items
from ..journal import Draft
from ..validation import comparable
from .kind import RECORDS
from .tables import RecordRow


def add_records(draft: Draft, rows: Sequence[RecordRow], replaced: str | None) -> list[RecordRow]:
    """Store records, as all that a source holds if one is `replaced`. One that it held already stays as it is."""
    held = [] if replaced is None else sorted(draft.live(RECORDS, "source", [replaced]), key=attrgetter("place"))
    if not held:
        return add_items(draft, RECORDS, rows, _content)
    named = {row.id for row in rows}
    unclaimed: defaultdict[Hashable, deque[str]] = defaultdict(deque)
    for row in held:
        if row.id not in named:
            unclaimed[_content(row)].append(row.id)
    rows = [
        row._replace(id=same.popleft()) if not row.id and (same := unclaimed.get(_content(row))) else row
        for row in rows
    ]
    wanted = {row.id: row for row in rows}
    outdated = [
        row for row in held if row.id not in wanted or (row.id in named and _content(wanted[row.id]) != _content(row))
    ]
    return add_items(draft, RECORDS, rows, _content, outdated)


def _content(row: RecordRow) -> Hashable:
    """What must be the same for a write to be a repeat."""
    return row.source, comparable(orjson.loads(row.values))
