"""Free text as sparse bags of hashed keys, and their dot products."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
import regex
import Stemmer

from ..words import split_words
from .arrays import chunks, scramble

_MOST_WORDS, _MOST_LETTERS = 512, 3_000
"""Only a text's first words are used."""
_MOST_CHARACTERS = 1_024
_RUN = regex.compile(r"(\p{Lu}+)|([\p{L}\p{M}--\p{Lu}]+)|(\p{N}+)|(.)\4*", regex.V1 | regex.DOTALL)
_RUN_SIGNS = {1: "A", 2: "a", 3: "0"}
_SHORT_TEXT, _LONG_TEXT = 12, 36
"""In distinct stems."""
_DENSE_CELLS = 2**22
_STEMS, _PAIRS, _GRAMS = range(3)
_SHARES = np.array([1, 0.5, 2]) / 3.5
"""The part of a bag's squared length that goes to stems, pairs of stems and letter n-grams."""


class Bag(NamedTuple):
    keys: np.ndarray
    weights: np.ndarray


EMPTY = Bag(np.zeros(0, np.uint32), np.zeros(0, np.float32))


def join(bags: Sequence[Bag]) -> Bag:
    return Bag(*map(np.concatenate, zip(EMPTY, *bags, strict=True)))


def _owners(bags: Sequence[Bag]) -> np.ndarray:
    return np.repeat(np.arange(len(bags), dtype=np.int32), [len(bag.keys) for bag in bags])


def count_keys(texts: Iterable[str], attribute: str) -> list[Bag]:
    """Count the stems, stem pairs and 3- and 4-grams of each text. A key's two low bits tell which it is."""
    stemmer, salt = Stemmer.Stemmer("english", 0), crc32(attribute.encode(errors="surrogatepass"))

    def key(text: str, sort: int) -> int:
        return crc32(text.encode(), salt) & ~3 | sort

    known: dict[str, tuple[str, list[int]]] = {}
    bags = []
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
        bags.append(Bag(*np.unique(np.array(keys, np.uint32), return_counts=True)))
    return bags


def count_shapes(text: str, width: int) -> np.ndarray:
    """Count, in `width` hashed places, how a text is written: its punctuation, capitals and digits, but not its words.

    Each run of like characters becomes one sign, so "Hello, 42!!" is "Aa, 0!". Single signs and triples are counted.
    """
    runs = _RUN.finditer(text[:_MOST_CHARACTERS])
    signs = np.array([0, *(ord(_RUN_SIGNS.get(run.lastindex or 0) or run[0][0]) for run in runs), 0], np.uint64)
    keys = scramble(np.append(signs[1:-1], signs[:-2] << 42 | signs[1:-1] << 21 | signs[2:]))
    return np.bincount((keys % width).astype(np.intp), minlength=width)


def stems_of(texts: Iterable[str], attribute: str) -> np.ndarray:
    """Return the keys of the stems in some texts."""
    keys = join(count_keys(texts, attribute)).keys
    return keys[keys & 3 == _STEMS]


class Rarity:
    """Weighs keys by their inverse document frequency in a sample. Unseen keys weigh most.

    Short texts get its root, since in a short text common words such as "not" carry much of the sense.
    """

    def __init__(self, sample: Sequence[Bag]) -> None:
        all_keys = join(sample).keys
        keys, places, holders = np.unique(all_keys, return_inverse=True, return_counts=True)
        power = np.interp((all_keys & 3 == _STEMS).sum() / max(len(sample), 1), (_SHORT_TEXT, _LONG_TEXT), (0.5, 1))
        self._keys = np.append(keys, np.uint32(2**32 - 1))
        self._weights = (1 + np.log((1 + len(sample)) / (1 + np.append(holders, 0)))) ** power
        shared_stems = (all_keys & 3 == _STEMS) & (holders[places] > 1)
        self.novelty = 1 - len(np.unique(_owners(sample)[shared_stems])) / max(len(sample), 1)
        """The share of the sample's texts that have no stem in common with any other."""

    def knows_any(self, keys: np.ndarray) -> bool:
        return bool((self._keys[self._keys.searchsorted(keys)] == keys).any())

    def weigh(self, counts: Bag) -> Bag:
        """Turn counts into a bag of at most unit length."""
        places = self._keys.searchsorted(counts.keys)
        weights = self._weights[np.where(self._keys[places] == counts.keys, places, -1)] * (1 + np.log(counts.weights))
        sorts = counts.keys & 3
        lengths = np.bincount(sorts, weights**2, len(_SHARES))
        return Bag(counts.keys, (weights * np.sqrt(_SHARES[sorts] / lengths[sorts])).astype(np.float32))


