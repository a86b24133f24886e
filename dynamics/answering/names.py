"""The names that a sentence is about, and those that it mentions. Nothing here depends on what a memory holds.

The stored graph holds these names and `check` recounts them, so the format's version covers this module's results.
"""

import re
from collections.abc import Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from .episodes import Episode
from .language import COMMON_OPENERS, FIRST_PERSONS, MONTHS
from .memos import Memo
from .name_words import GIVEN_NAMES, OPENING_VERBS, OPENING_WORDS, PRONOUNS, ROLES
from .shapes import LONGEST_KEPT, Word, Words, read_stored, read_words, stem_of

MOST_NAMES = 32
"""Of one sentence. A table or a list of credits would otherwise link everything to everything."""
LONGEST_NAME = 12
"""In words."""
SHORT_SENTENCE = 24
"""In words and marks. Only a sentence as short as this is linked through its common nouns."""

NAME = (
    r"(?:[WV]|[TDC](?=[WV])|(?<=[a-z])[ABHRFJ](?=[A-HJ-Y]))"
    rf"(?:[A-HJ-Y]|d(?![wv])|I(?=[jJb.,]|$)|(?:ja?|a)(?=[A-HJ-Y])){{0,{LONGEST_NAME - 1}}}"
)
"""A run of capitalised words, which may hold a number, and "of" or the like."""
_OWNED = r"[mM](?:[wv]{1,3}(?=z*[bhc])|v|w{1,3})"
_PHRASE = re.compile(f"{NAME}|{_OWNED}")
_ANY_PHRASE = re.compile(r"[WV][A-Zdj,]*|[wvc]+(?:j[wv]+)?|d+")
_OPENING = r"(?:[zZtTxX,.]|R[^,bh]{1,5},)*"
_BEFORE_SUBJECT = re.compile(rf"{_OPENING}(?=[mM])|{_OPENING}[^bhciIpP.?]*?(?=[WV])")
_WITHIN_SUBJECT = re.compile(r"[,&ajrfs]*")
_SAYS_WHO = re.compile(r",?|z*b[zt]*(?:v|a[wv]{0,2})?")
"""What stands between "my sister" and "Anna" when a sentence says that they are one."""
_ACTS = re.compile(r"z*[cvs]|z*[bh]z*(?:[amWVd]|v[rj])|&[WVI]|,m|w[rj]a?[WV]")
"""What follows a name that begins a sentence, and does not follow a word that is only capitalised for being first."""
_COMMON_SUBJECT = re.compile(rf"{_OPENING}[aA]?([WVwv][wv]{{0,3}}(?=z*[bhc])|[Vv]|[Ww]w{{0,2}})")
_COMMON_VALUE = re.compile(r"(?<=[bjraz])[wv]{1,3}(?=[z.]*$)")
_NUMBER_AS_NAME = re.compile(r"(?<=j)d(?=b)")
_OFFICE = re.compile(r"A[WV]+ja?([WV]+)bz?[WV]")
"""The President of Poland is someone: that is about Poland too."""
_COMPOUND = re.compile(r"[WV]{1,6}w{1,3}(?=[bh]|(?P<ends>\.?$))")
"""A name that qualifies a noun, as in "the Payments team"."""
_PRONOUN_FIRST = re.compile(r"[zZtT,&]*([pPiI])")
_FIRST_PERSON = re.compile("[iImM]")
_ADDRESS = re.compile(r"(?:^|(?<=[.?]))(?:Z[zZ,]*([WV]{1,3})(?=[.?I]|$|,(?![ma]w+,))|([WV]{1,3})(?=,z*[iI]))")
"""Whom a clause speaks to, as in "Hi Ann, ..." and "Ann, I ..."."""
_FIRST_OF_RUN = re.compile(r"(?:^|(?<=[.?,]))[WVC](?P<rest>(?:a(?=[WV]))?[WVTD]*)")
_DAY_BY_NAME = re.compile(r"(?<![aA])T(?=[WV])|(?<=[WV])T(?![WV])")
_FINITE_VERB = re.compile(r"z*[bhcv]|[jJ]")
_VERB_STEMS = frozenset(map(stem_of, OPENING_VERBS))
_PASSING = ("new", "current")
"""My new manager is my manager."""
_QUALIFIER = re.compile(r"\s*\([^()]*\)$")


