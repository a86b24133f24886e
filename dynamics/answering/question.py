"""Reading a question: what it asks about, as opposed to how it is put, and which time it means."""

import re
from collections.abc import Container
from datetime import date
from typing import NamedTuple

from ..words import fold
from .labels import Period, dates_named, relative_periods, speaker_term
from .language import ASKS_FOR_NUMBER, ASKS_FOR_TIME, FRAMING, SIGN_OF_LATER_FRAMING, USED_TO
from .terms import Kind, Term
from .traits import HAS_NUMBER, HAS_TIME

_CAPITALISED = re.compile(r"(?<=\s)[A-Z][a-z]*\b")
_LETTER = re.compile(r"\w")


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


def without_framing(text: str) -> str:
    """Leave out the words that only put the question, such as "tell me about", unless it has no others."""
    bare = FRAMING.sub(" ", text) if FRAMING.match(text) or SIGN_OF_LATER_FRAMING.search(text.lower()) else text
    if used_to := " use" in bare and USED_TO.search(bare):
        bare = f"{bare[: used_to.start(1)]} before{bare[used_to.end(1) + 3 :]}"
    return bare if bare is text or _LETTER.search(bare) else text


def resolve_dates(text: str, today: date) -> tuple[str, list[Term], Period | None]:
    """Return a question without its relative dates, the labels of all its dates, and the period that they span."""
    labels, period = dates_named(fold(text), today)
    if labels:  # In "the week before 3 May", the week does not count from today.
        return text, labels, period
    for start, end, period in reversed(relative_periods(text, today, in_question=True)):
        labels += period.labels(text[start:end].lower())
        text = text[:start] + text[end:]
    return text, labels, period


def read_question(text: str, terms: list[Term], speakers: Container[str], dates: list[Term]) -> Question:
    """Sort a question's terms. `speakers` has the keys of their names."""
    topic: list[Term] = []
    grammar: list[Term] = []
    labels: list[Term] = []
    for term in _distinct(terms):
        key, kind, _ = term
        (grammar if kind == Kind.FUNCTION else topic).append(term)
        # Only a capital tells Will from "will".
        if key in speakers and (kind != Kind.FUNCTION or key.capitalize() in _CAPITALISED.findall(text)):
            labels.append(speaker_term(term))
    if dates:
        labels += _distinct(dates)
    folded = fold(text).strip()
    wanted = HAS_NUMBER if ASKS_FOR_NUMBER.search(folded) else HAS_TIME if ASKS_FOR_TIME.search(folded) else 0
    return Question(topic, grammar, labels, wanted) if topic else Question(grammar, [], labels, wanted)


def _distinct(terms: list[Term]) -> list[Term]:
    return list({term[0]: term for term in terms}.values())
