"""Knowing when not to answer: python -m benchmarks.confidence DATA_FOLDER [--meaning] [--fit]

Every other source of each collection in DATA_FOLDER/questions is left out, and then the others. A right answer is kept
if `best` is not null; a question that has lost all its gold is refused if it is. `--fit` prints new weights for
`dynamics/answering/confidence.py`, from all but the chats that are set aside.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression

from pulsemem.dynamics.answering import LEAST_CONFIDENCE, confidence
from pulsemem.graph import Memory, Sentence, SentenceInput, connect
from pulsemem.graph.text.prose import read_plain

from .chats.__main__ import NOW, read_chat
from .questions import to_input
from .tables import print_table

SET_ASIDE = ("family", "allotment")
_KIND_WEIGHTS = {"facts": 0.3, "book": 0.7, "locomo": 2, "chats": 1.5}
_ONLY_A_NAME = re.compile(r"about|^who is \w+$|mean")


class Asked(NamedTuple):
    text: str
    is_right: Callable[[Sentence], bool] | None
    """None if the memory does not hold the answer."""


class Outcome(NamedTuple):
    collection: str
    answerable: bool
    right: bool
    confidence: float
    signs: tuple[float, ...]
    question: str


Trial = tuple[str, list[SentenceInput], list[Asked]]


def halved_collections(folder: Path) -> Iterator[Trial]:
    for path in sorted(folder.glob("*.json")):
        collection = json.loads(path.read_bytes())
        sources = list(dict.fromkeys(sentence["source"] for sentence in collection["sentences"]))
        for kept in (set(sources[::2]), set(sources[1::2])):
            sentences = [to_input(sentence) for sentence in collection["sentences"] if sentence["source"] in kept]
            ids = {sentence.id for sentence in sentences}
            golds = [(question["text"], ids.intersection(question["gold"])) for question in collection["questions"]]
            asked = [Asked(text, (lambda found, gold=gold: found.id in gold) if gold else None) for text, gold in golds]
            yield path.stem, sentences, asked


def chats() -> Iterator[Trial]:
    """Yield each chat whole, each of its plain answers alone, and the chat without half of its plain answers."""
    for path in sorted(Path(__file__).with_name("chats").glob("*.txt")):
        turns, questions = read_chat(path)
        asked = [
            Asked(text, None if words == "-" else lambda found, words=words: words in found.text)
            for _, text, words in questions
        ]
        yield path.stem, turns, asked
        plain = [(each, words) for each, (kind, _, words) in zip(asked, questions, strict=True) if kind == "plain"]
        for half in (plain[::2], plain[1::2]):
            left = [turn for turn in turns if not any(words in turn.text for _, words in half)]
            # A question that is only a name is answered by any sentence about it.
            yield path.stem, left, [Asked(each.text, None) for each, _ in half if not _ONLY_A_NAME.search(each.text)]
            answers = [turn for turn in turns if turn not in left][:4]
            held = [each for each, words in half if any(words in turn.text for turn in answers)]
            yield path.stem, answers, held + [each for each in asked if each.is_right is None]


def book(folder: Path) -> Iterator[Trial]:
    """Yield the start of a book, with the chats' questions, none of which it answers."""
    path = min(folder.glob("*.txt"))
    sentences = [SentenceInput(piece.text, source="book") for piece in islice(read_plain(path.read_text()), 2500)]
    asked = {each.text: None for name, _, questions in chats() if name not in SET_ASIDE for each in questions}
    yield "book", sentences, [Asked(text, None) for text in asked]


def facts(folder: Path) -> Iterator[Trial]:
    """Yield the lists of facts with their even questions."""
    for path in sorted(folder.glob("facts-*-6k.json")):
        collection = json.loads(path.read_bytes())
        asked = [
            Asked(each["text"], lambda found, answers=each["answers"]: any(words in found.text for words in answers))
            for each in collection["questions"][::2]
        ]
        yield "facts", [SentenceInput(document["text"]) for document in collection["documents"]], asked


def run(memory: Memory, name: str, sentences: list[SentenceInput], questions: list[Asked]) -> Iterator[Outcome]:
    memory.configure(weave=False)
    memory.store_sentences(sentences)
    memory.consolidate()
    read_signs, signs = confidence.read_signs, []
    with patch.object(confidence, "read_signs", lambda *given: signs.append(read_signs(*given)) or signs[-1]):
        for text, is_right in questions:
            answer = memory.ask(text, limit=1, now=NOW)
            right = bool(is_right and answer.matches and is_right(answer.matches[0].sentence))
            yield Outcome(
                name, bool(is_right), right, answer.confidence, tuple(signs[-1]) if answer.matches else (), text
            )


def group_of(name: str) -> str:
    kind = name.rstrip("-0123456789") if name[-1].isdigit() else name if name in ("facts", "book") else "chats"
    return f"chat {name}, set aside" if name in SET_ASIDE else kind


def fit(outcomes: list[Outcome]) -> list[float]:
    """Return weights for which a kind of collection counts by `_KIND_WEIGHTS`, and not by its size."""
    used = [each for each in outcomes if each.signs and each.collection not in SET_ASIDE]
    kinds = [group_of(each.collection).partition("-")[0] for each in used]
    shares = [len(used) / kinds.count(kind) * _KIND_WEIGHTS.get(kind, 1) for kind in dict.fromkeys(kinds)]
    weights = np.array(shares)[[list(dict.fromkeys(kinds)).index(kind) for kind in kinds]]
    signs, right = np.array([each.signs for each in used], float), np.array([each.right for each in used])
    # The direction tells right answers from questions that have none. The scale then makes it a chance.
    clear = right | [not each.answerable for each in used]
    model = LogisticRegression(fit_intercept=False, max_iter=1000)
    direction = model.fit(signs[clear], right[clear], weights[clear]).coef_[0]
    scale = LogisticRegression().fit((signs @ direction)[:, None], right, weights)
    fitted = direction * scale.coef_[0, 0]
    fitted[0] += scale.intercept_[0]
    return fitted.round(2).tolist()


def report(outcomes: list[Outcome]) -> None:
    groups: defaultdict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        groups[group_of(outcome.collection)].append(outcome)
    rows = []
    for name, group in sorted(groups.items()):
        kept = [each.confidence >= LEAST_CONFIDENCE for each in group if each.right]
        refused = [each.confidence < LEAST_CONFIDENCE for each in group if not each.answerable]
        shares = kept, refused, [each.confidence for each in group], [each.right for each in group]
        rows.append([name, len(group), *(f"{100 * fmean(share):.1f}" if share else "" for share in shares)])
    print_table(["Set", "Questions", "Right answers kept", "Lost ones refused", "Mean confidence", "Right"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("--meaning", action="store_true")
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()

    data = options.data_folder
    trials = [*halved_collections(data / "questions"), *chats(), *facts(data / "chains"), *book(data / "books")]
    if options.fit:
        trials = [trial for trial in trials if trial[0] not in SET_ASIDE]
    with tempfile.TemporaryDirectory() as folder, connect(Path(folder) / "sure.db", meaning=options.meaning) as store:
        outcomes = [each for number, trial in enumerate(trials) for each in run(store.memory(str(number)), *trial)]
    if options.fit:
        print("Signs", tuple(fit(outcomes)), sep="")
    else:
        report(outcomes)


if __name__ == "__main__":
    main()
