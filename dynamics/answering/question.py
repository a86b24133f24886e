"""Reading a question. Nothing here depends on what a memory holds."""

import re
from typing import NamedTuple

from ..words import fold
from .labels import dates_named, speaker_term
from .language import ASKS_FOR_NUMBER, ASKS_FOR_TIME
from .terms import Analyser, Kind, Term
from .traits import HAS_NUMBER, HAS_TIME

_CAPITALISED = re.compile(r"(?<=\s)[A-Z][a-z]*\b")


class Question(NamedTuple):
    """The distinct terms of a question, each group in the order asked."""

    topic: list[Term]
    """All but the function words, or those if there is nothing else."""
    grammar: list[Term]
    """The function words beside the topic. They add to a match but make none."""
    labels: list[Term]
    """The speakers and dates that it may name."""
    wanted: int
    """The trait that an answer should have, if it asks when or how many."""


def read_question(text: str, analyser: Analyser, with_speakers: bool, with_dates: bool) -> Question:
    """Read a question, looking for speakers and dates only if the memory has any."""
    terms = _distinct(analyser.terms(text))
    topic = [term for term in terms if term[1] != Kind.FUNCTION]
    grammar = [term for term in terms if term[1] == Kind.FUNCTION]
    folded = fold(text).strip()
    labels: list[Term] = []
    if with_speakers:
        # Only a capital tells Will from "will".
        names = {word.lower() for word in _CAPITALISED.findall(text)}
        labels += map(speaker_term, topic + [term for term in grammar if term[0] in names])
    if with_dates:
        labels += _distinct(dates_named(folded))
    wanted = HAS_NUMBER if ASKS_FOR_NUMBER.search(folded) else HAS_TIME if ASKS_FOR_TIME.search(folded) else 0
    return Question(topic, grammar, labels, wanted) if topic else Question(grammar, [], labels, wanted)


def _distinct(terms: list[Term]) -> list[Term]:
    return list({term[0]: term for term in terms}.values())
