"""Numbers, versions and dates in a text, each in one spelling."""

import re
import unicodedata

from .language import MONTHS

_FOREIGN_DIGIT = re.compile(r"(?![0-9])\d")
_ARABIC_MARKS = str.maketrans("٫٬", ".,")
_BARE_POINT = re.compile(r"(?<![\w.)\]])\.(?=\d)")
_SWISS_THOUSANDS = re.compile(r"(?<=\d)'(?=\d{3}(?!\d))")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+(?:\.\d+)?")
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")
_DECIMAL = re.compile(r"\d+[.,]\d+")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)(?:t(?=\d)|$)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})$")


def plain_numbers(text: str) -> str:
    """Write the digits of any script as 0 to 9, .5 as 0.5, and 1'450 as 1,450."""
    if not text.isascii():
        text = _FOREIGN_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0])), text).translate(_ARABIC_MARKS)
    text = _BARE_POINT.sub("0.", text) if "." in text else text
    return _SWISS_THOUSANDS.sub(",", text) if "'" in text else text


def number_spellings(written: str, is_amount: bool = False) -> list[str]:
    """Return the usual spelling of digits with points or commas among them, and then others that they may mean.

    An amount is no version, so its last zeros may be left out: $1.10 is 1.1.
    """
    spellings = [written.replace(",", "") if _THOUSANDS.fullmatch(written) else written]
    if _DOTTED_THOUSANDS.fullmatch(written):
        spellings.append(written.replace(".", "").replace(",", "."))
    elif _DECIMAL.fullmatch(spellings[0]):
        spellings.append(spellings[0].replace(",", "."))
    if _DECIMAL.fullmatch(last := spellings[-1]):
        shortest = last.rstrip("0").removesuffix(".")
        if is_amount or "." not in shortest or ("." in written and "," in written):
            spellings.append(shortest)
    return list(dict.fromkeys(spellings))


def date_in_words(written: str) -> tuple[dict[str, str], str] | None:
    """Read a leading date in figures. Return its day, month and year as prose spells them, each with its figures,
    and the rest of the text. An ambiguous date has both of its months.
    """
    if not written[0].isdigit():
        return None
    if found := _YEAR_FIRST.match(written):
        year, readings = found[1], [(found[4], found[3])]
    elif found := _YEAR_LAST.match(written):
        year, readings = found[4], [(found[1], found[3]), (found[3], found[1])]
    else:
        return None
    words: dict[str, str] = {}
    for day, month in readings:
        if 0 < int(day) <= 31 and 0 < int(month) <= 12:
            words |= {str(int(day)): day, MONTHS[int(month) - 1]: month}
    return (words | {year: year}, written[found.end() :]) if words else None
