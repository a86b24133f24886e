"""Several memories' terms, counted as if one memory held all their episodes."""

from collections.abc import Sequence
from dataclasses import replace

from .cues import Stimulus
from .lexicon import Lexicon
from .question import Question
from .terms import Kind


class PooledLexicon:
    """As much of several lexicons as one question touches. It stands in for a `Lexicon` in finding the cues."""

    def __init__(self, lexicons: Sequence[Lexicon], question: Question) -> None:
        self._lexicons = lexicons
        self._keys: list[str] = []
        self.numbers: dict[str, int] = {}
        self.fan_out: list[int] = []
        self._traits: list[int] = []
        self._alike: dict[str, list[tuple[int, float]]] = {}
        for key, kind, _ in (*question.topic, *question.grammar, *question.labels):
            self._enter(key)
            if kind == Kind.WORD:
                alike = {(-likeness, each.keys[term]) for each in lexicons for term, likeness in each.alike(key)}
                self._alike[key] = [(self._enter(other), -unlikeness) for unlikeness, other in sorted(alike)]

    def alike(self, key: str) -> list[tuple[int, float]]:
        return self._alike[key]

    def traits_of(self, term: int) -> int:
        return self._traits[term]

    def localise(self, stimulus: Stimulus, lexicon: Lexicon) -> tuple[Stimulus, dict[int, int]]:
        """Put a stimulus in one lexicon's numbers. Return it with the pooled fan-out of each term that it reaches."""
        local = {term: lexicon.numbers[key] for term, key in enumerate(self._keys) if key in lexicon.numbers}
        cues = [
            replace(cue, reaches=[(local[term], strength) for term, strength in cue.reaches if term in local])
            for cue in stimulus.cues
        ]
        return stimulus._replace(cues=cues), {number: self.fan_out[term] for term, number in local.items()}

    def _enter(self, key: str) -> int:
        if key not in self.numbers:
            holders = [(each, each.numbers[key]) for each in self._lexicons if key in each.numbers]
            self.numbers[key] = len(self._keys)
            self._keys.append(key)
            self.fan_out.append(sum(each.fan_out[term] for each, term in holders))
            self._traits.append(max((each.traits_of(term) for each, term in holders), default=0))
        return self.numbers[key]
