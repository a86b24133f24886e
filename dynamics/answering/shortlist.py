"""Choosing the episodes whose charge is worked out in full. Every tie is kept or settled by place, never by slot."""

import numpy as np

from .arrays import Floats, Integers, Mask, at_least_nth, distinct
from .charge import SPEAKER_GAIN, WANTED_GAIN, response
from .cues import Statistics, Stimulus
from .episodes import EpisodeTable
from .sources import Sources
from .terms import Kind
from .traits import traits_of
from .wave import Wave

LEAST_SEEDS = 32
SEEDS_PER_MATCH = 3
POOL_PER_SEED = 12
LENDING_SHARE = 3
"""One seed in this many brings its neighbours."""


def shortlist(
    stimulus: Stimulus,
    wave: Wave,
    table: EpisodeTable,
    sources: Sources,
    statistics: Statistics,
    limit: int,
    allowed: Mask | None,
) -> Integers:
    """Return the allowed episodes that the wave charges most, and the neighbours of the best of them.

    If that is fewer than `limit`, it is every allowed episode that the wave reaches, by itself or by a neighbour.
    """
    count = max(LEAST_SEEDS, SEEDS_PER_MATCH * limit)
    drives = np.array([cue.drive for cue in stimulus.cues])
    charges = np.zeros(table.used, np.float32)
    pulses = (drives[wave.cues] * np.sqrt(wave.strengths)).astype(np.float32)
    np.add.at(charges, wave.slots, pulses.repeat(wave.counts))

    def best(slots: Integers, count: int) -> Integers:
        pool = distinct(slots[at_least_nth(charges.take(slots), POOL_PER_SEED * count)])
        if len(pool) < count and len(slots) > POOL_PER_SEED * count:
            pool = distinct(slots)
        estimates = _estimate(charges[pool], pool, stimulus, table, statistics)
        top = at_least_nth(estimates, count)
        pool = pool[top]
        return pool[np.lexsort((table.place[pool], estimates[top]))[: -count - 1 : -1]]

    if allowed is None:
        seeds = best(wave.slots, count)
        lenders = seeds[: count // LENDING_SHARE]
    else:
        passes = allowed.take(wave.slots)
        seeds = best(wave.slots[passes], count)
        barred = wave.slots[~passes]
        neighbours = sources.around(barred)[1:]
        beside_allowed = (allowed.take(neighbours, mode="clip") & (neighbours >= 0)).any(axis=0)
        lenders = np.concatenate((seeds[: count // LENDING_SHARE], best(barred[beside_allowed], count)))
    slots = distinct(np.concatenate((seeds, sources.around(lenders).ravel())))
    slots = slots[slots >= 0]
    return slots if allowed is None else slots[allowed[slots]]


def _estimate(
    charges: Floats, slots: Integers, stimulus: Stimulus, table: EpisodeTable, statistics: Statistics
) -> Floats:
    """Improve on the wave's charges with what the episodes' traits and lengths tell."""
    traits = table.traits[slots]
    if grammar := stimulus.cues[stimulus.topic_end : stimulus.text_end]:
        bits = sum({traits_of(cue.term[0], Kind.FUNCTION) for cue in grammar})
        charges = charges + np.bitwise_count(traits & bits) * (sum([cue.drive for cue in grammar]) / len(grammar))
    estimates = charges * response(1.0, table.length[slots], statistics)
    labels = stimulus.cues[stimulus.text_end :]
    if speakers := sum({traits_of(key, kind) for (key, kind, _), _, _ in labels}):
        estimates *= np.where(traits & speakers, SPEAKER_GAIN, 1.0)
    if stimulus.wanted:
        estimates *= np.where(traits & stimulus.wanted, WANTED_GAIN, 1.0)
    return estimates
