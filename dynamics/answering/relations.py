"""How many facts a question joins, told from its grammar alone."""

import re
from collections.abc import Collection
from typing import NamedTuple

from .shapes import Word, Words

# "Place of birth" is one phrase, and "mother of the bride" two.
_PHRASE = re.compile(r"[wvc]+(?:j[wv]++(?![A-Z]))?")
_SUBJECT_AND_VERB = re.compile(r"(?<=[sma])[wv]+?(?=[wvc](?:[r?,apm]|$)|v)")
_TITLE = re.compile(r"[WV]+(?=j)")
"""Capitalised words that are no known name, as in "the CEO of"."""
_ASKS_BY_PREPOSITION = re.compile(r"^fb[^vh]*s[wv]+r\??$")
"""As in "Where is Anna's father from?"."""
_QUESTION_WORDS = ("what", "which", "many", "much")
_RELATIVE_WORDS = ("who", "whom", "whose", "which", "that", "where")
_EMPTY_NOUNS = ("name", "kind", "type", "sort")


class Relations(NamedTuple):
    phrases: list[list[Word]]
    """The runs of content words that are not names."""
    facts: int
    """About how many facts the answer takes."""
    asks_kind: bool
    """Whether the first phrase is the kind of thing that is asked for, as in "which country"."""


def read_relations(read: Words, names: Collection[int], skipped: Collection[int] = ()) -> Relations:
    """Read a question that has names at some positions, and words to pass over at others.

    Each phrase takes a fact, unless it says what kind of thing is meant, as in "which city" or "the person who", or
    only adds detail after the last name and its verb.

    >>> from .shapes import read_words
    >>> read_relations(read_words("In which city was the person who founded Acme born?"), [8]).facts
    2
    """
    words = [word for at, word in enumerate(read.words) if at not in skipped]
    letters = read.shape[:1].lower() + read.shape[1:]
    shape = "".join("N" if at in names else letter for at, letter in enumerate(letters) if at not in skipped)
    shape = _TITLE.sub(lambda title: "w" * len(title[0]), shape)
    has_verb = "h" in shape or "v" in shape
    phrases: list[list[Word]] = []
    facts = clauses = 0
    asks_kind = False
    for found in _PHRASE.finditer(shape):
        start, end = found.span()
        after = [word.stem for word in words[end : end + 2]]
        if after[:1] == ["of"] and end - start == 1 and words[start].stem in _EMPTY_NOUNS:
            continue
        if start > shape.rfind("N") >= 0 and shape[start - 1] in "aprfm&":
            phrases.append(words[start:end])
            continue
        subject = _SUBJECT_AND_VERB.match(shape, start) if has_verb else None
        if subject and subject.end() < end:
            phrases += words[start : subject.end()], words[subject.end() : end]
            facts += 2
            continue
        is_kind = start > 0 and words[start - 1].stem in _QUESTION_WORDS and (end - start == 1 or shape[end - 1] != "v")
        asks_kind |= is_kind and not phrases
        is_kind &= has_verb or not shape.startswith(("ba", "bN", "bm"), end)  # "What colour is the door?"
        if shape[end : end + 1] in ("f", "r", ",") and any(word in _RELATIVE_WORDS for word in after):
            is_kind, clauses = True, clauses + (start < shape.rfind("N"))
        is_kind |= after[:1] == ["as"] or (shape[end : end + 1].isupper() and shape[start - 1] in "aj")
        phrases.append(words[start:end])
        facts += not is_kind
    facts += _ASKS_BY_PREPOSITION.search(shape) is not None
    return Relations(phrases, max(facts, clauses + 1), asks_kind)
