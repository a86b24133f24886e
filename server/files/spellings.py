"""How numbers and dates are spelled. A spelling has two readings, and the rest of its file decides between them."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time
from functools import lru_cache
from typing import Any, NamedTuple


class Interpretations(NamedTuple):
    """The two readings of a number or a date. A field is None if that reading is invalid."""

    first: Any
    """With a decimal point, or with the day first."""
    second: Any
    """With a decimal comma, or with the month first."""
    unit: str = ""


class TypedNumber(str):
    """The spelling of a cell that a workbook stores as a number. No decimal mark of the file's text applies to it."""

    __slots__ = ()


_PLAIN = re.compile(r"-?(?:\d{1,15}|(\d+\.(?!\d{3}$)\d+))")
_SIGNS = str.maketrans("−–－＋．，’", "---+.,'")
_NUMBER = re.compile(
    r"(?P<bracket>\()?(?P<sign>[-+])?(?P<currency>[$€£¥₹] ?)?(?P<inner>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>[eE][-+]?\d{1,3})?(?P<trailing>-)?"
    r"(?P<unit> ?(?:[$€£¥₹%]|°[CF]?|[kmc]?[gm]|k?Wh?|ms)| [^\W\d][\w/]{0,5})?(?(bracket)\))"
)
_ACCOUNTING_ZERO = re.compile(r"([$€£¥₹]) *[-–—]|[-–—] *([$€£¥₹])")
_WITH_POINT = re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?")
_WITH_COMMA = re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?")
_WITHOUT_GROUPS = str.maketrans("", "", ",' "), str.maketrans(",", ".", ".' ")

IDENTIFIER = re.compile(r"0\d+|\+\d{8,}|\+\d{1,3}( \d+){2,}|0\d*( \d+)+|\d{16,}")
"""Digits that a number would not keep: a leading zero or plus, or more of them than a float holds."""

CLOCK = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?( ?(Z|UTC|GMT|[-+]\d\d(:?\d\d)?))?")
_DATE = re.compile(
    r"(?P<day>\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d{4}[-/.]\d\d?[-/.]\d\d?"
    r"|\d\d?\.?[ -][A-Za-z]{3,9}\.?,?[ -]\d\d(?:\d\d)?|[A-Za-z]{3,9}\.? \d\d?,? \d{4})"
    rf"(?:(?:T|,? +)(?P<clock>{CLOCK.pattern}))?"
)
_CLOCKS = [
    f"{hour}:%M{seconds}{noon}{zone}"
    for zone in ("", "%z")
    for hour, noon in (("%H", ""), ("%I", "%p"))
    for seconds in ("", ":%S", ":%S.%f")
]


def read_number(text: str) -> Interpretations | None:
    if isinstance(text, TypedNumber):
        return Interpretations(number := _number(text), number)
    if plain := _PLAIN.fullmatch(text):
        return Interpretations(_number(text), None) if plain[1] else Interpretations(int(text), int(text))
    if zero := _ACCOUNTING_ZERO.fullmatch(text):
        return Interpretations(0, 0, zero[1] or zero[2])
    if not (found := _NUMBER.fullmatch(text.translate(_SIGNS))):
        return None
    sign = "-" if found["sign"] == "-" or found["bracket"] or found["inner"] or found["trailing"] else ""
    digits, exponent = found["digits"], found["exponent"] or ""
    first, second = (
        _number(sign + digits.translate(ungrouped) + exponent) if pattern.fullmatch(digits) else None
        for pattern, ungrouped in zip((_WITH_POINT, _WITH_COMMA), _WITHOUT_GROUPS, strict=True)
    )
    unit = ((found["currency"] or "") + (found["unit"] or "")).strip()
    return None if first is None and second is None else Interpretations(first, second, unit)


def _number(text: str) -> int | float | None:
    value = float(text)
    if value.is_integer() and abs(value) <= 2**53:
        return int(value)
    return value if math.isfinite(value) else None


def read_date(text: str, recent_years: bool = False) -> Interpretations | None:
    """Return a date, with its time if it has one, in ISO 8601. With dots, the day comes first.

    A year of two digits does not tell its century, so it is read only as one of the `recent_years`, 1969 to 2068.
    """
    if not (found := _DATE.fullmatch(text)) or (not recent_years and _is_short(found["day"])):
        return None
    clock = _clock(found["clock"]) if found["clock"] else None
    days = _days(found["day"])
    if not any(days) or (found["clock"] and clock is None):
        return None
    first, second = (day and (datetime.combine(day, clock) if clock else day).isoformat() for day in days)
    return Interpretations(first, second)


def has_short_year(text: str) -> bool:
    return bool((found := _DATE.fullmatch(text)) and _is_short(found["day"]))


def _is_short(day: str) -> bool:
    return not (day[:4].isdecimal() or day[-4:].isdecimal())


@lru_cache(maxsize=1_024)
def _days(text: str) -> tuple[date | None, date | None]:
    """Return a day as read with the day first and with the month first."""
    year, parts = "%y" if _is_short(text) else "%Y", re.sub(r"[-/., ]+", " ", text).lower().replace("sept ", "sep ")

    def parse(*layouts: str) -> date | None:
        return (moment := _parse(parts, layouts)) and moment.date()

    if only := parse("%Y %m %d", f"%d %b {year}", f"%d %B {year}", "%b %d %Y", "%B %d %Y"):
        return only, only
    by_day = parse(f"%d %m {year}")
    return by_day, by_day if "." in text else parse(f"%m %d {year}")


def _clock(text: str) -> time | None:
    text = re.sub("UTC|GMT", "Z", text.replace(" ", "").replace(",", "."))
    with suppress(ValueError):
        return time.fromisoformat(text)
    return (moment := _parse(text, _CLOCKS)) and moment.timetz()


def _parse(text: str, layouts: Iterable[str]) -> datetime | None:
    for layout in layouts:
        with suppress(ValueError):
            return datetime.strptime(text, layout)
    return None
