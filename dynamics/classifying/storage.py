"""The growable store of a table's cells, with running counts of what the live records hold."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from . import forms
from .arrays import chunks, scramble, with_room
from .cells import ARRAY, BLANK, BOOLEAN, FORMS, FRACTION, MISSING, STRING, WHOLE, Cells, digest, is_label
from .kinds import SAMPLE, infer_kind
from .values import AttributeKind, Record

_FORM_NAMES = {
    FRACTION: forms.NUMBER,
    WHOLE: forms.NUMBER,
    BOOLEAN: forms.BOOLEAN,
    STRING: forms.TEXT,
    BLANK: forms.BLANK,
}
_HELD_FORMS = np.array(FORMS[1:], np.int8)
_CELLS_AT_ONCE = 2**17
_COLUMN_BYTES, _KEY_BYTES = 800, 100
"""What the counts of one attribute take, and one value that is known to be held."""


class Storage:
    """Row `slot` holds the record of that slot. A removed record's row is blank."""

    def __init__(self) -> None:
        self.columns: dict[str, int] = {}
        self.size = 0
        self.removed = 0
        self._forms = np.zeros((0, 0), np.int8)
        self._numbers = np.zeros((0, 0))
        self._originals = np.zeros(0, object)
        self._live = np.zeros(0, bool)
        self._digests = np.zeros(0, np.uint64)
        self._hashed = 0
        """The digests, label counts and holder checksums cover this many slots. Most questions need none of them."""
        self._salts = np.zeros(0, np.uint64)
        self._form_counts = np.zeros((0, len(FORMS)), np.int64)
        self._label_counts = np.zeros(0, np.int64)
        self._holder_checksums = np.zeros(0, np.int64)
        self._shapes: defaultdict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
        self._object_bytes = 0
        self._held_keys: defaultdict[str, set[float]] = defaultdict(set)
        self._census: forms.Census | None = None
        self._kinds: dict[str, AttributeKind] = {}
        self._kinds_checked = False
        self._kinds_state: tuple[int, bytes] | None = None

    @property
    def cells(self) -> Cells:
        """A view of all rows, valid until the next change."""
        used = np.s_[: self.size, : len(self.columns)]
        return Cells(self.columns, self._forms[used], self._numbers[used], self._originals[: self.size])

    @property
    def live(self) -> np.ndarray:
        return self._live[: self.size]

    @property
    def digests(self) -> np.ndarray:
        """A hash of each record's content."""
        self._hash_new_records()
        return self._digests[: self.size]

    @property
    def nbytes(self) -> int:
        arrays = (self._forms, self._numbers, self._originals, self._digests, self._live)
        keys = _KEY_BYTES * sum(map(len, self._held_keys.values()))
        return sum(array.nbytes for array in arrays) + self._object_bytes + keys + _COLUMN_BYTES * len(self.columns)

    def add(self, records: Sequence[Record]) -> None:
        if (
            names := {name for record in records for name, value in record.items() if value is not None}
            - self.columns.keys()
        ):
            self._add_columns(sorted(names))
        self._reserve(len(records))
        for part in self._parts(len(records)):
            self._append(Cells.of(records[part], self.columns))
        if len(records) == self.size:  # A table that is filled in one go may then be mapped read-only, as joblib does.
            self._hash_new_records()

    def copy(self, slots: np.ndarray) -> "Storage":
        """Return a new storage of the records in some slots."""
        copy = Storage()
        copy._add_columns(list(self.columns))
        copy._reserve(len(slots))
        for part in self._parts(len(slots)):
            copy._append(self.cells.take(slots[part]))
        return copy

    def _reserve(self, count: int) -> None:
        width, size = len(self.columns), self.size + count
        self._forms = with_room(self._forms, (size, width))
        self._numbers = with_room(self._numbers, (size, width), np.nan)
        self._originals = with_room(self._originals, (size,), None)
        self._live, self._digests = with_room(self._live, (size,)), with_room(self._digests, (size,))

    def _append(self, added: Cells) -> None:
        width, rows = len(self.columns), slice(self.size, self.size + len(added))
        self._forms[rows, :width], self._numbers[rows, :width] = added.forms, added.numbers
        self._originals[rows], self._live[rows] = added.originals, True
        self.size = rows.stop
        self._count(added, 1)

    def _hash_new_records(self) -> None:
        for part in self._parts(self.size - self._hashed):
            slots = self._hashed + np.arange(part.start, part.stop)
            added = self.cells.take(slots)
            hashes = scramble(added.numbers.view(np.uint64) ^ self._salts)
            self._digests[slots] = hashes.sum(axis=1, where=added.forms != MISSING)
            self._count_holders(added, slots, 1)
        self._hashed = self.size

    def _parts(self, count: int) -> Iterator[slice]:
        return chunks(count, max(1, _CELLS_AT_ONCE // max(len(self.columns), 32)))

    def _add_columns(self, names: list[str]) -> None:
        # The mapping is replaced and not changed, because snapshots keep the old one.
        self.columns = {name: column for column, name in enumerate([*self.columns, *names])}
        salts = scramble(np.array([digest(name.encode(errors="surrogatepass")) for name in names]))
        self._salts = np.append(self._salts, salts)
        self._form_counts = np.pad(self._form_counts, ((0, len(names)), (0, 0)))
        self._label_counts = np.pad(self._label_counts, (0, len(names)))
        self._holder_checksums = np.pad(self._holder_checksums, (0, len(names)))

    def remove(self, slots: Sequence[int]) -> None:
        rows = np.unique(np.asarray(slots, np.intp))
        rows = rows[self.live[rows]]
        self._hash_new_records()
        self._count(removed := self.cells.take(rows), -1)
        self._count_holders(removed, rows, -1)
        self._forms[rows], self._numbers[rows], self._originals[rows], self._live[rows] = MISSING, np.nan, None, False
        self.removed += len(rows)
        self._held_keys.clear()

    def _count_holders(self, cells: Cells, slots: np.ndarray, sign: int) -> None:
        self._label_counts += sign * is_label(cells.numbers).sum(axis=0)
        self._holder_checksums += sign * (scramble(slots).view(np.int64) @ (cells.forms != MISSING))

    def _count(self, cells: Cells, sign: int) -> None:
        self._census, self._kinds_checked = None, False
        self._form_counts[:, 1:] += sign * (cells.forms[..., None] == _HELD_FORMS).sum(axis=0)
        for originals in filter(None, cells.originals):
            self._object_bytes += sign * (sys.getsizeof(originals) + sum(map(sys.getsizeof, originals.values())))
            for name, value in originals.items():
                if isinstance(value, np.ndarray):
                    self._shapes[name][value.shape] += sign

    def kinds(self) -> dict[str, AttributeKind]:
        """Return the inferred kind of each attribute that a live record holds, in order of name."""
        if self._kinds_checked:
            return self._kinds
        state = self.removed, np.minimum(self._form_counts, SAMPLE).tobytes()
        if state != self._kinds_state:
            cells, counts = self.cells, self._form_counts
            held = [(name, counts[column]) for name, column in sorted(self.columns.items()) if counts[column].any()]
            self._kinds, self._kinds_state = {name: infer_kind(cells, name, count) for name, count in held}, state
        self._kinds_checked = True
        return self._kinds

    def holds(self, name: str, *forms: int) -> bool:
        """Tell whether a live record holds a value of one of these forms."""
        return any(self._form_counts[self.columns[name], form] for form in forms)

    def has(self, name: str, key: float) -> bool:
        """Tell whether a live record has the value with this number."""
        held = self._held_keys[name]
        if key not in held and (self._numbers[: self.size, self.columns[name]] == key).any():
            held.add(key)
        return key in held

    def label_group(self, name: str) -> int | None:
        """For an attribute that is always a boolean, 0 or 1, return a number shared by those on the same records."""
        self._hash_new_records()
        column = self.columns[name]
        only_labels = self._label_counts[column] == self._form_counts[column].sum()
        return int(self._holder_checksums[column]) if only_labels else None

    def census(self) -> forms.Census:
        """Count the forms that the live records hold. The result is never changed afterwards."""
        if self._census is None:
            names, (columns, held), counts = list(self.columns), self._form_counts.nonzero(), {}
            for column, form, count in zip(
                columns.tolist(), held.tolist(), self._form_counts[columns, held].tolist(), strict=True
            ):
                if form == ARRAY:
                    shapes = (+self._shapes[names[column]]).items()
                    counts |= {(names[column], forms.array_form(shape)): arrays for shape, arrays in shapes}
                else:
                    key = names[column], _FORM_NAMES[form]
                    counts[key] = counts.get(key, 0) + count
            self._census = forms.Census(counts)
        return self._census
