"""The shortest chains between two nodes."""

import networkx
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.connections import shortest_chains


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(0, 10_000), st.integers(1, 5), st.integers(1, 6))
def test_chains_are_the_cheapest_of_all_shortest_paths(seed, most_links, limit):
    graph = networkx.gnp_random_graph(20, 0.17, seed)
    paths = networkx.all_shortest_paths(graph, 0, 1) if networkx.has_path(graph, 0, 1) else []
    expected = sorted((sum(node % 3 for node in path), path) for path in paths if len(path) <= most_links + 1)
    found = shortest_chains(0, 1, graph.neighbors, lambda node: (node % 3, node), most_links=most_links, limit=limit)
    assert found == [path for _, path in expected[:limit]]
