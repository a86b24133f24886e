"""Starting a kind's graph afresh: the journal is made to count the items that are left, and they are woven again."""

import secrets
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

from ..stores.backend import Transaction
from ..stores.tables import Label
from .kind import Kind
from .pending_commit import PendingCommit
from .segments import delete_all_segments
from .system_tables import (
    CHANGE,
    ROOT,
    WEAVE,
    Head,
    Tally,
    Watermark,
    read_tallies,
    unpack_ranges,
    write_tallies,
)


class _IdRow(NamedTuple):
    serial: int
    id: str


@cache
def _ids(items: Label[Any]) -> Label[_IdRow]:
    return items.narrowed(_IdRow)


def start_rebuild(tx: Transaction, head: Head, kind: Kind[Any, Any]) -> tuple[Head, list[str]]:
    """Write a kind's tombstones again, and return the head that orders its rebuild, with a note of what is missing.

    The caller holds both of the memory's locks, and stores the head with `save_repair`.
    """
    key, tally = head.key, head.tally(kind.name)
    versions: defaultdict[str, list[int]] = defaultdict(list)
    for page in tx.pages(_ids(kind.items), key):
        for serial, item_id in page:
            versions[item_id].append(serial)
    present = {serial for serials in versions.values() for serial in serials}
    tombstones = [row for page in tx.pages(kind.tombstones, key) for row in page]
    # If a tombstone was deleted, the journal or a later version of the item still shows that it is dead.
    kills = [row.serials for row in tombstones]
    kills += (row.killed for page in tx.pages(CHANGE, key) for row in page if row.kind == kind.name)
    dead = {serial for ranges in kills for serial in unpack_ranges(ranges) if serial in present}
    dead.update(serial for serials in versions.values() for serial in serials[:-1])

    stored = max(tally.stored, max(present, default=0))
    erased = stored - len(present)
    tx.delete(key, {kind.tombstones: [row.number for row in tombstones]})
    tx.create(kind.tombstones, key, list(kind.new_tombstones(dead, erased)))
    counts = write_tallies(read_tallies(head.memory) | {kind.name: Tally(stored, erased + len(dead))})
    after = Head(head.memory._replace(counts=counts), head.weave).marked(kind.name, Watermark(0, erased, {}))

    missing = tally.live - after.tally(kind.name).live
    notes = [f"{missing:,} of the {tally.live:,} {kind.name} had been deleted from the store."] if missing > 0 else []
    if missing < 0:
        notes.append(f"{-missing:,} of the {kind.name} may have been forgotten, but cannot be told from the others.")
    return after.with_clearing(kind.name, True), notes


def save_repair(tx: Transaction, head: Head, pending: PendingCommit) -> Head:
    """Store a repaired head under a new revision, with the writes that are part of the repair.

    Every process then loads the memory again from its items. The caller holds both of the memory's locks.
    """
    pending.configure(pending.settings)
    weave = head.with_new_generation().weave
    tx.update(WEAVE, ROOT, [weave])
    delete_all_segments(tx, head.key)
    return Head(pending.save(tx, secrets.token_hex(12)), weave)