class Name(NamedTuple):
    key: str
    """Its folded words without function words, by which two sentences are found to share it."""
    text: str
    """As it was written."""
    proper: bool
    """False for a common noun such as "meeting", which carries a chain but is not listed as a name."""
    title: bool = False
    owned: bool = False
    """Whether it is like "my sister"."""
    implied: bool = False
    """Whether the sentence has it only as its document's title, or as who said it."""
    addressed: bool = False
    """Whether it is whom the sentence speaks to."""
    span: tuple[int, int] = (0, 0)
    """Its positions among the sentence's words, if it is capitalised or `owned` there."""


class Names(NamedTuple):
    """No key is in both lists, or twice in one."""

    about: list[Name]
    mentions: list[Name]
    pronoun: str = ""
    """The "he", "she", "it" or "they" that it begins with, in any form. It is also about whom that stands for."""
    personal: bool = False
    """Whether it begins with "I" or "we"."""

    @property
    def continues(self) -> bool:
        return bool(self.pronoun)


def names_of(episode: Episode, read: Words | None = None) -> Names:
    """Find a sentence's names. It is about its subject and its document's titles, and mentions the rest.

    >>> names = names_of(Episode("My sister Anna lives in Glasgow.", 0, speaker="Tom"))
    >>> [name.text for name in names.about if name.proper], [name.text for name in names.mentions]
    (["Tom's sister", 'Anna'], ['Glasgow'])
    """
    own = own_names(read, episode.speaker) if read else stored_names(episode)
    if not episode.titles and not episode.links:
        return own
    written = {name.key for name in (*own.about, *own.mentions) if name.proper}
    titles = [name._replace(implied=False) if name.key in written else name for name in title_names(episode.titles)]
    about = {name.key: name for name in (*own.about, *titles)}
    linked = [name._replace(title=False, implied=False) for name in title_names(episode.links)]
    mentions = {name.key: name for name in (*own.mentions, *linked) if name.key not in about}
    return own._replace(about=list(about.values()), mentions=list(mentions.values()))


def names_with_speaker(episode: Episode, read: Words | None = None) -> Names:
    """Find a sentence's names. One with "I" or "my" is also about its speaker, and any other mentions them.

    Questions have rules of their own for speakers, and so use `names_of`.
    """
    read = read or read_words(episode.text)
    names, speaker = names_of(episode, read), episode.speaker
    if not speaker or not (key := name_key(speaker) or name_key(speaker.upper())) or key in ROLES:
        return names
    about, mentions = ({name.key: name for name in group} for group in (names.about, names.mentions))
    written = about.get(key) or mentions.pop(key, None)
    personal = _FIRST_PERSON.search(read.shape) is not None
    name = written if written and written.proper else Name(key, speaker, True, implied=not (personal or written))
    (about if personal or key in about else mentions)[key] = name
    return names._replace(about=list(about.values()), mentions=list(mentions.values()))


def stored_names(episode: Episode) -> Names:
    """Return the names in a stored sentence's own words, which several steps of a question may need."""
    read = _STORED.function() if len(episode.text) < LONGEST_KEPT else _read_names
    return read(episode.text, episode.speaker)


def _read_names(text: str, speaker: str | None) -> Names:
    return own_names(read_stored(text), speaker)


def title_names(titles: tuple[str, ...]) -> list[Name]:
    """Return the distinct names that titles give: "Alien (film)" is about Alien."""
    return _TITLES.function()(titles)


