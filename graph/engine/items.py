"""Storing, revising and forgetting items that have ids: the rules that sentences and records share."""

import secrets
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count
from typing import Any

from .. import limits
from ..errors import ConflictError, NotFoundError, TooLargeError, UnavailableError
from .catalog import Entry, Mask
from .gateway import Gateway
from .kind import Kind
from .pending_commit import PendingCommit

_TRIES = 20


def characters_of(rows: Iterable[Iterable[Any]]) -> int:
    return sum(len(value) for row in rows for value in row if isinstance(value, str | bytes))


def share_of_call(what: str, rows: Sequence[Iterable[Any]]) -> float:
    """Return the part of the limit on one call that rows take up, or refuse them."""
    size = characters_of(rows)
    if size > limits.CALL_CHARACTERS:
        limit = f"the limit for one call is {limits.CALL_CHARACTERS:,}"
        raise TooLargeError(f"The {what} come to {size:,} characters, with their other fields; {limit}.")
    return max(size / limits.CALL_CHARACTERS, len(rows) / limits.CALL_ITEMS)


def new_ids() -> Iterator[str]:
    """Return ids for one call. They rise with time, which keeps the writes to their index together."""
    prefix = f"{time.time_ns() // 1_000_000:011x}{secrets.token_hex(5)}"
    return (f"{prefix}{number:04x}" for number in count())


def add_items(
    pending: PendingCommit,
    kind: Kind[Any, Any],
    rows: Sequence[Entry],
    content: Callable[[Entry], Hashable],
    outdated: Sequence[Any] = (),
) -> list[Entry]:
    """Give rows their serial, place and, where it is empty, id, and store them. Return what each is stored as.

    A row whose id is taken is not stored again if its content is the same, and is a conflict if it is not.
    The `outdated` items are killed, and each leaves its place to the row that has its id.
    """
    given: Sequence[Any] = rows
    places = {row.id: row.place for row in outdated}
    taken = {row.id: row for row in pending.live(kind, "id", {row.id for row in given if row.id} - places.keys())}
    serial = pending.tally(kind).stored
    ids = new_ids()
    stored, added = [], []
    for row in given:
        if (kept := taken.get(row.id)) is None:
            serial += 1
            kept = row._replace(serial=serial, place=places.get(row.id, serial), id=row.id or next(ids))
            taken[kept.id] = kept
            added.append(kept)
        elif content(kept) != content(row):
            raise ConflictError(f"The id {row.id!r} is already used for other content.")
        stored.append(kept)
    pending.kill(kind, [row.serial for row in outdated])
    pending.add(kind, added)
    return stored


def revise_item(pending: PendingCommit, kind: Kind[Any, Any], item_id: str, revise: Callable[[Entry], Entry]) -> Entry:
    """Kill an item and store its revision under a new serial, with the same id and place."""
    found = pending.live(kind, "id", [item_id])
    if not found:
        raise NotFoundError(f"None of the {kind.name} in this memory has the id {item_id!r}.")
    revised: Any = revise(found[0])
    if revised != found[0]:
        revised = revised._replace(serial=pending.tally(kind).stored + 1)
        pending.kill(kind, [found[0].serial])
        pending.add(kind, [revised])
    return revised


def forget_ids(gateway: Gateway, kind: Kind[Any, Any], ids: Sequence[str]) -> int:
    """Kill the items that have these distinct ids, without loading the memory. Return how many there were."""

    def plan(pending: PendingCommit) -> int:
        serials = [row.serial for row in pending.live(kind, "id", ids)]
        pending.kill(kind, serials)
        return len(serials)

    return gateway.write(plan, len(ids) / limits.CALL_ITEMS)


def forget_selected(gateway: Gateway, kind: Kind[Any, Any], select: Callable[[Any], Mask]) -> int:
    """Kill the items that `select` picks from the loaded memory, in one commit. Return how many there were."""

    def attempt() -> int | None:
        with gateway.snapshot(kind) as seen:
            serials = seen.view.serials(select(seen.view))

        def plan(pending: PendingCommit) -> int | None:
            killed = pending.killed_since(kind, seen.revision) if pending.memory.key == seen.key else None
            if killed is None or not killed.isdisjoint(serials):
                return None  # One of them has changed since it was picked.
            pending.kill(kind, serials)
            return len(serials)

        return gateway.write(plan) if serials else 0

    for _ in range(_TRIES):
        if (forgotten := attempt()) is not None:
            return forgotten
    raise UnavailableError(f"The chosen {kind.name} keep changing, so none was forgotten; try again.")
