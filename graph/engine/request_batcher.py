"""Calls that queue up behind a trip to the store travel together on the next one."""

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ..errors import TransientError

Lane = TypeVar("Lane", bound=Hashable)
Request = TypeVar("Request")

_WAITING: Any = object()


@dataclass
class _Ticket:
    request: Any
    outcome: Any = _WAITING


@dataclass
class _Queue:
    moved: threading.Condition
    tickets: list[_Ticket] = field(default_factory=list)
    travelling: bool = False


class RequestBatcher(Generic[Lane, Request]):
    """Runs one trip at a time in each lane, on the thread of one of its callers.

    A trip leaves only after all of its requests have arrived. `travel` returns a result or an exception for each
    of the first requests, as many as it takes along.
    """

    def __init__(self, travel: Callable[[Lane, list[Request]], Sequence[Any]]) -> None:
        self._travel = travel
        self._lock = threading.Lock()
        self._queues: dict[Lane, _Queue] = {}

    def submit(self, lane: Lane, request: Request) -> Any:
        """Return the request's result, or raise its exception."""
        ticket = _Ticket(request)
        with self._lock:
            if (queue := self._queues.get(lane)) is None:
                queue = self._queues[lane] = _Queue(threading.Condition(self._lock))
            queue.tickets.append(ticket)
            while ticket.outcome is _WAITING:
                if queue.travelling:
                    queue.moved.wait()
                else:
                    self._lead(lane, queue)
        if isinstance(ticket.outcome, BaseException):
            raise ticket.outcome
        return ticket.outcome

    def _lead(self, lane: Lane, queue: _Queue) -> None:
        requests = [ticket.request for ticket in queue.tickets]
        queue.travelling = True
        self._lock.release()
        try:
            outcomes = self._travel(lane, requests)
        except BaseException as error:  # Every caller on the trip must hear of it, the leader among them.
            outcomes = [error] * len(requests)
        self._lock.acquire()
        if isinstance(outcomes[0], TransientError):  # The store failed on every try, while the others waited too.
            outcomes = [*outcomes, *[outcomes[0]] * (len(queue.tickets) - len(outcomes))]
        for ticket, outcome in zip(queue.tickets, outcomes, strict=False):
            ticket.outcome = outcome
        del queue.tickets[: len(outcomes)]
        queue.travelling = False
        queue.moved.notify_all()
        if not queue.tickets:
            del self._queues[lane]
