"""What can be told of an episode without reading it, as the bits of one integer.

The named bits are exact and count in the score. Speakers and most function words share the other bits by
hash, so those serve only to shortlist.
"""

import re
from zlib import crc32

import Stemmer

from .language import NUMBER_WORDS, QUESTION_MARKS, SAYS_NOTHING, TIME_WORDS
from .terms import Kind

IS_QUESTION = 1
HAS_TIME = 2
HAS_NUMBER = 4
SAYS_LITTLE = 8
"""It is nothing but a question, or a reply such as "Let me check."."""
UNINFORMATIVE = IS_QUESTION | SAYS_LITTLE
REPEATED = "*"
"""Begins the key of the label that an episode has for each term that it holds twice or more."""
SPEAKER_BITS = range(4, 15)
_COMMONEST = "the and to of a in i it that is you for he was with on as his at my she her had not"
_OWN_BITS = {word: 1 << bit for bit, word in enumerate(_COMMONEST.split(), SPEAKER_BITS.stop)}
"""These function words share their bits with no other, which would seem to be in most episodes too."""
_FUNCTION_BITS = range(SPEAKER_BITS.stop + len(_OWN_BITS), 63)

_TIME_STEMS = frozenset(Stemmer.Stemmer("english").stemWords(list(TIME_WORDS)))
_NUMBER_STEMS = frozenset(Stemmer.Stemmer("english").stemWords(list(NUMBER_WORDS)))
_DIGITS = re.compile(r"\d+")
_STATEMENT_END = re.compile(r"[.!。！:;](?:\s|$)|[。！]")
_OPENS_WITH_QUESTION = re.compile(r"(?:Wh|How )[^.!?]*\? I\b[^.!?]*\W*$")
_UNMARKED_QUESTION = re.compile(
    r"(?i)(?:wh(?:at|ere|en|o|ich)|how(?: \w+)?)(?:'?s| is| are| was| do| does| did) [^.!?]+$"
)
_LONGEST_SHORT_TURN = 80


def traits_of_text(text: str) -> int:
    """Return the bits that an episode has for the kind of sentence that it is."""
    if text.rstrip().endswith(QUESTION_MARKS):
        return IS_QUESTION if _STATEMENT_END.search(text) else UNINFORMATIVE
    if len(text) > _LONGEST_SHORT_TURN:
        return 0
    if text[-1:].isalnum() and _UNMARKED_QUESTION.match(text):
        return UNINFORMATIVE
    if "?" in text and _OPENS_WITH_QUESTION.match(text):
        return IS_QUESTION
    return SAYS_LITTLE if SAYS_NOTHING.match(text.replace("’", "'")) else 0


def traits_of(key: str, kind: str) -> int:
    """Return the bits that a term sets in the episodes that hold it."""
    if kind == Kind.FUNCTION and key in _OWN_BITS:
        return _OWN_BITS[key]
    if kind in (Kind.FUNCTION, Kind.SPEAKER):
        bits = _FUNCTION_BITS if kind == Kind.FUNCTION else SPEAKER_BITS
        return 1 << bits[crc32(key.encode()) % len(bits)]
    if kind != Kind.WORD:
        return 0
    if digits := _DIGITS.search(key):
        return HAS_NUMBER | HAS_TIME if len(digits[0]) == 4 else HAS_NUMBER
    return HAS_TIME if key in _TIME_STEMS else HAS_NUMBER if key in _NUMBER_STEMS else 0
