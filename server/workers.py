"""Running requests on threads, in such a way that a busy memory cannot take them all."""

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
        self._lanes: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def run(self, memories: Collection[str], work: Callable[..., Result], *arguments: Any) -> Result:
        """Do work on a thread, once it has a turn in each of these memories. Waiting for one holds no thread."""
        held: list[asyncio.Semaphore] = []
        try:
            for name in sorted(memories):
                lane = self._lanes.get(name) or self._lanes.setdefault(name, asyncio.Semaphore(THREADS_PER_MEMORY))
                try:
                    await asyncio.wait_for(lane.acquire(), _QUEUE_SECONDS) if lane.locked() else await lane.acquire()
                except TimeoutError:
                    raise UnavailableError(_TOO_BUSY) from None
                held.append(lane)
            return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)
        finally:
            for lane in held:
                lane.release()


class _Waiting(NamedTuple):
    job: Any
    outcome: asyncio.Future[Any]
    expiry: asyncio.TimerHandle | None


class GroupedQueues(Generic[Job, Result]):
    """Jobs on the same memories wait in a line, and one thread takes them a group at a time.

    For jobs that would wait for each other's lock anyway: many threads would only pass the GIL around.
    """

    def __init__(self, workers: Workers, work: Callable[[list[Job]], list[Result]]) -> None:
        self._workers, self._work = workers, work
        self._lines: dict[frozenset[str], tuple[list[_Waiting], asyncio.Task[None]]] = {}

    def run(self, memories: frozenset[str], job: Job) -> asyncio.Future[Result]:
        loop = asyncio.get_running_loop()
        outcome, expiry = loop.create_future(), None
        if memories in self._lines:
            expiry = loop.call_later(_QUEUE_SECONDS, _settle, outcome, UnavailableError(_TOO_BUSY))
        else:
            self._lines[memories] = [], loop.create_task(self._work_off(memories))
        self._lines[memories][0].append(_Waiting(job, outcome, expiry))
        return outcome

    async def _work_off(self, memories: frozenset[str]) -> None:
        line = self._lines[memories][0]
        while waiting := [each for each in line if not each.outcome.done()]:
            group, line[:] = waiting[:THREADS_PER_MEMORY], waiting[THREADS_PER_MEMORY:]
            for each in group:
                if each.expiry:
                    each.expiry.cancel()
            try:
                results: list[Any] = await self._workers.run(memories, self._work, [each.job for each in group])
            except Exception as error:
                results = [error] * len(group)
            for each, result in zip(group, results, strict=True):
                _settle(each.outcome, result)
        del self._lines[memories]


def _settle(outcome: asyncio.Future[Any], result: Any) -> None:
    if not outcome.done():
        outcome.set_exception(result) if isinstance(result, Exception) else outcome.set_result(result)
