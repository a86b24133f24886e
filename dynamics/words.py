"""Text to words: the one tokenizer. The stored format's version covers it."""

import re
import unicodedata
from functools import cache

import regex

LONGEST_WORD = 100
"""Longer words are cut to this many characters, so that every word fits an index key."""

IDEOGRAPHS = r"[\p{Han}\p{Hiragana}]"
"""Scripts without spaces in which one character can carry a meaning."""

UNSPACED_LETTERS = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
"""Letters of the alphabets that are written without spaces."""

KATAKANA = r"[\p{Katakana}ー]"

EMOJI = r"(?:\p{Regional_Indicator}{2}|[\p{Extended_Pictographic}--[©®]])"
"""A flag or one pictograph. A skin tone is no part of it."""

_SINGLE = rf"[{IDEOGRAPHS}{UNSPACED_LETTERS}]"
_LETTER = rf"[\p{{L}}--{_SINGLE}--{KATAKANA}]"
_SPACED = rf"[{_LETTER}\p{{N}}--{_SINGLE}]"
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z][a-z0-9]*)*")
_APOSTROPHE = re.compile("[’‘ʼ´]")
# Soft hyphens, joiners, direction marks and the Arabic tatweel. The zero-width space stays: it parts words.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\u0640--\u200b]", regex.V1)


def fold(text: str) -> str:
    """Return a text NFKC-normalised and casefolded, with plain apostrophes and no invisible characters."""
    if text.isascii():
        return text.lower()
    visible = _INVISIBLE.sub("", _APOSTROPHE.sub("'", text))
    # Casefolding can undo a composition, and normalising can give an apostrophe (ŉ).
    return _APOSTROPHE.sub("'", unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold()))


def split_words(text: str) -> list[str]:
    """Return the folded words of a text.

    An apostrophe inside a word is kept. Scripts without spaces are split as Unicode's default word rules do:
    a run of katakana is a word, and so is each other character with its marks. Each emoji is a word.

    >>> split_words("L’École isn't 小猫")
    ["l'école", "isn't", '小', '猫']
    """
    folded = fold(text)
    pattern = _ASCII_WORD if folded.isascii() else _any_word()
    return [word[:LONGEST_WORD] for word in pattern.findall(folded)]


@cache
def _any_word() -> "regex.Pattern[str]":
    """Compile the pattern for text that is not ASCII. That is slow, and many processes never need it."""
    spaced = rf"{_SPACED}[{_SPACED}\p{{M}}]*(?:'{_LETTER}[{_SPACED}\p{{M}}]*)*"
    return regex.compile(rf"{spaced}|{_SINGLE}\p{{M}}*|{KATAKANA}+|{EMOJI}", regex.V1)