def _read_titles(titles: tuple[str, ...]) -> list[Name]:
    texts = [_QUALIFIER.sub("", title) or title for title in titles]
    names = {key: Name(key, text, True, title=True, implied=True) for text in texts[::-1] if (key := name_key(text))}
    return list(reversed(names.values()))


_STORED = Memo(_read_names, entries=1024, entry_bytes=1200)
_TITLES = Memo(_read_titles, entries=256, entry_bytes=500)


def count_phrases(read: Words) -> int:
    return len(_ANY_PHRASE.findall(read.shape))


def name_key(text: str) -> str:
    """Return the key of a name as someone might type it."""
    return _key(read_words(text).words[: 2 * LONGEST_NAME])


def own_names(read: Words, speaker: str | None) -> Names:
    """Find the names in a sentence's own words."""
    shape, addressed = _without_address(_without_openers(read))
    words = read.words
    about: dict[str, Name] = {}
    mentions = {name.key: name for name in addressed}
    nouns: dict[str, Name] = {}
    spans = [found.span() for found in _PHRASE.finditer(shape)][:MOST_NAMES]
    before = _BEFORE_SUBJECT.match(shape)
    subject_start = before.end() if before else -1
    subject_end, short = -1, len(shape) <= SHORT_SENTENCE
    for at, (start, end) in enumerate(spans):
        says_who = at > 0 and _are_one(shape, spans[at - 1], spans[at])
        if shape[start] in "mM":
            proper = says_who or (at + 1 < len(spans) and _are_one(shape, spans[at], spans[at + 1]))
            noun = [word for word in words[start + 1 : end - 1] if word.key not in _PASSING] + [words[end - 1]]
            name = _owned([words[start], *noun], speaker, proper)._replace(span=(start, end))
            nouns[name.key] = _common(noun)
        else:
            first_word = end - start == 1 and (start == 0 or shape[start - 1] in ".?")
            acts = _ACTS.match(shape, end) is not None and not _is_common(words[start].key)
            proper = not first_word or acts or words[start].key in GIVEN_NAMES
            proper &= end - start > 1 or words[start].key not in COMMON_OPENERS  # It may begin a quotation.
            name = Name(_key(words[start:end]), written_as(words[start:end]), proper, span=(start, end))
        if not name.key or not (proper or short):
            continue
        follows = subject_end >= 0 and (says_who or _WITHIN_SUBJECT.fullmatch(shape, subject_end, start))
        is_value = start > 0 and not says_who and shape[end : end + 1] in ".?"
        if (start <= subject_start < end or follows) and not is_value:
            about[name.key], subject_end = name, end
        elif subject_end < 0 and start < subject_start and not proper:
            continue
        else:
            mentions[name.key] = name
    for key, noun in nouns.items():  # A question says "my sister" without saying whose.
        (about if key in about else mentions).setdefault(noun.key, noun)
    if short:
        _add_common_nouns(Words(shape, words), about, mentions)
    others = [name for key, name in mentions.items() if key not in about]
    first = words[found.start(1)].text.lower() if (found := _PRONOUN_FIRST.match(shape)) else ""
    return Names(list(about.values()), others, PRONOUNS.get(first, ""), personal=first in FIRST_PERSONS)


def written_as(words: Sequence[Word]) -> str:
    return " ".join(map(itemgetter(1), words)).replace(" '", "'").replace(" ’", "’")


