"""A whole layer as a NetworkX graph, and that graph as GEXF or GraphML."""

import re
from io import BytesIO
from itertools import islice
from typing import Any
from urllib.parse import quote

import networkx

from ..validation import to_json
from .readers import Reader, edge_of, node_of

WRITERS = {".gexf": networkx.write_gexf, ".graphml": networkx.write_graphml_xml}
"""By a file's suffix."""

_SOURCES_PER_READ = 500
_RESERVED = {"id", "key", "label"}
"""NetworkX and the two formats give these names a meaning of their own."""

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def empty_graph() -> "networkx.MultiDiGraph[str]":
    return networkx.MultiDiGraph()


def whole_graph(reader: Reader) -> "networkx.MultiDiGraph[str]":
    """Return every node and link of a layer. A node's `label` is its name, since that is what Gephi shows."""
    graph, number = empty_graph(), 0
    rows = {label: {row[0]: row for row in reader.rows(label)} for label in reader.labels}
    for label, found in rows.items():
        for node in (node_of(label, row) for row in found.values()):
            graph.add_node(node.id, **_renamed(node.properties), label=node.name, category=node.label)
    for link in reader.links:
        keys = iter(rows[link.source])
        while sources := list(islice(keys, _SOURCES_PER_READ)):
            leaving = sorted(reader.leaving(link, sources, targets=rows[link.target])[0])
            for row, weight in zip(leaving, reader.weights(link, leaving, rows[link.source]), strict=True):
                edge, number = edge_of(link, row, weight), number + 1
                attributes = _renamed(edge.properties) | {"category": edge.type, "weight": edge.weight}
                graph.add_edge(edge.source, edge.target, number, **attributes)
    return graph


def to_xml(graph: "networkx.MultiDiGraph[str]", suffix: str) -> bytes:
    """Return a graph's file. Lists become JSON, and a character that XML cannot hold becomes its JSON escape."""
    plain = empty_graph()
    plain.add_nodes_from((quote(node, ":"), _scalars(data)) for node, data in graph.nodes(data=True))
    for source, target, key, data in graph.edges(keys=True, data=True):
        plain.add_edge(quote(source, ":"), quote(target, ":"), key, **_scalars(data))
    WRITERS[suffix](plain, written := BytesIO())
    return written.getvalue().replace(b"\r", b"&#13;")  # A parser would read a bare one as a line feed.


def _renamed(properties: dict[str, Any]) -> dict[str, Any]:
    return {f"{name}_" if name in _RESERVED else name: value for name, value in properties.items()}


def _scalars(data: dict[str, Any]) -> dict[str, Any]:
    return {name: _scalar(value) for name, value in data.items()}


def _scalar(value: Any) -> Any:
    if isinstance(value, str):
        return _NOT_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", value)
    return to_json(value) if isinstance(value, list) else value
