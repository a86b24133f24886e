"""The charge that an episode's LTM cell collects from a question (dissertation 4.3), in closed form.

Every step works on one episode at a time and adds in a fixed order, so that a score does not depend, even in its
last bit, on which other episodes or questions are scored with it.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .arrays import Floats, Integers, Mask
from .cues import FATIGUE, MASK_BITS, Statistics, Stimulus
from .meaning import LEAST_NEARNESS, Meaning
from .source_charge import SOURCE_SHARE, SourceCharges  # noqa: F401
from .traits import HAS_NUMBER, HAS_TIME, IS_QUESTION, SAYS_LITTLE, SPEAKER_BITS, UNINFORMATIVE

if TYPE_CHECKING:
    from .index import EpisodeIndex

SIZE_EFFECT = 0.3
EARLY_GAIN = 0.02
NEIGHBOUR_SHARES = (0.5, 0.3, 0.3, 0.2)
"""What is lent by the previous episode, the second previous, the next and the second next."""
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
_ABSENT = 1 << 30
_BITS = 1 << np.arange(MASK_BITS)
_NO_LINK = (-1, 0, 0.0, 0)
_BLANK = np.array([-1])
_FARTHEST = 10
# The efficiency of a synapse across each gap (eq. 3-7), halved against the order asked; nothing past either end.
_EFFICIENCY = [(1 + (gap - 1) / 15) ** -4 for gap in range(1, _FARTHEST + 1)]
_CLOSENESS = ORDER_SHARE * np.array([0, *(value / 2 for value in reversed(_EFFICIENCY)), 0, *_EFFICIENCY, 0])


class Charges(NamedTuple):
    """The parts of some scores. Each array has a column for each question and episode, and is not the index's own.

    A question with fewer cues than another has rows of 0 after its own.
    """

    questions: Integers
    """The index of the column's question."""
    scores: Floats
    responds: Mask
    """Whether the topic or a label reached the episode, which makes it a match."""
    repeats: Floats
    """By cue: how often the episode holds it, with words spelled alike counting as fractions."""
    first: Integers
    """By cue: where the episode first holds it."""
    own: Floats
    """By cue of the text: the episode's own response."""
    sensed: Floats
    """By cue: the charge from the greater of its own response and what its neighbours lend."""
    sourced: Floats
    """By topic cue: the charge from its source."""
    ordered: Floats
    """By pair of successive topic cues: the charge for their closeness."""
    held: Integers
    """The set of topic cues that it holds."""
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
    stimuli: Sequence[Stimulus],
    meanings: Sequence[Meaning | None],
    shortlists: Sequence[Integers],
    source_charges: SourceCharges,
    index: "EpisodeIndex",
    statistics: Statistics,
) -> Charges:
    """Work out the charges of each question's episodes, end to end. The last column is a blank that nothing reaches."""
    table, slots = index.table, np.concatenate((*shortlists, _BLANK))
    sizes = list(map(len, shortlists))
    sizes[-1] += 1
    by_question = [
        (at, each.wanted | UNINFORMATIVE, each.topic_end, each.speaker_end, each.label_end)
        for at, each in enumerate(stimuli)
    ]
    by_column = np.array(by_question).T.repeat(sizes, 1)
    cues, topic = max([len(each.cues) for each in stimuli]), max([each.topic_end for each in stimuli])
    of_topic, before_dates, before_grammar = np.arange(cues)[:, None] < by_column[2:, None]
    padded = [[cue.drive for cue in each.cues] + [0.0] * (cues - len(each.cues)) for each in stimuli]
    drives = np.array(padded).T.repeat(sizes, 1)

    around = index.sources.around(slots)
    repeats, first = occurrences(stimuli, around, sizes, cues, index)
    around = around.T.astype(np.intp, order="C")
    # A cell tires of a repeated cue (eq. 3-20).
    responses = repeats + cell_size(table.length[around], statistics)
    np.divide(repeats, responses, out=responses)
    repeats, first = repeats[:, 0].copy(), first[:, 0].copy()
    shares = _SHARES.take(table.traits[around[1]] & IS_QUESTION, 1)
    responses *= shares
    responses[:, 0] = own = responses[:, 0] * _EARLINESS.take(first, mode="clip")
    holds = first < _ABSENT
    sensed = np.maximum.reduce(responses, 1)
    gains = table.traits[slots] & by_column[1]
    if any(each.label_end > each.topic_end for each in stimuli):
        np.copyto(sensed, holds, where=before_grammar > of_topic)
        gains[np.logical_or.reduce(holds & (before_dates > of_topic))] |= A_SPEAKER
    responds = np.logical_or.reduce(np.logical_and(sensed, before_grammar))
    sensed *= drives

    sourced = source_charges.of(by_column[0], index.sources.of_slot.take(slots), topic)
    drives = drives[:topic] * of_topic[:topic]
    ordered = _CLOSENESS.take(first[1:topic] - first[:topic][:-1] + (_FARTHEST + 1), mode="clip")
    ordered *= np.minimum(drives[1:], drives[:-1])
    # Across two columns or more, NumPy adds the rows one after another. The blank sees to that.
    scores = np.add.reduce(np.concatenate((sensed, sourced, ordered)))
    meant = np.zeros((2, len(slots))) if any(meanings) else None
    if meant is not None:
        for stimulus, meaning, span in zip(stimuli, meanings, pairwise(accumulate(sizes, initial=0)), strict=True):
            if meaning:
                columns = slice(*span)
                nearness = meaning.nearness[around[:, columns]]
                meant[:, columns] = _meant(nearness, shares[:, columns]) * (meaning.trust * stimulus.meaning_drive)
                responds[columns] |= nearness[0] > LEAST_NEARNESS
        scores += meant[1]
    scores *= GAINS.take(gains)
    parts = own, sensed, sourced, ordered, cue_sets(holds & of_topic), meant, gains
    return Charges(by_column[0], scores, responds, repeats, first, *parts, around, table.heading_start[slots])


