"""Words spelled alike. They carry typos, compounds and the inflections of any language."""

import math
import re
import sys
from itertools import count

import numpy as np
from cachetools import LRUCache

from .affixes import without_affixes
from .terms import VARIANT

GRAM = 4
LEAST_LIKENESS = 0.39
ASKED_SHARE = 0.7
"""The asked word's share in likeness. It is over a half, so that a word is found inside a compound."""
VARIANT_LIKENESS = 0.85
"""How alike a word is to another way of writing it."""
MOST_REMEMBERED = 10_000

_LEAST_SHARED = LEAST_LIKENESS * ASKED_SHARE / (1 - LEAST_LIKENESS * (1 - ASKED_SHARE))
"""The part of its grams that a word shares with one alike, even if that one has no others."""
_NO_LETTER = re.compile(rf"[\d+#{VARIANT}]")


def _grams(key: str) -> set[str]:
    """Return the 4-grams of `<key>`. Numbers and codes have none: one that is nearly right is wrong."""
    if len(key) < 3 or _NO_LETTER.search(key):
        return set()
    marked = f"<{key}>"
    return {marked[start : start + GRAM] for start in range(len(marked) - GRAM + 1)}


def _bases(key: str) -> list[str]:
    """Return the words that a key may be a way of writing."""
    return [key[1:]] if key.startswith(VARIANT) else without_affixes(key)


class Spellings:
    """An index of terms by their 4-grams, and by the other words that they are a way of writing."""

    def __init__(self, keys: list[str]) -> None:
        self._keys = keys
        # An entry is a term and its number of grams in one integer, so that one sort groups both.
        self._entries: dict[str, bytes] = {}
        self._by_base: dict[str, tuple[int, ...]] = {}
        self._found: LRUCache[str, tuple[int, list[tuple[int, float]]]] = LRUCache(MOST_REMEMBERED)
        """Earlier look-ups, each with the number of terms that there were then."""

    @property
    def nbytes(self) -> int:
        """Estimate the memory in use."""
        return 110 * len(self._entries) + 160 * len(self._by_base) + 600 * len(self._found)

    def add(self, key: str, term: int) -> None:
        """Index a new word or variant."""
        for base in _bases(key):
            self._by_base[base] = (*self._by_base.get(base, ()), term)
        grams = _grams(key)
        entry = (term << 16 | len(grams)).to_bytes(8, sys.byteorder)
        entries = self._entries
        for gram in grams:
            if gram in entries:
                entries[gram] += entry
            else:  # Interned, so that many small memories share their grams.
                entries[sys.intern(gram)] = entry

    def alike(self, key: str) -> list[tuple[int, float]]:
        """Return the other terms that are spelled like a key, each with its likeness, most alike first."""
        known, found = self._found.get(key) or (-1, [])
        if known != len(self._keys):
            found = self._search(key, _grams(key))
            variants = {term for base in (key, *_bases(key)) for term in self._by_base.get(base, ())}
            if variants := {term: VARIANT_LIKENESS for term in variants if self._keys[term] != key}:
                found = sorted((dict(found) | variants).items(), key=lambda each: (-each[1], self._keys[each[0]]))
            self._found[key] = len(self._keys), found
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
