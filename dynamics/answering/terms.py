"""Text to terms: the keys by which a question and an episode meet.

What is written differently has different terms, so that the exact form wins. An episode also gets *variants*: terms
for the other ways of writing it, which a question's word reaches a little more weakly.
"""

import re
import unicodedata
from collections.abc import Iterator
from string import ascii_lowercase
from typing import NamedTuple

import regex
import Stemmer

from ..words import EMOJI, IDEOGRAPHS, KATAKANA, LONGEST_WORD, UNSPACED_LETTERS, fold
from .language import BASE_FORMS, FUNCTION_WORDS, MONTHS, QUESTION_CHARACTERS
from .numerals import date_in_words, number_spellings, plain_numbers


class Kind:
    """What sort of key a term is. A stored key has only one kind."""

    WORD = "word"
    FUNCTION = "function"
    FRAGMENT = "fragment"
    SPEAKER = "speaker"
    DATE = "date"
    CODE = "code"
    """In a question only: a word that nothing spelled nearly like it may stand in for."""


Term = tuple[str, str, str]
"""A key, its kind, and the word it came from."""

VARIANT = "≈"
"""Begins the key of a variant."""

LONG_NUMBER = 7
"""So many digits are the same number however they are grouped, as a telephone's are."""

_MOST_PARTS = 8
_HUMP = "\x01"
"""Marks where a capital begins a new part of a name, as in getUserById, before the case is folded."""
_BEFORE_HUMP = regex.compile(r"(?<=[\p{Ll}\d])(?=\p{Lu}\p{Ll})|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_AFFIXING = r"[[\p{Hangul}\p{Hebrew}\p{Arabic}]&&\p{L}]"
_UNWRITTEN_SPACE = regex.compile(
    rf"[™℠]|(?<=\d)(?=\p{{No}})|(?<=[\p{{Latin}}\d+#])(?={_AFFIXING})|(?<={_AFFIXING})(?=[\p{{Latin}}\d])", regex.V1
)
"""Where a word ends without a space, as in iPhone을. Folding would turn Acme™ into acmetm, and 1½ into 11/2."""
_PUNCTUATION = ".,;:!?()\"'“”‘’"

# Latin, Greek and Cyrillic accents, and the optional vowel points of Hebrew and Arabic. Other marks are letters.
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u093c\u02bb]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "ǝ": "ə"}
    | dict(zip("\u06cc\u0649\u06a9\u0629\u06c1\u06d5", "\u064a\u064a\u0643\u0647\u0647\u0647", strict=True))
)
"""The last are the Persian, Urdu and Arabic code points that are typed for one another."""
_TRANSCRIBED = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_CLITIC = re.compile(r"'(?:s|m|d|re|ve|ll)$|(?<=n)'(?=t$)")
_SHORT_MONTHS = {name[:3]: name for name in MONTHS if name != "may"} | {"sept": "september"}
_OTHER_SPELLINGS = _SHORT_MONTHS | {f"0{digit}": str(digit) for digit in range(1, 10)}

_UNSPACED = rf"[{IDEOGRAPHS}{UNSPACED_LETTERS}{KATAKANA}]"
_LETTERS = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{N}}\p{{M}}{_HUMP}]--{_UNSPACED}]*"
_TOKEN = regex.compile(
    rf"(?P<ideographs>{IDEOGRAPHS}+)|(?P<unspaced>(?:{UNSPACED_LETTERS}\p{{M}}*)+)|(?P<katakana>{KATAKANA}+)"
    rf"|(?P<emoji>{EMOJI})|(?P<sign>(?<![\w\-−–%)])(?:[-−–]?\p{{Sc}}|--?|[−–#@]|(?<!\.)\.))?"
    rf"(?P<body>{_LETTERS}(?:(?:[-‐_./:@]|::|__|'(?=\p{{L}})|(?<=\d),(?=\d)){_LETTERS})*)"
    r"(?P<suffix>\+\+|(?:[+#%\p{Sc}]|(?<=\b(?:[a-fo]|ab))[-−])(?!\w))?",
    regex.V1,
)
_SEPARATOR = re.compile(r"[-‐_/:@]+|(?<!\d)\.|\.(?!\d)")
_NUMBER = re.compile(r"v?(\d+(?:[.,]\d+)+)")
_PIECE = re.compile(rf"\d+(?:[.,]\d+)*|[^\d{_HUMP}]+")
_CODE = re.compile(r"_|::|^[a-z]{1,4}-\d{3}")


class Part(NamedTuple):
    """A word or number within a token."""

    term: Term
    spellings: tuple[str, ...] = ()
    """The keys of other ways to write the same."""
    pieces: tuple[str, ...] = ()
    """The keys of what it is made of: the words of getUserById, or the 5 and kg of 5kg."""
    broader: tuple[str, ...] = ()
    """Keys that find it, but that it does not find: 5.7 for 5.7.2, and C for C++."""


