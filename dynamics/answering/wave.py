"""The first wave: from the cues along their links to every episode that holds them.

It gives each episode a rough charge, a whole number. The lowest bits of that say which of the strongest cues the
episode holds, which is enough to estimate what neighbours lend each other.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from .arrays import Integers
from .cues import FATIGUE, Statistics, Stimulus
from .traits import REPEATED

if TYPE_CHECKING:
    from .index import EpisodeIndex

FEW = 1000
RARE_SHARE, COMMON_SHARE = 1 / 100, 1 / 8
"""A term in at most FEW episodes or RARE_SHARE of them is rare. One above FEW and COMMON_SHARE is common."""
SPARED_SHARE = 0.08
"""Terms that are not rare are left out while they give no more than this share of the question's drive together."""
REPEAT_SHARE = 0.16
"""About what a second and third occurrence add to a response, as a share of the greatest."""
CUE_BITS = 8
CUE_MASK = (1 << CUE_BITS) - 1
_STRONGEST_CHARGE = 1 << 20
"""The rough charge of a question's strongest drive. With the most cues there can be, the sum fits 31 bits."""


class Wave(NamedTuple):
    """The terms that one question is followed to in one memory: the topic's rare ones, its others, and the labels.

    Among the others are the labels of the episodes that repeat a cue, which add to their rough charges alone.
    """

    stimulus: Stimulus
    scale: float
    """The rough charge of a unit of drive."""
    terms: tuple[int, ...]
    counts: tuple[int, ...]
    """By term: how many live episodes hold it."""
    pulses: tuple[int, ...]
    """By term: the rough charge that it gives each of them."""
    cues: tuple[int, ...]
    strengths: tuple[float, ...]
    rare_terms: int
    topic_terms: int
    speaker_terms: int
    """How many terms there are up to the end of the rare ones, of the topic, and of the speakers."""
    lendable: list[int]
    """The rough charge of the cue that each bit stands for."""
    complete: bool
    """Whether no term was left out."""


def spread(stimulus: Stimulus, index: "EpisodeIndex", statistics: Statistics, common_too: bool = False) -> Wave:
    """Choose the terms to follow. Common and weak ones are left out, unless there are no others."""
    episodes, cues, topic_end, label_end = statistics.episodes, stimulus.cues, stimulus.topic_end, stimulus.label_end
    rare_up_to = max(FEW, RARE_SHARE * episodes)
    followed_up_to = episodes if common_too else max(FEW, COMMON_SHARE * episodes)
    lending = range(topic_end)
    if topic_end > CUE_BITS:
        lending = sorted(lending, key=lambda cue: cues[cue].drive)[-CUE_BITS:]
    rare, others, labels = [], [], []
    lendable: list[int] = []
    numbers, fan_out = index.lexicon.numbers, index.lexicon.fan_out
    scale = _STRONGEST_CHARGE / max([cue.drive for cue in cues], default=1)
    spare = 0 if common_too else SPARED_SHARE * scale * stimulus.ideal
    complete, last, peak, bit = True, -1, 0.0, False
    for term, cue, strength, overall in stimulus.links:
        if cue != last:
            if cue >= label_end:
                break
            last, peak, bit = cue, (1 + FATIGUE) * scale * cues[cue].drive, cue in lending
        pulse = (int(peak * strength / (strength + FATIGUE)) | CUE_MASK) + 1
        if overall > rare_up_to and (overall > followed_up_to or (pulse <= spare and cue < topic_end)):
            complete, spare = False, spare - pulse
            continue
        if bit:  # A cue's first link is its strongest, or near that.
            lendable.append(pulse)
            pulse, bit = pulse + (1 << len(lendable) - 1), False
        group = labels if cue >= topic_end else rare if overall <= rare_up_to else others
        group.append((term, fan_out[term], pulse, cue, strength))
        if strength == 1 and (again := numbers.get(REPEATED + cues[cue].key)) is not None and fan_out[again]:
            others.append((again, fan_out[again], int(REPEAT_SHARE * peak) & ~CUE_MASK, cue, 0.0))
    if not (followed := rare + others + labels) and not complete:
        return spread(stimulus, index, statistics, common_too=True)
    terms, counts, pulses, of_cue, strengths = zip(*followed, strict=True) if followed else [()] * 5
    ends = len(rare), len(rare) + len(others), bisect_left(of_cue, stimulus.speaker_end, len(rare) + len(others))
    lendable += [0] * (CUE_BITS - len(lendable))
    return Wave(stimulus, scale, terms, counts, pulses, of_cue, strengths, *ends, lendable, complete)


def live_holders(index: "EpisodeIndex", terms: Sequence[int], count: int) -> Integers:
    """Return the live episodes that hold each term in turn, given how many those are."""
    slots = index.lexicon.holders(terms)
    return slots.compress(index.table.alive.take(slots)) if count < len(slots) else slots
