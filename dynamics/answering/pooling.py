"""Several memories' terms, counted as if one memory held all their episodes."""

from array import array
from collections.abc import Sequence

from .cues import Stimulus
from .lexicon import Lexicon
from .question import Question
from .terms import Kind


class PooledLexicon:
    """As much of several lexicons as one question touches. It stands in for a `Lexicon` in finding the cues."""

    def __init__(self, lexicons: Sequence[Lexicon], question: Question) -> None:
        self._lexicons = lexicons
        self.keys: list[str] = []
        self.numbers: dict[str, int] = {}
        self.fan_out: list[int] = []
        self.traits = array("q")
        self._alike: dict[str, list[tuple[int, float]]] = {}
        for key, kind, _ in (*question.topic, *question.grammar, *question.labels):
            self._enter(key)
            if kind == Kind.WORD:
                alike = {(-likeness, each.keys[term]) for each in lexicons for term, likeness in each.alike(key)}
                self._alike[key] = [(self._enter(other), -unlikeness) for unlikeness, other in sorted(alike)]

    def alike(self, key: str) -> list[tuple[int, float]]:
        return self._alike[key]

    def localise(self, stimulus: Stimulus, lexicon: Lexicon) -> Stimulus:
        """Put a stimulus's links in one lexicon's numbers, leaving out the terms that its live episodes lack."""
        links = [
            (number, cue, strength, fan_out)
            for term, cue, strength, fan_out in stimulus.links
            if (number := lexicon.numbers.get(self.keys[term])) is not None and lexicon.fan_out[number]
        ]
        return stimulus._replace(links=links)

    def _enter(self, key: str) -> int:
        if key not in self.numbers:
            holders = [(each, each.numbers[key]) for each in self._lexicons if key in each.numbers]
            self.numbers[key] = len(self.keys)
            self.keys.append(key)
            self.fan_out.append(sum(each.fan_out[term] for each, term in holders))
            self.traits.append(max((each.traits[term] for each, term in holders), default=0))
        return self.numbers[key]
