"""How many facts a question joins, told from its grammar alone."""

import re
from collections.abc import Collection
from typing import NamedTuple

from .shapes import Word, Words

# "Place of birth" is one phrase, and "mother of the bride" two.
_PHRASE = re.compile(r"[wvc]+(?:j[wv]+)?")
_SUBJECT_AND_VERB = re.compile(r"(?<=[sma])[wv]+?(?=[wvc](?:[r?,]|$)|v)")
_QUESTION_WORDS = ("what", "which", "many", "much")
_RELATIVE_WORDS = ("who", "whom", "whose", "which", "that", "where")
_EMPTY_NOUNS = ("name", "kind", "type", "sort")


class Relations(NamedTuple):
    """The phrases of a question other than its names."""

    phrases: list[list[Word]]
    count: int  # pyright: ignore[reportIncompatibleMethodOverride]
    """How many of them each need a fact. The others say what kind of thing is meant, as in "the person who"."""


def read_relations(read: Words, names: Collection[int]) -> Relations:
    """Find the phrases among the words that are not capitalised, nor at the positions `names`.

    >>> from .shapes import read_words
    >>> read_relations(read_words("In which city was the person who founded Acme born?"), ()).count
    2
    """
    words = read.words
    first = read.shape[:1].lower()
    shape = "".join("N" if at in names else letter for at, letter in enumerate(first + read.shape[1:]))
    has_verb_last = "h" in shape or words[0].stem in ("where", "when", "why") or "v" in shape
    phrases: list[list[Word]] = []
    count = 0
    for found in _PHRASE.finditer(shape):
        start, end = found.span()
        before = words[start - 1].stem if start else ""
        after = [word.stem for word in words[end : end + 2]]
        if after[:1] == ["of"] and end - start == 1 and words[start].stem in _EMPTY_NOUNS:
            continue
        subject = _SUBJECT_AND_VERB.match(shape, start) if has_verb_last else None
        if subject and subject.end() < end:
            phrases += words[start : subject.end()], words[subject.end() : end]
            count += 2
            continue
        phrases.append(words[start:end])
        is_kind = before in _QUESTION_WORDS and (end - start == 1 or shape[end - 1] != "v")
        is_kind |= shape[end : end + 1] in "fr," and any(word in _RELATIVE_WORDS for word in after)
        is_kind |= after[:1] == ["as"] or (shape[end : end + 1].isupper() and shape[start - 1] in "aj")
        count += not is_kind
    return Relations(phrases, count)
