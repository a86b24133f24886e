"""Choosing the episodes whose charge is worked out in full.

Rough charges choose a pool of some hundreds, and estimates of their scores choose the shortlist from those. Every tie
is kept or settled by place, never by slot, so that the choice does not depend on a process's history.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .arrays import Floats, Integers, Mask, distinct, joined
from .charge import GAINS, NEIGHBOUR_SHARES, SIZE_EFFECT
from .cues import FATIGUE, Statistics, Stimulus
from .meaning import Meaning
from .source_charge import SourceCharges
from .traits import IS_QUESTION, UNINFORMATIVE
from .wave import CUE_BITS, CUE_MASK, Wave, live_holders

if TYPE_CHECKING:
    from .index import EpisodeIndex

LEAST_MATCHES = 12
"""A lower limit makes no list shorter. The sizes below are for each match that is asked for."""
POOLED = 24
LEAST_LENDERS, LENDERS_PER_CUE = 4, 0.4
"""These and the pooled are counted once for each term that they hold."""
POOLED_SHARE = 1 / 50
"""Of a very large wave, this share is pooled. Estimating it costs little beside following the wave."""
LEAST_SHORTLISTED = 1.5
NEAREST = 3
MOST_EXTRA = 80
"""How many more than the least may be shortlisted for having estimates as good."""
MARGIN, GRAMMAR_MARGIN = 0.93, 0.25
"""An estimate may fall to this share of the last match's, less that share of the function words' drive."""
GRAMMAR_SHARE = 0.8
"""Function words are known by hashed bits, so some that seem to be held are not."""
WEIGHTY_GRAMMAR = 0.25
"""Function words count in choosing the pool if they have this share of a question's drive."""

_SUBSETS = (np.arange(1 << CUE_BITS) >> np.arange(CUE_BITS)[:, None] & 1).astype(np.float64)
_LENT_BY_PREVIOUS = np.array([NEIGHBOUR_SHARES[0], 1])


class _Grammar(NamedTuple):
    """The rough charge of a question's function words."""

    each: int
    total: float
    weighty: bool
    """Whether they count in choosing the pool."""


class _Pool(NamedTuple):
    """One question's candidates, a column each."""

    slots: Integers
    previous: Integers
    rough: Integers
    """The rough charges of the candidate and its neighbours."""
    sourced: Integers
    """The rough charge from its source."""


def shortlists(
    waves: Sequence[Wave],
    meanings: Sequence[Meaning | None],
    sourced: SourceCharges,
    index: "EpisodeIndex",
    statistics: Statistics,
    limit: int,
    allowed: Mask | None,
) -> list[Integers]:
    """Return, for each question, the allowed episodes that may be among its best matches."""
    limit = max(limit, LEAST_MATCHES)
    grammars = [_grammar(wave.stimulus, wave.scale) for wave in waves]
    pools = [
        _pool(wave, grammar, sourced.sources[start:end], sourced.charges[start:end], index, limit, allowed)
        for wave, grammar, (start, end) in zip(waves, grammars, pairwise(sourced.bounds), strict=True)
    ]
    if not any(meanings) and max([len(pool.slots) for pool in pools]) <= LEAST_SHORTLISTED * limit:
        return [pool.slots for pool in pools]
    estimates = _estimate(waves, grammars, pools, index, statistics)
    chosen: list[Integers] = []
    end = 0
    for (slots, _, _, _), grammar, meaning in zip(pools, grammars, meanings, strict=True):
        # The estimates know nothing of meaning, so they choose more with it.
        best = _best(slots, estimates[end : (end := end + len(slots))], grammar, 2 * limit if meaning else limit)
        if meaning:
            nearest = meaning.nearest(NEAREST * limit, index.table.place, allowed)
            best = distinct(best, nearest, _neighbours(nearest[:limit], index, allowed))
        chosen.append(best)
    return chosen


def _grammar(stimulus: Stimulus, scale: float) -> _Grammar:
    drives = [cue.drive for cue in stimulus.cues[stimulus.label_end :]]
    total = sum(drives)
    each = int(GRAMMAR_SHARE * scale * total / (len(drives) or 1))
    return _Grammar(each, scale * total, total > WEIGHTY_GRAMMAR * stimulus.ideal)


