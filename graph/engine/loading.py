"""Loading: views of memories, brought up to date with the store before every use."""

import time
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any, Generic, NamedTuple

from ..errors import UnavailableError
from ..settings import Settings
from ..stores.backend import PAGE, Backend, Mode, Transaction
from .cache import Cache
from .heads import Checked, Heads
from .kind import Kind, Loaded, SegmentedKind
from .segment_upkeep import SegmentUpkeep
from .segments import Unsaved, read_segments, with_gaps_filled
from .system_tables import (
    MEMORY,
    ROOT,
    WEAVE,
    Head,
    MemoryRow,
    Tally,
    damaged,
    lacks_a_node,
    read_changes,
    read_tallies,
    settled_memory,
    unpack_ranges,
)

_TRIES = 10
_FEW_ITEMS = 100
_RECOUNT_SECONDS = 0.01
_DEFAULTS = Settings()


class Snapshot(NamedTuple, Generic[Loaded]):
    """A view, with the memory's key and revision that it shows. A memory that does not exist has an empty one."""

    view: Loaded
    settings: Settings
    key: str | None = None
    revision: int = 0
    head: Head | None = None


class _CachedView(Generic[Loaded]):
    """A cached view, and the revision that it shows."""

    def __init__(self, kind: Kind[Any, Loaded]) -> None:
        self.kind = kind
        self.view: Loaded | None = None
        self.revision = 0
        self.tally = Tally()
        self.generation = ""
        self.unsaved = Unsaved()
        self.was_read = False
        """Whether it was read after the last write that was applied to it directly."""
        self._counted = -1, 0.0, 0
        self._settings = "{}", _DEFAULTS

    @property
    def nbytes(self) -> int:
        """The view's size. It is asked for after every read, and counting it costs a fortieth of a question."""
        if self.view is None:
            return 0
        revision, counted_at, nbytes = self._counted
        if revision != self.revision or time.monotonic() > counted_at + _RECOUNT_SECONDS:
            nbytes = self.view.nbytes + self.unsaved.nbytes
            self._counted = self.revision, time.monotonic(), nbytes
        return nbytes

    def snapshot(self, head: Head) -> Snapshot[Loaded]:
        """Return the view that shows a head. Its settings are parsed only when they have changed."""
        assert self.view is not None
        if self._settings[0] != head.memory.settings:
            self._settings = head.memory.settings, head.settings
        self.was_read = True
        return Snapshot(self.view, self._settings[1], head.key, self.revision, head)

    def shows(self, memory: MemoryRow) -> bool:
        """Whether the view is whole and no older than the memory. A load can lack what was erased while it ran."""
        return self.view is not None and self.revision >= memory.revision and self.view.count == self.tally.live

    def load(self, backend: Backend, tx: Transaction, memory: MemoryRow) -> None:
        tally = read_tallies(memory).get(self.kind.name, Tally())
        view: Any = self.kind.new_view()
        # Tombstones first: an item and its tombstone are erased together, so no dead item is read without it.
        dead, self.unsaved = self.kind.dead(tx, memory.key, tally.killed), Unsaved()
        pages = partial(self._pages, tx, memory.key, dead=dead)
        if isinstance(self.kind, SegmentedKind):
            with closing(read_segments(backend, self.kind, memory.key, tally.stored)) as stored:
                view.extend(with_gaps_filled(stored, tally.stored, dead, pages, view, self.unsaved))
        else:
            with closing(pages(0, tally.stored)) as items:
                for page in items:
                    view.add(page)
        self.view, self.revision, self.tally = view, memory.revision, tally

    def catch_up(self, tx: Transaction, memory: MemoryRow, settled: bool) -> None:
        """Apply the changes up to the memory's revision, if all that they name can be read."""
        tally, killed = read_tallies(memory).get(self.kind.name, Tally()), set[int]()
        if tally.killed > self.tally.killed:  # The tally alone says what was added.
            if (changes := read_changes(tx, memory.key, self.revision, memory.revision)) is None:
                if settled:  # No commit is in flight, so the changes were trimmed.
                    self.view = None
                return
            killed = {
                serial for each in changes if each.kind == self.kind.name for serial in unpack_ranges(each.killed)
            }
        if self.view is None:
            return
        added = range(self.tally.stored + 1, tally.stored + 1)
        with closing(self._pages(tx, memory.key, self.tally.stored, tally.stored, killed)) as pages:
            if len(added) <= PAGE:  # More are streamed, and the view is dropped if one is missing.
                pages = list(pages)
                if sum(map(len, pages)) != len(added) - sum(serial in added for serial in killed):
                    return
            self.apply(pages, killed, memory)

    def apply(self, pages: Iterable[Sequence[Any]], killed: Collection[int], memory: MemoryRow) -> None:
        """Apply all that has happened between the view's revision and the memory's."""
        view, self.view = self.view, None  # A view that fails halfway is not kept.
        assert view is not None
        if killed:
            self.unsaved.release()
        view.remove(killed)
        for page in pages:
            view.add(page)
        tally = read_tallies(memory).get(self.kind.name, Tally())
        if view.count == tally.live and not view.wasteful:
            self.view, self.revision, self.tally = view, memory.revision, tally

    def _pages(
        self, tx: Transaction, key: str, after: int, last: int, dead: Collection[int]
    ) -> Generator[list[Any], None, None]:
        """Yield the live items in a range of serials. The store reads the next page while the caller indexes one."""
        pages = tx.pages(self.kind.items, key, after, last, PAGE)
        if dead:
            pages = ([row for row in page if row[0] not in dead] for page in pages)
        if last - after <= PAGE:
            yield from pages
            return
        with ThreadPoolExecutor(1, "pulsemem-load") as reader:
            coming = reader.submit(next, pages, None)
            while (page := coming.result()) is not None:
                coming = reader.submit(next, pages, None)
                yield page


