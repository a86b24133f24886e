"""Lists of numbers by key, such as the slots that hold a name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from .arrays import Integers

_BYTES_PER_KEY = 190


class Holders:
    """Packed 32-bit numbers by key. Nothing is taken out, so a reader must leave out the slots that were removed."""

    def __init__(self) -> None:
        self.packed: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._count = 0

    @property
    def nbytes(self) -> int:
        return _BYTES_PER_KEY * len(self.packed) + 5 * self._count

    def __contains__(self, key: str) -> bool:
        return key in self.packed

    def add(self, entries: Iterable[tuple[str, int]]) -> None:
        packed = self.packed
        for key, number in entries:
            packed[key] += number.to_bytes(4, "little")
            self._count += 1

    def newest_first(self, key: str) -> Iterator[int]:
        packed = self.packed.get(key, b"")
        return (int.from_bytes(packed[end - 4 : end], "little") for end in range(len(packed), 0, -4))

    def of(self, key: str) -> Integers:
        return np.frombuffer(bytes(self.packed.get(key, b"")), "<i4")
