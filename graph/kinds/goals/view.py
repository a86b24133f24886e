"""A memory's goals as a server holds them: the woven weights, and the events since."""

from ....dynamics.motivation import Motivation
from ...engine.gateway import Gateway
from ...engine.system_tables import ROOT, WEAVE, Head
from ...errors import TransientError
from ...stores.backend import Transaction
from .kind import GOALS, read_graph
from .tables import EVENT, motivation_of


class GoalView:
    """The fold of a memory's events up to `serial`."""

    def __init__(self) -> None:
        self.motivation = Motivation()
        self.serial = 0

    @property
    def nbytes(self) -> int:
        return self.motivation.nbytes

    def follow(self, gateway: Gateway, head: Head) -> None:
        """Catch up from the events, or from the graph if nothing is loaded or the events have been trimmed."""
        stored = head.tally(GOALS.name).stored
        if self.serial >= stored or (self.serial and gateway.read(lambda tx: self._catch_up(tx, head))):
            return
        gateway.read_steadily(lambda tx: self._load(tx, head))

    def _load(self, tx: Transaction, head: Head) -> None:
        weave = tx.lock(WEAVE, ROOT, head.memory.name)
        self.motivation, self.serial = Motivation(), 0
        if weave is not None and weave.key == head.key:  # Otherwise the memory has been deleted.
            self.motivation = motivation_of(read_graph(tx, head.key))
            self.serial = Head(head.memory, weave).mark(GOALS.name).woven
            if not self._catch_up(tx, head):  # The events' commit may not be visible yet.
                raise TransientError("Some of the latest outcomes and reports are missing; run `pulsemem repair`.")

    def _catch_up(self, tx: Transaction, head: Head) -> bool:
        stored = head.tally(GOALS.name).stored
        for page in tx.pages(EVENT, head.key, self.serial, stored):
            for row in page:
                if row.serial != self.serial + 1:
                    return False
                self.motivation.apply(row.event())
                self.serial = row.serial
        return self.serial >= stored
