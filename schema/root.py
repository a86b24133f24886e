"""The whole schema, put together from its parts."""

from datetime import datetime

import strawberry
from strawberry.schema.config import StrawberryConfig

from .binding import bind_resolvers
from .goals import GoalMutation, GoalQuery
from .memories import MemoryMutation, MemoryQuery
from .recall import RecallQuery
from .records import RecordMutation, RecordQuery
from .sentences import SentenceMutation, SentenceQuery
from .streams import BigInt, StreamMutation, StreamQuery
from .subgraph import SubgraphQuery


@strawberry.type(description="Reads. Each sees every write acknowledged before it, through any server.")
class Query(SubgraphQuery, GoalQuery, StreamQuery, RecordQuery, RecallQuery, SentenceQuery, MemoryQuery):
    pass


@strawberry.type(description="Writes. Each is durable once it is acknowledged; one that is refused changes nothing.")
class Mutation(GoalMutation, StreamMutation, RecordMutation, SentenceMutation, MemoryMutation):
    pass


_DATE_TIME = strawberry.scalar(
    name="DateTime",
    description="ISO 8601 with a UTC offset, such as 2026-03-01T09:30:00+01:00.",
    serialize=datetime.isoformat,
    parse_value=datetime.fromisoformat,
)

_BIG_INT = strawberry.scalar(name="BigInt", description="A whole JSON number; Int stops at 32 bits.", serialize=int)

schema = strawberry.Schema(
    Query,
    Mutation,
    config=StrawberryConfig(scalar_map={datetime: _DATE_TIME, BigInt: _BIG_INT}),
)
bind_resolvers(schema._schema)
