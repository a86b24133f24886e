"""Cues: how strongly each term of a question drives the episodes, and which stored terms it stimulates."""

import math
import re
from array import array
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ..words import split_words
from .meaning import meaning_drive
from .question import Question
from .terms import VARIANT, Kind, Term

KIND_WEIGHTS = {Kind.WORD: 1.0, Kind.FUNCTION: 0.6, Kind.FRAGMENT: 0.25, Kind.SPEAKER: 0.25, Kind.DATE: 5.0}
KIND_WEIGHTS[Kind.CODE] = KIND_WEIGHTS[Kind.WORD]
LETTER_WEIGHT = 0.1
"""What each letter of a stem adds, from the third to the tenth: a long word says more."""
FATIGUE = 0.6
"""How soon a cell tires of a repeated cue."""
ALIKE_SHARE = 0.9
MOST_ALIKE = 4
MOST_CUES = 128
MASK_BITS = 62
"""A set of topic cues is an integer with a bit for each. Any further cues are left out of such sets."""
_SHORT_WORD = 7
UNHELD = -1
"""The term of a cue that no live episode holds."""
FULL_RESPONSE = 1.35
"""About what a cue held once collects from the episode and its source, per unit of drive."""


class Vocabulary(Protocol):
    """The terms of one memory, or of several pooled."""

    numbers: dict[str, int]
    keys: list[str]
    fan_out: list[int]
    traits: "array[int]"

    def alike(self, key: str) -> list[tuple[int, float]]: ...


class Statistics(NamedTuple):
    """All that a score needs to know of the memory as a whole, beside the fan-out of terms."""

    episodes: int
    mean_length: float
    mean_source_length: float


@dataclass(slots=True)
class Cue:
    """A term of the question."""

    key: str
    kind: str
    word: str
    drive: float
    term: int
    """Its number, or `UNHELD`."""
    fan_out: int


Link = tuple[int, int, float, int]
"""A stored term, the index of the cue that stimulates it, how strongly (1, or less if it is only spelled alike), and
the term's fan-out in all the memories asked."""


class Stimulus(NamedTuple):
    """The cues that reach an episode: the question's topic, then its speakers, its dates and its grammar."""

    cues: list[Cue]
    links: list[Link]
    """In the order of their cues."""
    topic_end: int
    speaker_end: int
    label_end: int
    grammar_traits: int
    speaker_traits: int
    wanted: int
    ideal: float
    """The summed drive of the question's own terms."""
    missing: float
    """The part of that which no live episode holds."""
    unseen: float
    """The drive of a term that none holds."""
    unknown_words: list[str]

    @property
    def full_charge(self) -> float:
        """The scale of confidence: about what an episode that held the whole question would collect."""
        return FULL_RESPONSE * self.ideal**0.75 * self.unseen**0.25

    @property
    def meaning_drive(self) -> float:
        return meaning_drive(self.ideal, self.missing, self.unseen)


def drive_of(fan_out: int, episodes: int) -> float:
    """Return the drive of a term. A neuron's pulse is shared among the episodes it is linked to."""
    return math.log((episodes + 1) / (fan_out + 0.5)) ** 1.25


def stimulate(question: Question, lexicon: Vocabulary, episodes: int) -> Stimulus:
    """Find what a question stimulates in a memory of so many episodes."""
    topic, held = _cues(question.topic, lexicon, episodes)
    others = _cues(question.labels, lexicon, episodes)[1] if question.labels else []
    others += _cues(question.grammar, lexicon, episodes)[1]
    held += others
    unknown: list[str] = []
    if missing := [cue for cue in topic if cue.term == UNHELD]:
        # A word that names a speaker or a date is accounted for, even if no text holds it.
        labels = [cue for cue in others if cue.kind != Kind.FUNCTION]
        named = {word for cue in labels for word in (cue.word, *split_words(f"{cue.word} {cue.key}"))}
        missing = [cue for cue in missing if cue.word not in named]
        known = {cue.word for cue in held}
        unknown = list({cue.word: None for cue in missing if cue.kind != Kind.FUNCTION and cue.word not in known})
    lacking = sum([cue.drive for cue in missing])
    ideal = sum([cue.drive for cue in held], lacking)

    cues, links = _reach(topic, lexicon, episodes)
    if len(cues) > MOST_CUES:
        cues, links = _reach(_strongest(cues), lexicon, episodes)
    topic_end = speaker_end = label_end = len(cues)
    grammar_traits = speaker_traits = 0
    for index, cue in enumerate(others, topic_end):
        links.append((cue.term, index, 1.0, cue.fan_out))
        if cue.kind == Kind.FUNCTION:
            grammar_traits |= lexicon.traits[cue.term]
        elif cue.kind == Kind.SPEAKER:
            speaker_traits |= lexicon.traits[cue.term]
            speaker_end = label_end = index + 1
        else:
            label_end = index + 1
    ends, traits = (topic_end, speaker_end, label_end), (grammar_traits, speaker_traits, question.wanted)
    return Stimulus(cues + others, links, *ends, *traits, ideal, lacking, drive_of(0, episodes), unknown)


