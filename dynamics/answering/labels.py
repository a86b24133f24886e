"""Speakers and dates as terms. Their keys begin with a sign, so they never meet a word of the text."""

import re
from datetime import date

from .language import MONTHS
from .terms import Kind, Term

_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_MONTH = "|".join([*MONTHS, "sept", *_MONTH_NUMBERS])
_NAMED_DATE = re.compile(rf"\b(?:(in|of|during|since|last|this) )?(?:{_DAY}\.? (?:of )?)?({_MONTH})\b\.?(?: {_DAY}\b)?")
_NUMERIC_DATE = re.compile(r"(?<=\d{4})[-/](\d\d?)(?:[-/](\d\d?))?(?!\d)|(\d\d?) ?月(?: ?(\d\d?) ?[日号])?")
_YEAR = re.compile(r"(?<!\d)(\d{4})(?!\d)年?")
_SIGN_OF_DATE = re.compile("|".join([*"0123456789", *_MONTH_NUMBERS]))
"""Quick to seek, and in every date."""
_YEAR_FOLLOWS = re.compile(r",? \d{4}\b")


def speaker_term(term: Term) -> Term:
    """Return the label that a term has as part of a speaker's name."""
    key, _, word = term
    return "@" + key, Kind.SPEAKER, word


def naming_terms(name: list[Term]) -> list[Term]:
    """Return what stands for a name: its longer words, or else its pairs of characters, or else all of it."""
    words = [term for term in name if term[1] == Kind.WORD and len(term[0]) > 1]
    return words + [term for term in name if term[1] == Kind.FRAGMENT] or name


def date_terms(day: date) -> list[Term]:
    """Return the labels for a day: its year, its month, and its day of that month."""
    return [_year(day.year, ""), *_month_and_day(day.month, day.day, "")]


def dates_named(question: str) -> list[Term]:
    """Return the labels of the dates in a folded question."""
    if not _SIGN_OF_DATE.search(question):
        return []
    terms = [_year(int(found[1]), found[0]) for found in _YEAR.finditer(question)]
    for found in _NAMED_DATE.finditer(question):
        preposition, day, name = found[1], found[2] or found[4], found[3]
        # "May", "march" and "Jan" are months only in the company of a date.
        ambiguous = name in ("may", "march") or name not in MONTHS
        if not ambiguous or preposition or day or _YEAR_FOLLOWS.match(question, found.end()):
            words = question[found.end(1) + 1 if preposition else found.start() : found.end()]
            terms += _month_and_day(_MONTH_NUMBERS[name[:3]], int(day or 0), words)
    for found in _NUMERIC_DATE.finditer(question):
        terms += _month_and_day(int(found[1] or found[3]), int(found[2] or found[4] or 0), found[0].lstrip("-/"))
    return terms


def _year(year: int, words: str) -> Term:
    return f"#{year}", Kind.DATE, words


def _month_and_day(month: int, day: int, words: str) -> list[Term]:
    keys = [f"#{month}-", f"#{month}-{day}"] if day else [f"#{month}-"]
    return [(key, Kind.DATE, words) for key in keys]