def _pool(
    wave: Wave,
    grammar: _Grammar,
    sources: Integers,
    source_charges: Floats,
    index: "EpisodeIndex",
    limit: int,
    allowed: Mask | None,
) -> _Pool:
    """Return the episodes that a wave and their sources charge most, and the neighbours of the best.

    The work here is on long arrays and on tables as large as the memory, so it is done for one question at a time.
    """
    stimulus, counts, table, of_slot = wave.stimulus, wave.counts, index.table, index.sources.of_slot
    slots = live_holders(index, wave.terms, sum(counts))
    by_slot, by_source = table.scratch.zeros(table.used), index.sources.scratch.zeros(index.sources.count + 1)
    try:
        np.add.at(by_slot, slots, np.array(wave.pulses, np.int32).repeat(counts))
        np.add.at(by_source, sources, (source_charges * wave.scale).astype(np.int32))
        charges = by_slot.take(slots)
        charges += by_source.take(of_slot.take(slots))
        if grammar.weighty:
            charges += np.bitwise_count(table.traits[slots] & stimulus.grammar_traits) * np.int32(grammar.each)
        if stimulus.speaker_traits:
            _favour_speakers(wave, slots, charges, table.traits)
        pool = _candidates(wave, slots, charges, index, limit, allowed)
        around = index.sources.around(pool).T
        return _Pool(pool, around[1], by_slot.take(around), by_source.take(of_slot.take(pool)))
    finally:
        by_slot[slots] = 0
        by_source[sources] = 0


def _favour_speakers(wave: Wave, slots: Integers, charges: Integers, traits: Integers) -> None:
    """Raise by half the charges of the episodes whose speaker the question names."""
    if wave.speaker_terms - wave.topic_terms == wave.stimulus.speaker_end - wave.stimulus.topic_end:
        spoken = charges[sum(wave.counts[: wave.topic_terms]) : sum(wave.counts[: wave.speaker_terms])]
        spoken += spoken >> 1
    else:  # A speaker is too common to have been followed.
        charges += (charges >> 1) * (traits[slots] & wave.stimulus.speaker_traits).astype(np.bool_)


def _candidates(
    wave: Wave, slots: Integers, charges: Integers, index: "EpisodeIndex", limit: int, allowed: Mask | None
) -> Integers:
    """Return the most charged of a wave's allowed slots, and the allowed neighbours of the best that hold the topic."""
    pooled = max(POOLED * limit, len(wave.terms) * limit, int(POOLED_SHARE * len(slots)))
    lending = int((LEAST_LENDERS + LENDERS_PER_CUE * wave.stimulus.topic_end) * limit)
    of_topic, bulk = sum(wave.counts[: wave.topic_terms]), index.table.bulk
    if allowed is None:
        best = _most_charged(slots, charges, pooled, bulk)
    else:
        best = allowed.take(slots).nonzero()[0]
        best = best.take(_most_charged(slots.take(best), charges.take(best), pooled, bulk))
    pool, topical = slots.take(best), best[: best.searchsorted(of_topic)]
    lenders = pool.take(_most_charged(pool[: len(topical)], charges.take(topical), lending, bulk))
    if allowed is not None:
        # An episode that is filtered out still lends to its neighbours.
        barred = (~allowed.take(slots[:of_topic])).nonzero()[0]
        if len(best) < pooled:
            barred = barred.compress(_beside_allowed(slots.take(barred), index, allowed))
        outside = slots.take(barred)
        lenders = np.concatenate((lenders, outside.take(_most_charged(outside, charges.take(barred), lending, bulk))))
    return distinct(pool, _neighbours(lenders, index, allowed))


def _beside_allowed(slots: Integers, index: "EpisodeIndex", allowed: Mask) -> Mask:
    """Mark the slots that have an allowed neighbour, starting from whichever of the two are fewer."""
    if len(slots) <= np.count_nonzero(allowed):
        around = index.sources.around(slots)
        return np.logical_or.reduce(allowed.take(around, mode="clip") & (around >= 0), 1)
    beside = np.zeros(len(allowed) + 1, np.bool_)
    beside[index.sources.around((allowed & index.table.alive[: len(allowed)]).nonzero()[0])] = True
    return beside.take(slots)


