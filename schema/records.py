"""Types, queries and mutations for records."""

from typing import Annotated, Any

import strawberry
from strawberry import UNSET
from strawberry.scalars import JSON

from .. import graph
from .common import NEXT_PAGE, After, First, Info, MemoryName, about, blocking, field, given, optional
from .sentence_types import ID

VALUES = (
    "An object of attribute -> number, string, date (in ISO 8601), boolean, null (missing), "
    "a list of numbers (a vector) or a list of equally long lists of numbers (an image)."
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


@strawberry.type(description="A value of an attribute.")
class ValueCount:
    value: JSON = field("The value, as it was first spelled.")
    count: int = field("How many stored records have it.")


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


@strawberry.type(description="A given value that is unlike any stored for its attribute.")
class UnseenValue:
    attribute: str = field("The attribute's name.")
    value: JSON | None = field("The value; null for a vector or an image.")


@strawberry.type(description="What was filled in for one record.")
class Classification:
    predictions: list[Prediction] = field("One for each attribute asked for, in the order asked.")
    familiarity: float = field("1 for a record like the stored ones. The confidences fall with it, towards 0.")
    unfamiliar: bool = field("Whether familiarity is under 0.5, so that the predictions should not be trusted.")
    unseen: list[UnseenValue] = field("New categories and attributes, unreadable dates, and numbers far out of range.")

    @field("The stored records behind the predictions; at most ten.", graphql_type=list[RecordMatch])
    def evidence(self: Any, limit: First = 3) -> list[graph.RecordMatch]:
        return self.evidence(limit)


@strawberry.type(description="How one value of a category was predicted.")
class ClassScore:
    value: JSON = field("The value.")
    count: int = field("How many tested records have it.")
    recall: float = field("The share of those for which it was predicted.")
    precision: float | None = field("The share of its predictions that were right; null if there were none.")


@strawberry.type(description="The predictions that had about the same confidence.")
class ConfidenceBand:
    confidence: float = field("Their mean confidence.")
    right: float = field("The share that were right; for a number, within a quarter of its standard deviation.")
    count: int = field("How many there were.")


@strawberry.type(description="How much the predictions depend on an attribute.")
class Importance:
    attribute: str = field("The attribute's name.")
    loss: float = field("How far the accuracy falls, or the error rises, when its values are shuffled.")


@strawberry.type(description="How well an attribute is predicted for records that were held out.")
class Evaluation:
    attribute: str = field("The attribute's name.")
    tested: int = field("How many records were held out and predicted.")
    accuracy: float | None = field("The share that were right; null for a number.")
    error: float | None = field("The mean absolute error, of a date in days; null for a category.")
    baseline: float = field("The accuracy of always giving the commonest value, or the error of giving the median.")
    classes: list[ClassScore] = field("The values of a category, commonest first.")
    calibration: list[ConfidenceBand] = field("Confidence beside accuracy, in up to ten bands.")
    calibration_error: float = field("The mean distance between the two, from 0 to 1.")
    importance: list[Importance] = field("Up to 24 attributes, the most important first. A leak stands out here.")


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

    @blocking(Evaluation, "Cross-validate `classify` for an attribute, on the stored records. It can take seconds.")
    def evaluate(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        attribute: Annotated[str, about("The attribute to predict.")],
        without: Annotated[list[str] | None, about("Attributes not to use.")] = None,
    ) -> graph.Evaluation:
        return info.context.memory(memory).evaluate(attribute, without or ())

    @blocking(list[ValueCount], "An attribute's commonest values.")
    def attribute_values(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        attribute: Annotated[str, about("Its name.")],
        limit: First = 100,
    ) -> list[graph.ValueCount]:
        return info.context.memory(memory).attribute_values(attribute, limit)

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