class Token(NamedTuple):
    """What is written without a space: one part, or several with hyphens, points or the like between them."""

    parts: list[Part]
    joined: str = ""
    """The key of its parts written as one word."""
    marked: str = ""
    """The token with a sign that only sharpens it, as in $5 or --force."""
    is_code: bool = False
    """Whether it is written as identifiers are: with underscores, as a part number, or in capitals."""


def bare_chunk(chunk: str) -> str:
    """Return a simpler text that has the same terms as one without spaces, so that caches of terms hit more often."""
    bare = chunk.rstrip(_PUNCTUATION).lstrip(_PUNCTUATION[1:])
    return bare.lower() if bare.isascii() and bare.istitle() and bare.isalpha() else bare


class Analyser:
    """Turns text into terms. Not thread-safe, because its stemmer is not."""

    def __init__(self) -> None:
        self._stem = Stemmer.Stemmer("english", 0).stemWord

    def terms(self, text: str) -> list[Term]:
        """Return the terms of a text in order, each token's variants after it. No term spans white space."""
        if _is_plain(text):
            return [self._plain_term(text)]
        terms: list[Term] = []
        for parts, joined, marked, _ in self.tokens(text):
            variants = [key for _, *others in parts for keys in others for key in keys]
            variants += filter(None, (joined, marked))
            terms += [part.term for part in parts]
            terms += [(VARIANT + key, Kind.FRAGMENT, parts[0].term[2]) for key in dict.fromkeys(variants)]
        return terms

    def tokens(self, text: str) -> list[Token]:
        tokens: list[Token] = []
        for chunk in map(bare_chunk, text.split()):
            if _is_plain(chunk):
                tokens.append(Token([Part(self._plain_term(chunk))]))
            elif chunk.isascii() and chunk.isalpha() and chunk.isupper():
                tokens.append(Token(self._words(chunk.lower()[:LONGEST_WORD]), is_code=True))
            else:
                tokens += self._split(chunk)
        return tokens

    def only_term(self, chunk: str) -> Term | None:
        """Return the term of a chunk that is one plain word."""
        if chunk in FUNCTION_WORDS:
            return chunk, Kind.FUNCTION, chunk
        return self._plain_term(word) if _is_plain(word := bare_chunk(chunk)) else None

    def key(self, word: str) -> str:
        """Return the key of one folded word."""
        plain = word if word.isascii() else _without_accents(word)
        stem = self._stem(BASE_FORMS.get(plain, plain))
        return plain if plain in FUNCTION_WORDS or stem in FUNCTION_WORDS else stem  # "Cans" is not "can".

    def _split(self, chunk: str) -> Iterator[Token]:
        chunk = chunk.replace(_HUMP, " ")
        chunk = chunk if chunk.isascii() else _UNWRITTEN_SPACE.sub(" ", chunk)
        chunk = chunk if chunk[1:] == chunk[1:].lower() else _BEFORE_HUMP.sub(_HUMP, chunk)
        for found in _TOKEN.finditer(plain_numbers(fold(chunk))):
            if body := found["body"]:
                yield from self._spaced(found["sign"] or "", body, found["suffix"] or "")
            else:
                yield Token(list(map(Part, _unspaced(found.lastgroup, found[0]))))

    def _plain_term(self, word: str) -> Term:
        if word in FUNCTION_WORDS:
            return word, Kind.FUNCTION, word
        key = self.key(word := word[:LONGEST_WORD])
        return key, Kind.FUNCTION if key in FUNCTION_WORDS else Kind.WORD, word

    def _spaced(self, sign: str, body: str, suffix: str) -> list[Token]:
        plain = body.replace(_HUMP, "")
        if dated := date_in_words(plain):
            (words, rest), written = dated, plain[: len(plain) - len(dated[1])]
            parts = [Part((self.key(word), Kind.WORD, figures)) for word, figures in words.items()]
            return [Token(parts, marked=written.rstrip("t")), *self.tokens(rest)]
        atoms = [atom for each in _SEPARATOR.split(body) for atom in _split_list(each)]
        is_amount = bool((sign + suffix).strip("-−–#@.+"))
        parts = [part for atom in atoms for part in self._atom(atom, is_amount)]
        if not parts:
            return []
        if sign[:1] in ("-", "−", "–") and sign != "--" and plain[0].isdigit():
            parts[0], sign = _signed(parts[0], "-{}"), sign[1:]
        if sign == "." and len(plain) > 1:
            parts[0], sign = _dotted(parts[0]), ""
        if suffix[:1] in ("+", "#", "-", "−") and plain[-1].isalpha():
            parts[-1], suffix = _signed(parts[-1], "{}" + suffix.replace("−", "-")), ""
        shortest = min((parts[0].term[0], *parts[0].spellings), key=len)
        marked = "".join(sorted(sign + suffix)) + shortest if sign or suffix else ""
        if not 1 < len(atoms) <= _MOST_PARTS:
            return [Token(parts, marked=marked)]
        joined = "".join(atoms).replace(_HUMP, "")
        if joined.replace(".", "").replace(",", "").isdigit() and len(joined) < LONG_NUMBER:  # 3/4 is not 34.
            return [Token(parts, marked=plain)]
        is_code = joined.isdigit() or bool(_CODE.search(plain))
        return [Token(parts, self.key(_CLITIC.sub("", joined)[:LONGEST_WORD]), marked, is_code)]

    def _atom(self, atom: str, is_amount: bool) -> list[Part]:
        word = atom.replace(_HUMP, "")[:LONGEST_WORD]
        if number := _NUMBER.fullmatch(word):
            usual, *others = number_spellings(number[1], is_amount)
            levels = usual.split(".")
            if len(digits := "".join(levels)) >= LONG_NUMBER and len(levels) > 2:
                others.append(digits)
            is_version = len(levels) > 2 or word[0] == "v"  # 3.5 may be a measure, which 3 must not find.
            broader = tuple(".".join(levels[:count]) for count in (1, 2) if is_version and count < len(levels))
            return [Part((usual, Kind.WORD, word), tuple(others), broader=broader)]
        parts = self._words(word)
        if atom.isalpha():
            return parts
        pieces = _PIECE.findall(_CLITIC.sub("", atom))
        # A hash has many runs of digits, and they mean nothing.
        if len(parts) == 1 and 1 < len(pieces) <= (_MOST_PARTS if word.isalpha() else 4):
            pieces = (number_spellings(each)[0] if each[0].isdigit() else each for each in pieces)
            keys = (self.key(piece[:LONGEST_WORD]) for piece in pieces)
            return [parts[0]._replace(pieces=tuple(key for key in keys if key and key not in FUNCTION_WORDS))]
        return parts

    def _words(self, word: str) -> list[Part]:
        """Return a word as one part, or as several if an apostrophe joins them."""
        parts = []
        for each in _CLITIC.sub("", word).split("'") if "'" in word else (word,):
            key, kind, _ = self._plain_term(each)
            other = _OTHER_SPELLINGS.get(each, each) if each.isascii() else each.translate(_TRANSCRIBED)
            if key:
                parts.append(Part((key, kind, word), () if other == each else (self.key(other),)))
        return parts


