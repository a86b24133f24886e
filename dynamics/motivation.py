"""The motivated agent's associative memory (dissertation 2.4): pains, and the goals that relieve them.

A goal is an action on a concept. The state is a fold over two kinds of event, outcomes and reports.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from heapq import heappop, heappush, merge
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple

UNTRIED = 0.1
"""Where every weight starts. The dissertation draws it at random; a constant keeps answers repeatable."""
RATE = 0.3
"""The least share of the way that one outcome moves a weight or an expected relief."""
USEFUL = 0.25
"""A goal of this weight has shown that it works. One clear relief is enough, and two failures then undo it."""
COMFORT = 0.5
"""A resource runs short below this part of the most that was ever reported, unless it has a desired amount."""
DISTANCE = 0.9
"""An abstract pain is this much weaker for each step between it and a primitive one, so basic needs come first."""
MAX_NAME, MAX_PAIN_NAME = 200, 256
"""A pain's name is longer, so that any concept's shortage has one."""
MAX_GOALS = 100_000
MAX_REPORTED = 10_000
"""Pains, and resources."""

_RANGES = {"relief": (-1e300, 1e300), "level": (0, 1), "amount": (0, 1e300), "desired": (0, 1e300)}

_GOAL_LISTS = ("concepts", "weights", "reliefs", "tries")
_GOAL_BYTES, _REPORT_BYTES = 900, 400
"""What a goal with its links, and a reported pain or resource, take at most, without their names."""

Row = dict[str, Any]


class GoalInputError(ValueError):
    """An event or a question that the memory refuses. Nothing has changed."""


class Outcome(NamedTuple):
    """An action on a concept was tried against a pain. `relief` is the fall in that pain, whose scale is 0 to 1."""

    pain: str
    action: str
    concept: str
    relief: float


class ResourceReport(NamedTuple):
    """How much of a concept is at hand. `desired` and `pain`, the name of its shortage, last until given again."""

    concept: str
    amount: float
    desired: float | None = None
    pain: str | None = None


class PainReport(NamedTuple):
    """How strongly a primitive pain, such as hunger, is felt, from 0 to 1."""

    pain: str
    level: float


Event = Outcome | ResourceReport | PainReport


class Goal(NamedTuple):
    """What to do about a pain, and how well it has worked."""

    pain: str
    action: str
    concept: str
    weight: float
    """How reliably it has brought any relief, from 0 to 1."""
    expected_relief: float
    """The mean relief, from -1 to 1, with recent tries counting most. That of an untried goal is a guess."""
    tries: int


class Pain(NamedTuple):
    """A need. An abstract one has the `resource` that it is a shortage of, and the goal that it `serves`."""

    name: str
    level: float
    resource: str | None = None
    serves: Goal | None = None


class Saccade(NamedTuple):
    """A shift of attention to a PAIN, an ACTION or a CONCEPT, from the node named `origin`."""

    kind: str
    name: str
    origin: str
    strength: float


class MotivationRows(NamedTuple):
    """The state as flat rows. Nodes are keyed by `name`, links by the names of their ends."""

    pains: list[Row]
    actions: list[Row]
    concepts: list[Row]
    pain_actions: list[Row]
    """The dissertation's wPA, as `weight`. Its goals are in the lists `concepts`, `weights`, `reliefs` and `tries`."""
    action_concepts: list[Row]
    """Its wAC."""


def _moved(weight: float, relief: float) -> float:
    """Move a weight towards 1 after relief, and else towards 0. A larger change in the pain moves it further."""
    return weight + RATE * (1 + min(abs(relief), 1)) * ((relief > 0) - weight)


def with_outcome(expected_relief: float, tries: int, relief: float) -> tuple[float, int]:
    """Return a goal's expected relief and number of tries after one more. The first few tries are averaged evenly."""
    step = max(1 / (tries + 1), RATE)
    return expected_relief + step * (max(-1.0, min(relief, 1.0)) - expected_relief), tries + 1


