"""Speakers and dates as terms. Their keys begin with a sign, so they never meet a word of the text."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, timedelta
from itertools import chain, starmap
from typing import NamedTuple

from .language import MONTHS, WEEKDAYS, at_word_start
from .terms import Kind, Term

_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_MONTH = "|".join([*MONTHS, "sept", *_MONTH_NUMBERS])
_NAMED_DATE = re.compile(rf"\b(?:(in|of|during|since|last|this) )?(?:{_DAY}\.? (?:of )?)?({_MONTH})\b\.?(?: {_DAY}\b)?")
_NUMERIC_DATE = re.compile(r"(?<=\d{4})[-/](\d\d?)(?:[-/](\d\d?))?(?!\d)|(\d\d?) ?月(?: ?(\d\d?) ?[日号])?")
_YEAR = re.compile(r"(?<!\d)(\d{4})(?!\d)年?")
_SIGN_OF_DATE = re.compile("|".join([*"0123456789", at_word_start(*(rf"{name}\b" for name in _MONTH.split("|")))]))
"""Every date has this, which is much quicker to search for."""
_YEAR_FOLLOWS = re.compile(r",? \d{4}\b")

_DAY_OFFSETS = {"the day before yesterday": -2, "yesterday": -1, "last night": -1}
_DAY_OFFSETS |= {"tomorrow": 1, "the day after tomorrow": 2}
_NUMERALS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNTS = {word: number for number, word in enumerate(_NUMERALS, 1)}
_COUNTS |= {"a": 1, "a couple of": 2}
_COUNT, _UNIT, _WEEKDAY = "|".join([r"\d{1,3}", *_COUNTS]), "day|week|month|year", "|".join(WEEKDAYS)
_RELATIVE_DATE = re.compile(
    rf"\b(?:(?P<day>{'|'.join(_DAY_OFFSETS)}|today|tonight|this (?:morning|afternoon|evening))"
    rf"|(?P<ago>{_COUNT}) (?P<past>{_UNIT})s? ago|in (?P<ahead>{_COUNT}) (?P<future>{_UNIT})s?"
    rf"|(?<!the )(?P<which>last|this|next) (?P<unit>weekend|week|month|year|{_WEEKDAY})"
    rf"|(?P<on>on) (?P<weekday>{_WEEKDAY}))\b(?:['’]s)?",
    re.IGNORECASE | re.ASCII,
)
_SIGN_OF_RELATIVE_DATE = re.compile("day|night|orrow|week|month|year|his [mae]")
_ASKS_OF_PAST = re.compile(r"\b(?:did|was|were|happened)\b", re.IGNORECASE)


class Period(NamedTuple):
    """A day, a weekend, a week, a month or a year."""

    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def labels(self, words: str) -> list[Term]:
        """Return the labels by which a question finds what was said in this period, or said of it."""
        if self.days == 2:
            return [_week(self.first, words), *(_month_and_day(day.month, day.day, words)[1] for day in self)]
        return [_week(self.first, words)] if self.days == 7 else self.calendar_labels(words)

    def calendar_labels(self, words: str) -> list[Term]:
        """Return the labels of its year, and of its month and its days as far as it is that short."""
        months = [] if self.days > 31 else [_month_and_day(day.month, day.day * (self.days < 3), words) for day in self]
        return list(dict.fromkeys([_year(self.first.year, words), *chain.from_iterable(months)]))


def speaker_term(term: Term) -> Term:
    """Return the label that a term has as part of a speaker's name."""
    key, _, word = term
    return "@" + key, Kind.SPEAKER, word


def naming_terms(name: list[Term]) -> list[Term]:
    """Return what stands for a name: its longer words, or else its pairs of characters, or else all of it."""
    words = [term for term in name if term[1] == Kind.WORD and len(term[0]) > 1]
    return words + [term for term in name if term[1] == Kind.FRAGMENT] or name


def date_terms(day: date, text: str = "") -> list[Term]:
    """Return the labels for the day on which a text was said, and for those that it names relative to that."""
    periods = [Period(day, day), *(period for _, _, period in relative_periods(text, day))]
    weeks = [_week(period.first, "") for period in periods if period.days <= 7]
    return list(dict.fromkeys([*(label for period in periods for label in period.calendar_labels("")), *weeks]))


