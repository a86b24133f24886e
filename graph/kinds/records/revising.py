"""Writes that add records, or take the place of earlier ones."""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from operator import attrgetter

from ...engine.items import add_items, revise_item, share_of_call
from ...engine.pending_commit import PendingCommit
from .admitting import Admission
from .kind import RECORDS
from .tables import RecordRow
from .values import Values, check_stored, comparable, pack, unpack


def add_records(
    pending: PendingCommit, rows: Sequence[RecordRow], admission: Admission, replaced: str | None
) -> list[RecordRow]:
    """Store records. If a source is `replaced`, its other records go, and those that are given again stay."""
    held = [] if replaced is None else sorted(pending.live(RECORDS, "source", [replaced]), key=attrgetter("place"))
    admission.check(pending, map(unpack, held), len(rows) - len(held))
    if not held:
        return add_items(pending, RECORDS, rows, _content)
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
    return add_items(pending, RECORDS, rows, _content, outdated)


def change_record(pending: PendingCommit, record_id: str, changes: Values, admission: Admission) -> RecordRow:
    def revise(row: RecordRow) -> RecordRow:
        before = unpack(row)
        admission.check(pending, [{name: before.get(name) for name in changes}])
        values, arrays = pack(check_stored("The record", before | changes))
        revised = row._replace(values=values, arrays=arrays)
        share_of_call("record's values", [revised])
        return revised

    return revise_item(pending, RECORDS, record_id, revise)


def _content(row: RecordRow) -> Hashable:
    """Return what must be equal for a write to count as a repeat."""
    return row.source, frozenset((name, comparable(value)) for name, value in unpack(row).items())
