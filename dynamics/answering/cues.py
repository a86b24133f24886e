"""Cues: how strongly each term of a question drives the episodes, and which stored terms it stimulates."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..words import split_words
from .arrays import Floats
from .meaning import meaning_drive
from .question import Question
from .terms import Kind, Term

KIND_WEIGHTS = {Kind.WORD: 1.0, Kind.FUNCTION: 0.6, Kind.FRAGMENT: 0.25, Kind.SPEAKER: 0.25, Kind.DATE: 5.0}
LETTER_WEIGHT = 0.1
"""What each letter of a stem adds, from the third to the tenth: a long word says more."""
ALIKE_SHARE = 0.9
MOST_ALIKE = 4
MOST_CUES = 128
FULL_RESPONSE = 1.35
"""About what a cue held once collects from the episode and its source, per unit of drive."""


class Vocabulary(Protocol):
    """The terms of one memory, or of several pooled."""

    numbers: dict[str, int]
    fan_out: list[int]

    def alike(self, key: str) -> list[tuple[int, float]]: ...

    def traits_of(self, term: int) -> int: ...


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
    reaches: list[tuple[int, float]]
    """Stored terms and how strongly it stimulates each: itself with 1, those spelled alike with less."""


class Stimulus(NamedTuple):
    """The cues that reach an episode: first the question's topic, then its grammar, then its labels."""

    cues: list[Cue]
    drives: Floats
    topic_end: int
    text_end: int
    grammar_traits: int
    speaker_traits: int
    wanted: int
    meaning_drive: float
    full_charge: float
    """The scale of confidence: about what an episode that held the whole question would collect."""
    unknown_words: list[str]


def drive_of(fan_out: int, episodes: int) -> float:
    """Return the drive of a term. A neuron's pulse is shared among the episodes it is linked to."""
    return math.log((episodes + 1) / (fan_out + 0.5)) ** 1.25


def stimulate(question: Question, lexicon: Vocabulary, episodes: int) -> Stimulus:
    """Find what a question stimulates in a memory of so many episodes."""
    topic, missing = _cues(question.topic, lexicon, episodes)
    grammar = _held(_cues(question.grammar, lexicon, episodes)[0])
    labels = _held(_cues([term for term in question.labels if term[0] in lexicon.numbers], lexicon, episodes)[0])
    held = _held(topic) + grammar + labels

    unknown: list[str] = []
    if missing:
        # A word that names a speaker or a date is accounted for, even if no text holds it.
        named = {word for cue in labels for word in (cue.word, *split_words(f"{cue.word} {cue.key}"))}
        missing = [cue for cue in missing if cue.word not in named]
        known = {cue.word for cue in held}
        unknown = list({cue.word: None for cue in missing if cue.kind != Kind.FUNCTION and cue.word not in known})
    ideal = sum([cue.drive for cue in held + missing])

    _reach_alike(topic, lexicon, episodes)
    topic = _held(topic)
    cues = topic + grammar + labels
    drives = np.array([cue.drive for cue in cues])
    unseen = drive_of(0, episodes)
    full_charge = FULL_RESPONSE * ideal**0.75 * unseen**0.25
    meant = meaning_drive(ideal, sum([cue.drive for cue in missing]), unseen)
    traits = _traits(grammar, lexicon), _traits(labels, lexicon), question.wanted
    return Stimulus(cues, drives, len(topic), len(topic) + len(grammar), *traits, meant, full_charge, unknown)


def without_speakers(question: str, stimulus: Stimulus) -> str:
    """Leave out the capitalised names of speakers: people do not use their own names in what they say."""
    for cue in stimulus.cues[stimulus.text_end :]:
        if cue.kind == Kind.SPEAKER:
            name = re.escape(cue.word.partition("'")[0].capitalize())
            question = re.sub(rf"\b{name}(?:['’]s)?\b", "", question)
    return question


def _cues(terms: list[Term], lexicon: Vocabulary, episodes: int) -> tuple[list[Cue], list[Cue]]:
    """Return a cue for each term, and again those that no live episode holds."""
    cues: list[Cue] = []
    missing: list[Cue] = []
    for key, kind, word in terms:
        term = lexicon.numbers.get(key)
        weight = KIND_WEIGHTS[kind]
        if kind == Kind.WORD and len(key) > 2:
            weight += LETTER_WEIGHT * (min(len(key), 10) - 2)
        if term is not None and (fan_out := lexicon.fan_out[term]):
            cues.append(Cue(key, kind, word, weight * drive_of(fan_out, episodes), [(term, 1.0)]))
        else:
            cues.append(Cue(key, kind, word, weight * drive_of(0, episodes), []))
            missing.append(cues[-1])
    return cues, missing


def _held(cues: list[Cue]) -> list[Cue]:
    """Return the cues that reach an episode. Of a very long question, return the strongest."""
    held = [cue for cue in cues if cue.reaches]
    if len(held) <= MOST_CUES:
        return held
    strongest = sorted(range(len(held)), key=lambda index: -held[index].drive)[:MOST_CUES]
    return [held[index] for index in sorted(strongest)]


def _traits(cues: list[Cue], lexicon: Vocabulary) -> int:
    bits = 0
    for cue in cues:
        bits |= lexicon.traits_of(cue.reaches[0][0])
    return bits


def _reach_alike(topic: list[Cue], lexicon: Vocabulary, episodes: int) -> None:
    """Extend each word's reach to the terms spelled most like it. A term serves only the first cue to reach it."""
    fan_out = lexicon.fan_out
    taken = {cue.reaches[0][0] for cue in topic if cue.reaches}
    for cue in topic:
        if cue.kind != Kind.WORD:
            continue
        own_fan_out = fan_out[cue.reaches[0][0]] if cue.reaches else 0
        room = MOST_ALIKE
        for term, likeness in lexicon.alike(cue.key):
            if term in taken or not fan_out[term]:
                continue
            share = ALIKE_SHARE * likeness
            if fan_out[term] > own_fan_out:
                # A commoner word must not collect the drive of a rare one that resembles it.
                share *= drive_of(fan_out[term], episodes) / drive_of(own_fan_out, episodes)
            # Squared, because the response saturates: it then comes to about that share.
            cue.reaches.append((term, share * share))
            taken.add(term)
            if not (room := room - 1):
                break