def _is_plain(chunk: str) -> bool:
    """Tell whether a chunk is one lower-case word with no variant, as nearly all of an English text is."""
    return chunk.isascii() and chunk.isalpha() and chunk.islower() and chunk not in _SHORT_MONTHS


def _split_list(atom: str) -> list[str]:
    """Split 1,2,3 at its commas, but not 1,250 or 3,5."""
    is_list = "," in atom and not any("," not in each for each in number_spellings(atom.rstrip(ascii_lowercase)))
    return atom.split(",") if is_list else [atom]


def _signed(part: Part, pattern: str) -> Part:
    """Return a part with a sign that makes it another thing, as in -5 or C#."""
    key, _, word = part.term
    return Part((pattern.format(key), Kind.WORD, pattern.format(word)), broader=(key,))


def _dotted(part: Part) -> Part:
    """Return a part with a leading point, as in .NET. It still finds the bare word, since a.pdf holds that."""
    key, _, word = part.term
    return part._replace(term=(f".{key}", Kind.WORD, f".{word}"), spellings=(key, *part.spellings))


def _without_accents(word: str) -> str:
    # Staying decomposed spells Hangul in letters, so that a noun resembles itself with an ending attached.
    return _ACCENT.sub("", unicodedata.normalize("NFD", word)).translate(_PLAIN_LETTERS)


def _unspaced(script: str | None, run: str) -> list[Term]:
    if script == "ideographs":
        return _ideographs(run)
    if script == "unspaced":
        return [(piece, Kind.FRAGMENT, run) for piece in _fragments(run, (2, 3)) or [run]]
    word = run[:LONGEST_WORD]
    # The fragments of katakana find a compound's words. They are marked, since a whole word may be as short.
    return [(word, Kind.WORD, word), *((f"・{piece}", Kind.FRAGMENT, word) for piece in _fragments(run, (3,)))]


def _ideographs(run: str) -> list[Term]:
    """Return each character and each pair. A lone hiragana is nearly always grammar."""
    terms: list[Term] = []
    for start, character in enumerate(run):
        grammar = "ぁ" <= character <= "ゟ" or character in QUESTION_CHARACTERS
        terms.append((character, Kind.FUNCTION if grammar else Kind.WORD, character))
        if len(pair := run[start : start + 2]) == 2:
            terms.append((pair, Kind.FRAGMENT if QUESTION_CHARACTERS.isdisjoint(pair) else Kind.FUNCTION, character))
    return terms


def _fragments(run: str, sizes: tuple[int, ...]) -> list[str]:
    """Return the characters, so many at a time, that begin at each letter."""
    return [
        run[start : start + size]
        for start, character in enumerate(run)
        if character.isalpha()
        for size in sizes
        if start + size <= len(run)
    ]
