"""Records as a kind of stored item."""

from collections.abc import Iterator

import orjson

from ...engine.kind import Kind
from ...engine.system_tables import Head
from ...stores.backend import Transaction
from .builder import RecordGraphBuilder
from .recount import recount
from .tables import ATTRIBUTE, DEFINES, HAS_VALUE, NEIGHBOUR, RECORD, VALUE, RecordRow
from .view import RecordView


class _Records(Kind[RecordRow, RecordView]):
    def new_view(self) -> RecordView:
        return RecordView()

    def new_builder(self) -> RecordGraphBuilder:
        return RecordGraphBuilder()

    def weight(self, row: RecordRow) -> int:
        return 1 + len(orjson.loads(row.values))

    def check(self, tx: Transaction, head: Head) -> Iterator[str]:
        return recount(tx, head.key, head.mark(self.name))


RECORDS = _Records("records", RECORD, [ATTRIBUTE, VALUE, HAS_VALUE, NEIGHBOUR, DEFINES])