def cue_sets(marks: Mask) -> Integers:
    """Return, for each column, the set of the cues whose rows are marked."""
    return _BITS[: len(marks)] @ marks[:MASK_BITS]


def occurrences(
    stimuli: Sequence[Stimulus], slots: Integers, sizes: Sequence[int], cues: int, index: "EpisodeIndex"
) -> tuple[Floats, Integers]:
    """Return the summed strength of the terms that each cue reaches in each episode, and the position of the first.

    Each question has so many rows of `slots`, in turn. The results are by cue and then by column and row of those.
    """
    terms, of_cue, strengths, _ = zip(_NO_LINK, *[link for each in stimuli for link in each.links], strict=True)
    held, (rows, columns) = index.table.read(slots.ravel()), slots.shape
    starts = np.append(held.starts[::columns], len(held.terms)).take([*accumulate(sizes, initial=0)]).tolist()
    links, numbers = np.empty(len(held.terms), np.int32), np.arange(len(terms), dtype=np.int32)
    terms, link_of_term, low = np.array(terms), index.lexicon.numbering.zeros(len(index.lexicon.keys)), 1
    for stimulus, (start, end) in zip(stimuli, pairwise(starts), strict=True):
        high = low + len(stimulus.links)
        linked = terms[low:high]
        try:
            link_of_term[linked] = numbers[low:high]
            link_of_term.take(held.terms[start:end], out=links[start:end], mode="clip")
        finally:
            link_of_term[linked] = 0
        low = high

    hits = links.astype(np.bool_).nonzero()[0]
    links, episodes = links.take(hits).astype(np.intp), held.rows.take(hits)
    cells = np.arange(slots.size).reshape(columns, rows).T.ravel().take(episodes)
    cells += (np.array(of_cue) * slots.size).take(links)
    repeats = np.bincount(cells, np.array(strengths).take(links), cues * slots.size).astype(np.float64, copy=False)
    first = np.full(len(repeats), _ABSENT)
    np.minimum.at(first, cells, hits - held.starts.take(episodes))
    return repeats.reshape(cues, columns, rows), first.reshape(cues, columns, rows)


def _meant(nearness: Floats, shares: Floats) -> Floats:
    """Return two rows: each episode's response to the question's meaning, and that with its neighbours' help."""
    responses = np.maximum(nearness.astype(np.float64), 0)
    lent = np.maximum.reduce(responses[1:] * shares[1:]) / (1 + FATIGUE)
    return np.array((responses[0], np.maximum(responses[0], lent)))
