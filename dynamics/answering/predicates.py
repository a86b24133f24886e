"""Telling that a sentence is about the right person or thing, but says something else of it than was asked."""

import re
from collections.abc import Set

from .language import ASKS_FOR_TIME, NAMING_WORDS, PLACE_PREPOSITIONS, SPEECH_VERBS
from .shapes import Word, Words

_LONGEST_QUESTION = 60
_VERB = re.compile(
    r"[^hH]*[hH]x?(?:[iIp]z*|.*?[A-Zwv]z*(?=[wv](?![wvsj])))([wv])|[^bB]*[bB].*[WVw](v)r?\??$|[fF](v)(?=[A-Zam])"
)
"""The main verb of a question: after an auxiliary and the subject, a last participle, or right after "who"."""
_EQUATION = re.compile(r"M[wv]+bz?[WV]+\.?|[WV]+bz?m[wv]+\.?")
_ENDS_IN_PREPOSITION = re.compile(r"r\??$")
_OWNED_NOUN = re.compile(r"s[wv]+\??$")
_STATE = re.compile(r"b[zx]*(?:[amWVdTtr]|[wv]+\.?$)")
"""A form of "be" with a value, and no verb of its own."""


def main_verb(question: Words) -> Word | None:
    """Return the verb that a question asks about, unless that is "be", "have" or "do".

    >>> from .shapes import read_words
    >>> main_verb(read_words("Where does my boss live?")).text
    'live'
    """
    found = _VERB.match(question.shape, 0, _LONGEST_QUESTION)
    return question.words[found.start(found.lastindex or 0)] if found else None


def lacks_kind(question: Words, sentence: Words, kind_missing: bool) -> bool:
    """Return whether a sentence only says who someone is and more is asked, or has no name and a name is asked."""
    if _names(question) and not _names(sentence) and not re.search("[WVb]", sentence.shape):
        return True
    asks_more = kind_missing or (question.words[0].stem == "where" and _ENDS_IN_PREPOSITION.search(question.shape))
    return bool(asks_more and _EQUATION.fullmatch(sentence.shape))


def lacks_measure(question: Words, sentence: Words, lacking: Set[str]) -> bool:
    """Return whether a question is like "How old is Anna?", and a sentence has neither that word nor a number."""
    words = question.words
    asks = len(words) > 1 and words[0].stem == "how" and words[1].key in lacking
    return asks and not re.search("[dDtT]", sentence.shape)


def may_reword(question: Words, sentence: Words, lacking: Set[str], joins_facts: bool) -> bool:
    """Return whether a sentence that has none of a question's relations may say one in other words.

    It must have a value of the kind that is asked for, and one verb is not taken for another. Nor is one
    relative or belonging, unless the rest of a chain bears the question out.
    """
    shape, words = sentence
    verb, is_state = main_verb(question), _STATE.search(shape) is not None
    if verb and verb.key in SPEECH_VERBS:
        return True
    lacks_verb = verb is not None and verb.key in lacking
    if verb and joins_facts:  # A verb of several words, such as "pass away", is more often a paraphrase.
        lacks_verb &= not any(word.key for word in question.words[question.words.index(verb) + 1 :])
    if lacks_verb and not is_state:
        return False
    asked = {word.stem for word in question.words}
    placed = [at for at, word in enumerate(words[:-1]) if word.text in PLACE_PREPOSITIONS]
    opening = " ".join(word.text for word in question.words[:2]).lower()
    match "when" if ASKS_FOR_TIME.match(opening) else question.words[0].stem:
        case "where":
            return bool(placed)
        case "when":
            return any(letter in "tTdD" for letter in shape)
        case "who" | "whom":
            names = [name.start() for name in re.finditer("[WV]+", shape) if words[name.start()].stem not in asked]
            return joins_facts and not lacks_verb and any(at - 1 not in placed and shape[at - 1] != "a" for at in names)
        case _:
            return joins_facts or (is_state and not lacks_verb and not _OWNED_NOUN.search(question.shape))


def _names(read: Words) -> bool:
    return any(word.key in NAMING_WORDS for word in read.words)
