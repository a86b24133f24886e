"""Words spelled alike. They carry typos, compounds and the inflections of any language."""

import math
import re
import sys
from collections import defaultdict
from itertools import count

import numpy as np

GRAM = 4
LEAST_LIKENESS = 0.39
ASKED_SHARE = 0.7
"""The asked word's share in likeness. It is over a half, so that a word is found inside a compound."""
MOST_REMEMBERED = 10_000

_LEAST_SHARED = LEAST_LIKENESS * ASKED_SHARE / (1 - LEAST_LIKENESS * (1 - ASKED_SHARE))
"""The part of its grams that a word shares with one alike, even if that one has no others."""
_DIGIT = re.compile(r"\d")


def _grams(key: str) -> set[str]:
    """Return the 4-grams of `<key>`. Numbers and codes have none: one that is nearly right is wrong."""
    if len(key) < 3 or _DIGIT.search(key):
        return set()
    marked = f"<{key}>"
    return {marked[start : start + GRAM] for start in range(len(marked) - GRAM + 1)}


class Spellings:
    """An index from 4-grams to the terms that contain them."""

    def __init__(self, keys: list[str]) -> None:
        self._keys = keys
        # An entry is a term and its number of grams in one integer, so that one sort groups both.
        self._entries: dict[str, bytes] = {}
        # What has been looked up, kept until a new term shares a gram with it.
        self._alike: dict[str, list[tuple[int, float]]] = {}
        self._asked_with: defaultdict[str, set[str]] = defaultdict(set)

    @property
    def nbytes(self) -> int:
        """Estimate the memory in use."""
        return 110 * len(self._entries) + 2000 * len(self._alike)

    def add(self, key: str, term: int) -> None:
        """Index a new term."""
        grams = _grams(key)
        entry = (term << 16 | len(grams)).to_bytes(8, sys.byteorder)
        entries = self._entries
        for gram in grams:
            if gram in entries:
                entries[gram] += entry
            else:  # Interned, so that many small memories share their grams.
                entries[sys.intern(gram)] = entry
        for gram in grams if self._asked_with else ():
            for outdated in self._asked_with.pop(gram, ()):
                self._alike.pop(outdated, None)

    def alike(self, key: str) -> list[tuple[int, float]]:
        """Return the other terms that are spelled like a key, each with its likeness, most alike first."""
        if (found := self._alike.get(key)) is None:
            if len(self._alike) >= min(MOST_REMEMBERED, len(self._keys)):
                self._alike.clear()
                self._asked_with.clear()
            grams = _grams(key)
            found = self._alike[key] = self._search(key, grams)
            for gram in grams:
                self._asked_with[gram].add(key)
        return found

    def _search(self, key: str, grams: set[str]) -> list[tuple[int, float]]:
        found = [*filter(None, map(self._entries.get, grams))]
        needed = max(2, math.ceil(_LEAST_SHARED * len(grams)))
        if len(found) < needed:
            return []
        entries = np.frombuffer(bytearray().join(found), np.int64)
        entries.sort()
        # A term needs to share two grams, or more with a long word. These are its entries from that one on.
        later = entries[needed - 1 :]
        again = later[later == entries[: 1 - needed]].tolist()
        asked, keys, start = ASKED_SHARE * len(grams), self._keys, 0
        alike: list[tuple[float, str, int]] = []
        for entry, end in dict(zip(again, count(1))).items():
            likeness = (end - start + needed - 1) / (asked + (1 - ASKED_SHARE) * (entry & 0xFFFF))
            start = end
            if likeness >= LEAST_LIKENESS and (other := keys[entry >> 16]) != key:
                alike.append((-likeness, other, entry >> 16))
        alike.sort()
        return [(term, -unlikeness) for unlikeness, _, term in alike]
