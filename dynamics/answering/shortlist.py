"""Choosing the episodes whose charge is worked out in full. Every tie is kept or settled by place, never by slot."""

from math import sqrt

import numpy as np

from .arrays import Floats, Integers, Mask, blank_and_distinct, distinct, nth_largest
from .charge import GAINS, cell_size
from .cues import Statistics, Stimulus
from .episodes import EpisodeTable
from .meaning import Meaning
from .sources import Sources
from .traits import SAYS_LITTLE
from .wave import Wave

LEAST_SEEDS = 36
SEEDS_PER_MATCH = 3
POOL_PER_SEED = 10


def shortlist(
    stimulus: Stimulus,
    wave: Wave,
    table: EpisodeTable,
    sources: Sources,
    statistics: Statistics,
    limit: int,
    allowed: Mask | None,
    meaning: Meaning | None,
) -> Integers:
    """Return the allowed episodes that the wave charges most, called seeds, and the neighbours of the best.

    Slot -1 comes first, as a blank that no cue reaches.
    """
    count = max(LEAST_SEEDS, SEEDS_PER_MATCH * limit)
    charges = np.zeros(table.used, np.float32)
    cues = stimulus.cues
    pulses = [cues[cue].drive * sqrt(strength) for cue, strength in zip(wave.cues, wave.strengths, strict=True)]
    np.add.at(charges, wave.slots, np.array(pulses, np.float32).repeat(wave.counts))

    def best(slots: Integers) -> Integers:
        pool = _pool(slots, charges, count)
        return pool[_estimate(charges[pool], pool, stimulus, table, statistics).argsort()[: -count - 1 : -1]]

    if allowed is None:
        seeds = best(wave.slots)
        lenders = seeds[: count // SEEDS_PER_MATCH]
    else:
        passes = allowed.take(wave.slots)
        seeds = best(wave.slots.compress(passes))
        # An episode that is filtered out still lends to its neighbours.
        barred = wave.slots.compress(~passes)
        if len(seeds) < count:
            neighbours = sources.around(barred)[:, 1:]
            barred = barred.compress((allowed.take(neighbours, mode="clip") & (neighbours >= 0)).any(axis=1))
        lenders = np.concatenate((seeds[: count // SEEDS_PER_MATCH], best(barred)))
    if meaning:
        nearest = meaning.nearest(count, table.place, allowed)
        seeds, lenders = (
            np.concatenate((seeds, nearest)),
            np.concatenate((lenders, nearest[: count // SEEDS_PER_MATCH])),
        )
    neighbours = sources.around(lenders).ravel()
    return blank_and_distinct(seeds, neighbours if allowed is None else neighbours[allowed[neighbours]])


def _pool(slots: Integers, charges: Floats, count: int) -> Integers:
    """Return the most charged of the slots, each once: several times `count` of them, if there are so many."""
    size = POOL_PER_SEED * count
    if len(slots) > size:
        charged = charges.take(slots)
        least = nth_largest(charged, size)
        # Thousands may tie at the least charge. They are let in only if there are few above it.
        if len(pool := distinct(slots[charged > least])) >= 2 * count:
            return pool
        if len(pool := distinct(slots.compress(charged >= least))) >= count:
            return pool
    return distinct(slots)


def _estimate(
    charges: Floats, slots: Integers, stimulus: Stimulus, table: EpisodeTable, statistics: Statistics
) -> Floats:
    """Improve on the wave's charges with what the episodes' traits and lengths tell."""
    traits = table.traits[slots]
    if grammar := stimulus.cues[stimulus.label_end :]:
        mean_drive = sum([cue.drive for cue in grammar]) / len(grammar)
        charges = charges + np.bitwise_count(traits & stimulus.grammar_traits) * mean_drive
    estimates = charges / (1 + cell_size(table.bulk[slots], statistics))
    return estimates * GAINS[traits & (stimulus.speaker_traits | stimulus.wanted | SAYS_LITTLE)]
