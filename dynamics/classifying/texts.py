"""Free text as sparse bags of hashed keys."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise
from zlib import crc32

import numpy as np
import regex
import Stemmer

from ..words import split_words
from .arrays import scramble
from .bags import Bags, sort_keys
from .cells import STRING, Cells

_MOST_WORDS, _MOST_LETTERS = 512, 3_000
"""Only a text's first words are used."""
_MOST_CHARACTERS = 1_024
_RUN = regex.compile(r"(\p{Lu}+)|([\p{L}\p{M}--\p{Lu}]+)|(\p{N}+)|(.)\4*", regex.V1 | regex.DOTALL)
_RUN_SIGNS = {1: "A", 2: "a", 3: "0"}
_SHORT_TEXT, _LONG_TEXT = 12, 36
"""In distinct stems."""
_STEMS, _PAIRS, _GRAMS = range(3)
_COUNT = np.dtype([("key", np.uint32), ("count", np.uint16)])
_SHARES = np.array([1, 0.5, 2]) / 3.5
"""The part of a bag's squared length that goes to stems, pairs of stems and letter n-grams."""


def count_keys(cells: Cells, attribute: str) -> Bags:
    """Count the stems, stem pairs and 3- and 4-grams of each row's text. A key's two low bits tell which it is."""
    texts, sizes = cells.holders(attribute, STRING), np.zeros(len(cells), np.intp)
    packed = cells.features(attribute, texts, "keys", partial(_packed_counts, attribute=attribute))
    sizes[texts] = np.fromiter(map(len, packed), np.intp, len(packed)) // _COUNT.itemsize
    counts = np.frombuffer(b"".join(packed), _COUNT)
    return Bags.of(counts["key"].copy(), counts["count"], sizes)


def _packed_counts(texts: Sequence[str], attribute: str) -> list[bytes]:
    stemmer, salt = Stemmer.Stemmer("english", 0), crc32(attribute.encode(errors="surrogatepass"))

    def key(text: str, sort: int) -> int:
        return crc32(text.encode(), salt) & ~3 | sort

    known: dict[str, tuple[str, list[int]]] = {}
    packed = []
    for text in texts:
        words = split_words(text)[:_MOST_WORDS]
        del words[bisect_right(list(accumulate(map(len, words))), _MOST_LETTERS) :]
        for word in words:
            if word not in known:
                stem, marked = stemmer.stemWord(word), f"<{word}>"
                grams = [marked[start : start + size] for size in (3, 4) for start in range(len(marked) - size + 1)]
                known[word] = stem, [key(stem, _STEMS), *(key(gram, _GRAMS) for gram in grams)]
        keys = [key(f"{known[first][0]} {known[second][0]}", _PAIRS) for first, second in pairwise(words)]
        for word in words:
            keys += known[word][1]
        packed.append(np.array(sorted(Counter(keys).items()), _COUNT).tobytes())
    return packed


def count_shapes(text: str, width: int) -> np.ndarray:
    """Count, in `width` hashed places, how a text is written: its punctuation, capitals and digits, but not its words.

    Each run of like characters becomes one sign, so "Hello, 42!!" is "Aa, 0!". Single signs and triples are counted.
    """
    runs = _RUN.finditer(text[:_MOST_CHARACTERS])
    signs = np.array([0, *(ord(_RUN_SIGNS.get(run.lastindex or 0) or run[0][0]) for run in runs), 0], np.uint64)
    keys = scramble(np.append(signs[1:-1], signs[:-2] << 42 | signs[1:-1] << 21 | signs[2:]))
    return np.bincount((keys % width).astype(np.intp), minlength=width)


def stems_of(cells: Cells, attribute: str) -> np.ndarray:
    """Return the keys of the stems in some rows' texts."""
    keys = count_keys(cells, attribute).keys
    return keys[keys & 3 == _STEMS]


class Rarity:
    """Weighs keys by their inverse document frequency in a sample. Unseen keys weigh most.

    Short texts get its root, since in a short text common words such as "not" carry much of the sense.
    """

    def __init__(self, sample: Bags) -> None:
        ordered, order = sort_keys(sample.keys)
        keys, holders = np.unique(ordered, return_counts=True)
        is_stem, count = ordered & 3 == _STEMS, max(len(sample), 1)
        power = np.interp(is_stem.sum() / count, (_SHORT_TEXT, _LONG_TEXT), (0.5, 1))
        self._keys = np.append(keys, np.uint32(2**32 - 1))
        self._weights = (1 + np.log((1 + len(sample)) / (1 + np.append(holders, 0)))) ** power
        self.novelty = 1 - len(np.unique(sample.owners[order[is_stem & (holders > 1).repeat(holders)]])) / count
        """The share of the sample's texts that have no stem in common with any other."""

    def knows_any(self, keys: np.ndarray) -> bool:
        return bool((self._keys[self._keys.searchsorted(keys)] == keys).any())

    def weigh(self, counts: Bags) -> Bags:
        """Turn counts into bags of at most unit length."""
        keys, order = sort_keys(counts.keys)  # Keys are found several times faster in order.
        places, weights = self._keys.searchsorted(keys), np.empty(len(keys))
        weights[order] = self._weights[np.where(self._keys[places] == keys, places, -1)]
        repeated = np.flatnonzero(counts.weights > 1)
        weights[repeated] *= 1 + np.log(counts.weights[repeated], dtype=float)
        parts = counts.owners * np.intp(len(_SHARES)) + (counts.keys & 3)
        lengths = np.bincount(parts, weights**2, len(counts) * len(_SHARES)).reshape(-1, len(_SHARES))
        return counts.weighted((weights * np.sqrt(_SHARES / np.maximum(lengths, 1)).take(parts)).astype(np.float32))
