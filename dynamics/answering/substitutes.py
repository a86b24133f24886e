"""Telling that a sentence is about something else than a question, although they share most of their words."""

import re
from collections.abc import Iterator, Set
from itertools import pairwise

from .language import SOFT_WORDS
from .shapes import Word, Words

# A name, an owner, a number, or one of the first words after "the", "my" or a possessive. Verbs are often reworded.
_THING = re.compile(r"[WVd]|[wv](?=s)|(?<=[ams])[wv]|(?<=[ams]w)w")
_OF_ONESELF = re.compile(r"(m|(?<=h)[iI])(?=[wv])")
_OF_ANOTHER = re.compile(r"[WV]+?(s|(?=v))(?=[wv])")
_FIRST_PERSON = re.compile("[iImM]")
_CONTENT = "wvWVd"


def has_substitute(question: Words, sentence: Words, known: Set[str]) -> bool:
    """Return whether a sentence lacks a thing that a question names, and has another beside the same neighbour.

    `known` has the stems that count as said although the sentence does not have them.

    >>> from .shapes import read_words
    >>> has_substitute(read_words("What is the sales budget?"), read_words("The design budget is 900."), set())
    True
    """
    said, asked = {word.stem for word in sentence.words}, {word.stem for word in question.words}
    if _is_someone_elses(question, sentence, asked):
        return True
    for thing in _THING.finditer(question.shape, 1):
        at, word = thing.start(), question.words[thing.start()]
        if word.stem in said or word.stem in known or word.key in SOFT_WORDS:
            continue
        is_owner = word.letter.isupper() or question.shape[at + 1 : at + 2] == "s"
        before = next(_without(question.words[at - 1 :: -1], "sza"), word)
        after = next(_without(question.words[at + 1 :], "sz"), word)
        for first, second in pairwise(_without(sentence.words, "szbh")):
            # "The sales budget" is not the design budget, and "Anna's number" is not mine.
            is_other = first.stem not in asked if first.letter in _CONTENT else is_owner and first.letter in "mMiI"
            if after.key and second.stem == after.stem and is_other:
                return True
        for first, second in pairwise(_without(sentence.words, "sza")):
            # "My favourite book" is not my favourite film.
            same_kind = second.letter == word.letter or (second.letter in "WV" and word.letter in "WV")
            if before.key and first.stem == before.stem and same_kind and second.stem not in asked:
                return True
    return False


def _is_someone_elses(question: Words, sentence: Words, asked: Set[str]) -> bool:
    """Return whether a question about "I" or "my" meets a sentence that says the same of a named person."""
    mine, theirs = _OF_ONESELF.search(question.shape), _OF_ANOTHER.match(sentence.shape)
    if not mine or not theirs or _FIRST_PERSON.search(sentence.shape) or (mine[1] == "m") != (theirs[1] == "s"):
        return False
    name = sentence.words[0].stem
    return name not in asked and name != "user" and question.words[mine.end()].stem == sentence.words[theirs.end()].stem


def _without(words: list[Word], letters: str) -> Iterator[Word]:
    return (word for word in words if word.letter not in letters)
