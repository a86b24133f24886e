"""Text to words: the one tokenizer. The stored format's version covers it."""

import unicodedata

import regex

LONGEST_WORD = 100
"""Longer words are cut to this many characters, so that every word fits an index key."""

_WORD = regex.compile(r"\p{Han}|[[\p{L}\p{M}\p{N}]--\p{Han}]+(?:'[[\p{L}\p{M}]--\p{Han}]+)*", regex.V1)


def split_words(text: str) -> list[str]:
    """Return the words of a text, NFKC-normalised and casefolded. A Han character is a word."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return [word[:LONGEST_WORD] for word in _WORD.findall(folded)]
