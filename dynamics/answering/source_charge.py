"""The response of each source, as one large cell, to the rare terms of some questions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .arrays import Floats, Integers, run_starts
from .cues import MOST_CUES, Statistics
from .wave import Wave, live_holders

if TYPE_CHECKING:
    from .index import EpisodeIndex

SOURCE_FATIGUE, SOURCE_SIZE_EFFECT = 1.2, 0.75
SOURCE_SHARE = 0.35

# An episode that holds a linked term is one integer: its question, source, cue and link, from the highest bits down.
_LINK_BITS, _CUE_BITS, _SOURCE_BITS = 16, (MOST_CUES - 1).bit_length(), 31
_QUESTION_SHIFT = _SOURCE_BITS + _CUE_BITS
MOST_QUESTIONS = 64
"""So many questions' links fit their bits."""
_QUESTION_KEYS = np.arange(MOST_QUESTIONS + 1, dtype=np.int64) << _QUESTION_SHIFT
_CUES = np.arange(MOST_CUES)[:, None]
_PEAK = SOURCE_SHARE * (1 + SOURCE_FATIGUE)


class SourceCharges:
    """The charges that sources give their episodes. Only those that are not 0 are kept, by question, source and cue."""

    def __init__(self, waves: Sequence[Wave], index: "EpisodeIndex", statistics: Statistics) -> None:
        terms: list[int] = []
        counts: list[int] = []
        strengths: list[float] = []
        drives: list[float] = []
        codes: list[int] = []
        for at, wave in enumerate(waves):
            rare, cues, question = wave.rare_terms, wave.stimulus.cues, at << _QUESTION_SHIFT + _LINK_BITS
            codes += [question + (cue << _LINK_BITS) + link for link, cue in enumerate(wave.cues[:rare], len(terms))]
            drives += [_PEAK * cues[cue].drive for cue in wave.cues[:rare]]
            terms += wave.terms[:rare]
            counts += wave.counts[:rare]
            strengths += wave.strengths[:rare]
        hits = index.sources.of_slot.take(live_holders(index, terms, sum(counts))).astype(np.int64)
        hits <<= _CUE_BITS + _LINK_BITS
        hits += np.array(codes, np.int64).repeat(counts)
        hits.sort()
        keys, links = hits >> _LINK_BITS, hits & (1 << _LINK_BITS) - 1
        starts = run_starts(keys).nonzero()[0]
        self._keys = keys = keys.take(starts)
        self.sources: Integers = keys >> _CUE_BITS & (1 << _SOURCE_BITS) - 1

        charges = np.add.reduceat(np.array(strengths).take(links), starts)
        sizes = index.sources.length.take(self.sources)
        sizes *= SOURCE_FATIGUE * SOURCE_SIZE_EFFECT / statistics.mean_source_length
        sizes += SOURCE_FATIGUE * (1 - SOURCE_SIZE_EFFECT)
        sizes += charges
        charges /= sizes
        charges *= np.array(drives).take(links.take(starts))
        self.charges: Floats = charges
        self.bounds: list[int] = keys.searchsorted(_QUESTION_KEYS[: len(waves) + 1]).tolist()
        """Where each question's `sources` and their `charges` begin, and where the last one's end."""

    def of(self, questions: Integers, sources: Integers, cues: int) -> Floats:
        """Return a row for each of the first cues, and a column for each question and the source beside it."""
        if not len(self._keys):
            return np.zeros((cues, len(sources)))
        wanted = _CUES[:cues] + (_QUESTION_KEYS.take(questions) + (sources.astype(np.int64) << _CUE_BITS))
        at = self._keys.searchsorted(wanted)
        charges = self.charges.take(at, mode="clip")
        charges[self._keys.take(at, mode="clip") != wanted] = 0
        return charges