def dates_named(question: str, today: date) -> tuple[list[Term], Period | None]:
    """Return the labels of the dates in a folded question, and their period if they are one date with a year."""
    if not _SIGN_OF_DATE.search(question):
        return [], None
    years = [(int(found[1]), found[0]) for found in _YEAR.finditer(question)]
    days: list[tuple[int, int, str]] = []
    for found in _NAMED_DATE.finditer(question):
        preposition, day, name = found[1], found[2] or found[4], found[3]
        # "May", "march" and "Jan" are months only in the company of a date.
        ambiguous = name in ("may", "march") or name not in MONTHS
        if not ambiguous or preposition or day or _YEAR_FOLLOWS.match(question, found.end()):
            words = question[found.end(1) + 1 if preposition else found.start() : found.end()]
            days.append((_MONTH_NUMBERS[name[:3]], int(day or 0), words))
    for found in _NUMERIC_DATE.finditer(question):
        days.append((int(found[1] or found[3]), int(found[2] or found[4] or 0), found[0].lstrip("-/")))
    labels = [*starmap(_year, years), *chain.from_iterable(starmap(_month_and_day, days))]
    if not labels or len(years) > 1 or len(days) > 1:
        return labels, None
    month, day, _ = days[0] if days else (0, 0, "")
    with suppress(ValueError):  # Not every number is a year or a day.
        return labels, _calendar_period(years[0][0] if years else today.year - (month > today.month), month, day)
    return labels, None


def has_relative_date(text: str) -> bool:
    return _SIGN_OF_RELATIVE_DATE.search(text) is not None and _RELATIVE_DATE.search(text) is not None


def relative_periods(text: str, today: date, in_question: bool = False) -> list[tuple[int, int, Period]]:
    """Return where a text has a date such as "yesterday" or "two weeks ago", and the period that it means."""
    if not has_relative_date(text):
        return []
    periods = []
    for found in _RELATIVE_DATE.finditer(text):
        # "On Monday" may be past or to come, unless a question about the past has it.
        if found["on"] and not (in_question and _ASKS_OF_PAST.search(text)):
            continue
        with suppress(ValueError, OverflowError):  # It lies beyond the calendar.
            periods.append((*found.span(), _relative_period(found, today)))
    return periods


def _relative_period(found: re.Match[str], today: date) -> Period:
    if phrase := found["day"]:
        day = today + timedelta(_DAY_OFFSETS.get(phrase.lower(), 0))
        return Period(day, day)
    if count := found["ago"] or found["ahead"]:
        steps = (int(count) if count.isdigit() else _COUNTS[count.lower()]) * (-1 if found["ago"] else 1)
    else:
        steps = {"last": -1, "on": -1, "this": 0, "next": 1}[(found["which"] or found["on"]).lower()]
    unit = (found["unit"] or found["past"] or found["future"] or found["weekday"]).lower()
    monday = today - timedelta(today.weekday())
    if unit == "year":
        return _calendar_period(today.year + steps, 0, 0)
    if unit == "month":
        year, month = divmod(12 * today.year + today.month - 1 + steps, 12)
        return _calendar_period(year, month + 1, 0)
    if unit in ("week", "weekend"):
        return Period(monday + timedelta(7 * steps + 5 * (unit == "weekend")), monday + timedelta(7 * steps + 6))
    if unit == "day":
        day = today + timedelta(steps)
    elif steps:
        day = today + timedelta(steps * ((steps * (WEEKDAYS.index(unit) - today.weekday()) - 1) % 7 + 1))
    else:
        day = monday + timedelta(WEEKDAYS.index(unit))
    return Period(day, day)


def _calendar_period(year: int, month: int, day: int) -> Period:
    """Return a day, or with 0 for the day a month, or with 0 for both a year."""
    last_month = month or 12
    return Period(date(year, month or 1, day or 1), date(year, last_month, day or monthrange(year, last_month)[1]))


def _week(day: date, words: str) -> Term:
    return f"#w{(day.toordinal() - 1) // 7}", Kind.DATE, words


def _year(year: int, words: str) -> Term:
    return f"#{year}", Kind.DATE, words


def _month_and_day(month: int, day: int, words: str) -> list[Term]:
    keys = [f"#{month}-", f"#{month}-{day}"] if day else [f"#{month}-"]
    return [(key, Kind.DATE, words) for key in keys]