def _most_charged(slots: Integers, charges: Integers, count: int, bulk: Floats) -> Integers:
    """Return, in order, the indices of at least so many of the most charged. Of many that tie, the shortest stay."""
    if len(slots) <= count:
        return np.arange(len(slots))
    # With many ties, NumPy sorts in a third of the time that it takes to partition.
    ordered = charges.copy()
    ordered.sort()
    best = (charges >= ordered[-count]).nonzero()[0]
    if len(best) > 2 * count:
        bulks = bulk[slots.take(best)]
        bulks[charges.take(best) > ordered[-count]] = -np.inf
        best = best.compress(bulks <= np.partition(bulks, 2 * count)[2 * count])
    return best


def _neighbours(slots: Integers, index: "EpisodeIndex", allowed: Mask | None) -> Integers:
    around = index.sources.around(slots).ravel()
    return around if allowed is None else around[allowed[around]]


def _estimate(
    waves: Sequence[Wave],
    grammars: Sequence[_Grammar],
    pools: Sequence[_Pool],
    index: "EpisodeIndex",
    statistics: Statistics,
) -> Floats:
    """Estimate the scores of all questions' candidates, end to end, from their rough charges, traits and lengths."""
    table = index.table
    slots, previous, rough, sourced = map(joined, zip(*pools, strict=True))
    by_question = [
        (at << CUE_BITS, grammar.each, each.grammar_traits, each.speaker_traits | each.wanted | UNINFORMATIVE)
        for at, (grammar, each) in enumerate(zip(grammars, [wave.stimulus for wave in waves], strict=True))
    ]
    by_candidate = np.array(by_question).T.repeat([len(pool.slots) for pool in pools], 1)
    traits, before = table.traits[slots], table.traits[previous]
    is_reply = before & IS_QUESTION
    # A reply takes on the function words of its question.
    before *= is_reply
    before |= traits
    own = np.bitwise_count(before & by_candidate[2]).astype(np.int64)
    own *= by_candidate[1]
    own += rough[0]
    # A longer episode responds less, as in `cell_size`.
    estimates = table.bulk[slots]
    estimates *= FATIGUE * SIZE_EFFECT / statistics.mean_length / (1 + FATIGUE)
    estimates += (1 + FATIGUE * (1 - SIZE_EFFECT)) / (1 + FATIGUE)
    np.divide(own, estimates, out=estimates)
    estimates += sourced
    estimates += _lent(waves, rough & CUE_MASK, is_reply, by_candidate[0])
    estimates *= GAINS.take(traits & by_candidate[3])
    return estimates


def _lent(waves: Sequence[Wave], held: Integers, is_reply: Integers, offsets: Integers) -> Floats:
    """Estimate what neighbours lend, from the sets of cues that each candidate and its neighbours hold.

    `offsets` has the start of each candidate's question in a table of the charges of all such sets.
    """
    own_or_previous = held[0] | held[1]
    only_previous = own_or_previous ^ held[0]
    only_others = (held[2] | held[3] | held[4]) & ~own_or_previous
    # Whole numbers add up exactly in any order, so this product does not depend on the batch.
    charge_of_set = np.array([wave.lendable for wave in waves], np.float64).dot(_SUBSETS)
    lent = charge_of_set.take(offsets + only_previous) * _LENT_BY_PREVIOUS.take(is_reply)
    return lent + charge_of_set.take(offsets + only_others) * NEIGHBOUR_SHARES[1]


def _best(slots: Integers, estimates: Floats, grammar: _Grammar, limit: int) -> Integers:
    """Return the slots whose estimates come near the best few."""
    least = int(LEAST_SHORTLISTED * limit)
    if len(slots) <= least:
        return slots
    ordered = estimates.copy()
    ordered.sort()
    near = min(MARGIN * ordered.item(-limit) - GRAMMAR_MARGIN * grammar.total, ordered.item(-least))
    cut = max(near, ordered.item(max(len(slots) - least - MOST_EXTRA, 0)))
    return slots[estimates >= cut]
