"""Choosing a question's terms by how the memory writes them: joined or split, and in which spelling."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from .episodes import EpisodeTable
from .lexicon import Lexicon
from .memos import Memo
from .terms import LONG_NUMBER, VARIANT, Analyser, Kind, Part, Term, Token

_LONGEST_SPLIT = 30
_MOST_SPLIT = 8
"""Only so many unknown words of a question are tried in pieces."""
_MOST_NUMBER_GROUPS = 5
_MOST_GROUPINGS = 20
_FEW_HOLDERS = 50
"""The terms of this many episodes are read sooner than a second key's holders could rule some out."""


class Holdings:
    """What the live episodes of one or more memories hold."""

    def __init__(self, memories: Sequence[tuple[Lexicon, EpisodeTable]]) -> None:
        self._memories = memories

    def has(self, key: str) -> bool:
        for lexicon, _ in self._memories:
            if (term := lexicon.numbers.get(key)) is not None and lexicon.fan_out[term]:
                return True
        return False

    def form_of(self, *keys: str) -> str | None:
        """Return the first of these keys that is held, as it is or else as a variant."""
        for key in keys:
            if self.has(form := key) or self.has(form := VARIANT + key):
                return form
        return None

    def has_in_a_row(self, keys: Sequence[str]) -> bool:
        """Tell whether one episode holds these keys in order, with at most one other term between two of them."""
        return bool(keys) and any(_in_a_row(keys, *memory) for memory in self._memories)


def _in_a_row(keys: Sequence[str], lexicon: Lexicon, table: EpisodeTable) -> bool:
    numbers, fan_out = lexicon.numbers, lexicon.fan_out
    options = [[term for form in (key, VARIANT + key) if (term := numbers.get(form)) is not None] for key in keys]
    if not all(options):
        return False
    rarest, *others = sorted(options, key=lambda terms: sum([fan_out[term] for term in terms]))
    slots = lexicon.holders(rarest)
    if len(slots) > _FEW_HOLDERS and others:
        also_holds = np.zeros(table.used, np.bool_)
        also_holds[lexicon.holders(others[0])] = True
        slots = slots[also_holds[slots]]
    if not len(slots := slots[table.alive[slots]]):
        return False
    held = table.read(slots)
    # Two blanks after each episode keep a row from going on in the next.
    spaced = np.full(len(held.terms) + 2 * len(slots), -1)
    spaced[np.arange(len(held.terms)) + 2 * held.rows] = held.terms
    reached, *later = [(spaced == terms[0]) | (spaced == terms[-1]) for terms in options]
    for holds in later:
        holds[2:] &= reached[1:-1] | reached[:-2]
        holds[:2] &= (False, reached[0])
        reached = holds
    return bool(reached.any())


_TOKENS = Memo(Analyser.tokens, entries=1024, entry_bytes=1500)
_LONGEST_CACHED = 40


def keys_in(text: str, analyser: Analyser) -> set[str]:
    """Return the keys of a text's terms."""
    keys: set[str] = set()
    for chunk in text.split():
        keys.update([term[0]] if (term := analyser.only_term(chunk)) else [key for key, _, _ in analyser.terms(chunk)])
    return keys


def question_terms(text: str, analyser: Analyser, holdings: Holdings) -> list[Term]:
    """Return a question's terms. One that is not held gives way to another form of it that is."""
    is_shouted = text.isupper() and " " in text.strip()  # Its capitals then mark no identifiers.
    only_term, has = analyser.only_term, holdings.has
    terms: list[Term] = []
    separate: list[Term] = []  # These may be joined to a neighbour, and those of `unknown` may be cut in two.
    unknown: list[Part] = []
    for chunk in (text.lower() if is_shouted else text).split():
        if (term := only_term(chunk)) and (term[1] == Kind.FUNCTION or has(term[0])):
            terms.append(term)
            separate.append(term)
            continue
        for token in _TOKENS.function()(analyser, chunk) if len(chunk) < _LONGEST_CACHED else analyser.tokens(chunk):
            terms += _of_token(token, holdings)
            if len(token.parts) == 1 or token.joined.isdigit():
                separate += [part.term for part in token.parts]
                unknown += [part for part in token.parts if part.term[1] == Kind.WORD and not has(part.term[0])]
    for run in _runs(separate):
        if joined := holdings.form_of(analyser.key("".join([word for _, _, word in run]))):
            unheld = [term for term in run if not has(term[0])]
            terms = [term for term in terms if term not in unheld]
            kind = Kind.FRAGMENT if not unheld and holdings.has_in_a_row([key for key, _, _ in run]) else Kind.WORD
            terms.append((joined, kind, " ".join(word for _, _, word in run)))
    for (key, _, word), spellings, _, _ in unknown[:_MOST_SPLIT]:
        at = next((at for at, term in enumerate(terms) if term[0] == key), None)
        splits = _splits(next(filter(str.isdigit, (key, *spellings)), word), analyser, holdings)
        if at is not None and (keys := next(filter(holdings.has_in_a_row, splits), None)):
            terms[at : at + 1] = [(each, Kind.WORD, word) for each in keys if not each.startswith(VARIANT)]
    return terms


