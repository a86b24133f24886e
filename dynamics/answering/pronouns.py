"""Whom a pronoun at the start of a sentence stands for. Where it could be either of two, it stands for neither.

The stored graph holds these results and `check` recounts them, so the format's version covers this module.
"""

import re
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from .episodes import Episode
from .name_words import GIVEN_NAMES, MOTION_VERBS, PERSON_NOUNS, PLACE_PREPOSITIONS
from .names import MOST_NAMES, Name, Names, stored_names
from .shapes import Word, Words, read_stored, stem_of

_MOTIONS = frozenset(map(stem_of, MOTION_VERBS))
_NOUN_PHRASE = re.compile(r"[aApPs][wv]{1,3}")
_SAME_PERSON = re.compile(r",?|,?z*f?b[zt]*v?(?:[WV]+s)?|z*vf")
"""What stands between two phrases for one person: "her brother, Tom", "Tom is her brother", "Tom works as a nurse"."""
_OBJECT = re.compile(r"[wvcrj]p(?![wv])")
"""As in "She met him": someone whom this sentence does not name."""


class _Person(NamedTuple):
    """A phrase that may mean a person."""

    start: int
    end: int
    names: list[Name]
    pronoun: str
    """Empty if it could be either."""
    subject: bool


def referents(episode: Episode, pronoun: str) -> list[Name] | None:
    """Return whom a pronoun stands for after an episode, or None if the episode before that one decides it.

    >>> [name.text for name in referents(Episode("Anna met Tom at a party.", 0), "he")]
    ['Tom']
    >>> referents(Episode("Anna met Beth at a party.", 0), "she")
    []
    """
    read, names = read_stored(episode.text), stored_names(episode)
    people = _people(read, names)
    if pronoun in ("it", "they"):
        return None if names.pronoun == pronoun else _things_or_groups(names, people, pronoun)
    possible = [person for person in people if person.pronoun in ("", pronoun)]
    if names.pronoun == pronoun:  # "His brother is a cook" brings in another subject, and "He met Tom" does not.
        return [] if any(read.shape[person.start] == "P" for person in possible) else None
    if names.pronoun and not possible:
        return [] if _OBJECT.search(read.shape) else None
    if any(person.pronoun for person in possible):
        possible = [person for person in possible if person.pronoun or person.subject]
    if not people:
        return [name for name in names.about if not name.proper]
    return possible[0].names if len(possible) == 1 else []


def _things_or_groups(names: Names, people: list[_Person], pronoun: str) -> list[Name] | None:
    """Return what "it" or "they" stands for. Neither stands for one man or woman."""
    if names.pronoun:
        return []
    known = [person for person in people if person.pronoun]
    if pronoun == "they" and len(people) > 1 and any(person.subject for person in known):
        return [name for person in people if person.subject or person.pronoun for name in person.names]
    if names.personal or not names.about:
        persons = [name for person in known for name in person.names]
        others = [name for name in names.mentions if name.proper and not name.addressed and name not in persons]
        return names.about or (others if len(others) == 1 else [])
    return [] if any(person.subject for person in known) else names.about


def _people(read: Words, names: Names) -> list[_Person]:
    """Return the people that a sentence may speak of. Phrases that it says are one person are joined."""
    people: list[_Person] = []
    for each in sorted(_phrases(read, names), key=attrgetter("start")):
        owner = read.shape.startswith("s", each.end)
        for at, last in reversed(list(enumerate(people[-2:], max(len(people) - 2, 0)))):
            between = _SAME_PERSON.fullmatch(read.shape, last.end, each.start + read.shape.startswith("s", each.start))
            both_named = all(any(name.span[1] and not name.owned for name in person.names) for person in (last, each))
            listed = both_named and "b" not in read.shape[last.end : each.start]
            if between and not owner and not listed:
                pronoun, subject = last.pronoun or each.pronoun, last.subject or each.subject
                people[at] = _Person(last.start, each.end, last.names + each.names, pronoun, subject)
                break
        else:
            people.append(each)
    return people


def _phrases(read: Words, names: Names) -> Iterator[_Person]:
    shape, words = read
    every = (*names.about, *names.mentions)
    for name in every:
        start, end = name.span
        subject = name in names.about
        if name.owned:
            if name.proper or subject or words[end - 1].key in PERSON_NOUNS:
                noun = [each for each in every if each is not name and name.key.endswith(f" {each.key}")]
                yield _Person(start, end, [name, *noun], _pronoun(words[start + 1 : end]), subject)
        elif end and not name.addressed and (name.proper or subject):
            first = words[start].key
            if subject or not _is_place(read, start):
                yield _Person(start, end, [name], GIVEN_NAMES.get(first) or PERSON_NOUNS.get(first, ""), subject)
    for found in list(_NOUN_PHRASE.finditer(shape))[:MOST_NAMES]:
        start, end = found.span()
        if nouns := [at for at in range(start + 1, end) if words[at].key in PERSON_NOUNS]:
            common = [name for name in names.about if not name.proper and not name.span[1] and start == 0]
            yield _Person(start, nouns[-1] + 1, common, PERSON_NOUNS[words[nouns[-1]].key], start == 0)


def _pronoun(noun: list[Word]) -> str:
    return next((PERSON_NOUNS[word.key] for word in reversed(noun) if word.key in PERSON_NOUNS), "")


def _is_place(read: Words, start: int) -> bool:
    """Return whether the words before a name show that it is a place or a thing."""
    shape, words = read
    if start == 0:
        return False
    before = words[start - 1].text.lower()
    if before in ("to", "from") and start > 1:
        verb = words[start - 2]
        return verb.letter in "bWV" or verb.stem in _MOTIONS
    if before == "," and start > 2 and shape[start - 2] in "WV":  # As in "in Leeds, England".
        return words[start - 3].text.lower() in PLACE_PREPOSITIONS
    return before in PLACE_PREPOSITIONS or shape[start - 1] in "aA"
