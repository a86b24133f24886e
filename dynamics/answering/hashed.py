"""Lists by the hash of a string, for keys that are too many to put in a dict at every load."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from .arrays import Integers
from .columns import Column
from .holders import Postings, Run, entries_of

_LOW_BITS = 2**63 - 1
_FEW_RECENT, _RECENT_SHARE = 500, 1 / 8
"""The sorted hashes are made again once more than these two add up to would stand beside them."""
_FILTER_PER_KEY = 8
_NONE = np.zeros(0, np.int32)
_NO_HASHES, _NO_NUMBERS = np.zeros(0, np.int64).data, _NONE.data


def hash_of(key: str) -> int:
    """Return 63 bits that are the same in every process."""
    return xxh3_64_intdigest(key.encode()) & _LOW_BITS


def hashed(column: Column) -> Column:
    """Return a column without the text of its strings. Each is marked with its hash, and then with its old mark."""
    marks = np.empty((len(column.marks), 2), np.int64)
    marks[:, 0], marks[:, 1] = list(map(hash_of, column.keys())), column.marks
    return column.blanked(marks)


def hashed_entries(columns: Sequence[Column], first_slot: int) -> tuple[Integers, Integers, Integers]:
    """Return the hash, the old mark and the slot of every entry of `hashed` columns that follow one another."""
    codes, slots = entries_of(columns, first_slot)
    if not len(codes):
        return _NONE, _NONE, _NONE
    marks = np.concatenate([column.marks for column in columns], dtype=np.int64)
    return marks[:, 0][codes], marks[:, 1][codes], slots


class HashedHolders:
    """Like `Holders`. Two keys with one hash would share a list, which among a million has odds of 1 in 10 million."""

    def __init__(self) -> None:
        self._hashes, self._numbers = _NO_HASHES, _NO_NUMBERS
        """The hashes in order, and the number of each."""
        self._filter, self._filter_bits = b"\0", 0
        """By their low bits: whether any of those hashes has them. Most keys that are asked for are absent."""
        self._recent: dict[int, int] = {}
        self._postings = Postings()

    def __len__(self) -> int:
        return len(self._hashes) + len(self._recent)

    @property
    def nbytes(self) -> int:
        return 12 * len(self._hashes) + len(self._filter) + 120 * len(self._recent) + self._postings.nbytes

    def __contains__(self, key: str) -> bool:
        found = xxh3_64_intdigest(key.encode()) & _LOW_BITS
        return found in self._recent or (
            self._filter[found & self._filter_bits] > 0 and self._number(found) is not None
        )

    def add(self, hashes: Integers, values: Integers) -> Integers:
        """Append each value to the list of the hash beside it. Return the number of each one's list."""
        if not len(hashes):
            return _NONE
        if len(hashes) + len(self._recent) > _FEW_RECENT + _RECENT_SHARE * len(self._hashes):
            numbers = self._number_many(hashes)
        else:
            numbers = np.array(list(map(self._number_one, hashes.tolist())))
        self._postings.add([Run.of(numbers, values)], len(self))
        return numbers

    def newest_first(self, key: str) -> Iterable[int]:
        return reversed(memoryview(self._packed(key)).cast("i"))

    def of(self, key: str) -> Integers:
        return np.frombuffer(self._packed(key), np.int32)

    def _packed(self, key: str) -> bytearray:
        return bytearray() if (number := self._number(hash_of(key))) is None else self._postings.packed([number])

    def _number(self, found: int) -> int | None:
        hashes = self._hashes
        if (at := bisect_left(hashes, found)) < len(hashes) and hashes[at] == found:
            return self._numbers[at]
        return self._recent.get(found)

    def _number_one(self, found: int) -> int:
        return self._recent.setdefault(found, len(self)) if (number := self._number(found)) is None else number

    def _number_many(self, hashes: Integers) -> Integers:
        known, recent = len(self), np.array(list(self._recent.items()), np.int64).reshape(-1, 2)
        ordered, places = np.unique(np.concatenate((self._hashes, recent[:, 0], hashes)), return_inverse=True)
        numbers = np.full(len(ordered), -1, np.int32)
        numbers[places[:known]] = np.concatenate((self._numbers, recent[:, 1]))
        numbers[numbers < 0] = np.arange(known, len(ordered))
        present = np.zeros(1 << (_FILTER_PER_KEY * len(ordered)).bit_length(), np.bool_)
        present[ordered & len(present) - 1] = True
        self._hashes, self._numbers, self._recent = ordered.data, numbers.data, {}
        self._filter, self._filter_bits = present.tobytes(), len(present) - 1
        return numbers[places[known:]]
