"""Cues: how strongly each term of a question drives the episodes, and which stored terms it stimulates."""

import math
from typing import NamedTuple

from ..words import split_words
from .lexicon import Lexicon
from .question import Question
from .terms import Kind, Term

KIND_WEIGHTS = {Kind.WORD: 1.0, Kind.FUNCTION: 0.6, Kind.FRAGMENT: 0.25, Kind.SPEAKER: 0.25, Kind.DATE: 5.0}
LETTER_WEIGHT = 0.1
"""What each letter of a stem adds, from the third to the tenth: a long word says more."""
ALIKE_STRENGTH = 0.9
MOST_ALIKE = 6
MOST_CUES = 128
COMMON_SHARE, COMMON_FLOOR = 1 / 8, 1000
"""A term is common if it is in more than this share, and more than this number, of the episodes."""


class Statistics(NamedTuple):
    """All that a score needs to know of the memory as a whole, beside the fan-out of terms."""

    episodes: int
    mean_length: float
    mean_source_length: float


class Cue(NamedTuple):
    """A term of the question that reaches an episode."""

    term: Term
    drive: float
    reaches: list[tuple[int, float]]
    """Stored terms and how strongly it stimulates each: itself with 1, those spelled alike with less."""


class Stimulus(NamedTuple):
    """The cues of a question: first its topic, then its grammar, then its labels."""

    cues: list[Cue]
    topic_end: int
    text_end: int
    wanted: int
    full_charge: float
    """The scale of confidence: about what an episode that held the whole question would collect."""
    unknown_words: list[str]


def drive_of(fan_out: int, episodes: int) -> float:
    """Return the drive of a term. A neuron's pulse is shared among the episodes it is linked to."""
    return math.log(1 + (episodes - fan_out + 0.5) / (fan_out + 0.5)) ** 1.25


def is_common(fan_out: int, episodes: int) -> bool:
    """Tell whether a term is in too many episodes to be followed to each."""
    return fan_out > COMMON_FLOOR and fan_out > COMMON_SHARE * episodes


def stimulate(question: Question, lexicon: Lexicon, episodes: int) -> Stimulus:
    """Find what a question stimulates in a memory of so many episodes."""
    topic = [_cue(term, lexicon, episodes) for term in question.topic]
    grammar = [cue for term in question.grammar if (cue := _cue(term, lexicon, episodes)).reaches]
    labels = [
        cue for term in question.labels if term[0] in lexicon.numbers and (cue := _cue(term, lexicon, episodes)).reaches
    ]

    # A word that names a speaker or a date is accounted for, even if no text holds it.
    named = {word for cue in labels for word in (cue.term[2], *split_words(cue.term[2]))}
    missing = [cue for cue in topic if not cue.reaches and cue.term[2] not in named]
    held = [cue for cue in topic + grammar if cue.reaches]
    known = {cue.term[2] for cue in held}
    unknown = [word for _, kind, word in (cue.term for cue in missing) if kind != Kind.FUNCTION and word not in known]
    ideal = sum([cue.drive for cue in held + missing + labels])

    _reach_alike(topic, lexicon, episodes)
    groups = [[cue for cue in topic if cue.reaches], grammar, labels]
    topic, grammar, labels = map(_strongest, groups)
    return Stimulus(
        topic + grammar + labels,
        len(topic),
        len(topic) + len(grammar),
        question.wanted,
        ideal**0.75 * drive_of(0, episodes) ** 0.25,
        list(dict.fromkeys(unknown)),
    )


def _cue(term: Term, lexicon: Lexicon, episodes: int) -> Cue:
    key, kind, _ = term
    number = lexicon.numbers.get(key, -1)
    fan_out = lexicon.fan_out[number] if number >= 0 else 0
    weight = KIND_WEIGHTS[kind]
    if kind == Kind.WORD and len(key) > 2:
        weight += LETTER_WEIGHT * (min(len(key), 10) - 2)
    return Cue(term, weight * drive_of(fan_out, episodes), [(number, 1.0)] if fan_out else [])


def _reach_alike(topic: list[Cue], lexicon: Lexicon, episodes: int) -> None:
    """Extend each word's reach to the terms spelled most like it. A term serves only the first cue to reach it."""
    fan_out, keys = lexicon.fan_out, lexicon.keys
    taken = {cue.reaches[0][0] for cue in topic if cue.reaches}
    for (key, kind, _), _, reaches in topic:
        if kind != Kind.WORD:
            continue
        alike = [
            (-likeness, keys[term], term)
            for term, likeness in lexicon.spellings.alike(key)
            if term not in taken and fan_out[term]
        ]
        if not alike:
            continue
        own_drive = drive_of(fan_out[reaches[0][0]] if reaches else 0, episodes)
        for unlikeness, _, term in sorted(alike)[:MOST_ALIKE]:
            # A commoner word must not collect the drive of a rare one that resembles it.
            share = ALIKE_STRENGTH * -unlikeness * min(1.0, drive_of(fan_out[term], episodes) / own_drive)
            # Squared, because the response saturates: it then comes to about that share.
            reaches.append((term, share * share))
            taken.add(term)


def _strongest(cues: list[Cue]) -> list[Cue]:
    """Bound the work of a very long question."""
    if len(cues) <= MOST_CUES:
        return cues
    kept = sorted(range(len(cues)), key=lambda index: -cues[index].drive)[:MOST_CUES]
    return [cues[index] for index in sorted(kept)]
