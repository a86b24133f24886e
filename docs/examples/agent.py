"""A motivated agent learns the chain of the dissertation's table 2-1: `python docs/examples/agent.py [STORE]`.

It knows its actions and what it can see, and nothing of what they do. All that it learns is in a pulsemem memory.
"""

import random
import sys
from collections.abc import Callable
from itertools import product
from statistics import mean
from uuid import uuid4

from pulsemem.graph import Memory, PainReport, ResourceReport, connect

# Each goal uses up its concept and restores the resource above it.
CHAIN = {
    ("eat", "food"): "energy",
    ("buy food", "cash"): "food",
    ("withdraw", "savings"): "cash",
    ("work", "job"): "savings",
}
ACTIONS = [action for action, _ in CHAIN] + ["sleep", "play"]
CONCEPTS = [concept for _, concept in CHAIN] + ["bed", "ball"]
FULL = 20
UNTRIED = 0.1

Choice = tuple[str, str]


class World:
    """Energy drains, and only the four goals of the chain have any effect."""

    def __init__(self) -> None:
        self.stock = dict.fromkeys(CHAIN.values(), float(FULL))

    def at_hand(self) -> list[str]:
        return [concept for concept in CONCEPTS if self.stock.get(concept, 1) > 0]

    def act(self, action: str, concept: str) -> None:
        if restored := CHAIN.get((action, concept)):
            self.stock[restored] = min(self.stock[restored] + 6, FULL)
            if concept in self.stock:
                self.stock[concept] -= 1

    def lack(self, resource: str) -> float:
        return 1 - self.stock[resource] / FULL


def feel(memory: Memory, world: World) -> dict[str, float]:
    """Report what the agent senses, and return its pains, strongest first."""
    memory.report_pains([PainReport("hunger", world.lack("energy"))])
    resources = [ResourceReport(name, amount, FULL) for name, amount in world.stock.items() if name != "energy"]
    return {pain.name: pain.level for pain in memory.report_resources(resources)}


def choose(memory: Memory, pain: str, at_hand: list[str], rng: random.Random) -> Choice:
    """Do what promises most, or else something that has not been tried against this pain."""
    goals = memory.suggest_goals(pain, at_hand, limit=100)
    known = [(goal.action, goal.concept) for goal in goals]
    untried = [choice for choice in product(ACTIONS, at_hand) if choice not in known]
    return rng.choice(untried) if untried and (not goals or goals[0].weight <= UNTRIED) else known[0]


def act_motivated(memory: Memory, world: World, rng: random.Random) -> None:
    """Attend to the strongest pain, act on it, and remember how much that helped."""
    pain, level = next(iter(feel(memory, world).items()))
    action, concept = choose(memory, pain, world.at_hand(), rng)
    world.act(action, concept)
    memory.record_outcome(pain, action, concept, relief=level - feel(memory, world).get(pain, 0))


def act_at_random(world: World, rng: random.Random) -> None:
    world.act(rng.choice(ACTIONS), rng.choice(world.at_hand()))


def live(act: Callable[[World, random.Random], None], seed: int = 0, steps: int = 240) -> tuple[float, float]:
    """Return the mean hunger and the mean shortage of resources over the last quarter of a life."""
    world, rng, felt = World(), random.Random(seed), []
    for _ in range(steps):
        world.stock["energy"] = max(world.stock["energy"] - 0.5, 0)
        act(world, rng)
        felt.append([world.lack(resource) for resource in world.stock])
    hunger, *shortages = map(mean, zip(*felt[-steps // 4 :], strict=True))
    return hunger, mean(shortages)


def main(location: str = "agent.db") -> None:
    with connect(location) as store:
        memory = store.memory(f"agent-{uuid4().hex[:8]}")
        print("| Agent | Hunger | Shortage |\n| --- | ---: | ---: |")
        for name, act in (
            ("Motivated", lambda world, rng: act_motivated(memory, world, rng)),
            ("Random", act_at_random),
        ):
            print("| {} | {:.2f} | {:.2f} |".format(name, *live(act)))
        print(f"\nWhat the memory {memory.name!r} has learned:")
        for pain in sorted(pain.name for pain in memory.pains()):
            best = memory.suggest_goals(pain)[0]
            print(f"  {pain}: {best.action}, {best.concept}")
        memory.consolidate()


if __name__ == "__main__":
    main(*sys.argv[1:])