def without_speakers(question: str, stimulus: Stimulus) -> str:
    """Leave out the capitalised names of speakers: people do not use their own names in what they say."""
    for cue in stimulus.cues[stimulus.topic_end : stimulus.speaker_end]:
        name = re.escape(cue.word.partition("'")[0].capitalize())
        question = re.sub(rf"\b{name}(?:['’]s)?\b", "", question)
    return question


def only_rhymes(asked: str, stored: str) -> bool:
    """Return whether two short words only end alike, as "father" and "mother" do. Neither stands for the other."""
    return stored[0] not in (asked[0], VARIANT) and len(asked) <= _SHORT_WORD >= len(stored) and asked.isascii()


def _cues(terms: list[Term], lexicon: Vocabulary, episodes: int) -> tuple[list[Cue], list[Cue]]:
    """Return a cue for each term, and the strongest of those that a live episode holds."""
    numbers, fan_outs = lexicon.numbers, lexicon.fan_out
    cues: list[Cue] = []
    held: list[Cue] = []
    for key, kind, word in terms:
        weight = KIND_WEIGHTS[kind]
        if kind == Kind.WORD and (letters := len(key)) > 2:
            weight += LETTER_WEIGHT * (letters - 2 if letters < 10 else 8)
        if (term := numbers.get(key)) is not None and (fan_out := fan_outs[term]):
            held.append(cue := Cue(key, kind, word, weight * drive_of(fan_out, episodes), term, fan_out))
        else:
            cue = Cue(key, kind, word, weight * drive_of(0, episodes), UNHELD, 0)
        cues.append(cue)
    return cues, _strongest(held)


def _strongest(cues: list[Cue]) -> list[Cue]:
    """Cut the cues of a very long question down to the strongest, in their order."""
    if len(cues) <= MOST_CUES:
        return cues
    strongest = sorted(range(len(cues)), key=lambda index: -cues[index].drive)[:MOST_CUES]
    return [cues[index] for index in sorted(strongest)]


def _reach(topic: list[Cue], lexicon: Vocabulary, episodes: int) -> tuple[list[Cue], list[Link]]:
    """Link each cue to its term and to those spelled most like it. Return the cues that have a link, and the links.

    A term serves only the first cue to reach it.
    """
    fan_outs, keys = lexicon.fan_out, lexicon.keys
    taken = {cue.term for cue in topic}
    reaching: list[Cue] = []
    links: list[Link] = []
    for cue in topic:
        index, key, own_fan_out, room = len(reaching), cue.key, cue.fan_out, MOST_ALIKE
        if own_fan_out:
            links.append((cue.term, index, 1.0, own_fan_out))
        for term, likeness in lexicon.alike(key) if cue.kind == Kind.WORD else ():
            if term in taken or not (fan_out := fan_outs[term]):
                continue
            if keys[term][0] != key[0] and only_rhymes(key, keys[term]):
                continue
            share = ALIKE_SHARE * likeness
            if fan_out > own_fan_out:
                # A commoner word must not collect the drive of a rare one that resembles it.
                share *= drive_of(fan_out, episodes) / drive_of(own_fan_out, episodes)
            # Squared, because the response saturates: it then comes to about that share.
            links.append((term, index, share * share, fan_out))
            taken.add(term)
            if not (room := room - 1):
                break
        if own_fan_out or room < MOST_ALIKE:
            reaching.append(cue)
    return reaching, links
