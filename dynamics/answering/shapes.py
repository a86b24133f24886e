"""A sentence as a string with one letter for each word, so that regular expressions can find its phrases.

A letter is a capital if its word is capitalised, or is a small word within a name, like the "van" of a surname.

    w  content word                 b  form of "be"       i  I, we                a  article
    v  one that ends like a verb    h  other auxiliary    m  my, our              j  of, de, von
    c  verb of change               x  negation           p  he, she, her, ...    r  preposition
    d  number                       z  filler or marker   s  possessive 's        f  other function word
    t  day or month                 &  and, or            ,  pause                .  end of a clause, or ?

    >>> read_words("Anna's rent is now 1300.").shape
    'Wswbzd.'
"""

import re
import threading
import unicodedata
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import regex
import Stemmer

from ..words import LONGEST_WORD, fold
from . import language as english
from .memos import Memo
from .name_words import GIVEN_NAMES, PARTICLES, PLACE_NOUNS, SAINTS

_TOKEN = regex.compile(
    r"(?:\p{L}\.){2,}|[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:(?:['’&@_-]|(?<=\d)[.,:/](?=\d)|\.(?=\p{Ll}))[\p{L}\p{N}\p{M}]+)*[+#]*"
    r"|^&$|[.!?;:,()\[\]—–。！？，؟]"
)
_CLITIC = regex.compile(r"(?i)(?<=.)(?:n['’]t|['’](?:s|m|d|re|ve|ll))$")
_ACCENT = regex.compile("[\u0300-\u036f]")
_CLITIC_WORDS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'d": "would", "'ll": "will"}
_NEGATED_AUXILIARIES = {"ca": "can", "wo": "will", "sha": "shall"}
_PUNCTUATION = {**dict.fromkeys(".!;:。！", "."), **dict.fromkeys("?？؟", "?"), **dict.fromkeys(",()[]—–，", ",")}
_LETTERS = {
    word: letter
    for letter, words in (
        ("f", (*english.FUNCTION_WORDS, "let")),
        ("b", english.COPULAS),
        ("h", english.AUXILIARIES),
        ("x", english.NEGATIONS),
        ("i", english.FIRST_PERSONS),
        ("m", english.OWNERS),
        ("p", english.THIRD_PERSONS),
        ("a", english.ARTICLES),
        ("j", english.NAME_JOINERS),
        ("r", english.PREPOSITIONS),
        ("c", english.CHANGE_VERBS),
        ("&", ("and", "or", "but")),
        ("z", english.FILLERS | english.CHANGE_MARKERS | english.ADDITION_MARKERS),
        ("t", (*english.MONTHS, *english.WEEKDAYS, *english.RELATIVE_DAYS)),
        ("d", english.NUMBER_WORDS),
    )
    for word in words
}
_WITHIN_NAME = re.compile(r"(?<=[WV])(?:[s&]|[wv][wj]?)(?=[WV])")
LONGEST_KEPT = 1_000
"""What is read in a longer text is not cached."""
_LONGEST_CACHED = 40
_stemmer, _stemming = Stemmer.Stemmer("english", 0), threading.Lock()


class Word(NamedTuple):
    letter: str
    text: str
    key: str
    """What it adds to a name's key: the folded word, or nothing for a function word."""
    stem: str


class Words(NamedTuple):
    """The words and punctuation marks of a text."""

    shape: str
    words: list[Word]


def read_words(text: str) -> Words:
    chunks = text.split()
    read = _read_chunk if max(map(len, chunks), default=0) > _LONGEST_CACHED else _CHUNKS.function()
    words = list(chain.from_iterable(map(read, chunks)))
    shape = "".join(map(itemgetter(0), words))
    for found in _WITHIN_NAME.finditer(shape):
        if _joins_name(words, *found.span()):
            words[found.start() : found.end()] = [word._replace(letter="W") for word in words[slice(*found.span())]]
            shape = ""
    return Words(shape or "".join(map(itemgetter(0), words)), words)


_STORED = Memo(read_words, entries=1024, entry_bytes=700)


def read_stored(text: str) -> Words:
    """Read a stored sentence, which several steps of a question may need."""
    return _STORED.function()(text) if len(text) < LONGEST_KEPT else read_words(text)


def stem_of(key: str) -> str:
    with _stemming:
        return _stemmer.stemWord(english.BASE_FORMS.get(key, key))


def _joins_name(words: list[Word], start: int, end: int) -> bool:
    """Return whether small words between two capitalised ones make one name of them.

    They do in "St. Mary's Hospital", "Marks & Spencer" and "Ludwig van Beethoven", but not in "Anna & Tom".
    """
    before, first, after = words[start - 1], words[start], words[end]
    if first.letter == "s":
        return after.key in PLACE_NOUNS or (start > 1 and words[start - 2].key in SAINTS)
    if first.letter == "&":
        return first.text == "&" and before.key not in GIVEN_NAMES and after.key not in GIVEN_NAMES
    return first.key in PARTICLES and all(word.letter == "j" or word.key == "den" for word in words[start + 1 : end])


def _read_chunk(chunk: str) -> tuple[Word, ...]:
    """Read what stands between two spaces."""
    if chunk.isalpha():
        return (_word(chunk),)
    words: list[Word] = []
    ends_with_mark = chunk[-1] in _PUNCTUATION and chunk[:-1].isalpha()
    for token in (chunk[:-1], chunk[-1]) if ends_with_mark else _TOKEN.findall(chunk):
        if token == "." and words and _is_abbreviation(words[-1].text):
            words[-1] = _word(words[-1].text + token)
        elif token == "&":
            words.append(Word("&", token, "", token))
        elif token in _PUNCTUATION:
            words.append(Word(_PUNCTUATION[token], token, "", token))
        elif not token.isalnum() and (clitic := _CLITIC.search(token)):
            host, ending = token[: clitic.start()], fold(clitic[0])
            words.append(_word(_NEGATED_AUXILIARIES.get(host.lower(), host) if ending == "n't" else host))
            if ending == "'s" and words[-1].key:
                words.append(Word("s", clitic[0], "", "'s"))
            else:
                words.append(_word(_CLITIC_WORDS.get(ending, "is")))
        else:
            words.append(_word(token))
    return tuple(words)


_CHUNKS = Memo(_read_chunk, entries=1 << 14, entry_bytes=400)


def _is_abbreviation(text: str) -> bool:
    return text.lower() in english.ABBREVIATIONS or (len(text) == 1 and text.isupper() and text != "I")


def _word(text: str) -> Word:
    key = fold(text[:LONGEST_WORD])
    if not key.isascii():
        key = _ACCENT.sub("", unicodedata.normalize("NFD", key))
    # "US", "Will" and the "A." of an initial are not the function words that they are spelled like.
    letter = None if text == "Will" or (text.isupper() and len(text) > 1) else _LETTERS.get(key)
    key = key.rstrip(".")
    stem = stem_of(key)
    if letter is None:
        inflected = key in english.BASE_FORMS or (key.endswith(("s", "ed")) and not key.endswith(("ss", "us", "is")))
        letter = "d" if key[:1].isdigit() else "v" if inflected else "w"
    elif text == "may":
        letter = "h"
    if text in ("Next", "Last"):
        letter = "t"
    return Word(letter.upper() if text[0].isupper() else letter, text, key if letter in "wvcdt" else "", stem)
