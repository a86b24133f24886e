"""Checking the graph of records against a recount from the records' own values."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ...engine.checking import compare, compare_links, every, in_parts
from ...engine.system_tables import Watermark
from ...stores.backend import Transaction
from ...stores.tables import PairRow
from .fields import ARRAYS, fields_of, neighbour_links, value_links
from .tables import ATTRIBUTE, DEFINES, HAS_VALUE, MOST_VALUES, NEIGHBOUR, RECORD, VALUE, AttributeRow, ValueRow

_RECORDS_PER_READ = 1_000


def recount(tx: Transaction, key: str, mark: Watermark) -> Iterator[str]:
    """Yield each difference between the stored graph and the one that the woven records give."""
    stored_attributes, stored_values = every(tx, ATTRIBUTE, key), every(tx, VALUE, key)
    known = {row.name: row for row in stored_attributes}
    if any(row.number > mark.counters.get("lastNode", 0) for row in (*stored_attributes, *stored_values)):
        yield "Attribute: some attributes or values are numbered past the memory's last."
    draining = mark.counters.get("draining")

    records: Counter[AttributeRow] = Counter()
    holders: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
    for page in tx.pages(RECORD, key, last=mark.woven, size=_RECORDS_PER_READ):
        for name, field in fields_of(page).items():
            # An attribute that is not stored gets a negative number, so that the comparison reports it.
            attribute = known.setdefault(name, AttributeRow(-len(known) - 1, name))
            records[attribute] += sum(map(len, field.values()))
            if not attribute.wide or attribute.number == draining:
                for value, serials in field.items():
                    if value != ARRAYS:
                        holders[attribute.number, value] += serials
    yield from compare(ATTRIBUTE, stored_attributes, [row._replace(records=count) for row, count in records.items()])

    numbers = {(row.attribute, row.name): row.number for row in stored_values}
    values = [
        ValueRow(numbers.get((attribute, name), -position), name, attribute, len(serials))
        for position, ((attribute, name), serials) in enumerate(holders.items(), 1)
    ]
    yield from compare(VALUE, stored_values, values)
    if max(Counter(row.attribute for row in values).values(), default=0) > MOST_VALUES:
        yield f"Value: an attribute has more than {MOST_VALUES}."
    yield from compare_links(tx, HAS_VALUE, key, in_parts(value_links(values)))
    yield from compare_links(tx, NEIGHBOUR, key, in_parts(neighbour_links(values)))

    defines = {PairRow(row.number, serial) for row in values for serial in holders[row.attribute, row.name]}
    if half_removed := {row.number for row in values if row.attribute == draining}:
        left = set(tx.find(DEFINES, key, "source", list(half_removed)))
        defines = {link for link in defines if link.source not in half_removed or link in left}
    yield from compare_links(tx, DEFINES, key, in_parts(defines))
