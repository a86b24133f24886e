"""Words spelled alike. They carry typos, compounds and the inflections of any language."""

import math
import re
from array import array
from itertools import compress, count

import numpy as np
from cachetools import FIFOCache

from .affixes import without_affixes
from .arrays import Integers
from .holders import Holders
from .terms import VARIANT, Kind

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


def spelling_mark(key: str, kind: str) -> int:
    """Return twice a term's number of grams, and one more if it may have affixes. Only words have either."""
    return 2 * len(_grams(key)) + bool(without_affixes(key)) if kind == Kind.WORD else 0


def _all_grams(keys: list[str]) -> tuple[list[str], Integers, Integers]:
    """Do `_grams` for many keys that have some. Return the distinct grams, and pairs of a gram's index and a key's."""
    characters = np.frombuffer(f"<{'><'.join(keys)}>".encode("utf-32-le"), "<u4")
    owners = np.arange(len(keys)).repeat(np.fromiter(map(len, keys), np.intp, len(keys)) + 2)
    starts = (owners[: 1 - GRAM] == owners[GRAM - 1 :]).nonzero()[0]
    # Characters are numbered, so that four of them fit one integer.
    numbered = (np.bincount(characters) > 0).cumsum()[characters]
    base = numbered.max() + 1
    halves = numbered[:-1] * base + numbered[1:]
    distinct, codes = np.unique(halves[starts] * base**2 + halves[starts + 2], return_inverse=True)
    examples = np.empty(len(distinct), np.intp)
    examples[codes] = starts
    return characters[np.add.outer(examples, range(GRAM))].view(f"<U{GRAM}").ravel().tolist(), codes, owners[starts]


class Spellings:
    """An index of terms by their 4-grams, and by the other words that they are a way of writing."""

    def __init__(self, keys: list[str], numbers: dict[str, int]) -> None:
        self._keys, self._numbers = keys, numbers
        self._by_gram = Holders()
        self._gram_counts = array("i")
        self._by_base: dict[str, tuple[int, ...]] = {}
        """Words without their affixes. A variant needs no entry, since its key follows from its word's."""
        self._found: FIFOCache[str, list[tuple[int, float]]] = FIFOCache(MOST_REMEMBERED)
        """The look-ups since the last new term."""

    @property
    def nbytes(self) -> int:
        """Estimate the memory in use."""
        return self._by_gram.nbytes + 4 * len(self._gram_counts) + 160 * len(self._by_base) + 600 * len(self._found)

    def extend(self, marks: Integers) -> None:
        """Index the terms that were just added to the keys, given the `spelling_mark` of each."""
        first, self._found = len(self._gram_counts), FIFOCache(MOST_REMEMBERED)
        self._gram_counts.frombytes((marks >> 1).astype(np.int32).tobytes())
        for term in ((marks & 1).nonzero()[0] + first).tolist():
            for base in without_affixes(self._keys[term]):
                self._by_base[base] = (*self._by_base.get(base, ()), term)
        if keys := list(compress(self._keys[first:], (marks > 1).tolist())):
            grams, codes, owners = _all_grams(keys)
            self._by_gram.add(grams, codes, ((marks > 1).nonzero()[0] + first)[owners])

    def alike(self, key: str) -> list[tuple[int, float]]:
        """Return the other terms that are spelled like a key, each with its likeness, most alike first."""
        if key in self._found:
            return self._found[key]
        found = self._search(key, _grams(key))
        terms: set[int] = set()
        for base in (key, *_bases(key)):
            terms.update(self._by_base.get(base, ()))
            if (variant := self._numbers.get(VARIANT + base)) is not None:
                terms.add(variant)
        if variants := {term: VARIANT_LIKENESS for term in terms if self._keys[term] != key}:
            found = sorted((dict(found) | variants).items(), key=lambda each: (-each[1], self._keys[each[0]]))
        self._found[key] = found
        return found

    def _search(self, key: str, grams: set[str]) -> list[tuple[int, float]]:
        numbers = self._by_gram.numbers
        found = [numbers[gram] for gram in grams if gram in numbers]
        needed = max(2, math.ceil(_LEAST_SHARED * len(grams)))
        if len(found) < needed:
            return []
        entries = np.frombuffer(self._by_gram.postings.packed(found), np.int32)
        entries.sort()
        # A term needs to share two grams, or more with a long word. These are its entries from that one on.
        later = entries[needed - 1 :]
        again = later[later == entries[: 1 - needed]].tolist()
        asked, keys, start = ASKED_SHARE * len(grams), self._keys, 0
        alike: list[tuple[float, str, int]] = []
        for term, end in dict(zip(again, count(1))).items():
            likeness = (end - start + needed - 1) / (asked + (1 - ASKED_SHARE) * self._gram_counts[term])
            start = end
            if likeness >= LEAST_LIKENESS and (other := keys[term]) != key:
                alike.append((-likeness, other, term))
        alike.sort()
        return [(term, -unlikeness) for unlikeness, _, term in alike]
