"""The growable store of a table's cells, with running counts of what the live records hold."""

from collections.abc import Sequence

import numpy as np

from .arrays import with_room
from .cells import BOOLEAN, FORMS, FRACTION, MISSING, STRING, WHOLE, Cells
from .values import AttributeKind, Record, RecordError

_FORM_NAMES = {FRACTION: "a number", WHOLE: "a number", BOOLEAN: "a boolean", STRING: "text"}


class Storage:
    """Row `slot` holds the record of that slot. A removed record's row is blank."""

    def __init__(self) -> None:
        self.columns: dict[str, int] = {}
        self.size = 0
        self._forms = np.zeros((0, 0), np.int8)
        self._numbers = np.zeros((0, 0))
        self._originals = np.zeros(0, object)
        self._live = np.zeros(0, bool)
        self._form_counts = np.zeros((0, len(FORMS)), np.int64)

    @property
    def cells(self) -> Cells:
        """A view of all rows, valid until the next change."""
        used = np.s_[: self.size, : len(self.columns)]
        return Cells(self.columns, self._forms[used], self._numbers[used], self._originals[: self.size])

    @property
    def live(self) -> np.ndarray:
        return self._live[: self.size]

    @property
    def nbytes(self) -> int:
        strings = int(self._form_counts[:, STRING].sum())
        return self._forms.nbytes + self._numbers.nbytes + self._originals.nbytes + 100 * strings

    def add(self, records: Sequence[Record]) -> None:
        names = dict.fromkeys([*self.columns, *(name for record in records for name in record)])
        columns = {name: column for column, name in enumerate(names)}
        added = Cells.of(records, columns)
        rows, shape = slice(self.size, self.size + len(added)), (self.size + len(added), len(columns))
        self._forms = with_room(self._forms, shape)
        self._numbers = with_room(self._numbers, shape, np.nan)
        self._originals = with_room(self._originals, shape[:1], None)
        self._live = with_room(self._live, shape[:1])
        self._form_counts = with_room(self._form_counts, shape[1:])
        self._forms[rows, : len(columns)], self._numbers[rows, : len(columns)] = added.forms, added.numbers
        self._originals[rows], self._live[rows] = added.originals, True
        self.size, self.columns = rows.stop, columns
        self._count(added, 1)

    def remove(self, slots: Sequence[int]) -> None:
        rows = np.unique(np.asarray(slots, np.intp))
        self._count(self.cells.take(rows), -1)
        self._forms[rows], self._numbers[rows], self._originals[rows], self._live[rows] = MISSING, np.nan, None, False

    def _count(self, cells: Cells, sign: int) -> None:
        for form in FORMS[1:]:
            self._form_counts[: len(self.columns), form] += sign * (cells.forms == form).sum(axis=0)

    def kinds(self) -> dict[str, AttributeKind]:
        """Return the kind of each attribute that a live record holds, in order of name."""
        counts = {name: self._form_counts[column] for name, column in sorted(self.columns.items())}
        return {
            name: AttributeKind.CATEGORY if count[BOOLEAN] or count[STRING] else AttributeKind.NUMBER
            for name, count in counts.items()
            if count.any()
        }

    def lay_out(self, records: Sequence[Record], ignored: Sequence[str] = ()) -> Cells:
        """Lay out questions like the stored records, refusing a value of a form that its attribute never has."""
        asked = Cells.of(
            [{name: record[name] for name in record if name not in ignored} for record in records], self.columns
        )
        allowed = self._form_counts[: len(self.columns)] > 0
        allowed[:, FRACTION] = allowed[:, WHOLE] = allowed[:, FRACTION] | allowed[:, WHOLE]
        allowed[~allowed.any(axis=1)] = allowed[:, MISSING] = True
        for row, column in np.argwhere(~allowed[np.arange(len(self.columns)), asked.forms]):
            stored = _FORM_NAMES[int(self._form_counts[column].argmax())]
            given = _FORM_NAMES[int(asked.forms[row, column])]
            raise RecordError(f"Attribute {list(self.columns)[column]!r} holds {stored}, but {given} was given.")
        return asked
