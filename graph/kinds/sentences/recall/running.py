"""Running work on a memory's synapses. It consolidates first, and reads the store only for what is not cached."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from .....dynamics.pulsing import Mechanisms, Network
from ....engine.catching_up import DeletedError, lock_weave, require_weaving
from ....engine.gateway import Gateway
from ....engine.system_tables import Head
from ....settings import Settings
from ....stores.backend import Transaction
from ..kind import SENTENCES
from .subgraph import EmptyNetwork, NotLoadedError, StoredNetwork, Subgraph, Version

Result = TypeVar("Result")
Work = Callable[[Network, Mechanisms], Result]

_SHARE_OF_BUDGET = 0.5
"""The cache never evicts the memory in use, so a subgraph that outgrows this much of the budget is emptied."""


def on_synapses(gateway: Gateway, work: Work[Result]) -> tuple[Result, int]:
    """Return the work's result, and how many sentences are not woven yet. The work may be started more than once."""
    while (head := gateway.head()) is not None:
        require_weaving(head)
        with suppress(DeletedError), gateway.cached(head.key, "subgraph", Subgraph) as subgraph:
            if subgraph.nbytes > gateway.memory_budget * _SHARE_OF_BUDGET:
                subgraph.clear()
            result = _run(gateway, head, subgraph, work)
            return result, max(head.tally(SENTENCES.name).stored - subgraph.version.woven, 0)
        gateway.evict(head.key)
    return work(EmptyNetwork(), Settings().mechanisms), 0


def _run(gateway: Gateway, head: Head, subgraph: Subgraph, work: Work[Result]) -> Result:
    needed = _version(gateway.catch_up(head, SENTENCES))
    if subgraph.version.woven >= needed.woven and subgraph.version.erased >= needed.erased:
        with suppress(NotLoadedError):
            return work(StoredNetwork(subgraph, head.key), head.settings.mechanisms)
    return gateway.read_steadily(partial(_load, head, subgraph, work))


def _load(head: Head, subgraph: Subgraph, work: Work[Result], tx: Transaction) -> Result:
    """Do the work while no batch can commit, so that all it reads is of one version."""
    subgraph.follow(tx, head.key, _version(lock_weave(tx, head)))
    return work(StoredNetwork(subgraph, head.key, tx), head.settings.mechanisms)


def _version(head: Head) -> Version:
    mark = head.mark(SENTENCES.name)
    return Version(mark.woven, mark.erased)
