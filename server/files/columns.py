"""Turning a table's cells into values. Each column is all numbers, all booleans or all text."""

import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any

from .options import DateOrder, DecimalMark, FileOptions
from .spellings import IDENTIFIER, Interpretations, has_short_year, read_date, read_number

Note = Callable[[str], None]
"""Receives a remark whenever a file is not read exactly as it is written."""

_MISSING_TEXT = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "\\N"}
_MISSING = {mark.casefold() for mark in _MISSING_TEXT} | {"none", "n.a.", "-", "--", "–", "—", "?", "."}
"""These mark a missing number. In a column of text, the added ones may be real values."""
_BOOLEANS = {"true": True, "false": False}
_LABEL = re.compile(r"[^\W\d]+(?:[ -][^\W\d]+){0,2}\.?")
_MANY_CODES = 10
_EXPONENT_CODE = re.compile(r"(?![1-9]e\d$)\d+[eE]\d+")
"""Programs write an exponent with a sign or after a decimal point, so `12E3` is more likely a code."""
_VERSION = re.compile(r"\d+\.\d*[1-9]0+")
"""As a number, this would lose its last zeros."""
_VERSION_COLUMN = re.compile(r"version|firmware|(?<![a-z])(?:ver|release|rev|revision|section|clause)(?![a-z])")
_MONEY_COLUMN = re.compile(r"price|cost|amount|total|salary|balance|(?<![a-z])(?:fee|usd|eur|gbp)(?![a-z])")
_SPACES = str.maketrans("\xa0\u202f\u2009", "   ", "\u200b")


class CellError(Exception):
    """A cell that cannot be read for sure. The table adds its line."""

    def __init__(
        self, column: str, texts: Collection[str], fault: str, fix: str = "correct it", is_ambiguous: bool = False
    ) -> None:
        self.column, self.texts, self._fault = column, set(texts), fault
        self.is_ambiguous = is_ambiguous
        """Whether the cell is sound, and only an option can say how to read it."""
        as_written = f"keep the column as written with --text {shlex.quote(column)}"
        super().__init__(f"{self.describe(next(iter(texts)))}; {fix}, or {as_written}.")

    def describe(self, text: str) -> str:
        return f"{text[:60]!r} in column {self.column!r} {self._fault}"


def fold(text: str) -> str:
    """Return a name or a label in a form that ignores letter case, width and a last full stop."""
    return unicodedata.normalize("NFKC", text).casefold().strip().removesuffix(".")


def may_be_missing(text: str) -> bool:
    return text.casefold() in _MISSING


def cell_of(value: Any) -> str:
    """Return a value as a cell's text, with ordinary spaces, none around it, and accents composed."""
    text = "" if value is None else str(value)
    return (text if text.isascii() else unicodedata.normalize("NFC", text.translate(_SPACES))).strip()


class _Convention:
    """Which of two readings a file uses: for its decimal mark, or for the order of its dates."""

    def __init__(self, option: str, names: Sequence[StrEnum], given: StrEnum | None) -> None:
        self._option, self._names = option, names
        self.side = None if given is None else names.index(given)
        self._reason = f"{option} {given}"

    def learn(self, column: str, readings: Mapping[str, Interpretations]) -> None:
        """Take the convention of the first value that has only one reading, and refuse values of the other one."""
        for text, (first, second, _) in readings.items():
            if first is None or second is None:
                if self.side is None:
                    self.side, self._reason = int(first is None), f"{text!r} in column {column!r}"
                elif self.side != (first is None):
                    raise CellError(column, [text], f"is written another way than {self._reason}")

    def values(self, column: str, readings: Mapping[str, Interpretations], usual: str | None = None) -> dict[str, Any]:
        """Return each text's value. If the convention is unknown, the `usual` decimal mark is assumed."""
        for text, (first, second, _) in readings.items() if self.side is None else ():
            if first != second and not (usual and usual in text):
                choice = " or ".join(f"{self._option} {name}" for name in self._names)
                raise CellError(column, [text], f"could be {first} or {second}", f"give {choice}", is_ambiguous=True)
        return {text: reading[self.side or 0] for text, reading in readings.items()}


