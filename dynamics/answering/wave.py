"""The first wave: from the cues along their links to every episode that holds them."""

from collections.abc import Mapping
from typing import NamedTuple

from .arrays import Integers
from .cues import Stimulus
from .episodes import EpisodeTable
from .lexicon import Lexicon

FEW = 1000
RARE_SHARE, COMMON_SHARE = 1 / 100, 1 / 8
"""A term in at most FEW episodes or RARE_SHARE of them is rare. One above FEW and COMMON_SHARE is common."""


class Wave(NamedTuple):
    """The live episodes that hold each stimulated term in turn, rare terms first."""

    slots: Integers
    counts: tuple[int, ...]
    """By term: how many of the slots belong to it."""
    cues: tuple[int, ...]
    strengths: tuple[float, ...]
    rare_terms: int
    """How many are rare terms of the topic."""
    complete: bool
    """Whether no term was left out for being common."""


def spread(
    stimulus: Stimulus,
    lexicon: Lexicon,
    table: EpisodeTable,
    episodes: int,
    pooled: Mapping[int, int],
    common_too: bool,
) -> Wave:
    """Follow the topic and the labels to their episodes. Among several memories, `pooled` fan-outs say what is rare."""
    rare_up_to = max(FEW, RARE_SHARE * episodes)
    followed_up_to = episodes if common_too else max(FEW, COMMON_SHARE * episodes)
    rare: list[tuple[int, int, int, float]] = []
    others: list[tuple[int, int, int, float]] = []
    complete = True
    fan_out, topic_end, label_end = lexicon.fan_out, stimulus.topic_end, stimulus.label_end
    for term, cue, strength in stimulus.links:
        if cue >= label_end:
            break
        overall = (pooled or fan_out)[term]
        if overall > followed_up_to:
            complete = False
        else:
            (rare if overall <= rare_up_to and cue < topic_end else others).append((term, fan_out[term], cue, strength))
    terms, counts, cues, strengths = zip(*rare, *others, strict=True) if rare or others else ((), (), (), ())
    slots = lexicon.holders(terms)
    if sum(counts) < len(slots):
        slots = slots.compress(table.alive.take(slots))
    return Wave(slots, counts, cues, strengths, len(rare), complete)
