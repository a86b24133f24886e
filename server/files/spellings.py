"""How numbers and dates are spelled. A spelling has two readings, and the rest of its file decides between them."""

import math
import re
from datetime import datetime
from typing import Any, NamedTuple

from dateutil import parser


class Interpretations(NamedTuple):
    """A value with a decimal point or the day first, and with a decimal comma or the month first. None fits not."""

    first: Any
    second: Any
    unit: str = ""


_PLAIN = re.compile(r"-?(?:\d{1,15}|(\d+\.(?!\d{3}$)\d+))")
_SIGNS = str.maketrans("−–－＋．，’", "---+.,'")
_NUMBER = re.compile(
    r"(?P<bracket>\()?(?P<sign>[-+])?(?P<currency>[$€£¥₹] ?)?(?P<inner>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>[eE][-+]?\d{1,3})?(?P<trailing>-)?"
    r"(?P<unit> ?(?:[$€£¥₹%]|°[CF]?|[kmc]?[gm]|k?Wh?|ms)| [^\W\d][\w/]{0,5})?(?(bracket)\))"
)
_WITH_POINT = re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?")
_WITH_COMMA = re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?")
_WITHOUT_GROUPS = str.maketrans("", "", ",' "), str.maketrans(",", ".", ".' ")

IDENTIFIER = re.compile(r"0\d+|\+\d{8,}|\+\d{1,3}( \d+){2,}|0\d*( \d+)+|\d{16,}")
"""Digits that a number would not keep: a leading zero or plus, or more of them than a float holds."""

CLOCK = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?( ?(Z|UTC|GMT|[-+]\d\d(:?\d\d)?))?")
_DATE = re.compile(
    r"(?:(?P<lead>\d\d?)(?:(?P<dots>\.)\d\d?\.\d{4}|/\d\d?/\d\d(?:\d\d)?|-\d\d?-\d{4})|\d{4}[-/.]\d\d?[-/.]\d\d?"
    r"|\d\d?\.?[ -][A-Za-z]{3,9}\.?,?[ -]\d\d(?:\d\d)?|[A-Za-z]{3,9}\.? \d\d?,? \d{4})"
    rf"(?P<clock>(?:T|,? +){CLOCK.pattern})?"
)


def read_number(text: str) -> Interpretations | None:
    if plain := _PLAIN.fullmatch(text):
        return Interpretations(_number(text), None) if plain[1] else Interpretations(int(text), int(text))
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


def read_date(text: str) -> Interpretations | None:
    """Return a date, with its time if it has one, in ISO 8601. With dots, the day comes first."""
    if not (found := _DATE.fullmatch(text)):
        return None

    def iso(moment: datetime) -> str:
        return (moment if found["clock"] else moment.date()).isoformat()

    try:
        if not found["lead"]:
            return Interpretations(only := iso(_moment(text)), only)
        by_day, by_month = parser.parse(text, dayfirst=True), parser.parse(text)
    except (ValueError, OverflowError):
        return None
    first = iso(by_day) if by_day.day == int(found["lead"]) else None
    second = first if found["dots"] else iso(by_month) if by_month.month == int(found["lead"]) else None
    return Interpretations(first, second) if first or second else None


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)  # A hundred times as fast, on the commonest spelling.
    except ValueError:
        return parser.parse(text)
