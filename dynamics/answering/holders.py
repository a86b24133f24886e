"""Lists of numbers by key, such as the slots that hold a term or a name."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from .arrays import Integers, run_starts
from .columns import Column, number_keys

_BYTES_PER_KEY = 130
_FEW_RECENT, _RECENT_SHARE = 500, 1 / 8
"""The flat array is made again once more values than these two add up to would stand beside it."""
_MOST_WAITING = 256
_NONE = np.zeros(0, np.int32)
_EMPTY = _NONE.data


class Run(NamedTuple):
    """Lists end to end."""

    keys: Integers
    """They are distinct."""
    counts: Integers
    values: Integers

    @classmethod
    def of(cls, keys: Integers, values: Integers) -> "Run":
        """Group pairs by key, with each key's distinct values in order. None may be negative.

        >>> [each.tolist() for each in Run.of(np.array([7, 2, 7, 7]), np.array([5, 1, 3, 5]))]
        [[2, 7], [1, 2], [1, 3, 5]]
        """
        if not len(keys):
            return cls(_NONE, _NONE, _NONE)
        bits = int(values.max()).bit_length()
        pairs = keys.astype(np.int32 if int(keys.max()).bit_length() + bits < 32 else np.int64)
        pairs <<= bits
        pairs |= values
        pairs.sort()
        pairs = pairs[run_starts(pairs)]
        keys = pairs >> bits
        starts = run_starts(keys).nonzero()[0]
        counts = -starts
        counts[:-1] += starts[1:]
        counts[-1] += len(pairs)
        pairs &= (1 << bits) - 1
        return cls(keys[starts], counts, pairs.astype(np.int32, copy=False))


class Postings:
    """Lists of 32-bit values by number. Most lie in one flat array, and those added lately in small ones beside it."""

    def __init__(self) -> None:
        self._flat = _EMPTY
        self._starts = array("q", [0])
        """By number: where its list begins in the flat array. One more ends the last list."""
        self._recent: defaultdict[int, bytearray] = defaultdict(bytearray)
        self._recent_values = 0

    @property
    def nbytes(self) -> int:
        return self._flat.nbytes + 8 * len(self._starts) + 150 * len(self._recent) + 5 * self._recent_values

    def packed(self, numbers: Iterable[int]) -> bytearray:
        """Return the lists of some numbers, end to end."""
        flat, starts, recent = self._flat, self._starts, self._recent.get
        if not self._recent:
            return bytearray().join([flat[starts[each] : starts[each + 1]] for each in numbers])
        lists: list[bytes | bytearray | memoryview] = []
        for each in numbers:
            lists += flat[starts[each] : starts[each + 1]], recent(each, b"")
        return bytearray().join(lists)

    def add(self, runs: Sequence[Run], size: int) -> None:
        """Append runs to the lists, of which there are now `size`."""
        self._starts.extend(self._starts[-1:] * (size + 1 - len(self._starts)))
        self._recent_values += sum([len(run.values) for run in runs])
        if self._recent_values > _FEW_RECENT + _RECENT_SHARE * len(self._flat):
            self._flatten(runs, size)
            return
        for keys, counts, values in runs:
            packed, bounds = values.tobytes(), [0, *(4 * np.add.accumulate(counts)).tolist()]
            for key, (start, end) in zip(keys.tolist(), pairwise(bounds), strict=True):
                self._recent[key] += packed[start:end]

    def _flatten(self, new: Sequence[Run], size: int) -> None:
        recent = self._recent
        runs = [
            Run(np.arange(size), np.diff(self._starts), np.asarray(self._flat)),
            Run(
                np.fromiter(recent, np.intp),
                np.fromiter(map(len, recent.values()), np.intp) // 4,
                np.frombuffer(b"".join(recent.values()), np.int32),
            ),
            *new,
        ]
        starts = np.zeros(size + 1, np.int64)
        for keys, counts, _ in runs:
            starts[1:][keys] += counts
        np.add.accumulate(starts, out=starts)
        flat, ends = np.empty(starts[-1], np.int32), starts.copy()
        steps = np.arange(max([len(run.values) for run in runs]))
        for keys, counts, values in runs:
            ends[keys] += counts
            addresses = (ends[keys] - np.add.accumulate(counts)).repeat(counts)
            addresses += steps[: len(values)]
            flat[addresses] = values
        self._flat, self._starts = flat.data, array("q", starts.tobytes())
        self._recent, self._recent_values = defaultdict(bytearray), 0


class Holders:
    """Lists by string. Nothing is taken out, so a reader must leave out the slots that were removed."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.postings = Postings()

    @property
    def nbytes(self) -> int:
        return _BYTES_PER_KEY * len(self.numbers) + self.postings.nbytes

    def add(self, keys: Sequence[str], codes: Integers, values: Integers) -> None:
        """Append each value to the list of the key whose index stands beside it."""
        if len(codes):
            numbers = number_keys(keys, self.numbers, len(self.numbers))[0][codes]
            self.postings.add([Run.of(numbers, values)], len(self.numbers))

    def of(self, key: str) -> Integers:
        return np.frombuffer(self.postings.packed([self.numbers[key]] if key in self.numbers else ()), np.int32)


class Entries(NamedTuple):
    """The strings of columns that follow one another, with the row of each."""

    keys: list[str]
    codes: Integers
    slots: Integers

    @classmethod
    def of(cls, columns: Sequence[Column], first_slot: int) -> "Entries":
        keys = list(chain.from_iterable([column.keys() for column in columns if column.strings]))
        return cls(keys, *entries_of(columns, first_slot))


def entries_of(columns: Sequence[Column], first_slot: int) -> tuple[Integers, Integers]:
    """Return, for each entry of columns that follow one another, its index among all their strings and its slot."""
    codes, strings = [], 0
    for column in columns:
        if column.strings:
            codes.append(np.add(column.codes, strings, dtype=np.int32))
            strings += len(column.marks)
    if not codes:
        return _NONE, _NONE
    sizes = np.concatenate([column.sizes for column in columns])
    return np.concatenate(codes), np.arange(first_slot, first_slot + len(sizes), dtype=np.int32).repeat(sizes)


class LazyHolders:
    """The slots that have each string of a column. Nothing is indexed until someone asks, as few questions do."""

    def __init__(self) -> None:
        self._holders, self._indexed = Holders(), 0
        self._waiting: list[Column] = []
        self._waiting_bytes = 0

    @property
    def nbytes(self) -> int:
        return self._holders.nbytes + self._waiting_bytes

    def extend(self, columns: Sequence[Column]) -> None:
        self._waiting += columns
        self._waiting_bytes += sum([500 + len(each.strings) + 4 * len(each.sizes) for each in columns])
        if len(self._waiting) > _MOST_WAITING:
            self._index()

    def of(self, key: str) -> Integers:
        """Return the slots, live or not, in order."""
        if self._waiting:
            self._index()
        return self._holders.of(key)

    def _index(self) -> None:
        self._holders.add(*Entries.of(self._waiting, self._indexed))
        self._indexed += sum([len(column.sizes) for column in self._waiting])
        self._waiting, self._waiting_bytes = [], 0
