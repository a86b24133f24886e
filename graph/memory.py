"""One memory: everything that can be done with it."""

from dataclasses import dataclass, fields
from typing import Any

import orjson

from .engine.engine import Progress
from .engine.pending_commit import PendingCommit
from .engine.repairing import Repaired
from .engine.system_tables import Head
from .errors import BadInputError, ConflictError, NotFoundError
from .kinds.encoder import load_encoder
from .kinds.goals.api import GoalApi
from .kinds.goals.kind import GOALS
from .kinds.goals.salvage import salvage_goals
from .kinds.records.api import RecordApi
from .kinds.records.kind import RECORDS
from .kinds.sentences.api import SentenceApi
from .kinds.sentences.kind import SENTENCES
from .kinds.sentences.names.api import NameApi
from .kinds.sentences.recall.api import RecallApi
from .kinds.sources import SourceApi
from .kinds.streams.api import StreamApi
from .kinds.streams.kind import STREAMS
from .kinds.streams.salvage import salvage_streams
from .layers.api import LayerApi
from .settings import Settings

KINDS = (SENTENCES, RECORDS, STREAMS, GOALS)


@dataclass(frozen=True)
class MemoryInfo:
    """What a memory holds."""

    name: str
    sentence_count: int
    record_count: int
    word_count: int
    """The words woven into the graph so far."""
    pending: int
    """The stored and forgotten items that consolidation has not reached yet."""
    settings: Settings


def describe(head: Head, pending: int) -> MemoryInfo:
    return MemoryInfo(
        name=head.memory.name,
        sentence_count=head.tally(SENTENCES.name).live,
        record_count=head.tally(RECORDS.name).live,
        word_count=head.mark(SENTENCES.name).counters.get("words", 0),
        pending=pending,
        settings=head.settings,
    )


class Memory(SentenceApi, NameApi, RecallApi, RecordApi, SourceApi, StreamApi, GoalApi, LayerApi):
    """A named memory. It comes into being at its first write, and reads as empty until then."""

    def info(self) -> MemoryInfo | None:
        """Describe the memory, or return None if it does not exist."""
        head = self._gateway.head()
        return None if head is None else describe(head, self._gateway.pending(head))

    def configure(self, **changes: Any) -> MemoryInfo:
        """Change the named fields of `Settings`, creating the memory if need be."""
        if unknown := changes.keys() - {field.name for field in fields(Settings) if field.name != "encoder"}:
            raise BadInputError(f"There is no setting called {min(unknown)!r}.")
        if "meaning" in changes:
            changes["encoder"] = load_encoder(self._gateway.encoder).identity if changes["meaning"] is True else None

        def plan(pending: PendingCommit) -> None:
            stored = orjson.loads(pending.settings)
            before, after = Settings(**stored), Settings(**stored | changes)
            if after.cells_per_column != before.cells_per_column and pending.tally(SENTENCES).live:
                raise ConflictError("cellsPerColumn cannot change once sentences are stored.")
            defaults = {field.name: field.default for field in fields(Settings)}
            given = {name: getattr(after, name) for name, value in (stored | changes).items() if value is not None}
            chosen = {name: value for name, value in sorted(given.items()) if value != defaults[name]}
            pending.configure(orjson.dumps(chosen).decode())

        self._gateway.write(plan)
        return self._described(self._gateway.head())

    def consolidate(self, progress: Progress | None = None) -> MemoryInfo:
        """Return once everything acknowledged so far is woven into the stored graph, or erased from it."""
        return self._described(self._gateway.consolidate(progress))

    def check(self) -> list[str]:
        """Recount the graph from the stored items, and return each difference. A sound memory has none."""
        return self._gateway.check()

    def repair(self, progress: Progress | None = None) -> Repaired:
        """Rebuild the graph from the items that are left, if `check` finds a fault, and say what is missing."""
        return self._gateway.repair({STREAMS: salvage_streams, GOALS: salvage_goals}, progress)

    def delete(self) -> bool:
        """Delete the memory and all that it holds. Return whether it existed."""
        return self._gateway.delete()

    def _described(self, head: Head | None) -> MemoryInfo:
        if head is None:
            raise NotFoundError(f"There is no memory called {self.name!r}.")
        return describe(head, self._gateway.pending(head))
