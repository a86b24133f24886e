"""Sensory input fields: the distinct values of each attribute, and the links among them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import pairwise

import orjson

from ...stores.tables import PairRow
from ...validation import to_json
from .tables import RecordRow, ValueRow

Field = dict[str, list[int]]
"""An attribute's values by their names, each with the serials of the records that hold it."""

ARRAYS = ""
"""Stands for all of a field's vectors and images, which count for their attribute but get no Value nodes."""


def fields_of(rows: Iterable[RecordRow]) -> dict[str, Field]:
    """Sort records' values by attribute. A missing value is none, and 2.0 is the same value as 2."""
    fields: defaultdict[str, Field] = defaultdict(dict)
    for row in rows:
        for attribute, value in orjson.loads(row.values).items():
            if value is not None:
                name = to_json(int(value) if isinstance(value, float) and value.is_integer() else value)
                fields[attribute].setdefault(ARRAYS if isinstance(value, dict) else name, []).append(row.serial)
    return fields


def value_links(values: Collection[ValueRow]) -> list[PairRow]:
    return [PairRow(row.attribute, row.number) for row in values]


def neighbour_links(values: Collection[ValueRow]) -> list[PairRow]:
    """Link each number to the next greater one of its attribute."""
    numbers = sorted((row.attribute, float(row.name), row.number) for row in values if row.name[0] in "-0123456789")
    return [PairRow(lower[2], higher[2]) for lower, higher in pairwise(numbers) if lower[0] == higher[0]]
