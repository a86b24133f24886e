"""The Python API for records."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ....dynamics.classifying import Evaluation, evaluate
from ... import limits
from ...engine.catalog import Page
from ...engine.gateway import MemoryHandle
from ...engine.items import forget_ids, forget_selected, share_of_call
from ...errors import BadInputError
from ...validation import check_count, check_ids, check_list, check_name, check_optional
from .admitting import Admission, refusing
from .asking import classify, lent
from .kind import RECORDS
from .revising import add_records, change_record
from .tables import RecordRow
from .types import Attribute, Classification, Record, RecordInput, RecordMatch, ValueCount
from .values import check_stored, check_values, pack


class RecordApi(MemoryHandle):
    """Storing records, and filling in new ones from them."""

    def store_records(
        self, records: Iterable[Mapping[str, Any] | RecordInput], source: str | None = None, *, replace: bool = False
    ) -> list[Record]:
        """Store all of the records, or none. They count in `classify` as soon as this returns.

        With `replace` they take the place of the source's records, and the same records again change nothing.
        """
        source = check_optional("source", source, limits.SOURCE_CHARACTERS)
        if replace and source is None:
            raise BadInputError("replace needs a source, whose records these take the place of.")
        rows, checked = [], []
        for position, given in enumerate(check_list("records", records)):
            what, record = f"records[{position}]", given if isinstance(given, RecordInput) else RecordInput(given)
            checked.append(values := check_stored(what, record.values))
            rows.append(RecordRow(0, check_optional(f"The id of {what}", record.id) or "", 0, source, *pack(values)))
        share, admission = share_of_call("records", rows), Admission(self._gateway, checked)
        plan = partial(add_records, rows=rows, admission=admission, replaced=source if replace else None)
        return list(map(Record, self._gateway.write(plan, share)))

    def update_record(self, id: str, values: Mapping[str, Any]) -> Record:
        """Change a record, which keeps its id and its place. Attributes left out keep their value."""
        check_name("id", id)
        changes = check_values("values", values)
        admission = Admission(self._gateway, [changes])
        return Record(self._gateway.write(lambda pending: change_record(pending, id, changes, admission)))

    def records(
        self, where: Mapping[str, Any] | None = None, *, first: int = 50, after: str | None = None
    ) -> Page[Record]:
        """List the records that have all the values in `where`, in the order stored. None matches a missing value."""
        values = {} if where is None else check_values("where", where)
        with lent(self._gateway) as view:
            page = view.page(view.select(None, values), first, after)
        return Page([Record(row) for row in page.items], page.total, page.next)

    def forget_records(self, ids: Sequence[str] | None = None, where: Mapping[str, Any] | None = None) -> int:
        """Forget the records that have one of the ids and all the values in `where`. Return how many there were."""
        chosen = None if ids is None else check_ids("ids", ids)
        values = {} if where is None else check_values("where", where)
        if values:
            return forget_selected(self._gateway, RECORDS, lambda view: view.select(chosen, values))
        if chosen is None:
            raise BadInputError("Give ids or a filter that is not empty; to forget everything, delete the memory.")
        return forget_ids(self._gateway, RECORDS, chosen)

    def attributes(self) -> list[Attribute]:
        """List the attributes that stored records hold, by name."""
        with lent(self._gateway) as view:
            return [Attribute(name, kind) for name, kind in sorted(view.table.kinds().items())]

    def attribute_values(self, attribute: str, limit: int = 100) -> list[ValueCount]:
        """List an attribute's commonest values. One that holds vectors or images, or nothing, has none."""
        check_name("attribute", attribute)
        check_count("limit", limit)
        with lent(self._gateway) as view:
            return [ValueCount(*pair) for pair in view.table.values(attribute, limit)]

    def similar_records(self, record: Mapping[str, Any], limit: int = 10) -> list[RecordMatch]:
        """Return the stored records most like this one."""
        values = check_values("record", record)
        check_count("limit", limit)
        with refusing(), lent(self._gateway) as view:
            found = [(view.at(slot), similarity) for slot, similarity in view.table.similar(values, limit)]
        return [RecordMatch(Record(row), similarity) for row, similarity in found]

    def classify(self, records: Iterable[Mapping[str, Any]], attributes: Sequence[str]) -> list[Classification]:
        """Fill in attributes of each record from the stored ones, ignoring values given for those attributes."""
        given = [check_values(f"records[{at}]", each) for at, each in enumerate(check_list("records", records))]
        asked = [check_name("An attribute", name) for name in check_list("attributes", attributes, limits.ATTRIBUTES)]
        if not asked:
            raise BadInputError("attributes is empty: name at least one to fill in.")
        return classify(self._gateway, given, asked)

    def evaluate(self, attribute: str, without: Sequence[str] = ()) -> Evaluation:
        """Measure how well `classify` fills in an attribute, on stored records that are held out in turn.

        The attributes in `without` are not used, for instance one that turned out to give the answer away.
        """
        check_name("attribute", attribute)
        unused = [check_name("An attribute", name) for name in check_list("without", without, limits.ATTRIBUTES)]
        with lent(self._gateway) as view:
            table = view.table.copy(np.flatnonzero(view.live()))
        with refusing():
            return evaluate(table, attribute, unused)