class Columns:
    """Reads batches of cells. Types and spellings follow the `known` records and the earlier batches."""

    def __init__(
        self,
        options: FileOptions,
        delimiter: str,
        known: Iterable[Mapping[str, Any]],
        note: Note,
        storing: bool = False,
        all_text: bool = False,
    ) -> None:
        self._options, self._storing, self._all_text = options, storing, all_text
        self._short_years: set[str] = set()
        self._as_written = set(map(fold, options.text))
        self._marks = _Convention("--decimal", list(DecimalMark), options.decimal)
        self._orders = _Convention("--dates", list(DateOrder), options.dates)
        self._usual_mark = None if delimiter == ";" else "."
        self._note = note
        self._types: dict[str, type] = {}
        self._units: dict[str, str] = {}
        self._labels: dict[tuple[str, str], str] = {}
        self._stored: set[tuple[str, str]] = set()
        for name, value in (pair for record in known for pair in record.items() if pair[1] is not None):
            self._types.setdefault(name, type(value) if isinstance(value, str | bool) else float)
            if isinstance(value, str):
                self._labels.setdefault((name, fold(value)), value)
                self._stored.add((name, value))

    def read(self, cells: Mapping[str, Sequence[str]]) -> dict[str, list[Any]]:
        """Return each column's values, with None for a missing one."""
        values: dict[str, dict[str, Any]] = {}
        undecided: list[tuple[str, _Convention, dict[str, Interpretations]]] = []
        for name, texts in cells.items():
            counts = Counter(texts)
            present = Counter({text: count for text, count in counts.items() if not may_be_missing(text)})
            if self._all_text or fold(name) in self._as_written:
                values[name] = {text: text for text in counts if text}
            elif booleans := self._booleans(name, present):
                values[name] = booleans
            elif numbers := self._numbers(name, present):
                undecided.append((name, self._marks, numbers))
            elif dates := self._dates(name, present):
                undecided.append((name, self._orders, dates))
            else:
                values[name] = self._texts(name, counts) if present or self._types.get(name) is str else {}
        for name, convention, readings in undecided:
            convention.learn(name, readings)
        for name, convention, readings in undecided:
            values[name] = convention.values(name, readings, self._usual_mark if convention is self._marks else None)
        return {name: list(map(values[name].get, texts)) for name, texts in cells.items()}

    def read_json(self, name: str, given: Sequence[Any]) -> Sequence[Any]:
        """Return a field's values from JSON. They keep their types, except that strings among numbers are parsed."""
        if self._all_text:
            return given
        forms = {type(value) for value in given if value is not None}
        if str not in forms or not forms <= {str, int, float} or fold(name) in self._as_written:
            if forms and forms <= {int, float}:
                self._types.setdefault(name, float)
            return given
        texts = list(map(cell_of, given))
        if forms != {str} or self._types.get(name) is float:
            read = self.read({name: texts})[name]
            return read if self._types.get(name) is float else given
        if name not in self._types and all(read_number(text) and not IDENTIFIER.fullmatch(text) for text in texts):
            self._note(f"The numbers of {name!r} are in quotes, so they are text.")
        return list(map(self._texts(name, Counter(texts)).get, texts))

    def _booleans(self, name: str, present: Counter[str]) -> dict[str, bool] | None:
        if self._types.get(name, bool) is not bool:
            return None
        found = {text: _BOOLEANS[fold(text)] for text in present if text[0] > "9" and fold(text) in _BOOLEANS}
        return found if self._holds(name, bool, present, found, "is neither true nor false") else None

    def _numbers(self, name: str, present: Counter[str]) -> dict[str, Interpretations] | None:
        known = self._types.get(name)
        if known not in (None, float) or (known is None and _are_codes(name, present)):
            return None
        if self._storing and (codes := list(filter(IDENTIFIER.fullmatch, present))):
            fault = "would lose digits among the numbers that the memory has for it"
            raise CellError(name, codes, fault, "learn the other tables again with --text")
        found = {text: reading for text in present if (reading := read_number(text))}
        if not self._holds(name, float, present, found, "is not a number"):
            return None
        if self._storing and not self._options.decimal and not _MONEY_COLUMN.search(fold(name)):
            self._check_last_zeros(name, found)
        for text in (text for text, reading in found.items() if reading.unit):
            if name not in self._units:
                self._units[name] = found[text].unit
                self._note(f"Column {name!r} is read as numbers, without its {found[text].unit!r}.")
            elif found[text].unit != self._units[name]:
                raise CellError(name, [text], f"has another unit than {self._units[name]!r}")
        return found

    def _check_last_zeros(self, name: str, texts: Collection[str]) -> None:
        """Refuse `1.10` where it may be a version. Where all cells have as many decimals, a last zero is padding."""
        if not (padded := list(filter(_VERSION.fullmatch, texts))):
            return
        decimals = [text.partition(".")[2] for text in texts if "." in text]
        may_count = not any(len(each) > 1 and each[0] == "0" for each in decimals)  # No version is called 1.05.
        for text in padded:
            shorter = text.rstrip("0")
            follows = may_count and text.endswith(".10") and any(f"{text[:-2]}{each}" in texts for each in range(10))
            if follows or shorter in texts:
                fix = "give --decimal point if they are one number"
                raise CellError(name, [text], f"may or may not be {shorter!r}", fix, is_ambiguous=True)
        if len(set(map(len, decimals))) > 1:
            self._note(f"{padded[0]!r} in column {name!r} is read as {padded[0].rstrip('0')}; --text keeps it.")

    def _dates(self, name: str, present: Iterable[str]) -> dict[str, Interpretations] | None:
        """A date with a year of two digits stays text, unless the options say that the years are recent."""
        found = {}
        for text in present:
            if (reading := read_date(text, self._options.recent_years)) is None:
                return None
            found[text] = reading
        if self._options.recent_years and name not in self._short_years and any(map(has_short_year, found)):
            self._short_years.add(name)
            self._note(f"The years in column {name!r} have two digits, and are read as 1969 to 2068.")
        return found

    def _holds(self, name: str, kind: type, present: Counter[str], found: Mapping[str, Any], fault: str) -> bool:
        """Return whether a column has a type. A few other cells are refused, and many make it a column of text."""
        others = [text for text in present if text not in found]
        share = sum(present[text] for text in others) / max(present.total(), 1)
        are_codes = share >= 0.5 or (share > 0.1 and len(others) >= _MANY_CODES)
        if not present or (name not in self._types and are_codes):
            return False
        if others:
            raise CellError(name, others, fault, "correct it, empty it")
        self._types[name] = kind
        return True

    def _texts(self, name: str, counts: Counter[str]) -> dict[str, str]:
        """Give each label one spelling: the stored one, else the commonest, else the one in the column's style."""
        self._types[name] = str
        values = {text: text for text in counts if text not in _MISSING_TEXT}
        are_regions = len(values) > 2 and all(len(text) == 2 and text.isupper() for text in values)
        if "NA" in counts and (are_regions or (name, "NA") in self._stored):
            values["NA"] = "NA"
        labels = [text for text in values if _LABEL.fullmatch(text) and (name, text) not in self._stored]
        styles = Counter(map(_style, labels))
        for text in sorted(labels, key=lambda text: (-counts[text], -styles[_style(text)])):
            if (usual := self._labels.setdefault((name, fold(text)), text)) != text:
                if len(fold(text)) <= 2:  # Case may be all that tells such codes apart, as with Aa and aa.
                    raise CellError(name, [text], f"may or may not be {usual!r}")
                self._note(f"{text!r} in column {name!r} is read as {usual!r}.")
                values[text] = usual
        return values


def _style(label: str) -> tuple[bool, ...]:
    return label.islower(), label.isupper(), label.endswith("."), unicodedata.is_normalized("NFKC", label)


def _are_codes(name: str, texts: Collection[str]) -> bool:
    """Return whether cells that could be read as numbers are identifiers, part numbers or versions."""
    return (
        any(map(IDENTIFIER.fullmatch, texts))
        or (any(map(_EXPONENT_CODE.fullmatch, texts)) and not any("." in text or "," in text for text in texts))
        or (bool(_VERSION_COLUMN.search(fold(name))) and any("." in text for text in texts))
    )
