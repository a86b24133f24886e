"""Batching requests to the store: those that arrive while one batch runs form the next."""

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ..errors import TransientError

Group = TypeVar("Group", bound=Hashable)
Request = TypeVar("Request")

_WAITING: Any = object()


@dataclass
class _Call:
    request: Any
    outcome: Any = _WAITING


@dataclass
class _Queue:
    batch_done: threading.Condition | None = None
    """It is made when a caller first has to wait."""
    calls: list[_Call] = field(default_factory=list)
    running: bool = False


class RequestBatcher(Generic[Group, Request]):
    """Runs one batch at a time for each group of requests, on the thread of one of its callers.

    A batch starts only after all of its requests have arrived. `run_batch` returns a result or an exception for each
    request that it handled. It may handle only the first few, and the rest then go into the next batch.
    """

    def __init__(self, run_batch: Callable[[Group, list[Request]], Sequence[Any]]) -> None:
        self._run_batch = run_batch
        self._lock = threading.Lock()
        self._queues: dict[Group, _Queue] = {}

    def submit(self, group: Group, request: Request) -> Any:
        """Return the request's result, or raise its exception."""
        call = _Call(request)
        with self._lock:
            if (queue := self._queues.get(group)) is None:
                queue = self._queues[group] = _Queue()
            queue.calls.append(call)
            while call.outcome is _WAITING:
                if queue.running:
                    queue.batch_done = queue.batch_done or threading.Condition(self._lock)
                    queue.batch_done.wait()
                else:
                    self._run_next(group, queue)
        if isinstance(call.outcome, BaseException):
            raise call.outcome
        return call.outcome

    def _run_next(self, group: Group, queue: _Queue) -> None:
        requests = [call.request for call in queue.calls]
        queue.running = True
        self._lock.release()
        try:
            outcomes = self._run_batch(group, requests)
        except BaseException as error:  # It is raised in every caller of the batch, this thread included.
            outcomes = [error] * len(requests)
        self._lock.acquire()
        if isinstance(outcomes[0], TransientError):  # Queued calls have waited through the same failed retries.
            outcomes = [*outcomes, *[outcomes[0]] * (len(queue.calls) - len(outcomes))]
        for call, outcome in zip(queue.calls, outcomes, strict=False):
            call.outcome = outcome
        del queue.calls[: len(outcomes)]
        queue.running = False
        if queue.batch_done:
            queue.batch_done.notify_all()
        if not queue.calls:
            del self._queues[group]
