"""The charge that an episode's LTM cell collects from a question (dissertation 4.3), in closed form.

Every step works on one episode at a time and adds in a fixed order, so that a score does not depend, even in its
last bit, on which other episodes are scored with it.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Floats, Integers, Mask, distinct
from .cues import Statistics, Stimulus
from .episodes import EpisodeTable
from .meaning import LEAST_NEARNESS, Meaning
from .sources import Sources
from .terms import Kind
from .traits import IS_QUESTION
from .wave import Wave

FATIGUE, SIZE_EFFECT = 0.6, 0.3
SOURCE_FATIGUE, SOURCE_SIZE_EFFECT = 1.2, 0.75
EARLY_GAIN = 0.02
NEIGHBOUR_SHARES = (0.5, 0.3, 0.3, 0.2)
"""What is lent by the previous episode, the second previous, the next and the second next."""
SOURCE_SHARE = 0.35
ORDER_SHARE = 0.2
SPEAKER_GAIN = 1.5
WANTED_GAIN = 1.3
QUESTION_GAIN = 0.9

# The second column is for what follows a question: that is its answer, and takes on its words in full.
_NEIGHBOUR_SHARES = (1 + FATIGUE) * np.array([NEIGHBOUR_SHARES, (1.0, *NEIGHBOUR_SHARES[1:])]).T.copy()
_EARLINESS = (1 + FATIGUE) * (1 + EARLY_GAIN / np.arange(1, 101))
_ABSENT = 1 << 40
_FARTHEST = 10
# The efficiency of a synapse across each gap (eq. 3-7), halved against the order asked; nothing past either end.
_EFFICIENCY = [(1 + (gap - 1) / 15) ** -4 for gap in range(1, _FARTHEST + 1)]
_CLOSENESS = ORDER_SHARE * np.array([0, *(value / 2 for value in reversed(_EFFICIENCY)), 0, *_EFFICIENCY, 0])


class Charges(NamedTuple):
    """The parts of some episodes' scores. Each array has a column an episode, and owns its data."""

    scores: Floats
    responds: Mask
    """Whether the topic or a label reached the episode, which makes it a match."""
    repeats: Floats
    """By cue: how often the episode holds it, with words spelled alike counting as fractions."""
    first: Integers
    """By cue: where the episode first holds it."""
    heading_start: Integers
    own: Floats
    """By cue: the episode's own response."""
    sensed: Floats
    """By cue: the greater of its own response and what its neighbours lend."""
    from_source: Floats
    """By topic cue: the response of its source."""
    in_order: Floats
    """By pair of successive topic cues: the charge for their closeness."""
    meant: Floats | None
    """Two rows: the charge from the episode's own meaning, and the greater of that and what its neighbours lend."""
    traits: Integers
    around: Integers
    """The slots of the episode and its neighbours."""


def cell_size(lengths: Integers, statistics: Statistics) -> Floats:
    """Return the repeats at which a cell gives half its greatest response. A larger cell needs more."""
    return FATIGUE * (1 - SIZE_EFFECT) + FATIGUE * SIZE_EFFECT / statistics.mean_length * lengths


def collect(
    slots: Integers,
    stimulus: Stimulus,
    wave: Wave,
    table: EpisodeTable,
    sources: Sources,
    statistics: Statistics,
    terms: int,
    meaning: Meaning | None,
) -> Charges:
    """Work out the charges of one episode or more."""
    topic_end, text_end = stimulus.topic_end, stimulus.text_end
    around = sources.around(slots)
    involved = distinct(around)
    columns = involved.searchsorted(around)
    repeats, first = _occurrences(involved, stimulus, table, terms)
    # A cell tires of a repeated cue (eq. 3-20).
    responses = repeats / (repeats + cell_size(table.length[involved], statistics))
    repeats, first = repeats.take(columns[0], axis=1), first.take(columns[0], axis=1)

    shares = _NEIGHBOUR_SHARES.take(table.traits[around[1]] & IS_QUESTION, axis=1)
    lent = np.maximum.reduce(responses.take(columns[1:], axis=1) * shares, axis=1)
    own = responses.take(columns[0], axis=1) * _EARLINESS.take(first, mode="clip")
    sensed = np.maximum(own, lent)
    if labelled := text_end < len(stimulus.cues):
        sensed[text_end:] = own[text_end:] = repeats[text_end:] > 0

    drives = stimulus.drives[:, None]
    gaps = first[1:topic_end] - first[:topic_end][:-1]
    closeness = _CLOSENESS.take(gaps + (_FARTHEST + 1), mode="clip")
    in_order = np.minimum(drives[1:topic_end], drives[:topic_end][:-1]) * closeness
    from_source = _source_responses(sources.of_slot[slots], wave, len(drives), sources, statistics)[:topic_end]

    parts = [drives * sensed, drives[:topic_end] * from_source, in_order]
    meant = None
    if meaning:
        meant = _meant(meaning.nearness[around], shares) * (meaning.trust * stimulus.meaning_drive)
        parts.append(meant[1:])
    scores = np.add.accumulate(np.concatenate(parts))[-1]
    traits = table.traits[slots]
    for _, applies, gain in gains(stimulus, sensed, traits):
        scores *= np.where(applies, gain, 1.0)
    deciding = np.concatenate((sensed[:topic_end], sensed[text_end:])) if labelled else sensed[:topic_end]
    responds = np.maximum.reduce(deciding, initial=0) > 0
    if meaning:
        responds |= meaning.nearness[slots] > LEAST_NEARNESS
    return Charges(
        scores,
        responds,
        repeats,
        first,
        table.heading_start[slots],
        own,
        sensed,
        from_source,
        in_order,
        meant,
        traits,
        around,
    )


