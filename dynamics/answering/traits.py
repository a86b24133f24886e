"""What can be told of an episode without reading it, as the bits of one integer.

The three named bits are exact and count in the score. Function words and speakers share the other bits by
hash, so those serve only to shortlist.
"""

import re
from zlib import crc32

import Stemmer

from .language import NUMBER_WORDS, TIME_WORDS
from .terms import Kind

IS_QUESTION = 1
HAS_TIME = 2
HAS_NUMBER = 4
SPEAKER_BITS = range(3, 15)
_FUNCTION_BITS = range(15, 63)

_TIME_STEMS = frozenset(Stemmer.Stemmer("english").stemWords(list(TIME_WORDS)))
_NUMBER_STEMS = frozenset(Stemmer.Stemmer("english").stemWords(list(NUMBER_WORDS)))
_DIGITS = re.compile(r"\d+")


def traits_of(key: str, kind: str) -> int:
    """Return the bits that a term sets in the episodes that hold it."""
    if kind in (Kind.FUNCTION, Kind.SPEAKER):
        bits = _FUNCTION_BITS if kind == Kind.FUNCTION else SPEAKER_BITS
        return 1 << bits[crc32(key.encode()) % len(bits)]
    if kind != Kind.WORD:
        return 0
    if digits := _DIGITS.search(key):
        return HAS_NUMBER | HAS_TIME if len(digits[0]) == 4 else HAS_NUMBER
    return HAS_TIME if key in _TIME_STEMS else HAS_NUMBER if key in _NUMBER_STEMS else 0
