"""Leaving background jobs that keep failing alone for longer and longer."""

import time
from collections.abc import Hashable

from cachetools import LRUCache

_FIRST_SECONDS = 5
_LONGEST_SECONDS = 600
_MOST_JOBS = 10_000


class Backoff:
    """The wait after a job's failure doubles until the job succeeds. One thread uses it."""

    def __init__(self) -> None:
        self._failed: LRUCache[Hashable, tuple[float, float]] = LRUCache(_MOST_JOBS)
        """When each job last failed, and how long it waits."""

    def is_due(self, job: Hashable) -> bool:
        failed_at, wait = self._failed.get(job, (0, 0))
        return time.monotonic() >= failed_at + wait

    def failed(self, job: Hashable) -> None:
        _, wait = self._failed.get(job, (0, _FIRST_SECONDS / 2))
        self._failed[job] = time.monotonic(), min(2 * wait, _LONGEST_SECONDS)

    def succeeded(self, job: Hashable) -> None:
        self._failed.pop(job, None)