def gains(stimulus: Stimulus, sensed: Floats, traits: Integers) -> list[tuple[str, Integers | Mask, float]]:
    """Return the factors of a score: the name of each, where it applies, and its size."""
    factors: list[tuple[str, Integers | Mask, float]] = [("is a question", traits & IS_QUESTION, QUESTION_GAIN)]
    labels = range(stimulus.text_end, len(stimulus.cues))
    if speakers := [index for index in labels if stimulus.cues[index].kind == Kind.SPEAKER]:
        factors.append((Kind.SPEAKER, np.maximum.reduce(sensed[speakers]) > 0, SPEAKER_GAIN))
    if stimulus.wanted:
        factors.append(("kind of answer", traits & stimulus.wanted, WANTED_GAIN))
    return factors


def _meant(nearness: Floats, shares: Floats) -> Floats:
    """Return two rows: each episode's response to the question's meaning, and that with its neighbours' help."""
    responses = np.maximum(nearness.astype(np.float64), 0)
    lent = np.maximum.reduce(responses[1:] * shares) / (1 + FATIGUE)
    return np.array((responses[0], np.maximum(responses[0], lent)))


def _occurrences(slots: Integers, stimulus: Stimulus, table: EpisodeTable, terms: int) -> tuple[Floats, Integers]:
    """Return, by cue and episode, the summed strength of the terms it reaches and the position of the first."""
    reached, offsets, strengths = [], [0], [0.0]
    for index, cue in enumerate(stimulus.cues):
        for term, strength in cue.reaches:
            reached.append(term)
            offsets.append(index * len(slots))
            strengths.append(strength)
    link_of_term = np.zeros(terms, np.int16)
    link_of_term[reached] = np.arange(1, len(offsets))

    reading = table.read(slots)
    links = link_of_term.take(reading.terms)
    hits = (links > 0).nonzero()[0]
    links, rows = links[hits].astype(np.intp), reading.rows[hits]
    cells = np.array(offsets)[links] + rows
    size = len(stimulus.cues) * len(slots)
    repeats = np.bincount(cells, np.array(strengths)[links], size).astype(np.float64, copy=False)
    first = np.full(size, _ABSENT)
    np.minimum.at(first, cells, hits - reading.starts[rows])
    return repeats.reshape(-1, len(slots)), first.reshape(-1, len(slots))


def _source_responses(of_slot: Integers, wave: Wave, cues: int, sources: Sources, statistics: Statistics) -> Floats:
    """Return, by cue and episode, the response of the episode's source, as one large cell, to the rare terms."""
    width = len(of_slot) + 1
    # Episodes of one source share a column. Column 0 takes the sources that are of no interest.
    column_of_source = np.zeros(len(sources.of_slot), np.min_scalar_type(width))
    column_of_source[of_slot] = np.arange(1, width)
    rare, counts = slice(wave.rare_terms), wave.counts[: wave.rare_terms]
    cells = (wave.cues[rare] * width).repeat(counts)
    cells += column_of_source.take(sources.of_slot.take(wave.slots[: wave.rare_slots]))
    repeats = np.bincount(cells, wave.strengths[rare].repeat(counts), cues * width).reshape(cues, width)
    repeats = repeats.take(column_of_source[of_slot], axis=1)
    scale = SOURCE_FATIGUE * SOURCE_SIZE_EFFECT / statistics.mean_source_length
    size = SOURCE_FATIGUE * (1 - SOURCE_SIZE_EFFECT) + scale * sources.length[of_slot]
    return SOURCE_SHARE * (1 + SOURCE_FATIGUE) * repeats / (repeats + size)
