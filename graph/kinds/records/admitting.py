"""Checking new records against those that a memory holds, without loading it under its lock."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

import orjson

from ....dynamics.classifying import Census, RecordError, check_added, count_forms
from ... import limits
from ...engine.gateway import Gateway
from ...engine.pending_commit import PendingCommit
from ...errors import BadInputError, TooLargeError
from ...settings import Settings
from .kind import RECORDS
from .values import Values, unpack

_FREE_CELLS, _CELLS_PER_VALUE = 2**24, 50
"""Past this many cells, which take room even when empty, a memory must have a value in one of so many."""


@contextmanager
def refusing() -> Iterator[None]:
    """Report what the classifier refuses as bad input."""
    try:
        yield
    except RecordError as error:
        raise BadInputError(str(error)) from None


class Admission:
    """The forms of a memory's values, counted before a write. Its plan reads only what came since."""

    def __init__(self, gateway: Gateway, records: Sequence[Values]) -> None:
        self._records, self._added = records, count_forms(records)
        with gateway.snapshot(RECORDS) as seen:
            self._key, self._held = seen.key, seen.view.table.census()
            self._serial = max(seen.head.tally(RECORDS.name).stored if seen.head else 0, seen.view.last_serial)

    def check(self, pending: PendingCommit, replaced: Iterable[Values], growth: int = 0) -> None:
        """Refuse records that do not fit beside all but the `replaced` values, or that take the memory past a limit."""
        held, serial = (self._held, self._serial) if pending.memory.key == self._key else (Census(), 0)
        since = count_forms(map(unpack, pending.added_since(RECORDS, serial)))
        has_new_forms = not since.keys() <= held.keys()
        if since:
            held = held + since
        if gone := count_forms(replaced):
            held = held - gone
        if has_new_forms or not self._added.keys() <= held.keys():
            with refusing():
                check_added(
                    held, self._added, self._records, Settings(**orjson.loads(pending.settings)).attributes or {}
                )
        attributes, records = len({name for name, _ in chain(held, self._added)}), pending.tally(RECORDS).live + growth
        if attributes > limits.ATTRIBUTES:
            raise TooLargeError(
                f"The memory would have {attributes:,} distinct attributes; the limit is {limits.ATTRIBUTES:,}."
            )
        if (cells := attributes * records) <= min(_FREE_CELLS, limits.CELLS):
            return
        size = f"The memory would have {records:,} records of {attributes:,} distinct attributes"
        if cells > limits.CELLS:
            raise TooLargeError(f"{size}; the limit on their product is {limits.CELLS:,}.")
        grows = growth > 0 or not self._added.keys() <= self._held.keys()
        if grows and cells > _CELLS_PER_VALUE * (held.total() + self._added.total()):
            raise TooLargeError(
                f"{size}, and each record holds under 1 in {_CELLS_PER_VALUE} of them. For such sparse records the "
                f"limit on the product is {_FREE_CELLS:,}; put rare attributes, such as tags, into one text."
            )
