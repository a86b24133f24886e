"""Opening a store, and finding the memories in it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Self

from .access.caller import Caller
from .access.keys import API_KEY, EVERY_MEMORY, Keys
from .engine.checking import orphaned
from .engine.engine import Engine, Progress
from .engine.gateway import FullAccess, Gateway
from .engine.segments import SEGMENT
from .engine.supervisor import supervised_worker
from .engine.system_tables import FORMAT, MEMORY, ROOT, SYSTEM_TABLES
from .errors import NotFoundError, PulsememError
from .kinds.encoder import DEFAULT_ENCODER, load_encoder
from .listing import MemoryPage, list_memories
from .memory import KINDS, Memory
from .migration import open_format, upgrade_memories
from .stores import open_backend
from .stores.backend import Mode
from .transfer.exporting import export_memories
from .transfer.foreign import ForeignFile, import_sentences
from .transfer.importing import import_memories
from .transfer.lines import ExportFile
from .validation import check_list, to_json

DEFAULT_MEMORY_BUDGET = 1 << 30


class Store:
    """An open store. It is safe to share between threads, and other processes may use the same one."""

    def __init__(self, location: str, engine: Engine) -> None:
        self._location = location
        self.engine = engine
        self.keys = Keys(engine.backend)
        self._worker = ExitStack()

    def memory(self, name: str = "default") -> Memory:
        """Return a handle on a memory. This reads and creates nothing."""
        return Memory(Gateway(self.engine, FullAccess(self.engine), name))

    def memories(self, first: int = 50, after: str | None = None) -> MemoryPage:
        """List memories by name."""
        return list_memories(self.engine, EVERY_MEMORY, first, after)

    def caller(self, secret: str | None, local: bool = False) -> Caller:
        """Return the store as one request with this API key may use it.

        A `local` caller needs no key until the store's first one is made.
        """
        return Caller(self.engine, self.keys, secret, local)

    def __iter__(self) -> Iterator[Memory]:
        """Yield every memory."""
        after = ""
        while rows := self.engine.backend.run(Mode.READ, lambda tx, after=after: tx.scan(MEMORY, ROOT, after, 1_000)):
            yield from (self.memory(row.name) for row in rows)
            after = rows[-1].name

    def orphans(self) -> list[Memory]:
        """Return the damaged memories that no list shows, since their Memory node is missing."""
        return [self.memory(name) for name in self.engine.backend.run(Mode.READ, orphaned)]

    def ping(self) -> None:
        """Raise `UnavailableError` unless the store answers."""
        with self.engine.backend.transaction(Mode.READ) as tx:
            tx.get(FORMAT, ROOT, ["pulsemem"])

    def sweep(self) -> None:
        """Remove what deleted memories and abandoned imports have left in the store."""
        self.engine.consolidator.retire_abandoned()
        while keys := self.engine.consolidator.retired(1):
            self.engine.consolidator.sweep(keys[0])
        self.engine.backend.purge()

    def export_memories(
        self, path: str | os.PathLike[str], names: Sequence[str] | None = None, progress: Progress | None = None
    ) -> list[str]:
        """Write the named memories, or all, to a JSON Lines file. Return the names of those that existed."""
        chosen = [*self, *self.orphans()] if names is None else map(self.memory, check_list("names", names))
        return export_memories(self.engine, Path(path), list(dict.fromkeys(each.name for each in chosen)), progress)

    def import_memories(
        self, export: ExportFile, names: Mapping[str, str] | None = None, progress: Progress | None = None
    ) -> None:
        """Add an export's memories, all or none. `names` picks some, and says what each is to be called."""
        chosen = {name: name for name in export.names} if names is None else names
        import_memories(self.engine, export, chosen, progress)

    def import_foreign(self, file: ForeignFile, names: Mapping[str, str] | None = None) -> int:
        """Add another product's memories, and return how many sentences were new or updated. It is safe to repeat.

        `names` picks some, and says which memory each goes into.
        """
        chosen = {name: name for name in file.names} if names is None else names
        if missing := chosen.keys() - set(file.names):
            raise NotFoundError(f"{file.path} holds no memory called {min(missing)!r}.")
        targets = {name: self.memory(target) for name, target in chosen.items()}
        return sum(import_sentences(memory, file.sentences[name]) for name, memory in targets.items())

    def consolidate_in_background(self) -> None:
        """Consolidate every memory in a child process, until the store is closed or this process ends."""
        if not self.engine.has_worker:
            self._worker.enter_context(supervised_worker(self._location, self.engine.cache.budget))
            self.engine.has_worker = self.engine.segments.in_background = True

    def close(self) -> None:
        """Erase what was forgotten through this connection, store the index of what it added, and disconnect.

        A worker, if there is one, has had those jobs.
        """
        engine, failure = self.engine, None
        try:
            self._worker.close()
            while engine.journal.forgot_in and not engine.has_worker:
                try:
                    engine.consolidate(engine.journal.forgot_in.pop(), weaving=False)
                except PulsememError as error:  # The other memories still have items to erase.
                    failure = error
            while engine.journal.retired and not engine.has_worker:
                key = engine.journal.retired.pop()
                while engine.consolidator.sweep(key):
                    pass
                if not engine.journal.retired:
                    engine.backend.purge()
            engine.segments.finish()
            if failure:
                raise failure
        finally:
            engine.backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if isinstance(error, KeyboardInterrupt):  # Stop now. The store lists what is left to erase.
            self.engine.journal.forgot_in.clear()
            self.engine.journal.retired.clear()
            self.engine.segments.abandon()
        self.close()


def connect(
    location: str | os.PathLike[str],
    *,
    memory_budget: int = DEFAULT_MEMORY_BUDGET,
    create: bool = True,
    meaning: bool = False,
    encoder: str | os.PathLike[str] | None = None,
) -> Store:
    """Open a store: a SQLite file's path, or a `neo4j://` or `bolt://` URL.

    Nothing is consolidated in the background. On Neo4j, one thread runs the driver, and is idle between calls.
    A store of an older format is upgraded first.

    `memory_budget` is how many bytes of loaded memories to keep. Without `create`, a missing file is an error.
    With `meaning`, new memories start with that setting. `encoder`, a folder or a name on Hugging Face, is what a
    memory takes when it is switched on.
    """
    location = os.fspath(location)
    encoder = os.fspath(encoder or DEFAULT_ENCODER)
    encoder = os.path.abspath(encoder) if os.path.isdir(encoder) else encoder
    first_settings = {"meaning": True, "encoder": load_encoder(encoder).identity} if meaning else {}
    backend = open_backend(location, create)
    try:
        upgrading = open_format(backend)
        backend.prepare([*SYSTEM_TABLES, SEGMENT, API_KEY, *(table for kind in KINDS for table in kind.tables)])
        engine = Engine(backend, KINDS, memory_budget, encoder)
        if upgrading:
            upgrade_memories(engine)
    except BaseException:
        backend.close()
        raise
    engine.journal.first_settings = to_json(first_settings)
    return Store(location, engine)
