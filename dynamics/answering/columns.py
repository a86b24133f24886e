"""Segments: what is known of each of a run of sentences, as flat arrays and byte strings."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain, compress, count, filterfalse
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Integers, Mask, grown

_END, _ESCAPED_END = b"\xff", "\udcff"
"""This byte ends each string. UTF-8 has no use for it."""
_NONE, _ZERO, _ONE = (np.frombuffer(each, np.int8) for each in (b"", b"\0", b"\1"))
"""Most writes bring one row, whose columns share these read-only arrays."""


class Column(NamedTuple):
    """Any number of strings for each row. A string that recurs is kept once.

    >>> column = Column.of([["b", "a"], [], ["a"]])
    >>> column.keys(), column.codes.tolist(), column.sizes.tolist()
    (['b', 'a'], [0, 1, 1], [2, 0, 1])
    """

    strings: bytes
    marks: Integers
    """For each string: one number or several, whose meaning is up to the column's reader."""
    codes: Integers
    """The indexes of the strings, row after row."""
    sizes: Integers
    """For each row: how many strings it has."""

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]]) -> "Column":
        if len(rows) == 1 and len(row := rows[0]) <= 1:
            return cls(joined_keys(row), _ZERO, _ZERO, _ONE) if row else cls(b"", _NONE, _NONE, _ZERO)
        keys, codes, sizes = _coded(rows)
        return cls(joined_keys(keys), np.zeros(len(keys), np.int8), codes, sizes)

    @classmethod
    def of_marked(cls, rows: Sequence[Sequence[tuple[str, int]]]) -> "Column":
        """Make a column of strings with marks. A string is kept once for each mark that it has."""
        pairs, codes, sizes = _coded(rows)
        marks = np.array([mark for _, mark in pairs], np.int64)
        return cls(joined_keys([key for key, _ in pairs]), marks, codes, sizes)

    @classmethod
    def of_values(cls, values: Sequence[bytes]) -> "Column":
        """Make a column for `Values`: each row has one string of UTF-8, which is marked with its length."""
        if len(values) == 1:
            return cls(values[0] + _END, np.array([len(values[0])]), _ZERO, _ONE)
        codes, strings = number_keys(values, {}, 0)
        lengths = np.fromiter(map(len, strings), np.int64, len(strings))
        return cls(_END.join([*strings, b""]), lengths, codes, np.ones(len(values), np.int8))

    def keys(self) -> list[str]:
        return self.strings.decode(errors="surrogateescape").split(_ESCAPED_END)[:-1]

    def blanked(self, marks: Integers) -> "Column":
        """Return the column with empty strings, which only these marks tell apart."""
        return Column(_END * len(marks), marks, self.codes, self.sizes)

    def taken(self, rows: Mask) -> "Column":
        """Return some rows. The strings of the others stay until it is `compacted`."""
        return self._replace(codes=self.codes[rows.repeat(self.sizes)], sizes=self.sizes[rows])

    def compacted(self) -> "Column":
        """Return the column without the strings that no row has."""
        if not self.strings:
            return self
        used = np.zeros(len(self.marks), np.bool_)
        used[self.codes] = True
        if used.all():
            return self
        strings = _END.join([*compress(self.strings.split(_END), used.tolist()), b""])
        return Column(strings, self.marks[used], (used.cumsum() - 1)[self.codes], self.sizes)

    def joined(self, later: "Column") -> "Column":
        """Return the rows of both columns."""
        strings, marks = (self.strings + later.strings).split(_END)[:-1], np.concatenate((self.marks, later.marks))
        numbers, _ = number_keys(list(zip(strings, *np.atleast_2d(marks.T).tolist(), strict=True)), {}, 0)
        firsts = np.unique(numbers, return_index=True)[1]
        codes = np.concatenate((numbers[self.codes], numbers[len(self.marks) :][later.codes]))
        kept = _END.join([*map(strings.__getitem__, firsts.tolist()), b""])
        return Column(kept, marks[firsts], codes, np.concatenate((self.sizes, later.sizes)))


