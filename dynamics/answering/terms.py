"""Words to terms: the keys by which a question and an episode meet."""

import re
import unicodedata

import regex
import Stemmer

from ..words import IDEOGRAPHS, UNSPACED_LETTERS, fold, split_words
from .language import BASE_FORMS, FUNCTION_WORDS, QUESTION_CHARACTERS


class Kind:
    """What sort of key a term is. A key has only one kind."""

    WORD = "word"
    FUNCTION = "function"
    FRAGMENT = "fragment"
    SPEAKER = "speaker"
    DATE = "date"


Term = tuple[str, str, str]
"""A key, its kind, and the word it came from."""

# Latin, Greek and Cyrillic accents, and the optional vowel points of Hebrew and Arabic. Other marks are letters.
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
_ARABIC_ARTICLE = re.compile("^\u0627\u0644(?=...)")
_CLITIC = re.compile(r"'(?:s|m|d|re|ve|ll)$|(?<=n)'(?=t$)")
_UNSPACED_RUN = regex.compile(rf"({IDEOGRAPHS}+)|((?:{UNSPACED_LETTERS}\p{{M}}*)+)", regex.V1)


class Analyser:
    """Turns text into terms. Not thread-safe, because its stemmer is not."""

    def __init__(self) -> None:
        self._stem = Stemmer.Stemmer("english", 0).stemWord

    def terms(self, text: str) -> list[Term]:
        """Return the terms of a text in order. No term spans white space."""
        if text.isascii():
            return self._spaced(text)
        terms: list[Term] = []
        folded, start = fold(text), 0
        for run in _UNSPACED_RUN.finditer(folded):
            terms += self._spaced(folded[start : run.start()])
            terms += _ideographs(run[1]) if run[1] else _fragments(run[2])
            start = run.end()
        return terms + self._spaced(folded[start:])

    def _spaced(self, text: str) -> list[Term]:
        terms: list[Term] = []
        for word in split_words(text):
            if word in FUNCTION_WORDS:  # Half of all words, so they take no further step.
                terms.append((word, Kind.FUNCTION, word))
                continue
            plain = word if word.isascii() else _without_accents(word)
            for part in _CLITIC.sub("", plain).split("'") if "'" in plain else (plain,):
                if part in FUNCTION_WORDS:
                    terms.append((part, Kind.FUNCTION, word))
                else:
                    stem = self._stem(BASE_FORMS.get(part, part))
                    # "Cans" must not become the function word "can".
                    terms.append((part if stem in FUNCTION_WORDS else stem, Kind.WORD, word))
        return terms


def _without_accents(word: str) -> str:
    # Staying decomposed spells Hangul in letters, so that a noun resembles itself with a particle attached.
    return _ARABIC_ARTICLE.sub("", _ACCENT.sub("", unicodedata.normalize("NFD", word))).translate(_PLAIN_LETTERS)


def _ideographs(run: str) -> list[Term]:
    """Return each character and each pair. A lone hiragana is nearly always grammar."""
    terms: list[Term] = []
    for start, character in enumerate(run):
        grammar = "ぁ" <= character <= "ゟ" or character in QUESTION_CHARACTERS
        terms.append((character, Kind.FUNCTION if grammar else Kind.WORD, character))
        if len(pair := run[start : start + 2]) == 2:
            terms.append((pair, Kind.FRAGMENT if QUESTION_CHARACTERS.isdisjoint(pair) else Kind.FUNCTION, character))
    return terms


def _fragments(run: str) -> list[Term]:
    """Return the two and the three characters that begin at each letter."""
    pieces = [
        run[start : start + size]
        for start, character in enumerate(run)
        if character.isalpha()
        for size in (2, 3)
        if start + size <= len(run)
    ]
    return [(piece, Kind.FRAGMENT, run) for piece in pieces or [run]]
