"""Proving that what is stored equals a recount."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from ..stores.backend import PAGE, Mode, Transaction
from ..stores.tables import Label, Link, Row, Table
from .edits import Edits
from .engine import Engine
from .kind import FoldedKind, Kind
from .system_tables import MEMORY, ROOT, WEAVE, Head, MemoryRow, settled_memory

LOST_UP_TO = "lostUpTo"
"""A folded kind's counter: the last serial that a repair found missing. Gaps up to it are no longer faults."""


def check_memory(engine: Engine, name: str) -> list[str]:
    """Return each way in which a memory's stored graph is wrong. Consolidation waits meanwhile; writers do not."""

    def check(tx: Transaction) -> list[str]:
        weave = tx.lock(WEAVE, ROOT, name)
        if weave is None:  # A first writer may now be waiting for this transaction, so nothing more is locked.
            lost = tx.get(MEMORY, ROOT, [name]) and not tx.get(WEAVE, ROOT, [name])
            return ["Weave: the memory's Weave node is missing."] if lost else []

        def settled() -> MemoryRow | None:
            # Without a snapshot it is read on another connection, so as not to keep the writers' lock.
            return tx.lock(MEMORY, ROOT, name) if backend.single_writer else settled_memory(backend, name)

        memory = settled()
        if memory is None or weave.key != memory.key:
            return ["Memory: the node that owns this data is missing."]
        return check_head(engine, Head(memory, weave), tx, settled)

    backend = engine.backend
    return backend.run(Mode.LONG, check)


def check_head(
    engine: Engine, head: Head, tx: Transaction, settled: Callable[[], MemoryRow | None] = lambda: None
) -> list[str]:
    """Check what is stored under a head's key. `settled` reads the memory's node again, if it has writers."""
    faults = [fault for kind in engine.kinds for fault in check_kind(tx, head, kind)]
    if not head.memory.backlog and engine.consolidator.pending(head):
        faults.append("Memory: it has items to consolidate, but is not marked so.")
    beyond = [(kind, tx.scan(kind.items, head.key, head.tally(kind.name).stored, PAGE)) for kind in engine.kinds]
    latest = Head(settled() or head.memory, head.weave)
    for kind, rows in beyond:
        if rows and rows[-1][0] > latest.tally(kind.name).stored:
            faults.append(f"{kind.items.name}: {rows[-1][0]} is stored, but is past the journal's last serial.")
    return faults


def check_kind(tx: Transaction, head: Head, kind: Kind[Any, Any]) -> list[str]:
    """Check one kind's items and graph. A graph that is being deleted for a rebuild is not recounted."""
    faults: list[str] = []
    try:
        faults += _check_items(tx, head, kind)
        faults += () if kind.name in head.clearing else kind.check(tx, head)
    except (LookupError, ValueError, TypeError, AttributeError):
        faults.append(f"{kind.items.name}: the stored {kind.name} cannot be recounted.")
    return faults


def orphaned(tx: Transaction) -> list[str]:
    """Name the memories that have a Weave node but have lost their Memory node, so that no list shows them."""
    names, after = [], ""
    while weaves := tx.scan(WEAVE, ROOT, after, PAGE):
        listed = {row.name for row in tx.get(MEMORY, ROOT, [row.name for row in weaves])}
        names += (row.name for row in weaves if row.name not in listed)
        after = weaves[-1].name
    return names


def _check_items(tx: Transaction, head: Head, kind: Kind[Any, Any]) -> Iterator[str]:
    """Compare the items and tombstones with the journal's tallies."""
    tally, mark = head.tally(kind.name), head.mark(kind.name)
    if isinstance(kind, FoldedKind):
        lost = mark.counters.get(LOST_UP_TO, 0)
        serials = [row[0] for page in tx.pages(kind.items, head.key, lost, tally.stored) for row in page]
        due = range(max(kind.trimmed(mark.woven), lost) + 1, tally.stored + 1)
        if len(serials) != len(due) or serials != list(due):
            yield f"{kind.items.name}: the {len(serials):,} stored are not the {len(due):,} that the journal counts."
        return
    dead = kind.dead(tx, head.key, up_to=tally.killed)
    ids: Counter[str] = Counter()
    stored = unerased = unreadable = 0
    for page in tx.pages(kind.items, head.key, last=tally.stored):
        stored += len(page)
        unerased += sum(row[0] in dead for row in page)
        try:
            kind.new_view().add([row for row in page if row[0] not in dead])
        except (ValueError, TypeError, AttributeError):
            unreadable = unreadable or page[0][0]
        if "id" in kind.items.indexed:
            ids.update(row.id for row in page if row[0] not in dead)
    name = kind.items.name
    if unreadable:
        yield f"{name}: one at or after {unreadable} cannot be loaded."
    if stored != tally.stored - mark.erased:
        yield f"{name}: {stored:,} are stored, but the journal counts {tally.stored - mark.erased:,}."
    if unerased != tally.killed - mark.erased:
        yield f"{name}: {unerased:,} are marked dead, but the journal counts {tally.killed - mark.erased:,}."
    if doubled := sum(count > 1 for count in ids.values()):
        yield f"{name}: {doubled:,} ids are used more than once."


def every(tx: Transaction, label: Label[Row], key: str) -> list[Row]:
    """Read all of a memory's nodes of a label."""
    return [row for page in tx.pages(label, key) for row in page]


def compare(table: Table[Any], stored: Iterable[Any], expected: Iterable[Any]) -> Iterator[str]:
    """Yield how stored rows differ from the expected ones."""
    rows, edits = list(stored), Edits()
    edits.replace(table, rows, expected)
    doubled = len(rows) - len({table.key_of(row) for row in rows})
    faults = {
        "missing": [table.key_of(row) for row in edits.created[table]],
        "different from the recount": [table.key_of(row) for row in edits.updated[table]],
        "left over": edits.deleted[table],
    }
    for fault, keys in faults.items():
        if keys:
            yield f"{table.name}: {len(keys):,} {fault}, the first at {keys[0]}."
    if doubled:
        yield f"{table.name}: {doubled:,} doubled."


def in_parts(links: Iterable[Row]) -> Iterator[list[Row]]:
    """Yield links a part at a time, never splitting those of one source."""
    part: list[Row] = []
    for _, leaving in groupby(sorted(links), itemgetter(0)):
        part += leaving
        if len(part) >= PAGE:
            yield part
            part = []
    yield part


def compare_links(tx: Transaction, link: Link[Any], key: str, parts: Iterable[list[Any]]) -> Iterator[str]:
    """Compare links part by part. A part holds all the links that should leave each of its sources."""
    total = 0
    for expected in parts:
        total += len(expected)
        stored = tx.find(link, key, "source", list({row[0] for row in expected}))
        yield from compare(link, stored, expected)
        if link.keyed and len(tx.get(link, key, [link.key_of(row) for row in stored])) != len(stored):
            yield f"{link.name}: some cannot be found by their key."
    if (count := tx.count(link, key)) != total:
        yield f"{link.name}: {count:,} are stored, but the recount has {total:,}."