def _of_token(token: Token, holdings: Holdings) -> list[Term]:
    if len(token.parts) == 1 and not token.marked:
        return _of_part(token.parts[0], holdings, token.is_code)
    terms = [term for part in token.parts for term in _of_part(part, holdings)]
    if not (token.joined or token.marked):
        return terms
    word = "-".join(dict.fromkeys(part.term[2] for part in token.parts))
    word = word.replace("-", "_") if token.is_code and word.replace("-", "").isalpha() else word
    if holdings.has(marked := VARIANT + token.marked):
        terms.append((marked, Kind.FRAGMENT, word))
    if not token.joined:
        return terms
    if holdings.has(same := VARIANT + token.joined):
        others = [(token.joined, Kind.FRAGMENT, word)] if holdings.has(token.joined) else []
        return [*terms, (same, Kind.CODE if token.is_code else Kind.FRAGMENT, word), *others]
    if holdings.has(token.joined) or token.is_code:
        if not holdings.has_in_a_row([part.term[0] for part in token.parts]):
            return [(token.joined, Kind.CODE, word)]
        terms += [(token.joined, Kind.FRAGMENT, word)] if holdings.has(token.joined) else []
    return terms


def _of_part(part: Part, holdings: Holdings, is_code: bool = False) -> list[Term]:
    key, kind, word = part.term
    if kind == Kind.FUNCTION and not part.spellings:
        return [part.term]
    if holdings.has(key):
        if not part.spellings:
            return [part.term]
        # Its other spellings make a match too, though a weaker one.
        forms = [form for other in part.spellings for form in (other, VARIANT + other) if holdings.has(form)]
        return [part.term, *((form, Kind.FRAGMENT, word) for form in forms)]
    if kind != Kind.WORD:
        return [part.term]
    if form := holdings.form_of(key, *part.spellings):
        return [(form, kind, word)]
    if holdings.has_in_a_row(part.pieces):
        return [(holdings.form_of(piece) or piece, kind, word) for piece in part.pieces]
    return [(key, Kind.CODE if is_code or len(part.pieces) > 1 else kind, word)]


def _runs(terms: list[Term]) -> list[list[Term]]:
    """Return the neighbours that may be one word: any two that are not both numbers, and the groups of a number."""
    pairs: list[list[Term]] = []
    numbers: list[list[Term]] = []
    before, after_number = None, False
    for term in terms:
        is_word, is_number = term[1] == Kind.WORD, term[0].isdigit()
        if is_number and after_number:
            numbers[-1].append(term)
        else:
            if is_word and before:
                pairs.append([before, term])
            if is_number:
                numbers.append([term])
        before, after_number = term if is_word else None, is_number
    return [*pairs, *filter(_may_be_one_number, numbers)] if numbers else pairs


def _may_be_one_number(groups: list[Term]) -> bool:
    sizes = [len(key) for key, _, _ in groups]
    return len(groups) > 1 and (sum(sizes) >= LONG_NUMBER or set(sizes[1:]) == {3})


def _splits(word: str, analyser: Analyser, holdings: Holdings) -> Iterator[list[str]]:
    """Yield the ways to cut a word into two held words, or a number into held groups of digits."""
    if len(word) > _LONGEST_SPLIT:
        return
    if not word.isdigit():
        for cut in range(2, len(word) - 1):
            if holdings.has(first := analyser.key(word[:cut])) and holdings.has(rest := analyser.key(word[cut:])):
                # The variants of a group such as SW1A stand between it and the next.
                yield [first, *(key for key, _, _ in analyser.terms(word[:cut])[1:]), rest]
    elif len(word) >= LONG_NUMBER:
        yield from islice(_groupings(word, holdings, _MOST_NUMBER_GROUPS), _MOST_GROUPINGS)
    elif len(word) > 3 and holdings.has(word[:-3]) and holdings.has(word[-3:]):
        yield [word[:-3], word[-3:]]


def _groupings(digits: str, holdings: Holdings, most: int) -> Iterator[list[str]]:
    """Yield the ways to cut digits into held groups, the longest groups first."""
    if holdings.has(digits):
        yield [digits]
    for cut in range(min(len(digits) - 2, 6), 0, -1) if most > 1 else ():
        if holdings.has(digits[:cut]):
            yield from ([digits[:cut], *rest] for rest in _groupings(digits[cut:], holdings, most - 1))
