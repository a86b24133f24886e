"""Numbers, versions and dates in a text, each in one spelling."""

import re
import unicodedata

from .language import MONTHS

_FOREIGN_DIGIT = re.compile(r"(?![0-9])\d")
_ARABIC_MARKS = str.maketrans("٫٬", ".,")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+(?:\.\d+)?")
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")
_DECIMAL = re.compile(r"\d+[.,]\d+")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)(?:t(?=\d)|$)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})$")


def plain_digits(text: str) -> str:
    """Write the digits of any script as 0 to 9."""
    return _FOREIGN_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0])), text).translate(_ARABIC_MARKS)


def number_spellings(written: str) -> list[str]:
    """Return the usual spelling of digits with points or commas among them, and then others that they may mean."""
    spellings = [written.replace(",", "") if _THOUSANDS.fullmatch(written) else written]
    if _DOTTED_THOUSANDS.fullmatch(written):
        spellings.append(written.replace(".", "").replace(",", "."))
    elif _DECIMAL.fullmatch(spellings[0]):
        spellings.append(spellings[0].replace(",", "."))
    if _DECIMAL.fullmatch(last := spellings[-1]) and set(last.partition(".")[2]) == {"0"}:
        spellings.append(last.partition(".")[0])
    elif re.fullmatch(r"\d+\.\d0", last) and written.count(",") + written.count(".") > 1:
        spellings.append(last[:-1])
    return list(dict.fromkeys(spellings))


def date_in_words(written: str) -> tuple[dict[str, str], str] | None:
    """Read a leading date in figures. Return its day, month and year as prose spells them, each with its figures,
    and the rest of the text. An ambiguous date has both of its months.
    """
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
