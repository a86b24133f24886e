"""The text that is stored and the questions that are asked: real as far as it goes, and then generated."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple

from pulsemem.graph import SentenceInput
from pulsemem.graph.text.prose import read_plain

from ..questions import language_of, read_collections, to_input

SOURCE_SENTENCES = 100
"""Books and generated text are cut into sources of this length."""

_RARE = 10
"""A word that the books hold less often than this gives way to a made-up one, half of the time."""

_WORD = re.compile(r"\w+")
_SYLLABLES = [first + second for first in "bdfghklmnprstvz" for second in ("a", "e", "i", "o", "u", "an", "or", "el")]


class Question(NamedTuple):
    text: str
    gold: frozenset[str]
    """The ids of the sentences that answer it."""


class Corpus:
    """The English sets of `questions/`, then the .txt files of `books/`, then text generated from those books."""

    def __init__(self, data_folder: Path) -> None:
        self._labelled: list[SentenceInput] = []
        self._questions: list[Question] = []
        for number, (group, collection) in enumerate(read_collections(data_folder / "questions")):
            if language_of(group) == "en":
                self._labelled += [to_input(sentence, f"{number}/") for sentence in collection["sentences"]]
                self._questions += [
                    Question(question["text"], frozenset(f"{number}/{label}" for label in question["gold"]))
                    for question in collection["questions"]
                ]
        books = sorted((data_folder / "books").glob("*.txt"))
        self._books = [piece.text for path in books for piece in read_plain(path.read_text())]
        if not self._books:
            raise SystemExit(f"{data_folder / 'books'} holds no .txt file.")
        self.real = len(self._labelled) + len(self._books)
        """How many sentences there are before the generated ones."""

    def sentences(self, size: int) -> list[SentenceInput]:
        """Return the first sentences. Those of the question sets have ids; all have a source."""
        prose = enumerate(chain(self._books, self._generated()))
        unlabelled = (SentenceInput(text, source=f"part-{number // SOURCE_SENTENCES}") for number, text in prose)
        return list(islice(chain(self._labelled, unlabelled), size))

    def questions(self, size: int) -> list[Question]:
        """Return the real questions whose answers are among the first sentences, shuffled."""
        stored = {sentence.id for sentence in self._labelled[:size]}
        answerable = [question for question in self._questions if question.gold <= stored]
        return random.Random(0).sample(answerable, len(answerable))

    def _generated(self) -> Iterator[str]:
        """Splice two sentences, and draw new words by Zipf's law from a vocabulary that has no end."""
        chance = random.Random(0)
        counts = Counter(word.lower() for text in self._books for word in _WORD.findall(text))
        marked = [
            _WORD.sub(lambda word: "\0" * (counts[word[0].lower()] < _RARE) + word[0], text) for text in self._books
        ]
        split = [text.split() for text in marked]

        def renamed(rare: re.Match[str]) -> str:
            return rare[1] if chance.random() < 0.5 else _made_up(int(1_000 * chance.paretovariate(0.5)))

        for _ in count():
            first, second = chance.choices(split, k=2)
            spliced = " ".join(first[: (len(first) + 1) // 2] + second[len(second) // 2 :])
            yield re.sub(r"\0(\w+)", renamed, spliced)


def cues(sentences: list[SentenceInput], number: int) -> list[str]:
    """Return runs of eight words from all over the text. Unlike the real questions', their words grow with it."""
    chance = random.Random(0)
    split = [sentence.text.split() for sentence in chance.choices(sentences, k=number)]
    return [" ".join(words[chance.randrange(max(len(words) - 7, 1)) :][:8]) for words in split]


def _made_up(rank: int) -> str:
    word = ""
    while rank and len(word) < 14:
        rank, syllable = divmod(rank, len(_SYLLABLES))
        word += _SYLLABLES[syllable]
    return word
