"""Upgrading a store in place: first the shape of its tables, then each memory, and last the graph of sentences."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from ..engine.engine import Engine
from ..engine.system_tables import (
    FORMAT,
    FORMAT_VERSION,
    MEMORY,
    ROOT,
    WEAVE,
    FormatRow,
    Head,
    MemoryRow,
    WeaveRow,
    read_heads,
)
from ..errors import PulsememError, UnavailableError, describe_fault
from ..kinds.sentences.kind import SENTENCES
from ..stores.backend import Backend, Mode, ReadOnlyError, Transaction
from .memories import MEMORY_STEPS, MemoryStep, unwoven
from .neo4j import neo4j_steps
from .sqlite import sqlite_steps
from .steps import UPGRADE, Reporter, Step, run_phase
from .streams import upgrade_history

_log = logging.getLogger("pulsemem")

_PRESENT = FormatRow("pulsemem", FORMAT_VERSION)
_UPGRADING = FormatRow("upgrading from", 1)
"""Stands beside the present version from the first commit of an upgrade to its last."""


def open_format(backend: Backend) -> bool:
    """Check a store's format, and reshape the tables of an older one. Return whether `upgrade_memories` is due."""
    backend.prepare([FORMAT])
    found = backend.run(Mode.READ, lambda tx: tx.get(FORMAT, ROOT, [_PRESENT.name, _UPGRADING.name]))
    if found == [_PRESENT]:
        return False
    if any(row.version > FORMAT_VERSION for row in found):
        newest = max(row.version for row in found)
        raise UnavailableError(
            f"The store has format {newest}, and this pulsemem reads up to {FORMAT_VERSION}: upgrade pulsemem."
        )
    try:
        if not backend.run(Mode.WRITE, _begin):
            return False
    except ReadOnlyError as error:
        if not found:
            raise
        advice = "Open a copy that can be written to, or export it with the pulsemem that wrote it and import that."
        raise ReadOnlyError(f"The store has format 1, and cannot be upgraded. {error} {advice}") from error
    backend.make_private()
    backend.prepare([UPGRADE])
    run_phase(backend, "tables", sqlite_steps() if backend.dialect == "sql" else neo4j_steps(backend), Reporter())
    if backend.dialect == "sql":
        with suppress(UnavailableError):  # This only gives the dropped tables' space back to the disk.
            backend.execute("VACUUM")
    return True


def _begin(tx: Transaction) -> bool:
    """Mark a new store with the present format, or an older one as upgrading. Return whether it is upgrading."""
    found = tx.lock(FORMAT, ROOT, _PRESENT.name, default=_PRESENT)
    if found and found.version < FORMAT_VERSION:
        tx.update(FORMAT, ROOT, [_PRESENT])
        tx.create(FORMAT, ROOT, [_UPGRADING])
    return bool(tx.get(FORMAT, ROOT, [_UPGRADING.name]))


def upgrade_memories(engine: Engine) -> None:
    """Finish the upgrade that `open_format` began."""
    backend, report = engine.backend, Reporter()
    in_each = {"marking sentences to be woven": _unweave, **MEMORY_STEPS}
    run_phase(backend, "memories", [Step(doing, partial(_in_each, batch)) for doing, batch in in_each.items()], report)
    weave_again(engine, engine.consolidator.backlog())
    backend.run(Mode.WRITE, lambda tx: tx.delete(ROOT, {FORMAT: [_UPGRADING.name]}))
    backend.purge()
    _log.warning("The store has format %d now.", FORMAT_VERSION)


def _in_each(batch: MemoryStep, tx: Transaction, cursor: str) -> str | None:
    """Do one batch in one memory. The cursor is the batch's own, a line feed, and the name of the last memory done."""
    inner, _, done = cursor.partition("\n")
    nodes = [(row.name, row.key) for row in (*tx.scan(MEMORY, ROOT, done, 1), *tx.scan(WEAVE, ROOT, done, 1))]
    if not nodes:
        return None
    (name, key), following = min(nodes), None
    if head := read_heads(tx, [name]).get(name):
        after, following = batch(tx, head, inner)
        tx.update(WEAVE, ROOT, [after.weave])
    elif batch is upgrade_history:  # The memory has lost one of its two nodes. A repair learns from this history.
        _, following = batch(tx, Head(MemoryRow(name, key), WeaveRow(name, key)), inner)
    return f"\n{name}" if following is None else f"{following}\n{done}"


def _unweave(tx: Transaction, head: Head, cursor: str) -> tuple[Head, None]:
    tx.update(MEMORY, ROOT, [head.memory._replace(backlog=1)])
    return head.marked(SENTENCES.name, unwoven(head.mark(SENTENCES.name))), None


def weave_again(engine: Engine, names: Iterable[str]) -> None:
    """Weave memories' sentences. Where that fails they stay pending, so that the store opens and can be repaired."""
    report = Reporter()
    for name in names:
        _weave(engine, name, report)


def _weave(engine: Engine, name: str, report: Reporter) -> None:
    head = engine.loader.head(name)
    stored = head.tally(SENTENCES.name).stored if head else 0
    engine.segments.note_write(name, 0, stored)
    total = stored if head and head.settings.weave else 0
    while head and (woven := head.mark(SENTENCES.name).woven) < total and head.settings.weave:
        report(f"weaving {name!r}, {woven:,} of {total:,} sentences")
        fault, batches = None, head.weave.batches
        try:
            engine.consolidator.take_turn(name)
        except (PulsememError, LookupError, ValueError) as error:  # A missing encoder fails after the weaving.
            fault = error
        if (head := engine.loader.head(name)) and fault and head.weave.batches == batches:
            _log.error("Could not weave %r: %s", name, describe_fault(fault))
            return
