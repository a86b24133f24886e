"""Types, queries and mutations for goals."""

from typing import Annotated

import strawberry
from strawberry import UNSET

from .. import graph
from .common import First, Info, MemoryName, about, blocking, field, given, optional

_PAIN, _ACTION, _CONCEPT = "The pain, such as hunger.", "The action, such as eat.", "What is acted on, such as food."
PainName = Annotated[str, about(_PAIN)]
ActionName = Annotated[str, about(_ACTION)]
ConceptName = Annotated[str, about(_CONCEPT)]


@strawberry.input(description="How much of a concept is at hand.")
class ResourceReport:
    concept: str = field("The resource.")
    amount: float = field("How much there is, in any unit.")
    desired: float | None = optional("Less is a shortage. Kept until given again; at first, half the most reported.")
    pain: str | None = optional("What its shortage is called. Kept until given again; at first, `low <concept>`.")


@strawberry.input(description="How strongly a primitive pain is felt.")
class PainReport:
    pain: str = field(_PAIN)
    level: float = field("0 to 1.")


@strawberry.type(description="Something to do about a pain.")
class Goal:
    pain: str = field(_PAIN)
    action: str = field(_ACTION)
    concept: str = field(_CONCEPT)
    weight: float = field("How reliably it relieves, from 0 to 1. It starts at 0.1, and from 0.25 the goal is useful.")
    expected_relief: float = field(
        "Its mean relief, from -1 to 1, with recent tries counting most; a guess if untried."
    )
    tries: int = field("How many outcomes have been recorded for it.")


@strawberry.type(description="A need: a primitive one, or the shortage of a resource that a useful goal consumes.")
class Pain:
    name: str = field("Its name.")
    level: float = field("How strongly it is felt, from 0 to 1.")
    resource: str | None = field("What an abstract pain is a shortage of; null for a primitive one.")
    serves: Goal | None = field("The goal that needs that resource.")


@strawberry.type(description="A shift of attention.")
class Saccade:
    kind: str = field("PAIN, ACTION or CONCEPT.")
    name: str = field("What attention moved to.")
    origin: str = field("What it moved from.")
    strength: float = field("The product of the weights along the way, from 0 to 1.")


@strawberry.type
class GoalQuery:
    @blocking(list[Goal], "What to do about a pain, greatest expected relief first.")
    def suggest_goals(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        pain: PainName,
        available: Annotated[
            list[str] | None, about("The concepts at hand; or else all that are not used up.")
        ] = UNSET,
        limit: First = 5,
    ) -> list[graph.Goal]:
        return info.context.memory(memory).suggest_goals(pain, **given(available=available, limit=limit))

    @blocking(Goal, "One goal. The weight of an untried one is guessed from its action's other outcomes.")
    def goal(
        self, info: Info, *, memory: MemoryName = "default", pain: PainName, action: ActionName, concept: ConceptName
    ) -> graph.Goal:
        return info.context.memory(memory).goal(pain, action, concept)

    @blocking(list[Pain], "The primitive pains and the abstract ones that shortages raise, strongest first.")
    def pains(self, info: Info, memory: MemoryName = "default", limit: First = 100) -> list[graph.Pain]:
        return info.context.memory(memory).pains(limit)

    @blocking(list[Saccade], "Mental saccades: a walk from a concept, always to the strongest association left.")
    def saccades(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        concept: Annotated[str, about("Where attention starts.")],
        limit: First = 10,
    ) -> list[graph.Saccade]:
        return info.context.memory(memory).saccades(concept, limit)


@strawberry.type
class GoalMutation:
    @blocking(Goal, "Learn from an action: relief strengthens its goal, and none weakens it.")
    def record_outcome(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        pain: PainName,
        action: ActionName,
        concept: ConceptName,
        relief: Annotated[float, about("The fall in the pain: 0 for none, negative if it grew, and at most 1 counts.")],
        id: Annotated[strawberry.ID | None, about("Makes a recent outcome safe to repeat.")] = UNSET,
    ) -> graph.Goal:
        return info.context.memory(memory).record_outcome(pain, action, concept, relief, **given(id=id))

    @blocking(list[Pain], "Say how much of each resource is at hand. Returns the 100 strongest pains.")
    def report_resources(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        resources: Annotated[list[ResourceReport], about("The resources that have changed.")],
    ) -> list[graph.Pain]:
        reports = (graph.ResourceReport(**given(**vars(report))) for report in resources)
        return info.context.memory(memory).report_resources(reports)

    @blocking(list[Pain], "Say how strongly primitive pains are felt. Returns the 100 strongest pains.")
    def report_pains(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        pains: Annotated[list[PainReport], about("The pains that have changed.")],
    ) -> list[graph.Pain]:
        return info.context.memory(memory).report_pains(graph.PainReport(**vars(report)) for report in pains)
