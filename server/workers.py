"""Running requests on threads, in such a way that a busy memory cannot take them all."""

import asyncio
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from ..graph import UnavailableError

Result = TypeVar("Result")

THREADS = 512
THREADS_PER_MEMORY = 32
"""Writes that wait on threads commit together, so this is also the largest such group."""

_QUEUE_SECONDS = 30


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
                    raise UnavailableError("The memory is too busy, so the request was not run; try again.") from None
                held.append(lane)
            return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)
        finally:
            for lane in held:
                lane.release()
