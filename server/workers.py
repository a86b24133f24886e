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
        self._threads = asyncio.Semaphore(THREADS)
        self._idle: list[ThreadPoolExecutor] = []
        """One thread each. The one that worked last goes first, since its data is still in the processor's caches."""
        self._slots: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def run(
        self,
        memories: Collection[str],
        work: Callable[..., Result],
        *arguments: Any,
        share: asyncio.Semaphore | None = None,
    ) -> Result:
        """Do work on a thread, once these memories and the `share` have a free slot. A wait holds no thread."""
        needed = [*map(self._slots_of, sorted(memories)), *([share] if share else ()), self._threads]
        held: list[asyncio.Semaphore] = []
        try:
            for slots in needed:
                try:
                    await asyncio.wait_for(slots.acquire(), _QUEUE_SECONDS) if slots.locked() else await slots.acquire()
                except TimeoutError:
                    raise UnavailableError(_TOO_BUSY) from None
                held.append(slots)
            return await self._on_a_thread(work, arguments)
        finally:
            for slots in held:
                slots.release()

    def _slots_of(self, memory: str) -> asyncio.Semaphore:
        if (slots := self._slots.get(memory)) is None:
            slots = self._slots[memory] = asyncio.Semaphore(THREADS_PER_MEMORY)
        return slots

    async def _on_a_thread(self, work: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        loop, ended = asyncio.get_running_loop(), asyncio.Event()
        thread = self._idle.pop() if self._idle else ThreadPoolExecutor(1, "pulsemem-request")
        running = thread.submit(work, *arguments)
        running.add_done_callback(lambda _: loop.is_closed() or loop.call_soon_threadsafe(ended.set))
        try:
            await ended.wait()
        finally:
            await ended.wait()  # A thread cannot be cancelled, so its slots stay taken until it ends.
            self._idle.append(thread)
        return running.result()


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
