"""Types and the query for looking at the stored graph."""

from typing import Annotated

import strawberry
from strawberry.scalars import JSON

from .. import graph
from .common import Info, MemoryName, about, blocking, field

AROUND = (
    "Where to start: words on WORDS and MINICOLUMNS, sentences' ids on EPISODES, names on NAMES, attributes on "
    "RECORDS, streams on STREAMS, and pains, actions or concepts on GOALS. Without it, the first nodes of each label, "
    "or on NAMES the most used names and their sentences."
)

strawberry.enum(
    graph.Layer,
    description="WORDS is ANAKG, MINICOLUMNS is LUMAKG, EPISODES is the LTM cells, NAMES joins sentences to their "
    "names, RECORDS is the APNN, STREAMS is each stream's last checkpoint, and GOALS joins pains, actions and "
    "concepts.",
)


@strawberry.type(description="A stored node.")
class Node:
    id: strawberry.ID = field("Unique within its memory.")
    label: str = field("Its label in Neo4j, such as Word or Cell.")
    name: str = field("Its word, text or name. A record's is its id.")
    properties: JSON = field("An object of its other properties.")


@strawberry.type(description="A link between two nodes. Synapses include those between words up to five apart.")
class Edge:
    source: strawberry.ID = field("The id of the node that it leaves.")
    target: strawberry.ID = field("The id of the node that it leads to.")
    type: str = field("Its type in Neo4j, such as ASSOCIATES.")
    weight: float = field("A synapse's permeability under the memory's settings, or a goal link's weight. Else 1.")
    properties: JSON = field("An object of its stored properties.")


@strawberry.type(description="Some nodes of a layer, and the edges between them.")
class Subgraph:
    nodes: list[Node] = field("By label, and then in the order reached.")
    edges: list[Edge] = field("Strongest first; at most 10,000.")
    truncated: bool = field("Whether a limit left out nodes or edges that were asked for.")
    pending: int = field("How many stored items are not woven yet, and so are not linked.")


@strawberry.type
class SubgraphQuery:
    @blocking(Subgraph, "A bounded part of the stored graph. It never shows what was forgotten.")
    def subgraph(
        self,
        info: Info,
        memory: MemoryName = "default",
        layer: Annotated[graph.Layer, about("The part of the graph to look at.")] = graph.Layer.WORDS,
        around: Annotated[list[str] | None, about(AROUND)] = None,
        depth: Annotated[int, about("How many links to follow from `around`, the strongest first; up to 5.")] = 1,
        limit: Annotated[int, about("How many nodes to return at most; up to 1,000.")] = 100,
    ) -> graph.Subgraph:
        return info.context.memory(memory).subgraph(layer, around, depth=depth, limit=limit)
