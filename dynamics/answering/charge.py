"""The charge that an episode's LTM cell collects from a question (dissertation 4.3), in closed form.

Every step works on one episode at a time and adds in a fixed order, so that a score does not depend, even in its
last bit, on which other episodes or questions are scored with it.
"""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .arrays import Floats, Integers, Mask
from .cues import FATIGUE, MASK_BITS, MOST_CUES, Statistics, Stimulus
from .meaning import LEAST_NEARNESS, Meaning
from .source_charge import SourceCharges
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
_BEFORE = ~np.tri(3 * MOST_CUES + 1, dtype=np.bool_)
"""Whether a row's cue comes before a column's. A question has three groups of cues."""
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
    responds: Mask | None
    """Whether the topic, a label or meaning reached the episode. Without meaning, all that are shortlisted do."""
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
    cues, topic = max([len(each.cues) for each in stimuli]), max([each.topic_end for each in stimuli])
    by_column, drives = _per_column(stimuli, sizes, cues, topic)

    around = index.sources.around(slots)
    repeats, first = occurrences(stimuli, around, sizes, cues, index)
    around = around.T.astype(np.intp, order="C")
    # A cell tires of a repeated cue (eq. 3-20).
    responses = repeats + cell_size(table.length[around], statistics)
    np.divide(repeats, responses, out=responses)
    repeats, first, traits = repeats[:, 0].copy(), first[:, 0].copy(), table.traits[around[:2]]
    shares = _SHARES.take(traits[1] & IS_QUESTION, 1)
    responses *= shares
    own = responses[:, 0].copy()
    own *= _EARLINESS.take(first, mode="clip")
    responses[:, 0] = own
    sensed, holds, gains = np.maximum.reduce(responses, 1), first < _ABSENT, traits[0] & by_column[1]
    if (labels_end := max([each.label_end for each in stimuli if each.label_end > each.topic_end], default=0)) > 0:
        # A label counts in full or not at all, and is not lent.
        of_topic, before_dates, before_grammar = _BEFORE[:labels_end].take(by_column[3:], 1).swapaxes(0, 1)
        np.putmask(sensed[:labels_end], before_grammar > of_topic, holds[:labels_end])
        gains[np.logical_or.reduce(holds[:labels_end] & (before_dates > of_topic))] |= A_SPEAKER

    closeness = _CLOSENESS.take(first[1:topic] - first[:topic][:-1] + (_FARTHEST + 1), mode="clip")
    parts = np.concatenate((sensed, closeness, source_charges.of(by_column[0], index.sources.of_slot[slots], topic)))
    parts[: len(drives)] *= drives
    # Across two columns or more, NumPy adds the rows one after another. The blank sees to that.
    scores, responds, meant = np.add.reduce(parts), None, None
    if any(meanings):
        nearness, meant = _meant(stimuli, meanings, sizes, around, shares)
        scores += meant[1]
        responds = np.logical_and(sensed, _BEFORE[:cues].take(by_column[5], 1)).any(0) | (nearness > LEAST_NEARNESS)
    scores *= GAINS.take(gains)
    held = cue_sets(holds[:topic]) & by_column[2]
    split = parts[:cues], parts[len(drives) :], parts[cues : len(drives)]
    return Charges(
        by_column[0],
        scores,
        responds,
        repeats,
        first,
        own,
        *split,
        held,
        meant,
        gains,
        around,
        table.heading_start[slots],
    )


def _per_column(stimuli: Sequence[Stimulus], sizes: list[int], cues: int, topic: int) -> tuple[Integers, Floats]:
    """Repeat what is known of each question for each of its columns.

    The first array has its index, the traits that count, the set of its topic cues, and where its kinds of cues end.
    The second has the drive of each cue, and then of each pair of successive topic cues.
    """
    wholes: list[int] = []
    drives: list[float] = []
    for at, each in enumerate(stimuli):
        end, own = each.topic_end, [cue.drive for cue in each.cues]
        wholes += at, each.wanted | UNINFORMATIVE, (1 << min(end, MASK_BITS)) - 1, end, each.speaker_end, each.label_end
        drives += own
        drives += [0.0] * (cues - len(own))
        drives += map(min, own, own[1:end])
        drives += [0.0] * (topic - max(end, 1))
    count = len(stimuli)
    return np.array(wholes).reshape(count, -1).T.repeat(sizes, 1), np.array(drives).reshape(count, -1).T.repeat(
        sizes, 1
    )


def cue_sets(marks: Mask) -> Integers:
    """Return, for each column, the set of the cues whose rows are marked."""
    return _BITS[: len(marks)].dot(marks[:MASK_BITS].astype(np.int64))


def occurrences(
    stimuli: Sequence[Stimulus], slots: Integers, sizes: Sequence[int], cues: int, index: "EpisodeIndex"
) -> tuple[Floats, Integers]:
    """Return the summed strength of the terms that each cue reaches in each episode, and the position of the first.

    Each question has so many rows of `slots`, in turn. The results are by cue and then by column and row of those.
    """
    terms, of_cue, strengths, _ = zip(_NO_LINK, *chain.from_iterable([each.links for each in stimuli]), strict=True)
    held, (rows, columns) = index.table.read(slots.ravel()), slots.shape
    links, numbers = np.empty(len(held.terms), np.int32), np.arange(len(terms), dtype=np.int32)
    terms, link_of_term = np.array(terms), index.lexicon.scratch.zeros(len(index.lexicon.keys))
    row, start, low = 0, 0, 1
    for stimulus, size in zip(stimuli, sizes, strict=True):
        row, high = row + size, low + len(stimulus.links)
        linked, end = terms[low:high], held.starts.item(row * columns) if row < rows else len(links)
        try:
            link_of_term[linked] = numbers[low:high]
            link_of_term.take(held.terms[start:end], out=links[start:end], mode="clip")
        finally:
            link_of_term[linked] = 0
        start, low = end, high

    hits = links.astype(np.bool_).nonzero()[0]
    links, episodes = links.take(hits).astype(np.intp), held.rows.take(hits)
    cells = (np.array(of_cue) * slots.size).take(links)
    cells += np.arange(slots.size).reshape(columns, rows).T.take(episodes)
    repeats = np.bincount(cells, np.array(strengths).take(links), cues * slots.size).astype(np.float64, copy=False)
    first = np.empty(len(repeats), np.intp)
    first.fill(_ABSENT)
    hits -= held.starts.take(episodes)
    np.minimum.at(first, cells, hits)
    return repeats.reshape(cues, columns, rows), first.reshape(cues, columns, rows)


def _meant(
    stimuli: Sequence[Stimulus], meanings: Sequence[Meaning | None], sizes: list[int], around: Integers, shares: Floats
) -> tuple[Floats, Floats]:
    """Return each episode's nearness to its question, and `Charges.meant`."""
    nearness, drives, end = np.zeros(around.shape), np.zeros(around.shape[1]), 0
    for stimulus, meaning, size in zip(stimuli, meanings, sizes, strict=True):
        columns = slice(end, end := end + size)
        if meaning:
            nearness[:, columns] = meaning.nearness[around[:, columns]]
            drives[columns] = meaning.trust * stimulus.meaning_drive
    responses = np.maximum(nearness, 0)
    lent = np.maximum.reduce(responses[1:] * shares[1:]) / (1 + FATIGUE)
    return nearness[0], np.array((responses[0], np.maximum(responses[0], lent))) * drives
