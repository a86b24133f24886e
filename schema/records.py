"""Types, queries and mutations for records."""

from typing import Annotated, Any

import strawberry
from strawberry import UNSET
from strawberry.scalars import JSON

from .. import graph
from .common import NEXT_PAGE, After, First, Info, MemoryName, about, blocking, field, given, optional
from .sentence_types import ID

VALUES = (
    "An object of attribute -> number, string, boolean, null (missing), a list of numbers (a vector) "
    "or a list of equally long lists of numbers (an image)."
)
Where = Annotated[JSON | None, about("Only the records that have all these values; null is missing.")]

strawberry.enum(graph.AttributeKind, description="How an attribute's values are compared.")


@strawberry.input(description="A record to store.")
class RecordInput:
    values: JSON = field(VALUES)
    id: strawberry.ID | None = optional(ID)


@strawberry.type(description="A stored record.")
class Record:
    id: strawberry.ID = field("The id given with it, or else one made for it.")
    values: JSON = field(VALUES)
    source: str | None = field("The table or file that it came from.")


@strawberry.type(description="Part of a list of records.")
class RecordPage:
    items: list[Record] = field("The records on this page.")
    total: int = field("How many records pass the filter, on all pages.")
    next: str | None = field(NEXT_PAGE)


@strawberry.input(description="The kind to use for an attribute, in place of the inferred one.")
class AttributeInput:
    name: str = field("Its name in the records.")
    kind: graph.AttributeKind = field("How to compare its values.")


@strawberry.type(description="An attribute that stored records hold.")
class Attribute:
    name: str = field("Its name in the records.")
    kind: graph.AttributeKind = field("Its kind: declared in the settings, or else inferred from its values.")


@strawberry.type(description="A stored record that is like a given one.")
class RecordMatch:
    record: Record = field("The stored record.")
    similarity: float = field("0 to 1.")


@strawberry.type(description="A value that an attribute might have.")
class ScoredValue:
    value: JSON = field("The value.")
    score: float = field("0 to 1, on the same scale as the prediction's confidence.")


@strawberry.type(description="The value filled in for one attribute.")
class Prediction:
    attribute: str = field("The attribute's name.")
    value: JSON | None = field("The likeliest value; null while the memory has no records.")
    confidence: float = field("0 to 1.")
    alternatives: list[ScoredValue] = field("Other values, likeliest first.")


@strawberry.type(description="What was filled in for one record.")
class Classification:
    predictions: list[Prediction] = field("One for each attribute asked for, in the order asked.")

    @field("The stored records behind the predictions; at most ten.", graphql_type=list[RecordMatch])
    def evidence(self: Any, limit: First = 3) -> list[graph.RecordMatch]:
        return self.evidence(limit)


@strawberry.type
class RecordQuery:
    @blocking(RecordPage, "Records in the order stored.")
    def records(
        self, info: Info, memory: MemoryName = "default", where: Where = UNSET, first: First = 50, after: After = UNSET
    ) -> graph.Page[graph.Record]:
        return info.context.memory(memory).records(**given(where=where, first=first, after=after))

    @blocking(list[Classification], "Fill in attributes of each record from the stored ones.")
    def classify(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        records: Annotated[list[JSON], about("The records. Values given for the asked attributes are ignored.")],
        attributes: Annotated[list[str], about("The attributes to fill in.")],
    ) -> list[graph.Classification]:
        return info.context.memory(memory).classify(**given(records=records, attributes=attributes))

    @blocking(list[RecordMatch], "The stored records most like a given one, most similar first.")
    def similar_records(
        self, info: Info, *, memory: MemoryName = "default", record: Annotated[JSON, about(VALUES)], limit: First = 10
    ) -> list[graph.RecordMatch]:
        return info.context.memory(memory).similar_records(**given(record=record, limit=limit))


@strawberry.type
class RecordMutation:
    @blocking(list[Record], "Store records, all or nothing.")
    def store_records(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        records: Annotated[list[RecordInput], about("The records.")],
        source: Annotated[str | None, about("The table or file that they come from.")] = UNSET,
        replace: Annotated[
            bool, about("Take the place of the source's records. The same records again change nothing.")
        ] = False,
    ) -> list[graph.Record]:
        inputs = (graph.RecordInput(**given(**vars(record))) for record in records)
        return info.context.memory(memory).store_records(inputs, replace=replace, **given(source=source))

    @blocking(Record, "Change a record, which keeps its id and its place.")
    def update_record(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        id: Annotated[strawberry.ID, about("The record's id.")],
        values: Annotated[JSON, about("The new values. Attributes left out keep theirs, and null clears one.")],
    ) -> graph.Record:
        return info.context.memory(memory).update_record(id, **given(values=values))

    @blocking(int, "Forget records, and return how many. Needs ids or a filter that is not empty.")
    def forget_records(
        self,
        info: Info,
        memory: MemoryName = "default",
        ids: Annotated[list[strawberry.ID] | None, about("Only the records that have one of these ids.")] = UNSET,
        where: Where = UNSET,
    ) -> int:
        return info.context.memory(memory).forget_records(**given(ids=ids, where=where))
