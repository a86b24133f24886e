"""Running work on a memory's synapses: consolidate first, then use the subgraph, and the store only if it must."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from ...dynamics.pulsing import Mechanisms, Network
from ..engine import Engine
from ..errors import ConflictError, UnavailableError
from ..ledger import ROOT, WEAVE, Head
from ..sentences.kind import SENTENCES
from ..settings import Settings
from ..stores.backend import Mode, Transaction
from .subgraph import EmptyNetwork, NotLoadedError, StoredNetwork, Subgraph, Version

Result = TypeVar("Result")
Work = Callable[[Network, Mechanisms], Result]

_TURNS = 3
"""A turn is lost if another process commits first, and what that one committed may stop short of the last write."""

_SHARE_OF_BUDGET = 0.5
"""The cache never evicts the memory in use, so a subgraph that outgrows this much of the budget starts afresh."""


class _DeletedError(Exception):
    """The memory was deleted after its head was read."""


def on_synapses(engine: Engine, name: str, work: Work[Result]) -> tuple[Result, int]:
    """Return the work's result, and how many sentences are not woven yet. The work may be started more than once."""
    while (head := engine.loader.head(name)) is not None:
        if not head.settings.weave:
            raise ConflictError(
                f"The memory {name!r} builds no graph to recall from. Switch weaving on with "
                "configureMemory(settings: {weave: true}), or in Python with memory.configure(weave=True)."
            )
        with suppress(_DeletedError), engine.cache.use(head.key, "subgraph", Subgraph) as subgraph:
            if subgraph.nbytes > engine.cache.budget * _SHARE_OF_BUDGET:
                subgraph.clear()
            result = _run(engine, head, subgraph, work)
            return result, max(head.tally(SENTENCES.name).stored - subgraph.version.woven, 0)
        engine.cache.drop(head.key)
    return work(EmptyNetwork(), Settings().mechanisms), 0


def _consolidated(engine: Engine, goal: Head) -> Version:
    """Consolidate up to one batch of the sentences that a head counts. Refuse if a forgotten one is then left."""
    tally, version = goal.tally(SENTENCES.name), _version(goal)
    for turn in range(_TURNS):
        behind = max(tally.stored - version.woven, tally.killed - version.erased)
        # To race another process through a long backlog would only undo each other's batches.
        if behind <= 0 or ((turn or engine.has_worker) and behind > engine.consolidator.batch_items):
            break
        committed = engine.consolidator.advance(goal.memory.name, SENTENCES)
        head = engine.loader.head(goal.memory.name)
        if head is None or head.key != goal.key:
            raise _DeletedError
        version = _version(head)
        if committed:
            break
    if (left := tally.killed - version.erased) > 0:
        raise UnavailableError(
            f"The graph still holds forgotten sentences ({left:,} to erase). Try again shortly, or call consolidate."
        )
    return version


def _run(engine: Engine, head: Head, subgraph: Subgraph, work: Work[Result]) -> Result:
    needed = _consolidated(engine, head)
    if subgraph.version.woven >= needed.woven and subgraph.version.erased >= needed.erased:
        with suppress(NotLoadedError):
            return work(StoredNetwork(subgraph, head.key), head.settings.mechanisms)
    return engine.backend.run(Mode.STEADY, partial(_load, head, subgraph, work))


def _load(head: Head, subgraph: Subgraph, work: Work[Result], tx: Transaction) -> Result:
    """Do the work while no batch can commit, so that all it reads is of one version."""
    weave = tx.lock(WEAVE, ROOT, head.memory.name)
    if weave is None or weave.key != head.key:
        raise _DeletedError
    subgraph.follow(tx, head.key, _version(Head(head.memory, weave)))
    return work(StoredNetwork(subgraph, head.key, tx), head.settings.mechanisms)


def _version(head: Head) -> Version:
    mark = head.mark(SENTENCES.name)
    return Version(mark.woven, mark.erased)