class Loader:
    """Checks heads and lends views. A warm read costs one query, which concurrent reads share."""

    def __init__(self, backend: Backend, cache: Cache, segments: SegmentUpkeep) -> None:
        self._segments = segments
        self._backend = backend
        self._cache = cache
        self._heads = Heads(backend)

    def head(self, name: str) -> Head | None:
        """Return a memory's head, as read after this call began."""
        return self._heads.check(name)[0]

    def confirm_absent(self, name: str) -> None:
        """Raise if a memory has no head only because one of its two nodes was deleted from outside."""
        found = self._backend.run(Mode.READ, lambda tx: tx.gather([MEMORY, WEAVE], ROOT, [name]))
        if any(found) and self._backend.run(Mode.STEADY, lambda tx: lacks_a_node(tx, name)):
            raise damaged(name, "its Memory or Weave node is missing")

    def check(self, name: str) -> Checked:
        """Return a memory's head with the keyring, from one query."""
        return self._heads.check(name)

    def apply_write(
        self, before: MemoryRow, after: MemoryRow, kind: Kind[Any, Any], added: list[Any], killed: set[int]
    ) -> None:
        """Apply a small write directly to a view that is being read, so that its next reader need not fetch it."""
        if kind is self._segments.kind and added:
            self._segments.note_write(after.name, added[0][0] - 1, added[-1][0])
        with self._cache.use_if_free(before.key, kind.name) as cached:
            due = isinstance(cached, _CachedView) and cached.was_read and len(added) + len(killed) <= _FEW_ITEMS
            if due and cached.revision == before.revision and cached.shows(before):
                cached.was_read = False
                with suppress(Exception):  # The write is committed. The next reader reloads and gets the error.
                    cached.apply([[row for row in added if row[0] not in killed]], killed, after)

    @contextmanager
    def lend(self, head: Head | None, kind: Kind[Any, Loaded]) -> Iterator[Snapshot[Loaded]]:
        """Lend a view that is at least as new as a head."""
        while head is not None:
            with self._cache.use(head.key, kind.name, lambda: _CachedView(kind)) as cached:
                if cached.generation != head.generation:  # A repair may have found items that were edited by hand.
                    cached.view, cached.generation = None, head.generation
                if cached.shows(head.memory) or self._follow(cached, head.memory):
                    yield cached.snapshot(head)
                    return
            self._cache.drop(head.key)
            head = self._heads.check(head.memory.name)[0]
        yield Snapshot(kind.new_view(), _DEFAULTS)

    def _follow(self, cached: _CachedView[Any], seen: MemoryRow) -> bool:
        """Bring a view up to date. Return False if the memory was deleted meanwhile."""
        if cached.view is not None and cached.revision < seen.revision:
            self._backend.run(Mode.READ, lambda tx: cached.catch_up(tx, seen, settled=False))
        loaded_at = None
        for _ in range(_TRIES):
            if cached.shows(seen):
                return True
            memory = settled_memory(self._backend, seen.name)
            if memory is None or memory.key != seen.key:
                return False
            if cached.view is None or cached.revision >= memory.revision:
                if loaded_at == memory.revision:  # No write came during the last load, so it read all that there is.
                    raise damaged(seen.name, f"its stored {cached.kind.name} do not match its journal")
                cached.view, loaded_at = None, memory.revision
                self._backend.run(Mode.READ, partial(cached.load, self._backend, memory=memory))
                self._segments.note_load(memory, cached.generation, cached.unsaved)
            else:
                self._backend.run(Mode.READ, lambda tx, memory=memory: cached.catch_up(tx, memory, settled=True))
        raise UnavailableError(f"The {cached.kind.name} keep changing while they are loaded; try again.")
