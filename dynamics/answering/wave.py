"""The first wave: from the cues along their links to every episode that holds them.

It gives each episode a rough charge, a whole number. The lowest bits of that say which of the strongest cues the
episode holds, which is enough to estimate what neighbours lend each other.
"""

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from .arrays import Integers
from .cues import FATIGUE, Statistics, Stimulus

if TYPE_CHECKING:
    from .index import EpisodeIndex

FEW = 1000
RARE_SHARE, COMMON_SHARE = 1 / 100, 1 / 8
"""A term in at most FEW episodes or RARE_SHARE of them is rare. One above FEW and COMMON_SHARE is common."""
SPARED_SHARE = 0.08
"""Terms that are not rare are left out while they give no more than this share of the question's drive together."""
CUE_BITS = 8
CUE_MASK = (1 << CUE_BITS) - 1
_UNSEEN_CHARGE = 1 << 19
"""The rough charge of a drive as great as an unseen term's. With the most cues there can be, the sum fits 31 bits."""


class Wave(NamedTuple):
    """The terms that one question is followed to in one memory: the topic's rare ones, its others, and the labels."""

    stimulus: Stimulus
    terms: tuple[int, ...]
    counts: tuple[int, ...]
    """By term: how many live episodes hold it."""
    pulses: tuple[int, ...]
    """By term: the rough charge that it gives each of them."""
    cues: tuple[int, ...]
    strengths: tuple[float, ...]
    rare_terms: int
    topic_terms: int
    lendable: list[int]
    """The rough charge of the cue that each bit stands for."""
    complete: bool
    """Whether no term was left out."""


def rough_scale(statistics: Statistics) -> float:
    """Return the rough charge of a unit of drive."""
    return _UNSEEN_CHARGE / statistics.unseen


def spread(stimulus: Stimulus, index: "EpisodeIndex", statistics: Statistics, common_too: bool = False) -> Wave:
    """Choose the terms to follow. Common and weak ones are left out, unless there are no others."""
    episodes, cues, topic_end, label_end = statistics.episodes, stimulus.cues, stimulus.topic_end, stimulus.label_end
    rare_up_to = max(FEW, RARE_SHARE * episodes)
    followed_up_to = episodes if common_too else max(FEW, COMMON_SHARE * episodes)
    lending = range(topic_end)
    if topic_end > CUE_BITS:
        lending = sorted(lending, key=lambda cue: cues[cue].drive)[-CUE_BITS:]
    rare: list[tuple[int, int, int, int, float]] = []
    others: list[tuple[int, int, int, int, float]] = []
    lendable: list[int] = []
    fan_out, scale = index.lexicon.fan_out, (1 + FATIGUE) * rough_scale(statistics) / (1 << CUE_BITS)
    spare = 0 if common_too else SPARED_SHARE * stimulus.ideal * rough_scale(statistics)
    complete, last, labels = True, -1, 0
    for term, cue, strength, overall in stimulus.links:
        if cue >= label_end:
            break
        pulse = ceil(scale * cues[cue].drive * strength / (strength + FATIGUE)) << CUE_BITS
        if overall > rare_up_to and (overall > followed_up_to or pulse <= spare):
            complete, spare = False, spare - pulse
            continue
        if cue != last:  # A cue's first link is its strongest, or near that.
            last = cue
            labels += cue >= topic_end
            if cue in lending:
                lendable.append(pulse)
                pulse += 1 << len(lendable) - 1
        group = rare if overall <= rare_up_to and cue < topic_end else others
        group.append((term, fan_out[term], pulse, cue, strength))
    terms, counts, pulses, of_cue, strengths = zip(*rare, *others, strict=True) if rare or others else [()] * 5
    if not complete and not any(counts):
        return spread(stimulus, index, statistics, common_too=True)
    lendable += [0] * (CUE_BITS - len(lendable))
    return Wave(stimulus, terms, counts, pulses, of_cue, strengths, len(rare), len(terms) - labels, lendable, complete)


def live_holders(index: "EpisodeIndex", terms: Sequence[int], count: int) -> Integers:
    """Return the live episodes that hold each term in turn, given how many those are."""
    slots = index.lexicon.holders(terms)
    return slots.compress(index.table.alive.take(slots)) if count < len(slots) else slots
