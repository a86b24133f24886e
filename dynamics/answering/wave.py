"""The first wave: from the cues along their links to every episode that holds them."""

from typing import NamedTuple

import numpy as np

from .arrays import Floats, Integers
from .cues import Stimulus, is_common
from .episodes import EpisodeTable
from .lexicon import Lexicon


class Wave(NamedTuple):
    """The live episodes that hold each stimulated term in turn, and what is known of each term."""

    slots: Integers
    counts: Integers
    """How many of the slots belong to each term."""
    cues: Integers
    strengths: Floats
    complete: bool
    """Whether no term was left out for being common."""


def spread(stimulus: Stimulus, lexicon: Lexicon, table: EpisodeTable, episodes: int, common_too: bool) -> Wave:
    """Follow the topic and the labels to their episodes."""
    reached = [
        (term, index, strength)
        for index, cue in enumerate(stimulus.cues)
        if not stimulus.topic_end <= index < stimulus.text_end
        for term, strength in cue.reaches
    ]
    followed = [link for link in reached if common_too or not is_common(lexicon.fan_out[link[0]], episodes)]
    terms = [link[0] for link in followed]
    slots, counts = lexicon.holders(terms)
    live_counts = [lexicon.fan_out[term] for term in terms]
    if sum(live_counts) < len(slots):
        slots, counts = slots[table.alive.take(slots)], np.array(live_counts)
    cues = np.array([link[1] for link in followed], np.intp)
    return Wave(slots, counts, cues, np.array([link[2] for link in followed]), len(followed) == len(reached))
