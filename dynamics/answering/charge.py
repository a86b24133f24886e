"""The charge that an episode's LTM cell collects from a question (dissertation 4.3), in closed form.

Every step works on one episode at a time and adds in a fixed order, so that a score does not depend, even in its
last bit, on which other episodes are scored with it.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Floats, Integers, Mask, blank_and_distinct
from .cues import Statistics, Stimulus
from .episodes import EpisodeTable
from .lexicon import Lexicon
from .meaning import LEAST_NEARNESS, Meaning
from .sources import Sources
from .traits import HAS_NUMBER, HAS_TIME, IS_QUESTION, SAYS_LITTLE, SPEAKER_BITS, UNINFORMATIVE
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
LITTLE_GAIN = 0.6
A_SPEAKER = 1 << SPEAKER_BITS.start
_TRAITS = np.arange(1 << SPEAKER_BITS.stop)
GAINS = (
    np.where(_TRAITS & IS_QUESTION, QUESTION_GAIN, 1)
    * np.where(_TRAITS & SAYS_LITTLE, LITTLE_GAIN, 1)
    * np.where(_TRAITS >= A_SPEAKER, SPEAKER_GAIN, 1)
    * np.where(_TRAITS & (HAS_TIME | HAS_NUMBER), WANTED_GAIN, 1)
)
"""The factor of a score, by those of the episode's traits that count for the question."""

# The second column is for what follows a question: that is its answer, and takes on its words in full.
_SHARES = (1 + FATIGUE) * np.array([(1, *NEIGHBOUR_SHARES), (1, 1, *NEIGHBOUR_SHARES[1:])]).T.copy()
_EARLINESS = 1 + EARLY_GAIN / np.arange(1, 101)
_SOURCE_PEAK = SOURCE_SHARE * (1 + SOURCE_FATIGUE)
_ABSENT = 1 << 40
_FARTHEST = 10
# The efficiency of a synapse across each gap (eq. 3-7), halved against the order asked; nothing past either end.
_EFFICIENCY = [(1 + (gap - 1) / 15) ** -4 for gap in range(1, _FARTHEST + 1)]
_CLOSENESS = ORDER_SHARE * np.array([0, *(value / 2 for value in reversed(_EFFICIENCY)), 0, *_EFFICIENCY, 0])


class Charges(NamedTuple):
    """The parts of some scores. Each array has a column an episode, and shares nothing with the index."""

    scores: Floats
    responds: Mask
    """Whether the topic or a label reached the episode, which makes it a match."""
    repeats: Floats
    """By cue: how often the episode holds it, with words spelled alike counting as fractions."""
    first: Integers
    """By cue: where the episode first holds it."""
    own: Floats
    """By cue of the text: the episode's own response."""
    parts: Floats
    """The charges. By cue: from the greater of its own response and what its neighbours lend. Then by topic cue: from
    its source. Then by pair of successive topic cues: for their closeness."""
    meant: Floats | None
    """Two rows: the charge from the episode's own meaning, and the greater of that and what its neighbours lend."""
    gains: Integers
    """The traits that count: an index of `GAINS`."""
    around: Integers
    """The slots of the episode and its neighbours."""
    heading_start: Integers
    """The position from which a term is of the episode's heading."""


def cell_size(lengths: Floats, statistics: Statistics) -> Floats:
    """Return the repeats at which a cell gives half its greatest response. A larger cell needs more."""
    return FATIGUE * (1 - SIZE_EFFECT) + FATIGUE * SIZE_EFFECT / statistics.mean_length * lengths


