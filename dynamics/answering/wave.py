"""The first wave: from the cues along their links to every episode that holds them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Integers
from .cues import Stimulus
from .episodes import EpisodeTable
from .lexicon import Lexicon

FEW = 1000
RARE_SHARE, COMMON_SHARE = 1 / 100, 1 / 8
"""A term in at most FEW episodes or RARE_SHARE of them is rare. One above FEW and COMMON_SHARE is common."""


class Wave(NamedTuple):
    """The live episodes that hold each stimulated term in turn, rare terms first."""

    slots: Integers
    counts: Integers
    """By term: how many of the slots belong to it."""
    cues: Integers
    strengths: Floats
    rare_terms: int
    rare_slots: int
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
    for index in (*range(stimulus.topic_end), *range(stimulus.text_end, len(stimulus.cues))):
        for term, strength in stimulus.cues[index].reaches:
            fan_out = lexicon.fan_out[term]
            overall = pooled[term] if pooled else fan_out
            if overall > followed_up_to:
                complete = False
            else:
                (rare if overall <= rare_up_to else others).append((term, fan_out, index, strength))
    terms, counts, cues, strengths = zip(*rare, *others, strict=True) if rare or others else ((), (), (), ())
    slots = lexicon.holders(terms)
    if sum(counts) < len(slots):
        slots = slots.compress(table.alive.take(slots))
    columns = np.array(counts, np.intp), np.array(cues, np.intp), np.array(strengths)
    return Wave(slots, *columns, len(rare), sum(counts[: len(rare)]), complete)
