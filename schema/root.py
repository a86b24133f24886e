"""The whole schema, put together from its parts."""

import strawberry
from strawberry.schema.config import StrawberryConfig

from .binding import bind_resolvers
from .goals import GoalMutation, GoalQuery
from .memories import MemoryMutation, MemoryQuery
from .names import NameQuery
from .recall import RecallQuery
from .records import RecordMutation, RecordQuery
from .scalars import SCALARS
from .sentences import SentenceMutation, SentenceQuery
from .streams import StreamMutation, StreamQuery
from .subgraph import SubgraphQuery
from .subscriptions import Subscription


@strawberry.type(description="Reads. Each sees every write acknowledged before it, through any server.")
class Query(SubgraphQuery, GoalQuery, StreamQuery, RecordQuery, RecallQuery, NameQuery, SentenceQuery, MemoryQuery):
    pass


@strawberry.type(description="Writes. Each is durable once it is acknowledged; one that is refused changes nothing.")
class Mutation(GoalMutation, StreamMutation, RecordMutation, SentenceMutation, MemoryMutation):
    pass


def build_schema() -> strawberry.Schema:
    """Return the schema with strawberry's own resolvers. Tests compare it with `schema`, whose resolvers are bound."""
    return strawberry.Schema(Query, Mutation, Subscription, config=StrawberryConfig(scalar_map=SCALARS))


schema = build_schema()
bind_resolvers(schema._schema)
