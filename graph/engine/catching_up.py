"""Preparing a read of the graph: weaving recent items, and making sure that no forgotten item is left in it."""

from typing import Any

from ..errors import ConflictError, UnavailableError
from ..stores.backend import ReadOnlyError, Transaction
from .engine import Engine
from .kind import Kind
from .system_tables import ROOT, WEAVE, Head

_TURNS = 3
"""A batch is tried this often, because another process can commit one first that stops before the last write."""


class DeletedError(Exception):
    """The memory was deleted or repaired after its head was read."""


def require_weaving(head: Head) -> None:
    if not head.settings.weave:
        raise ConflictError(
            f"The memory {head.memory.name!r} builds no graph. Switch weaving on with "
            "configureMemory(settings: {weave: true}), or in Python with memory.configure(weave=True)."
        )


def catch_up(engine: Engine, goal: Head, kind: Kind[Any, Any]) -> Head:
    """Consolidate up to one batch of the items that a head counts. Refuse if a forgotten one is then left."""
    tally, head = goal.tally(kind.name), goal
    for turn in range(_TURNS):
        mark = head.mark(kind.name)
        behind = max(tally.stored - mark.woven, tally.killed - mark.erased, kind.name in head.clearing)
        # Two processes that work on one long backlog would keep invalidating each other's batches.
        if behind <= 0 or ((turn or engine.has_worker) and behind > engine.consolidator.batch_items):
            break
        try:
            committed = engine.consolidator.advance(goal.memory.name, kind)
        except ReadOnlyError:
            break
        head = engine.loader.head(goal.memory.name)
        if head is None or (head.key, head.generation) != (goal.key, goal.generation):
            raise DeletedError
        if committed:
            break
    if kind.name in head.clearing:
        raise UnavailableError(f"The graph of {kind.name} is being rebuilt. Try again shortly, or call consolidate.")
    if (left := tally.killed - head.mark(kind.name).erased) > 0:
        raise UnavailableError(
            f"The graph still holds forgotten {kind.name} ({left:,} to erase). Try again shortly, or call consolidate."
        )
    return head


def lock_weave(tx: Transaction, head: Head) -> Head:
    """Keep batches from committing until a steady transaction ends, and return the head after the last batch."""
    weave = tx.lock(WEAVE, ROOT, head.memory.name)
    if weave is None or weave.key != head.key or (locked := Head(head.memory, weave)).generation != head.generation:
        raise DeletedError
    return locked
