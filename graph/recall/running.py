"""Running work on a memory's synapses: consolidate first, then use the subgraph, and the store only if it must."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from ...dynamics.pulsing import Mechanisms, Network
from ..catching_up import DeletedError, catch_up, demand_weaving, hold_still
from ..engine import Engine
from ..ledger import Head
from ..sentences.kind import SENTENCES
from ..settings import Settings
from ..stores.backend import Mode, Transaction
from .subgraph import EmptyNetwork, NotLoadedError, StoredNetwork, Subgraph, Version

Result = TypeVar("Result")
Work = Callable[[Network, Mechanisms], Result]

_SHARE_OF_BUDGET = 0.5
"""The cache never evicts the memory in use, so a subgraph that outgrows this much of the budget starts afresh."""


def on_synapses(engine: Engine, name: str, work: Work[Result]) -> tuple[Result, int]:
    """Return the work's result, and how many sentences are not woven yet. The work may be started more than once."""
    while (head := engine.loader.head(name)) is not None:
        demand_weaving(head)
        with suppress(DeletedError), engine.cache.use(head.key, "subgraph", Subgraph) as subgraph:
            if subgraph.nbytes > engine.cache.budget * _SHARE_OF_BUDGET:
                subgraph.clear()
            result = _run(engine, head, subgraph, work)
            return result, max(head.tally(SENTENCES.name).stored - subgraph.version.woven, 0)
        engine.cache.drop(head.key)
    return work(EmptyNetwork(), Settings().mechanisms), 0


def _run(engine: Engine, head: Head, subgraph: Subgraph, work: Work[Result]) -> Result:
    needed = _version(catch_up(engine, head, SENTENCES))
    if subgraph.version.woven >= needed.woven and subgraph.version.erased >= needed.erased:
        with suppress(NotLoadedError):
            return work(StoredNetwork(subgraph, head.key), head.settings.mechanisms)
    return engine.backend.run(Mode.STEADY, partial(_load, head, subgraph, work))


def _load(head: Head, subgraph: Subgraph, work: Work[Result], tx: Transaction) -> Result:
    """Do the work while no batch can commit, so that all it reads is of one version."""
    subgraph.follow(tx, head.key, _version(hold_still(tx, head)))
    return work(StoredNetwork(subgraph, head.key, tx), head.settings.mechanisms)


def _version(head: Head) -> Version:
    mark = head.mark(SENTENCES.name)
    return Version(mark.woven, mark.erased)