def collect(
    slots: Integers,
    stimulus: Stimulus,
    wave: Wave,
    table: EpisodeTable,
    sources: Sources,
    statistics: Statistics,
    lexicon: Lexicon,
    meaning: Meaning | None,
) -> Charges:
    """Work out the charges of the blank slot, which comes first, and one episode or more."""
    topic_end, label_end = stimulus.topic_end, stimulus.label_end
    around = sources.around(slots)
    involved = blank_and_distinct(around.ravel())
    around = around.T.copy()
    columns = table.numbering.of(involved, table.used)[around]
    repeats, first = occurrences(involved, stimulus, table, lexicon)
    # A cell tires of a repeated cue (eq. 3-20).
    responses = (repeats / (repeats + cell_size(table.length[involved], statistics))).take(columns, 1)
    first = first.take(columns[0], 1)

    shares = _SHARES.take(table.traits[around[1]] & IS_QUESTION, 1)
    responses *= shares
    own = responses[:, 0]
    own *= _EARLINESS.take(first, mode="clip")
    sensed = np.maximum.reduce(responses, 1)
    gains = table.traits[slots] & (UNINFORMATIVE | stimulus.wanted)
    if label_end > topic_end:
        labelled = sensed[topic_end:label_end] = first[topic_end:label_end] < _ABSENT
        if stimulus.speaker_end > topic_end:
            gains[np.logical_or.reduce(labelled[: stimulus.speaker_end - topic_end])] |= A_SPEAKER

    drives = [cue.drive for cue in stimulus.cues]
    topic = drives[:topic_end]
    gaps = first[1:topic_end] - first[:topic_end][:-1]
    closeness = _CLOSENESS.take(gaps + (_FARTHEST + 1), mode="clip")
    parts = np.concatenate((sensed, _source_responses(slots, wave, topic_end, sources, statistics), closeness))
    parts *= np.array([*drives, *[_SOURCE_PEAK * drive for drive in topic], *map(min, topic, topic[1:])])[:, None]
    # Across two columns or more, NumPy adds the rows one after another.
    deciding = np.add.reduce(parts[:label_end])
    scores, responds, meant = deciding + np.add.reduce(parts[label_end:]), deciding.astype(np.bool_), None
    if meaning:
        meant = _meant(meaning.nearness[around], shares) * (meaning.trust * stimulus.meaning_drive)
        scores += meant[1]
        responds |= meaning.nearness[slots] > LEAST_NEARNESS
    scores *= GAINS[gains]
    repeats = repeats.take(columns[0], 1)
    return Charges(scores, responds, repeats, first, own, parts, meant, gains, around, table.heading_start[slots])


def _meant(nearness: Floats, shares: Floats) -> Floats:
    """Return two rows: each episode's response to the question's meaning, and that with its neighbours' help."""
    responses = np.maximum(nearness.astype(np.float64), 0)
    lent = np.maximum.reduce(responses[1:] * shares[1:]) / (1 + FATIGUE)
    return np.array((responses[0], np.maximum(responses[0], lent)))


def occurrences(slots: Integers, stimulus: Stimulus, table: EpisodeTable, lexicon: Lexicon) -> tuple[Floats, Integers]:
    """Return, by cue and episode, the summed strength of the terms it reaches and the position of the first."""
    width = len(slots)
    terms, cues, strengths = zip((-1, 0, 0.0), *stimulus.links, strict=True)
    held = table.read(slots)
    links = lexicon.numbering.of(np.array(terms), len(lexicon.keys)).take(held.terms)
    hits = links.astype(np.bool_).nonzero()[0]
    links, rows = links[hits], held.rows[hits]
    cells = np.array([cue * width for cue in cues])[links] + rows
    size = len(stimulus.cues) * width
    repeats = np.bincount(cells, np.array(strengths)[links], size).astype(np.float64, copy=False)
    first = np.empty(size, np.intp)
    first.fill(_ABSENT)
    np.minimum.at(first, cells, hits - held.starts[rows])
    return repeats.reshape(-1, width), first.reshape(-1, width)


def _source_responses(slots: Integers, wave: Wave, cues: int, sources: Sources, statistics: Statistics) -> Floats:
    """Return, by cue and episode, the response of the episode's source, as one large cell, to the rare terms."""
    of_slot, width = sources.of_slot[slots].astype(np.intp), len(slots)
    # Episodes of one source share a column. Column 0 takes the sources that are of no interest.
    column_of_source = sources.numbering.of(of_slot, sources.count)
    rare = slice(wave.rare_terms)
    counts = np.array(wave.counts[rare], np.intp)
    cells = np.array([cue * width for cue in wave.cues[rare]], np.intp).repeat(counts)
    cells += column_of_source.take(sources.of_slot.take(wave.slots[: len(cells)]))
    repeats = np.bincount(cells, np.array(wave.strengths[rare]).repeat(counts), cues * width).reshape(cues, width)
    repeats = repeats.take(column_of_source[of_slot], 1)
    scale = SOURCE_FATIGUE * SOURCE_SIZE_EFFECT / statistics.mean_source_length
    return repeats / (repeats + (SOURCE_FATIGUE * (1 - SOURCE_SIZE_EFFECT) + scale * sources.length[of_slot]))
