"""The shortest chains between two nodes of a graph that is too large to build, found by searching from both ends."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from typing import Any, TypeVar

Node = TypeVar("Node", bound=Hashable)


def shortest_chains(
    start: Node,
    end: Node,
    neighbours: Callable[[Node], Iterable[Node]],
    cost: Callable[[Node], tuple[int, Any]],
    *,
    most_links: int,
    limit: int,
    label: Callable[[Node], Hashable] = lambda node: node,
) -> list[list[Node]]:
    """Return the cheapest of the shortest chains between two distinct nodes, with both ends.

    `neighbours` must be symmetric. `cost` gives what a node adds to a chain's cost, and a value that breaks ties.
    Of chains whose nodes have the same labels, only the cheapest is returned.

    >>> shortest_chains(1, 4, lambda n: [n - 1, n + 1], lambda n: (0, n), most_links=3, limit=1)
    [[1, 2, 3, 4]]
    """
    parents: list[dict[Node, list[Node]]] = [{start: []}, {end: []}]
    frontiers, met = [[start], [end]], list[Node]()
    for _ in range(most_links):
        side = int(len(frontiers[1]) < len(frontiers[0]))
        reached: defaultdict[Node, list[Node]] = defaultdict(list)
        for node in frontiers[side]:
            for neighbour in neighbours(node):
                if neighbour not in parents[side]:
                    reached[neighbour].append(node)
        parents[side] |= reached
        frontiers[side] = list(reached)
        if (met := [node for node in reached if node in parents[1 - side]]) or not reached:
            break
    cost = cache(cost)

    def rank(chain: list[Node]) -> tuple[int, list[Any]]:
        return sum(cost(node)[0] for node in chain), [cost(node)[1] for node in chain]

    def best(chains: Iterable[list[Node]]) -> list[list[Node]]:
        distinct: dict[tuple[Hashable, ...], list[Node]] = {}
        for chain in sorted(chains, key=rank):
            distinct.setdefault(tuple(map(label, chain)), chain)
        return list(distinct.values())[:limit]

    @cache
    def halves(side: int, node: Node) -> list[list[Node]]:
        """Return the best chains from the start to a node, or from a node to the end."""
        shorter = [chain for parent in parents[side][node] for chain in halves(side, parent)] or [[]]
        return best([node, *chain] if side else [*chain, node] for chain in shorter)

    # A chain can be among the best only if few enough others are better in both halves.
    chains = (
        first + second[1:]
        for node in met
        for at, first in enumerate(halves(0, node), 1)
        for second in halves(1, node)[: limit // at]
    )
    return best(chains)