class Segment(NamedTuple):
    """Rows, as named arrays and columns. A row depends on no other, so segments can be cut and joined freely.

    An array that a segment lacks counts as zeros. Integers may be of any width.
    """

    size: int
    arrays: dict[str, NDArray[Any]]
    columns: dict[str, Column]

    @property
    def array_bytes(self) -> int:
        """The size of all but its strings."""
        in_columns = [values for column in self.columns.values() for values in column[1:]]
        return sum([values.nbytes for values in (*self.arrays.values(), *in_columns)])

    def taken(self, rows: Mask) -> "Segment":
        if rows.all():
            return self
        arrays = {name: values[rows] for name, values in self.arrays.items()}
        return Segment(int(rows.sum()), arrays, {name: each.taken(rows) for name, each in self.columns.items()})

    def joined(self, later: "Segment") -> "Segment":
        arrays = {
            name: np.concatenate([each._array_like(name, sample) for each in (self, later)])
            for name, sample in (self.arrays | later.arrays).items()
        }
        columns = {name: each.joined(later.columns[name]) for name, each in self.columns.items()}
        return Segment(self.size + later.size, arrays, columns)

    def _array_like(self, name: str, sample: NDArray[Any]) -> NDArray[Any]:
        return self.arrays[name] if name in self.arrays else np.zeros((self.size, *sample.shape[1:]), sample.dtype)


class Values:
    """One string for each slot. They stay in the byte strings of the columns that brought them."""

    def __init__(self) -> None:
        self._strings: Any = np.zeros(0, object)
        """An array is used because the garbage collector would traverse a list."""
        self._spans = array("q")
        """A start in the upper half of the bits, and an end in the lower."""
        self._bytes = 0

    @property
    def nbytes(self) -> int:
        return self._strings.nbytes + 8 * len(self._spans) + self._bytes

    def __getitem__(self, slot: int) -> str:
        span = self._spans[slot]
        return self._strings[slot][span >> 32 : span & 0xFFFFFFFF].decode()

    def encoded(self, slot: int) -> bytes:
        span = self._spans[slot]
        return self._strings[slot][span >> 32 : span & 0xFFFFFFFF]

    def extend(self, columns: Sequence[Column]) -> None:
        """Take in columns that `Column.of_values` made."""
        self._strings = grown(self._strings, len(self._spans) + sum([len(column.codes) for column in columns]))
        for strings, marks, codes, _ in columns:
            self._strings[len(self._spans) : len(self._spans) + len(codes)].fill(strings)
            if len(marks) == 1:
                self._spans.extend([len(strings) - 1] * len(codes))
            else:
                ends = np.add.accumulate(np.add(marks, 1, dtype=np.int64)) - 1
                self._spans.frombytes(((ends - marks) << 32 | ends).take(codes).tobytes())
            self._bytes += len(strings) + 50

    def drop(self, slots: Sequence[int] | Integers) -> None:
        """Empty some slots. A byte string is freed with the last of its slots."""
        self._strings[slots] = b""


def gathered(segments: Sequence[Segment], name: str) -> Integers:
    """Return one array of several segments, end to end."""
    return np.concatenate([each.arrays[name] for each in segments]) if len(segments) > 1 else segments[0].arrays[name]


def joined_keys(keys: Iterable[str]) -> bytes:
    """Return the `strings` of a column."""
    return _ESCAPED_END.join([*keys, ""]).encode(errors="surrogateescape")


def number_keys(keys: Sequence[Any], numbers: dict[Any, int], first: int) -> tuple[Integers, list[Any]]:
    """Number the keys that have no number yet, from `first` on. Return every key's number, and the new keys."""
    new = list(dict.fromkeys(filterfalse(numbers.__contains__, keys)))
    numbers.update(zip(new, count(first)))
    if len(new) == len(keys):
        return np.arange(first, first + len(new), dtype=np.int32), new
    return np.fromiter(map(numbers.__getitem__, keys), np.int32, len(keys)), new


def _coded(rows: Sequence[Sequence[Any]]) -> tuple[list[Any], Integers, Integers]:
    codes, keys = number_keys(list(chain.from_iterable(rows)), {}, 0)
    return keys, codes, np.fromiter(map(len, rows), np.int32, len(rows))
