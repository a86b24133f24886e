"""Reading a question. Nothing here depends on what a memory holds."""

import re
from collections.abc import Container
from typing import NamedTuple

from ..words import fold
from .labels import dates_named, speaker_term
from .language import ASKS_FOR_NUMBER, ASKS_FOR_TIME
from .terms import Kind, Term
from .traits import HAS_NUMBER, HAS_TIME

_CAPITALISED = re.compile(r"(?<=\s)[A-Z][a-z]*\b")


class Question(NamedTuple):
    """The distinct terms of a question, each group in the order asked."""

    topic: list[Term]
    """All but the function words, or those if there is nothing else."""
    grammar: list[Term]
    """The function words beside the topic. They add to a match but make none."""
    labels: list[Term]
    """The speakers and then the dates that it may name."""
    wanted: int
    """The trait that an answer should have, if it asks when or how many."""


def read_question(text: str, terms: list[Term], speakers: Container[str], with_dates: bool) -> Question:
    """Read a question. `speakers` has the keys of their names, and dates are sought only if the memory has any."""
    topic: list[Term] = []
    grammar: list[Term] = []
    labels: list[Term] = []
    for term in _distinct(terms):
        key, kind, _ = term
        (grammar if kind == Kind.FUNCTION else topic).append(term)
        # Only a capital tells Will from "will".
        if key in speakers and (kind != Kind.FUNCTION or key.capitalize() in _CAPITALISED.findall(text)):
            labels.append(speaker_term(term))
    folded = fold(text).strip()
    if with_dates:
        labels += _distinct(dates_named(folded))
    wanted = HAS_NUMBER if ASKS_FOR_NUMBER.search(folded) else HAS_TIME if ASKS_FOR_TIME.search(folded) else 0
    return Question(topic, grammar, labels, wanted) if topic else Question(grammar, [], labels, wanted)


def _distinct(terms: list[Term]) -> list[Term]:
    return list({term[0]: term for term in terms}.values())
