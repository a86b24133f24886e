"""The nodes and links of records: the APNN's attributes, value neurons and object neurons (dissertation 6.3)."""

from typing import NamedTuple

from ...stores.tables import Label, Link, PairRow

MOST_VALUES = 256
"""An attribute with more distinct values than this has no Value nodes."""


class RecordRow(NamedTuple):
    """One stored version of a record. Its `values`, in JSON, are the truth; the rest of the graph follows from them."""

    serial: int
    id: str
    place: int
    source: str | None
    values: str
    arrays: bytes | None = None
    """The numbers of its vectors and images, one after another. In `values` each is its `shape` and NumPy `type`."""


class AttributeRow(NamedTuple):
    number: int
    name: str
    records: int = 0
    wide: bool = False
    """Whether it has ever had too many distinct values. It stays so for as long as any record holds it."""


class ValueRow(NamedTuple):
    number: int
    name: str
    """The value, in JSON."""
    attribute: int
    records: int = 0


RECORD = Label("Record", RecordRow, indexed=["id", "source"])
ATTRIBUTE = Label("Attribute", AttributeRow, indexed=["name"])
VALUE = Label("Value", ValueRow, indexed=["attribute"])
HAS_VALUE = Link("HAS_VALUE", PairRow, ATTRIBUTE, VALUE)
NEIGHBOUR = Link("NEIGHBOUR", PairRow, VALUE, VALUE)
DEFINES = Link("DEFINES", PairRow, VALUE, RECORD)