def _without_openers(read: Words) -> Words:
    """Put in lower case the letters of capitalised words that are no part of a name: "Call Tom", "Monday Tom"."""
    shape, words = read
    letters = list(shape)
    for found in _FIRST_OF_RUN.finditer(shape):
        at = found.start()
        word, before_name = words[at], bool(found["rest"])
        if word.key in OPENING_WORDS:
            letters[at] = "Z" if word.key == "dear" else "z"  # A capital filler may be a greeting.
        elif word.text == "Will" and before_name and shape.endswith("?"):
            letters[at] = "h"
        elif before_name and word.key in COMMON_OPENERS and words[at + 1].key in GIVEN_NAMES:
            letters[at] = "w"
        elif (before_name or at) and word.stem in _VERB_STEMS and not _FINITE_VERB.match(shape, found.end()):
            # After a comma, a verb with a capital begins a quotation, unless it is in a list of names.
            listed = at > 1 and shape[at - 1] == "," and shape[at - 2] in "WV"
            letters[at] = shape[at] if listed else "v"
    for found in _DAY_BY_NAME.finditer(shape):
        at = found.start()
        if shape[at + 1 : at + 2] in ("W", "V"):  # A month may be a given name, but not in "In March Tom left".
            apart = words[at].key not in MONTHS or (at > 0 and words[at - 1].text.lower() in ("in", "last", "next"))
        else:
            apart = words[at].key not in MONTHS and (words[at - 1].key in GIVEN_NAMES or letters[at - 2] == "v")
        if apart:
            letters[at] = "t"
    return Words("".join(letters), words)


def _without_address(read: Words) -> tuple[str, list[Name]]:
    """Return the shape with fillers in place of whom it speaks to, who is not its subject, and their names."""
    shape, words = read
    names: list[Name] = []
    for found in islice(_ADDRESS.finditer(shape), MOST_NAMES):
        start, end = found.span(found.lastindex or 0)
        named = words[start:end]
        proper = named[0].key not in COMMON_OPENERS and (start > found.start() or named[0].key in GIVEN_NAMES)
        if proper or end - start == 1:
            names.append(Name(_key(named), written_as(named), proper, addressed=True))
            shape = shape[:start] + "z" * (end - start) + shape[end:]
    return shape, [name for name in names if name.key]


def _add_common_nouns(read: Words, about: dict[str, Name], mentions: dict[str, Name]) -> None:
    """Add the common nouns that a short sentence begins and ends with."""
    shape, words = read
    if not about and (subject := _COMMON_SUBJECT.match(shape)):
        name = _common(words[subject.start(1) : subject.end(1)])
        about[name.key] = name
    if not any(name.proper for name in about.values()) and (number := _NUMBER_AS_NAME.search(shape)):
        about[words[number.start()].key] = _common([words[number.start()]])
    if office := _OFFICE.match(shape):
        name = _common(words[office.start(1) : office.end(1)])
        about.setdefault(name.key, name)
    for compound in _COMPOUND.finditer(shape):
        name = _common(words[compound.start() : compound.end()])
        (mentions if compound["ends"] is not None else about).setdefault(name.key, name)
    if value := _COMMON_VALUE.search(shape):
        name = _common(words[value.start() : value.end()])
        mentions.setdefault(name.key, name)


def _is_common(first_word: str) -> bool:
    """Return whether a word that begins a clause is more likely a common one than a name."""
    return first_word.endswith(("ing", "tion", "ness", "thing", "one", "body", "ed"))


def _are_one(shape: str, earlier: tuple[int, int], later: tuple[int, int]) -> bool:
    """Return whether one of two phrases is like "my sister", and the other says who that is."""
    owned = (shape[earlier[0]] in "mM") + (shape[later[0]] in "mM")
    return owned == 1 and _SAYS_WHO.fullmatch(shape, earlier[1], later[0]) is not None


def _owned(words: list[Word], speaker: str | None, proper: bool) -> Name:
    """Return a name like "my sister". Each speaker has their own."""
    noun = _common(words[1:])
    if speaker is None:
        return Name(noun.key, f"{words[0].text.lower()} {noun.text}", proper, owned=True)
    return Name(f"{name_key(speaker) or speaker} {noun.key}", f"{speaker}'s {noun.text}", proper, owned=True)


def _common(words: list[Word]) -> Name:
    return Name(_key(words), written_as(words), False)


def _key(words: Sequence[Word]) -> str:
    return " ".join(filter(None, map(itemgetter(2), words)))
