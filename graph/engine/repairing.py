"""Repairing a memory whose nodes were changed from outside, for instance in Neo4j Browser."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

from ..errors import DamagedError, NotFoundError
from ..stores.backend import PAGE, Mode, ReadOnlyError, Transaction
from .checking import check_kind, check_memory
from .edits import Edits
from .engine import Engine, Progress
from .kind import Batch, FoldedKind, Kind
from .pending_commit import PendingCommit
from .rebuilding import save_repair, start_rebuild
from .system_tables import (
    CHANGE,
    MEMORY,
    ROOT,
    WEAVE,
    Head,
    MemoryRow,
    Tally,
    Watermark,
    WeaveRow,
    settled_memory,
    write_tallies,
)

Mend = Callable[[Batch, PendingCommit], list[str]]
"""Plans the repair of a folded kind under both of the memory's locks, and returns notes of what is lost."""

Salvage = Callable[[Transaction, Head], Mend]
"""Finds what is damaged in a folded kind, while writers go on. Its graph is primary data, so it cannot be rebuilt."""


@dataclass(frozen=True)
class Repaired:
    """What a repair found and did. All of the lists are empty for a sound memory."""

    found: list[str]
    """The faults that it found."""
    missing: list[str]
    """What was lost, and could not be rebuilt."""
    left: list[str]
    """The faults that remain, such as an item whose own properties were edited and cannot be read."""


def repair_memory(
    engine: Engine, name: str, salvagers: Mapping[Kind[Any, Any], Salvage], progress: Progress | None
) -> Repaired:
    """Mend a memory in one commit, and then consolidate it. Any process completes the latter if it is interrupted."""
    backend = engine.backend

    def diagnose(tx: Transaction) -> tuple[str, list[Kind[Any, Any]], dict[Kind[Any, Any], Mend]]:
        weave = tx.lock(WEAVE, ROOT, name)
        memory = tx.lock(MEMORY, ROOT, name) if backend.single_writer else settled_memory(backend, name)
        head = _completed(engine, tx, name, memory, weave)
        damaged = [
            kind
            for kind in engine.kinds
            if kind not in salvagers and (check_kind(tx, head, kind) or _has_uncounted_items(tx, head, kind))
        ]
        return head.key, damaged, {kind: salvage(tx, head) for kind, salvage in salvagers.items()}

    def mend(tx: Transaction) -> None:
        weave, memory = tx.lock(WEAVE, ROOT, name), tx.lock(MEMORY, ROOT, name)
        head, edits = _completed(engine, tx, name, memory, weave), Edits()
        if head.key != key:
            raise NotFoundError(f"The memory {name!r} was deleted while it was being repaired.")
        if weave is None:
            tx.create(WEAVE, ROOT, [head.weave])
        if memory is None:
            tx.create(MEMORY, ROOT, [head.memory])
            missing.append("The memory's settings were lost, and are now the defaults.")
        for kind in damaged:
            head, notes = start_rebuild(tx, head, kind)
            missing.extend(notes)
        pending = PendingCommit(tx, head.memory)
        for kind, plan in mends.items():
            woven, erased, counters = head.mark(kind.name)
            missing.extend(plan(Batch(tx, key, head.settings, woven, PAGE, counters, edits), pending))
            head = head.marked(kind.name, Watermark(woven, erased, counters))
        save_repair(tx, head, pending)
        edits.apply(tx, key)

    def outdate_caches(tx: Transaction) -> None:
        if (weave := tx.lock(WEAVE, ROOT, name)) and (memory := tx.lock(MEMORY, ROOT, name)):
            save_repair(tx, Head(memory, weave), PendingCommit(tx, memory))

    missing: list[str] = []
    found = check_memory(engine, name)
    if (seen := engine.loader.head(name)) is not None:
        with suppress(ReadOnlyError):  # An edit from outside need not be a fault, but a segment would hide it.
            engine.segments.delete_all(seen)
            if not found:
                backend.run(Mode.WRITE, outdate_caches)
                engine.segments.save_all(name)
    elif not found:
        raise _no_memory(name)
    if not found:
        return Repaired([], [], [])
    key, damaged, mends = backend.run(Mode.LONG, diagnose)
    backend.run(Mode.WRITE, mend)
    left = []
    try:
        engine.consolidate(name, progress=progress)
    except DamagedError as error:
        left.append(str(error))
    return Repaired(found, list(dict.fromkeys(missing)), left + check_memory(engine, name))


def _has_uncounted_items(tx: Transaction, head: Head, kind: Kind[Any, Any]) -> bool:
    """Whether items lie past the journal's last serial. The journal is read last, since writers go on."""
    rows = tx.scan(kind.items, head.key, head.tally(kind.name).stored, PAGE)
    (memory,) = tx.get(MEMORY, ROOT, [head.memory.name]) or [head.memory]
    return bool(rows) and rows[-1][0] > Head(memory, head.weave).tally(kind.name).stored


def _no_memory(name: str) -> NotFoundError:
    return NotFoundError(f"There is no memory called {name!r}.")


def _completed(engine: Engine, tx: Transaction, name: str, memory: MemoryRow | None, weave: WeaveRow | None) -> Head:
    """Return a memory's head. If one of its two nodes is missing, work that one out from the items."""
    if memory and weave:
        return Head(memory, weave)
    if memory:
        head = Head(memory, WeaveRow(name, memory.key))
        for kind in engine.kinds:
            head = head.marked(kind.name, _inferred_mark(tx, head, kind))
        return head
    if weave is None:
        raise _no_memory(name)
    head = Head(MemoryRow(name, weave.key), weave)
    changes = list(chain.from_iterable(tx.pages(CHANGE, head.key)))
    tallies = {}
    for kind in engine.kinds:
        woven, erased, _ = head.mark(kind.name)
        serials = [page[-1][0] for page in tx.pages(kind.items, head.key, woven)]
        serials += (row.added[-1] for row in changes if row.kind == kind.name and row.added)
        tallies[kind.name] = Tally(max([woven, *serials]), erased + _unerased(tx, head, kind))
    revision = max((row.revision for row in changes), default=1)
    return Head(head.memory._replace(revision=revision, counts=write_tallies(tallies), backlog=1), weave)


def _inferred_mark(tx: Transaction, head: Head, kind: Kind[Any, Any]) -> Watermark:
    stored, killed = head.tally(kind.name)
    if not isinstance(kind, FoldedKind):
        return Watermark(0, killed - _unerased(tx, head, kind), {})
    trimmed = next((row[0] - 1 for row in tx.scan(kind.items, head.key, 0, 1)), stored)
    return Watermark(min(trimmed + kind.kept, stored) if trimmed else 0, 0, {})


def _unerased(tx: Transaction, head: Head, kind: Kind[Any, Any]) -> int:
    return len(tx.get(kind.items, head.key, list(kind.dead(tx, head.key, None))))
