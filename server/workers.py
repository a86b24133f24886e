"""Runs requests on threads. One busy memory cannot take all of the threads."""

import asyncio
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from ..graph import UnavailableError

Job = TypeVar("Job")
Result = TypeVar("Result")

THREADS = 512
THREADS_PER_MEMORY = 32
"""Writes that wait on threads commit together, so this is also the largest such group."""

_QUEUE_SECONDS = 30
_TOO_BUSY = "The memory is too busy, so the request was not run; try again."


class Workers:
    """Threads for work that waits for the store or takes long. Use it from the event loop."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(THREADS, "pulsemem-request")
        self._slots: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def run(
        self,
        memories: Collection[str],
        work: Callable[..., Result],
        *arguments: Any,
        share: asyncio.Semaphore | None = None,
    ) -> Result:
        """Do work on a thread, once these memories and the `share` have a free slot. A wait holds no thread."""
        needed = [self._slots.setdefault(name, asyncio.Semaphore(THREADS_PER_MEMORY)) for name in sorted(memories)]
        held: list[asyncio.Semaphore] = []
        try:
            for slots in [*needed, share] if share else needed:
                try:
                    await asyncio.wait_for(slots.acquire(), _QUEUE_SECONDS) if slots.locked() else await slots.acquire()
                except TimeoutError:
                    raise UnavailableError(_TOO_BUSY) from None
                held.append(slots)
            running = asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)
            try:
                return await asyncio.shield(running)
            except asyncio.CancelledError:  # A thread cannot be cancelled, so its slots stay taken until it ends.
                await asyncio.gather(running, return_exceptions=True)
                raise
        finally:
            for slots in held:
                slots.release()


class _Waiting(NamedTuple):
    job: Any
    outcome: asyncio.Future[Any]
    expiry: asyncio.TimerHandle | None


class GroupedQueues(Generic[Job, Result]):
    """Jobs on the same memories wait in a queue, and one thread runs them a group at a time.

    It suits jobs that would wait for the same lock anyway, where more threads would only compete for the GIL.
    """

    def __init__(self, workers: Workers, work: Callable[[list[Job]], list[Result]]) -> None:
        self._workers, self._work = workers, work
        self._queues: dict[frozenset[str], tuple[list[_Waiting], asyncio.Task[None]]] = {}

    def run(self, memories: frozenset[str], job: Job) -> asyncio.Future[Result]:
        loop = asyncio.get_running_loop()
        outcome, expiry = loop.create_future(), None
        if memories in self._queues:
            expiry = loop.call_later(_QUEUE_SECONDS, _settle, outcome, UnavailableError(_TOO_BUSY))
        else:
            self._queues[memories] = [], loop.create_task(self._drain(memories))
        self._queues[memories][0].append(_Waiting(job, outcome, expiry))
        return outcome

    async def _drain(self, memories: frozenset[str]) -> None:
        queue = self._queues[memories][0]
        while waiting := [each for each in queue if not each.outcome.done()]:
            group, queue[:] = waiting[:THREADS_PER_MEMORY], waiting[THREADS_PER_MEMORY:]
            for each in group:
                if each.expiry:
                    each.expiry.cancel()
            try:
                results: list[Any] = await self._workers.run(memories, self._work, [each.job for each in group])
            except Exception as error:
                results = [error] * len(group)
            for each, result in zip(group, results, strict=True):
                _settle(each.outcome, result)
        del self._queues[memories]


def _settle(outcome: asyncio.Future[Any], result: Any) -> None:
    if not outcome.done():
        outcome.set_exception(result) if isinstance(result, Exception) else outcome.set_result(result)
