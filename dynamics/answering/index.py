"""The episodes of one memory, indexed for questions."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import Stemmer
from numpy.typing import NDArray

from ..words import split_words
from .episodes import Episode
from .ranking import Contribution, Ranking


class EpisodeIndex:
    """Episodes in dense slots. Not thread-safe."""

    def __init__(self) -> None:
        self._stemmer = Stemmer.Stemmer("english", 0)
        self._episodes: list[tuple[int, list[str]]] = []
        self._holders: defaultdict[str, set[int]] = defaultdict(set)
        self._count = 0
        self._length = 0

    @property
    def nbytes(self) -> int:
        """Estimate the memory in use."""
        return 100 * self._length

    def add(self, episodes: Sequence[Episode]) -> None:
        """Put episodes in the next slots."""
        for episode in episodes:
            terms = self._stemmer.stemWords(split_words(episode.text))
            for term in terms:
                self._holders[term].add(len(self._episodes))
            self._episodes.append((episode.place, terms))
            self._count += 1
            self._length += len(terms)

    def remove(self, slots: Sequence[int]) -> None:
        """Forget live episodes. Their slots are not used again."""
        for slot in slots:
            terms = self._episodes[slot][1]
            for term in terms:
                self._holders[term].discard(slot)
            self._count -= 1
            self._length -= len(terms)

    def ask(self, question: str, limit: int, allowed: NDArray[np.bool_] | None = None) -> Ranking:
        """Rank the allowed episodes that respond to a question."""
        because: defaultdict[int, list[Contribution]] = defaultdict(list)
        unknown: list[str] = []
        ideal = 0.0
        for word in dict.fromkeys(split_words(question)):
            term = self._stemmer.stemWord(word)
            holders = self._holders.get(term, set())
            drive = math.log(1 + (self._count - len(holders) + 0.5) / (len(holders) + 0.5)) ** 1.25
            ideal += drive
            if not holders:
                unknown.append(word)
            for slot in holders:
                if allowed is None or allowed[slot]:
                    terms = self._episodes[slot][1]
                    repeats = terms.count(term)
                    response = 1.6 * repeats / (repeats + 0.42 + 0.18 * len(terms) * self._count / self._length)
                    charge = drive * response * (1 + 0.02 / (1 + terms.index(term)))
                    because[slot].append(Contribution(word, "word", charge))
        score = {slot: sum(part.charge for part in parts) for slot, parts in because.items()}
        slots = sorted(score, key=lambda slot: (-score[slot], -self._episodes[slot][0]))[:limit]
        confidence = min(1.0, score[slots[0]] / ideal) if slots else 0.0
        return Ranking(slots, [score[slot] for slot in slots], confidence, unknown, lambda rank: because[slots[rank]])
