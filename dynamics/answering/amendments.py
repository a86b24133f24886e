"""Corrections that leave out their subject, as "Sorry, I meant Thursday." does."""

import re

from .language import AMENDS, CALLED_OFF
from .shapes import Word, read_words
from .statements import VALUE, has_several_clauses

_LONGEST = 80
_ONLY_A_VALUE = re.compile(r"[zr]*[am]?(?P<value>[WVTDtdwvjs]+?(?:r[dtT]+)?)z*(?:,?x[^.?]*)?\.*")
"""What follows the words of correction. It may end by denying the old value, as in "Thursday, not Tuesday"."""
_ASIDE = re.compile(r"^not [^,]+, |, I meant?\W*$")
_BEFORE_NOUN = re.compile(r"[brz]a?$")


def may_amend(text: str) -> bool:
    return len(text) < _LONGEST and AMENDS.match(text) is not None


def amended(text: str, amendment: str) -> str | None:
    """Return a text as an amendment leaves it, or None if it has no other value of the amendment's kind.

    >>> amended("The meeting is on Tuesday at 3.", "No wait, it's on Thursday.")
    'Correction: The meeting is on Thursday at 3 .'
    """
    if not (opening := AMENDS.match(amendment)) or text.rstrip().endswith("?"):
        return None
    rest, (shape, words) = amendment[opening.end() :], read_words(text)
    if CALLED_OFF.match(rest):
        subject = re.match(r"[AM][WVwv]+(?=z*[bh])", shape)
        return f"{_text(words[: subject.end()])} is cancelled." if subject and not has_several_clauses(text) else None
    said = read_words(_ASIDE.sub("", rest))
    if not (only := _ONLY_A_VALUE.fullmatch(said.shape)) or not (new := VALUE.match(said.shape, only.start("value"))):
        return None
    value = said.words[slice(*only.span("value"))]
    # "Actually, it's fine" is a remark, and "Sorry, Anna" an apology.
    meant = opening["meant"] or rest.rstrip(".!").endswith(("I mean", "I meant"))
    if not meant and (new.lastgroup == "noun" or (new.lastgroup == "name" and not opening["pronoun"])):
        return None
    preposition = next((word.stem for word in said.words[: only.start("value")] if word.letter == "r"), None)
    alike = [
        old
        for old in VALUE.finditer(shape, 1)
        if old.lastgroup == new.lastgroup
        if old.lastgroup != "noun" or (_BEFORE_NOUN.search(shape, 0, old.start()) and not shape[old.end() :].strip("."))
        if old.lastgroup == "day" or preposition in (None, *(word.stem for word in words[: old.start()][-2:]))
    ]
    if not alike or any(_text(words[slice(*old.span())]) == _text(value) for old in alike):
        return None
    start, end = alike[-1].span()
    return f"Correction: {_text([*words[:start], *value, *words[end:]])}"


def _text(words: list[Word]) -> str:
    return " ".join(word.text for word in words).replace(" '", "'").replace(" ’", "’")
