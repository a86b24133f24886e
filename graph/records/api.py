"""The Python API for records."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import orjson

from ...dynamics.classifying import RecordError
from .. import limits
from ..engine import Handle
from ..errors import BadInputError
from ..items import add_items, forget_ids, forget_selected, share_of_call
from ..validation import check_count, check_ids, check_list, check_name, check_optional, comparable, to_json
from .kind import RECORDS
from .tables import RecordRow
from .types import Attribute, Classification, Record, RecordInput, RecordMatch, check_values
from .view import RecordView


class RecordApi(Handle):
    """Storing records, and filling in new ones from them."""

    def store_records(
        self, records: Iterable[Mapping[str, Any] | RecordInput], source: str | None = None
    ) -> list[Record]:
        """Store all of the records, or none. They count in `classify` as soon as this returns."""
        source = check_optional("source", source, limits.SOURCE_CHARACTERS)
        rows = []
        for position, given in enumerate(check_list("records", records)):
            what, record = f"records[{position}]", given if isinstance(given, RecordInput) else RecordInput(given)
            values = check_values(what, record.values)
            if all(value is None for value in values.values()):
                raise BadInputError(f"{what} holds no value.")
            rows.append(RecordRow(0, check_optional(f"The id of {what}", record.id) or "", 0, source, to_json(values)))
        share = share_of_call("records", rows)
        stored = self._engine.journal.write(self.name, lambda draft: add_items(draft, RECORDS, rows, _content), share)
        return [Record.from_row(row) for row in stored]

    def forget_records(self, ids: Sequence[str] | None = None, where: Mapping[str, Any] | None = None) -> int:
        """Forget the records that have one of the ids and all the values in `where`. Return how many there were."""
        chosen = None if ids is None else check_ids("ids", ids)
        values = {} if where is None else check_values("where", where)
        if values:
            return forget_selected(self._engine, self.name, RECORDS, lambda view: view.select(chosen, values))
        if chosen is None:
            raise BadInputError("Give ids or a filter that is not empty; to forget everything, delete the memory.")
        return forget_ids(self._engine, self.name, RECORDS, chosen)

    def attributes(self) -> list[Attribute]:
        """List the attributes that stored records hold, by name."""
        with self._records() as view:
            return [Attribute(name, kind) for name, kind in sorted(view.table.kinds().items())]

    def similar_records(self, record: Mapping[str, Any], limit: int = 10) -> list[RecordMatch]:
        """Return the stored records most like this one."""
        values = check_values("record", record)
        check_count("limit", limit)
        with self._records() as view:
            found = [(view.at(slot), similarity) for slot, similarity in view.table.similar(values, limit)]
        return [RecordMatch(Record.from_row(row), similarity) for row, similarity in found]

    def classify(self, records: Iterable[Mapping[str, Any]], attributes: Sequence[str]) -> list[Classification]:
        """Fill in attributes of each record from the stored ones, ignoring values given for those attributes."""
        given = [check_values(f"records[{at}]", each) for at, each in enumerate(check_list("records", records))]
        asked = [
            check_name("An attribute", name) for name in check_list("attributes", attributes, limits.RECORD_ATTRIBUTES)
        ]
        if not asked:
            raise BadInputError("attributes is empty: name at least one to fill in.")
        with self._records() as view:
            return [
                Classification(verdict.predictions, [(view.at(slot), weight) for slot, weight in verdict.evidence])
                for verdict in view.table.classify(given, asked)
            ]

    @contextmanager
    def _records(self) -> Iterator[RecordView]:
        try:
            with self._engine.loader.reading(self.name, RECORDS) as seen:
                yield seen.view
        except RecordError as error:
            raise BadInputError(str(error)) from None


def _content(row: RecordRow) -> Hashable:
    """What must be the same for a write under a used id to be a repeat."""
    return row.source, comparable(orjson.loads(row.values))