def _column_products(size: int, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Multiply a sparse matrix, whose entries are sorted by column, with its transpose. The diagonal is not exact."""
    products, step = np.zeros((size, size), np.float32), _DENSE_CELLS // max(size, 1)
    if columns.max(initial=0) >= step:
        # In a large matrix, the columns that few rows share are multiplied pair by pair.
        is_common = np.bincount(columns) > size // 32
        common = is_common[columns]
        rare_rows, rare_columns, rare_weights = rows[~common], np.append(columns[~common], -1), weights[~common]
        first, gap = np.arange(len(rare_rows)), 1
        while len(first := first[rare_columns[first + gap] == rare_columns[first]]):
            places = rare_rows[first] * size + rare_rows[first + gap]
            np.add.at(products.reshape(-1), places, rare_weights[first] * rare_weights[first + gap])
            gap += 1
        products += products.T.copy()
        rows, columns, weights = rows[common], is_common.cumsum()[columns[common]], weights[common]
    for part in chunks(columns.max(initial=0) + 1, step):
        entries = slice(*columns.searchsorted([part.start, part.stop]))
        dense = np.zeros((size, part.stop - part.start), np.float32)
        dense[rows[entries], columns[entries] - part.start] = weights[entries]
        products += dense @ dense.T
    return products


def mutual_products(bags: Sequence[Bag]) -> np.ndarray:
    """Return the dot products among a few bags."""
    keys, weights = join(bags)
    owners = _owners(bags)
    order = (keys.astype(np.uint64) << 32 | np.arange(len(keys), dtype=np.uint64)).view(np.int64)
    order.sort()
    repeats = np.diff(order >> 32) == 0
    follows, precedes = np.append(False, repeats), np.append(repeats, False)
    shared = (follows | precedes)[: len(keys)]
    columns, entries = np.cumsum(precedes & ~follows)[: len(keys)][shared], order[shared] & 0xFFFFFFFF
    products = _column_products(len(bags), owners[entries], columns, weights[entries])
    np.fill_diagonal(products, np.bincount(owners, weights**2, len(bags)))
    return products


class Postings:
    """An inverted index of bags. Runs of similar length merge, so that adding one bag stays cheap."""

    def __init__(self) -> None:
        self._runs: list[tuple[np.ndarray, ...]] = []
        self._size = 0

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for run in self._runs for array in run)

    def add(self, bags: Sequence[Bag]) -> None:
        run = (*join(bags), _owners(bags) + self._size)
        while self._runs and len(self._runs[-1][0]) <= 2 * len(run[0]):
            run = tuple(map(np.concatenate, zip(self._runs.pop(), run, strict=True)))
        order = run[0].argsort(kind="stable")
        self._runs.append(tuple(array[order] for array in run))
        self._size += len(bags)

    def products(self, bag: Bag) -> np.ndarray:
        """Return the dot product of a bag with each one added."""
        products = np.zeros(self._size)
        for keys, weights, owners in self._runs if len(bag.keys) else ():
            starts, stops = keys.searchsorted(bag.keys), keys.searchsorted(bag.keys, "right")
            spans = list(map(slice, starts.tolist(), stops.tolist()))
            terms = np.concatenate([weights[span] for span in spans]) * np.repeat(bag.weights, stops - starts)
            products += np.bincount(np.concatenate([owners[span] for span in spans]), terms, self._size)
        return products
