"""Weaving records into attributes and values, and subtracting them again."""

from collections import defaultdict
from collections.abc import Sequence

from ...engine.kind import Batch, GraphBuilder
from ...stores.tables import PairRow
from .fields import ARRAYS, Field, fields_of, neighbour_links, value_links
from .tables import (
    ATTRIBUTE,
    DEFINES,
    HAS_VALUE,
    MOST_VALUES,
    NEIGHBOUR,
    VALUE,
    AttributeRow,
    RecordRow,
    ValueRow,
)


class RecordGraphBuilder(GraphBuilder[RecordRow]):
    """Keeps nothing between batches: an attribute has few enough values to read each time."""

    def weave(self, batch: Batch, rows: Sequence[RecordRow]) -> bool:
        if draining := batch.counters.get("draining"):
            _drain(batch, draining)
            return False
        fields = fields_of(rows)
        attributes, values = _read(batch, fields)
        outgrown = [
            row
            for name, row in attributes.items()
            if values[row.number] and len(values[row.number].keys() | fields[name].keys()) > MOST_VALUES
        ]
        if outgrown:
            batch.edits.updated[ATTRIBUTE].append(outgrown[0]._replace(wide=True))
            _drain(batch, outgrown[0].number)
            return False
        _count(batch, fields, attributes, values, 1)
        return True

    def unweave(self, batch: Batch, rows: Sequence[RecordRow]) -> None:
        fields = fields_of(rows)
        attributes, values = _read(batch, fields)
        for name, field in fields.items():
            _check_counted(attributes.get(name), values, field)
        _count(batch, fields, attributes, values, -1)


def _read(batch: Batch, fields: dict[str, Field]) -> tuple[dict[str, AttributeRow], dict[int, dict[str, ValueRow]]]:
    attributes = {row.name: row for row in batch.tx.find(ATTRIBUTE, batch.key, "name", list(fields))}
    values: defaultdict[int, dict[str, ValueRow]] = defaultdict(dict)
    for row in batch.tx.find(VALUE, batch.key, "attribute", [row.number for row in attributes.values()]):
        values[row.attribute][row.name] = row
    return attributes, values


def _check_counted(attribute: AttributeRow | None, values: dict[int, dict[str, ValueRow]], field: Field) -> None:
    """Raise a LookupError, on which the graph is rebuilt, if it does not count values that are to be subtracted."""
    if attribute is None or attribute.records < sum(map(len, field.values())):
        raise LookupError("An attribute of a woven record is missing from the graph.")
    held = values[attribute.number]
    for value, serials in field.items() if held or not attribute.wide else ():
        if value != ARRAYS and (value not in held or held[value].records < len(serials)):
            raise LookupError("A value of a woven record is missing from the graph.")


def _count(
    batch: Batch,
    fields: dict[str, Field],
    attributes: dict[str, AttributeRow],
    values: dict[int, dict[str, ValueRow]],
    sign: int,
) -> None:
    def next_number() -> int:
        batch.counters["lastNode"] = batch.counters.get("lastNode", 0) + 1
        return batch.counters["lastNode"]

    counted, before, after = [], [], []
    defines = (batch.edits.created if sign > 0 else batch.edits.deleted)[DEFINES]
    for name, field in fields.items():
        attribute = attributes.get(name) or AttributeRow(next_number(), name, wide=len(field) > MOST_VALUES)
        if records := attribute.records + sign * sum(map(len, field.values())):
            counted.append(attribute._replace(records=records))
        held = values[attribute.number]
        if attribute.wide and not held:
            continue
        before += held.values()
        for value, serials in field.items():
            if value == ARRAYS:
                continue
            row = held.get(value) or ValueRow(next_number(), value, attribute.number)
            held[value] = row._replace(records=row.records + sign * len(serials))
            defines += (PairRow(row.number, serial) for serial in serials)
        after += (row for row in held.values() if row.records)
    batch.edits.replace(ATTRIBUTE, attributes.values(), counted)
    _replace_values(batch, before, after)


def _replace_values(batch: Batch, before: list[ValueRow], after: list[ValueRow]) -> None:
    batch.edits.replace(VALUE, before, after)
    batch.edits.replace(HAS_VALUE, value_links(before), value_links(after))
    batch.edits.replace(NEIGHBOUR, neighbour_links(before), neighbour_links(after))


def _drain(batch: Batch, attribute: int) -> None:
    """Remove the values of an attribute that has outgrown them. They may define too many records for one batch."""
    values = batch.tx.find(VALUE, batch.key, "attribute", [attribute])
    links = batch.tx.find(DEFINES, batch.key, "source", [row.number for row in values], limit=batch.size)
    if len(links) < batch.size:
        _replace_values(batch, values, [])
        batch.counters.pop("draining", None)
    else:
        batch.edits.deleted[DEFINES] += links
        batch.counters["draining"] = attribute