def _name_bytes(*names: str) -> int:
    return sum(map(sys.getsizeof, names))


def _check_number(number: object, what: str, least: float, most: float) -> None:
    if isinstance(number, bool) or not isinstance(number, Real) or not least <= number <= most:  # pyright: ignore[reportOperatorIssue]
        raise GoalInputError(f"{what} must be a number from {least:g} to {most:g}")


def check_event(event: Event) -> None:
    """Raise the GoalInputError that `Motivation.apply` would."""
    for field, value in event._asdict().items():
        if value is None and field in event._field_defaults:
            continue
        if field in _RANGES:
            _check_number(value, field, *_RANGES[field])
            continue
        longest = MAX_PAIN_NAME if field == "pain" else MAX_NAME
        if not isinstance(value, str) or not value.strip() or len(value) > longest:
            raise GoalInputError(f"{field} must be text of 1 to {longest} characters")


class Motivation:
    """Pain, action and concept nodes with weighted links. Answers depend on the events alone.

    >>> memory = Motivation()
    >>> memory.apply(Outcome("hunger", "eat", "food", relief=1))
    >>> memory.apply(ResourceReport("food", amount=0, desired=5))
    >>> [pain.name for pain in memory.pains() if pain.level]
    ['low food']
    """

    def __init__(self) -> None:
        self._goals: dict[str, dict[tuple[str, str], Goal]] = {}
        self._pain_actions: dict[tuple[str, str], float] = {}
        self._action_concepts: dict[tuple[str, str], float] = {}
        self._levels: dict[str, float] = {}
        self._resources: dict[str, Row] = {}
        self._goal_count = 0
        self.nbytes = 0
        """An estimate of the memory held."""

    def check_room(self, events: Collection[Event]) -> None:
        """Refuse events that would add goals, pains or resources past their limits. `apply` itself has none."""
        goals = {e[:3] for e in events if isinstance(e, Outcome) and e[1:3] not in self._goals.get(e.pain, ())}
        pains = {e.pain for e in events if isinstance(e, PainReport) and e.pain not in self._levels}
        resources = {e.concept for e in events if isinstance(e, ResourceReport) and e.concept not in self._resources}
        for what, new, held, most in (
            ("goals", goals, self._goal_count, MAX_GOALS),
            ("reported pains", pains, len(self._levels), MAX_REPORTED),
            ("resources", resources, len(self._resources), MAX_REPORTED),
        ):
            if new and held + len(new) > most:
                raise GoalInputError(f"A memory holds at most {most:,} {what}")

    def apply(self, event: Event) -> None:
        """Learn from one event."""
        check_event(event)
        if isinstance(event, Outcome):
            pain, action, concept, relief = event
            before = self._goals.get(pain, {}).get((action, concept)) or Goal(pain, action, concept, UNTRIED, 0.0, 0)
            relief = float(relief)
            expectation = with_outcome(before.expected_relief, before.tries, relief)
            self._keep(Goal(*before[:3], _moved(before.weight, relief), *expectation))
            for weights, key in ((self._pain_actions, (pain, action)), (self._action_concepts, (action, concept))):
                weights[key] = _moved(weights.get(key, UNTRIED), relief)
        elif isinstance(event, PainReport):
            self._count_reported(() if event.pain in self._levels else [event.pain])
            self._levels[event.pain] = float(event.level)
        else:
            self._count_reported(() if event.concept in self._resources else [event.concept])
            resource = self._resources.setdefault(event.concept, {"most": 0.0, "pain": f"low {event.concept}"})
            resource.update(amount=float(event.amount), most=max(resource["most"], float(event.amount)))
            if event.desired is not None:
                resource["desired"] = float(event.desired)
            if event.pain is not None:
                resource["pain"] = event.pain

    def goal(self, pain: str, action: str, concept: str) -> Goal:
        """Return a goal. One not yet tried against this pain is judged by wPA and wAC."""
        tried = self._goals.get(pain, {}).get((action, concept))
        return tried or self._guess(pain, action, concept, self._least_reliefs(pain).get(action, 0.0))

    def suggest(self, pain: str, available: Collection[str] | None = None, limit: int = 5) -> list[Goal]:
        """Rank by expected relief what to do about a pain with the `available` concepts, or with any not used up.

        Besides the goals tried against the pain, an action that has relieved it is proposed on any available concept.
        """
        _check_number(limit, "limit", 0, MAX_GOALS)
        tried, reliefs = self._goals.get(pain, {}), self._least_reliefs(pain)
        at_hand = set(available or ())

        def is_available(concept: str) -> bool:
            return self._resources.get(concept, {}).get("amount") != 0 if available is None else concept in at_hand

        goals = [goal for goal in tried.values() if is_available(goal.concept)]
        for (action, concept), weight in self._action_concepts.items():
            proposed = action in reliefs and (action, concept) not in tried and is_available(concept)
            if proposed and (available is not None or weight >= USEFUL):
                goals.append(self._guess(pain, action, concept, reliefs[action]))
        concepts = sorted(at_hand)

        def new_goals(action: str) -> Iterator[Goal]:
            # These tie, so they are in order already. They are made on demand, since there can be billions in all.
            new = (concept for concept in concepts if (action, concept) not in self._action_concepts)
            return (self._guess(pain, action, concept, reliefs[action]) for concept in new)

        rankings = [sorted(goals, key=_best_first), *map(new_goals, reliefs if concepts else ())]
        return list(islice(merge(*rankings, key=_best_first), limit))

    def pains(self) -> list[Pain]:
        """List the pains, strongest first.

        A useful goal uses up its concept. So if that is a reported resource, its shortage is an abstract pain,
        whose own useful goals can raise more. Every chain starts at a primitive pain. A resource that is used up
        hurts at least as much as the pain it serves, and comes before it.
        """
        shortages = {resource["pain"] for resource in self._resources.values()}
        primitive = sorted({*self._levels, *(self._goals.keys() - shortages)})
        found = {name: Pain(name, self._levels.get(name, 0.0)) for name in primitive}
        reached, queue = set(), [(name, DISTANCE) for name in primitive]
        for name, urgency in queue:
            for goal in sorted(self._useful(name), key=_best_first):
                if goal.concept in self._resources and goal.concept not in reached:
                    reached.add(goal.concept)
                    resource = self._resources[goal.concept]
                    desired = resource.get("desired", COMFORT * resource["most"] or math.ulp(0))
                    lack = 1 - resource["amount"] / desired if resource["amount"] < desired else 0.0
                    pain = Pain(resource["pain"], max(urgency, found[name].level) * lack, goal.concept, goal)
                    if pain.name not in found:
                        queue.append((pain.name, urgency * DISTANCE))
                    found[pain.name] = max(found.get(pain.name, pain), pain, key=lambda felt: felt.level)
        urgencies = dict(queue)
        return sorted(found.values(), key=lambda pain: (-pain.level, pain.level and urgencies[pain.name], pain.name))

    def saccades(self, concept: str, limit: int = 10) -> list[Saccade]:
        """Let attention wander from a concept, always to the strongest association not yet visited (table 2-2).

        It passes along useful goals, and between a resource and the pain of its shortage.
        """
        _check_number(limit, "limit", 0, MAX_GOALS)
        neighbours = defaultdict(list)
        for first, second, weight in self._associations():
            neighbours[first].append((second, weight))
            neighbours[second].append((first, weight))
        walk: list[Saccade] = []
        frontier, visited = [(-1.0, ("CONCEPT", concept), concept)], set()
        while frontier and len(walk) <= limit:
            weakness, node, origin = heappop(frontier)
            if node not in visited:
                visited.add(node)
                walk.append(Saccade(*node, origin, -weakness))
                for neighbour, weight in neighbours[node]:
                    heappush(frontier, (weakness * weight, neighbour, node[1]))
        return walk[1:]

    def export_rows(self) -> MotivationRows:
        """Return the whole state."""
        goals = defaultdict(list)
        for pain, tried in self._goals.items():
            for goal in sorted(tried.values()):
                goals[pain, goal.action].append(goal[2:])
        levels = {name: {"level": level} for name, level in self._levels.items()}
        concepts = {*self._resources, *(concept for _, concept in self._action_concepts)}
        return MotivationRows(
            [{"name": name, **levels.get(name, {})} for name in sorted({*self._goals, *levels})],
            [{"name": name} for name in sorted({action for action, _ in self._action_concepts})],
            [{"name": name, **self._resources.get(name, {})} for name in sorted(concepts)],
            [
                {"pain": pain, "action": action, "weight": weight}
                | dict(zip(_GOAL_LISTS, map(list, zip(*goals[pain, action], strict=True)), strict=True))
                for (pain, action), weight in sorted(self._pain_actions.items())
            ],
            [
                {"action": action, "concept": concept, "weight": weight}
                for (action, concept), weight in sorted(self._action_concepts.items())
            ],
        )

    @classmethod
    def import_rows(cls, rows: MotivationRows) -> "Motivation":
        """Return the memory that was exported as these rows, in any order."""
        memory = cls()
        memory._levels = {row["name"]: row["level"] for row in rows.pains if "level" in row}
        memory._resources = {
            row["name"]: {field: row[field] for field in ("amount", "most", "desired", "pain") if field in row}
            for row in rows.concepts
            if "amount" in row
        }
        memory._action_concepts = {(row["action"], row["concept"]): row["weight"] for row in rows.action_concepts}
        for row in rows.pain_actions:
            memory._pain_actions[row["pain"], row["action"]] = row["weight"]
            for goal in zip(*(row[name] for name in _GOAL_LISTS), strict=True):
                memory._keep(Goal(row["pain"], row["action"], *goal))
        memory._count_reported([*memory._levels, *memory._resources])
        return memory

    def _keep(self, goal: Goal) -> None:
        goals = self._goals.setdefault(goal.pain, {})
        if goal[1:3] not in goals:
            self._goal_count += 1
            self.nbytes += _GOAL_BYTES + _name_bytes(*goal[:3])
        goals[goal[1:3]] = goal

    def _count_reported(self, names: Iterable[str]) -> None:
        self.nbytes += sum(_REPORT_BYTES + 2 * _name_bytes(name) for name in names)

    def _guess(self, pain: str, action: str, concept: str, relief: float) -> Goal:
        """Return an untried goal. It ranks above a goal that failed at once, and below its action's useful ones."""
        links = self._pain_actions.get((pain, action), UNTRIED) * self._action_concepts.get((action, concept), UNTRIED)
        weight = UNTRIED + (math.sqrt(links) - UNTRIED) * (USEFUL - UNTRIED)
        return Goal(pain, action, concept, weight, weight * relief, 0)

    def _least_reliefs(self, pain: str) -> dict[str, float]:
        """Return each action that has a useful goal against a pain, with the least relief that those promise."""
        ranked = sorted(self._useful(pain), key=_best_first)
        return {goal.action: max(goal.expected_relief, 0.0) for goal in ranked}

    def _useful(self, pain: str) -> Iterator[Goal]:
        return (goal for goal in self._goals.get(pain, {}).values() if goal.weight >= USEFUL)

    def _associations(self) -> Iterator[tuple[tuple[str, str], tuple[str, str], float]]:
        for pain in self._goals:
            for goal in self._useful(pain):
                yield ("PAIN", pain), ("ACTION", goal.action), goal.weight
                yield ("ACTION", goal.action), ("CONCEPT", goal.concept), goal.weight
        for felt in self.pains():
            if felt.resource is not None:
                yield ("PAIN", felt.name), ("CONCEPT", felt.resource), DISTANCE / 2


def _best_first(goal: Goal) -> tuple[float, float, str, str]:
    return -goal.expected_relief, -goal.weight, goal.action, goal.concept
