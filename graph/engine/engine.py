"""The parts that every memory of an open store shares."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from ..errors import PulsememError
from ..stores.backend import Backend, ReadOnlyError
from .backoff import Backoff
from .cache import Cache
from .consolidation import Consolidator
from .journal import Journal
from .kind import Kind, SegmentedKind
from .loading import Loader
from .segment_upkeep import SegmentUpkeep
from .system_tables import Head

Progress = Callable[[int, int], None]
"""A callback that is given the number of items done, and their total."""

_STALL_SECONDS = 5
"""Another process that commits no batch for this long is no longer waited for."""
_POLL_SECONDS = 0.02
_FEW_ITEMS = 20
"""Up to this many items are consolidated at once, which is quicker than waiting for the worker."""


class Engine:
    """One store with its journal, its cache and its consolidation."""

    def __init__(self, backend: Backend, kinds: Sequence[Kind[Any, Any]], memory_budget: int, encoder: str) -> None:
        self.backend = backend
        self.kinds = kinds
        self.encoder = encoder
        """The name or folder of the encoder that a memory takes when its `meaning` is switched on."""
        self.cache = Cache(memory_budget)
        self.segments = SegmentUpkeep(backend, next(kind for kind in kinds if isinstance(kind, SegmentedKind)))
        self.loader = Loader(backend, self.cache, self.segments)
        self.journal = Journal(backend, self.loader)
        self.consolidator = Consolidator(backend, self.cache, kinds, self.segments)
        self.has_worker = False
        """Whether a process of ours is consolidating in the background."""

    def consolidate(self, name: str, weaving: bool = True, progress: Progress | None = None) -> Head | None:
        """Return a memory's head once all that was acknowledged so far is consolidated, or None if it is gone.

        A background worker, or another process that wins a batch, is left to do it for as long as it makes progress.
        Work that fails is raised only once the rest is done, so that it holds up no forget.
        """
        head = goal = self.loader.head(name)
        if head is None:
            self.loader.confirm_absent(name)
        total = batches = failure = None
        moved_at, backoff = 0.0, Backoff()
        waiting = self.has_worker and head is not None and self.consolidator.pending(head) > _FEW_ITEMS
        while goal and head and head.key == goal.key:
            left = self.consolidator.pending(head, goal, weaving)
            total = total or left
            if progress:
                progress(total - left, total)
            if not left:
                break
            if head.weave.batches != batches:
                batches, moved_at = head.weave.batches, time.monotonic()
            elif failure:
                self.backend.purge()
                raise failure
            if waiting and not failure and time.monotonic() - moved_at < _STALL_SECONDS:
                time.sleep(_POLL_SECONDS)
            else:
                try:
                    waiting = not self.consolidator.take_turn(name, weaving, backoff) or self.has_worker
                except PulsememError as error:
                    failure = failure or error
            head = self.loader.head(name)
        if weaving and not self.has_worker:
            with suppress(ReadOnlyError):
                self.segments.save_all(name)
        self.backend.purge()
        return head
