"""One memory: everything that can be done with it."""

from dataclasses import dataclass, fields
from typing import Any

import orjson

from .checking import check_memory
from .draft import Draft
from .engine import Engine, Progress
from .errors import BadInputError, ConflictError, NotFoundError
from .goals.api import GoalApi
from .goals.kind import GOALS
from .layers.api import LayerApi
from .ledger import Head
from .recall.api import RecallApi
from .records.api import RecordApi
from .records.kind import RECORDS
from .sentences.api import SentenceApi
from .sentences.encoder import load_encoder
from .sentences.kind import SENTENCES
from .settings import Settings
from .sources import SourceApi
from .streams.api import StreamApi
from .streams.kind import STREAMS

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


def describe(engine: Engine, head: Head) -> MemoryInfo:
    return MemoryInfo(
        name=head.memory.name,
        sentence_count=head.tally(SENTENCES.name).live,
        record_count=head.tally(RECORDS.name).live,
        word_count=head.mark(SENTENCES.name).counters.get("words", 0),
        pending=engine.consolidator.pending(head),
        settings=head.settings,
    )


class Memory(SentenceApi, RecallApi, RecordApi, SourceApi, StreamApi, GoalApi, LayerApi):
    """A named memory. It comes into being at its first write, and reads as empty until then."""

    def info(self) -> MemoryInfo | None:
        """Describe the memory, or return None if it does not exist."""
        head = self._engine.loader.head(self.name)
        return None if head is None else describe(self._engine, head)

    def configure(self, **changes: Any) -> MemoryInfo:
        """Change the named fields of `Settings`, creating the memory if need be."""
        if unknown := changes.keys() - {field.name for field in fields(Settings) if field.name != "encoder"}:
            raise BadInputError(f"There is no setting called {min(unknown)!r}.")
        if "meaning" in changes:
            changes["encoder"] = load_encoder(self._engine.encoder).identity if changes["meaning"] is True else None

        def plan(draft: Draft) -> None:
            stored = orjson.loads(draft.settings)
            before, after = Settings(**stored), Settings(**stored | changes)
            if after.cells_per_column != before.cells_per_column and draft.tally(SENTENCES).live:
                raise ConflictError("cellsPerColumn cannot change once sentences are stored.")
            defaults = {field.name: field.default for field in fields(Settings)}
            given = {name: getattr(after, name) for name, value in (stored | changes).items() if value is not None}
            chosen = {name: value for name, value in sorted(given.items()) if value != defaults[name]}
            draft.configure(orjson.dumps(chosen).decode())

        self._engine.journal.write(self.name, plan)
        return self._described(self._engine.loader.head(self.name))

    def consolidate(self, progress: Progress | None = None) -> MemoryInfo:
        """Return once everything acknowledged so far is woven into the stored graph, or erased from it."""
        return self._described(self._engine.consolidate(self.name, progress=progress))

    def check(self) -> list[str]:
        """Recount the graph from the stored items, and return each difference. A sound memory has none."""
        return check_memory(self._engine, self.name)

    def delete(self) -> bool:
        """Delete the memory and all that it holds. Return whether it existed."""
        key = self._engine.journal.delete(self.name)
        if key is not None:
            self._engine.cache.drop(key)
        return key is not None

    def _described(self, head: Head | None) -> MemoryInfo:
        if head is None:
            raise NotFoundError(f"There is no memory called {self.name!r}.")
        return describe(self._engine, head)
