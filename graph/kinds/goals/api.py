"""The Python API for goals."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ....dynamics.motivation import (
    MAX_REPORTED,
    Event,
    Goal,
    GoalInputError,
    Motivation,
    Outcome,
    Pain,
    PainReport,
    ResourceReport,
    Saccade,
    check_event,
)
from ...engine.gateway import MemoryHandle
from ...engine.items import share_of_call
from ...engine.pending_commit import PendingCommit
from ...errors import BadInputError, ConflictError, TooLargeError
from ...validation import check_count, check_list, check_name, check_optional
from .kind import GOALS
from .tables import EventRow
from .view import GoalView


class GoalApi(MemoryHandle):
    """Learning what relieves a pain, and what to do about one."""

    def record_outcome(self, pain: str, action: str, concept: str, relief: float, id: str | None = None) -> Goal:
        """Learn from an action on a concept. `relief` is the fall in the pain. With an `id` it is safe to repeat."""
        self._record([Outcome(pain, action, concept, relief)], Outcome, check_optional("id", id))
        return self.goal(pain, action, concept)

    def report_resources(self, resources: Iterable[ResourceReport]) -> list[Pain]:
        """Say how much of each concept is at hand, and return the strongest pains."""
        self._record(check_list("resources", resources, MAX_REPORTED), ResourceReport)
        return self.pains()

    def report_pains(self, pains: Iterable[PainReport]) -> list[Pain]:
        """Say how strongly primitive pains are felt, and return the strongest pains."""
        self._record(check_list("pains", pains, MAX_REPORTED), PainReport)
        return self.pains()

    def pains(self, limit: int = 100) -> list[Pain]:
        """List the primitive pains and the abstract ones that shortages raise, strongest first."""
        check_count("limit", limit)
        with self._motivation() as motivation:
            return motivation.pains()[:limit]

    def goal(self, pain: str, action: str, concept: str) -> Goal:
        """Return one goal. The weight and expected relief of an untried one are guesses."""
        names = check_name("pain", pain), check_name("action", action), check_name("concept", concept)
        with self._motivation() as motivation:
            return motivation.goal(*names)

    def suggest_goals(self, pain: str, available: Iterable[str] | None = None, limit: int = 5) -> list[Goal]:
        """Rank by expected relief what to do about a pain with the `available` concepts, or any not used up."""
        check_name("pain", pain)
        check_count("limit", limit)
        if available is not None:
            available = [check_name("A concept", each) for each in check_list("available", available, MAX_REPORTED)]
        with self._motivation() as motivation:
            return motivation.suggest(pain, available, limit)

    def saccades(self, concept: str, limit: int = 10) -> list[Saccade]:
        """Let attention wander from a concept, always to the strongest association not yet visited."""
        check_name("concept", concept)
        check_count("limit", limit)
        with self._motivation() as motivation:
            return motivation.saccades(concept, limit)

    @contextmanager
    def _motivation(self) -> Iterator[Motivation]:
        if (head := self._gateway.head()) is None:
            yield Motivation()
            return
        with self._gateway.cached(head.key, GOALS.name, GoalView) as view:
            view.follow(self._gateway, head)
            yield view.motivation

    def _record(self, events: Iterable[Event], sort: type[Event], event_id: str | None = None) -> None:
        checked = [_checked(event, sort) for event in events]
        with self._motivation() as motivation:
            try:
                motivation.check_room(checked)
            except GoalInputError as error:
                raise TooLargeError(f"{error}.") from None
        rows = [EventRow.of(event, event_id) for event in checked]

        def plan(pending: PendingCommit) -> None:
            stored = pending.tally(GOALS).stored
            for earlier in pending.live(GOALS, "id", [event_id]) if event_id else ():
                if earlier.serial > GOALS.trimmed(stored):  # Older ids expire even if not yet trimmed.
                    if earlier.content != rows[0].content:
                        raise ConflictError(f"The id {event_id!r} is already used for another outcome.")
                    return
            pending.add(GOALS, [row._replace(serial=serial) for serial, row in enumerate(rows, stored + 1)])

        self._gateway.write(plan, share_of_call("reports", rows))


def _checked(event: object, sort: type[Event]) -> Event:
    if not isinstance(event, sort):
        raise BadInputError(f"Expected a {sort.__name__}, not a {type(event).__name__}.")
    for field, value in event._asdict().items():
        if isinstance(value, str):
            check_name(field, value)
    try:
        check_event(event)
    except GoalInputError as error:
        raise BadInputError(f"{error}.") from None
    return event
