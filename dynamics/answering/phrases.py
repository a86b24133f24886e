"""What a question asks about its anchors, and which of that an episode explains."""

from collections.abc import Collection
from functools import reduce
from operator import or_

from .language import NAMING_WORDS, TIME_MARKERS
from .ranking import Found
from .relations import read_relations
from .search import Node, Search
from .shapes import Word, Words, read_stored

USUAL_NEARNESS = 0.3
"""About the cosine of a phrase and a sentence that have nothing to do with each other."""
MEANING_GAIN = 0.6
"""The share of the question's drive that a blind episode gains, times its `Phrases.nearness`."""
MOST_ENCODED = 24
"""The most episodes whose words are encoded for one question's chains."""
_MOST_COMPARED = 4
_NO_RELATIONS = TIME_MARKERS | NAMING_WORDS


class Phrases:
    """The runs of a question's content words that are not names. Each is a set of topic cues."""

    def __init__(self, search: Search, question: Words, names: Collection[int], common_anchor: bool) -> None:
        """Read a question that has names at some positions. `common_anchor` says that one is not capitalised."""
        skipped = {at for at, word in enumerate(question.words) if word.key in _NO_RELATIONS}
        self._search = search
        self._words, facts, self.asks_kind = read_relations(question, names, skipped)
        self.cues = [cues_of_words(search, phrase) for phrase in self._words]
        self.all_cues = reduce(or_, self.cues, 0)
        self.facts = facts + (common_anchor and bool(self.cues))
        """About how many facts the answer takes. An anchor like "my manager" may take one of its own."""
        self.encoded: set[str] = set()
        """The texts that have been compared in meaning."""

    def lacked_by(self, match: Found) -> bool:
        """Return whether a match lacks a word of some phrase."""
        return bool(self.all_cues & ~match.held) or not all(self.cues)

    def repeated(self) -> tuple[int, ...]:
        """Return a phrase for each time that it is said again, as in "the manager of Ann's manager"."""
        return tuple([cues for at, cues in enumerate(self.cues) if cues and cues in self.cues[:at]])

    def nearness(self, node: Node, held: int) -> float:
        """Return how much nearer than usual an episode, without its names, is to a phrase that `held` lacks."""
        meaning = self._search.meanings[node[0]]
        if not (meaning and meaning.compare) or len(self.encoded) >= MOST_ENCODED:
            return 0.0
        unexplained = [words for words, cues in zip(self._words, self.cues, strict=True) if not cues & held]
        words = read_stored(self._search.indexes[node[0]].table.texts[node[1]]).words
        if not unexplained or not (said := " ".join(word.text for word in words if word.letter in "wvcrj")):
            return 0.0
        self.encoded.add(said)
        asked = (" ".join(word.text for word in phrase) for phrase in unexplained[:_MOST_COMPARED])
        return meaning.trust * (max(meaning.compare(text, said) for text in asked) - USUAL_NEARNESS)


def cues_of_words(search: Search, words: list[Word]) -> int:
    return search.cues_of({form for word in words for form in (word.key, word.stem)})


def share_of_drive(search: Search, cues: int) -> float:
    """Return the share of a question's whole drive that a set of topic cues has."""
    drive = 0.0
    while cues:
        lowest = cues & -cues
        drive += search.topic[lowest.bit_length() - 1].drive
        cues ^= lowest
    return drive / (search.stimulus.ideal or 1)
