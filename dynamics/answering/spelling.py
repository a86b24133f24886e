"""Words spelled alike. They carry typos, compounds and the inflections of any language."""

import re
from array import array
from collections import defaultdict
from functools import partial

import numpy as np

GRAM = 4
LEAST_LIKENESS = 0.38
ASKED_SHARE = 0.7
"""The asked word's share in likeness. It is over a half, so that a word is found inside a compound."""

_DIGIT = re.compile(r"\d")


def _grams(key: str) -> set[str]:
    """Return the 4-grams of `<key>`. Numbers and codes have none: one that is nearly right is wrong."""
    if len(key) < 3 or _DIGIT.search(key):
        return set()
    marked = f"<{key}>"
    return {marked[start : start + GRAM] for start in range(len(marked) - GRAM + 1)}


class Spellings:
    """An index from 4-grams to the terms that contain them."""

    def __init__(self) -> None:
        # An entry is a term and its number of grams in one integer, so that one sort groups both.
        self._entries: defaultdict[str, array[int]] = defaultdict(partial(array, "q"))

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, key: str, term: int) -> None:
        """Index a new term."""
        grams = _grams(key)
        for gram in grams:
            self._entries[gram].append(term << 16 | len(grams))

    def alike(self, key: str) -> list[tuple[int, float]]:
        """Return the terms that share two grams or more with a key and are like enough, each with its likeness."""
        grams = _grams(key)
        found = [self._entries[gram] for gram in grams if gram in self._entries]
        # No term reaches the least likeness on fewer shared grams than this.
        needed = max(2, int(LEAST_LIKENESS * ASKED_SHARE * len(grams) / (1 - LEAST_LIKENESS * (1 - ASKED_SHARE))))
        if len(found) < needed:
            return []
        entries = np.frombuffer(bytearray().join(found), np.int64)
        entries.sort()
        later = entries[needed - 1 :]
        shared: dict[int, int] = {}
        for entry in later[later == entries[: len(later)]].tolist():
            shared[entry] = shared.get(entry, needed - 1) + 1
        asked = ASKED_SHARE * len(grams)
        return [
            (entry >> 16, likeness)
            for entry, count in shared.items()
            if (likeness := count / (asked + (1 - ASKED_SHARE) * (entry & 0xFFFF))) >= LEAST_LIKENESS
        ]
