"""Answer quality on question sets, beside bm25s: python -m benchmarks.questions DATA_FOLDER

Each JSON file in the folder is one collection:

    {"sentences": [{"id", "text", "source"?, "speaker"?, "time"?}], "questions": [{"text", "gold": [ids]}]}

Files whose names differ only in a final number are pooled by question. A language code in the name, as in
xquad-de-1.json, chooses the stemmer and stop words of bm25s. pulsemem is not told the language.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import Any

import bm25s
import Stemmer

from pulsemem.graph import Memory, SentenceInput, connect

from .tables import print_table

DEPTH = 10
CUTOFFS = (1, 5, 10)
STEMMED_LANGUAGES = {"en", "de", "es", "fr", "it", "nl", "pt", "ru", "sv", "tr"}
UNSPACED_LANGUAGES = {"zh", "ja", "th"}

Sentences = list[dict[str, Any]]
Ask = Callable[[str], list[str]]


def to_input(sentence: dict[str, Any], prefix: str = "") -> SentenceInput:
    """Return a sentence of a collection. The prefix keeps its id and source apart from other collections'."""
    when = datetime.fromisoformat(sentence["time"]) if sentence.get("time") else None
    return SentenceInput(
        text=sentence["text"],
        id=prefix + sentence["id"],
        source=sentence.get("source") and prefix + sentence["source"],
        speaker=sentence.get("speaker"),
        time=when and when.replace(tzinfo=when.tzinfo or UTC),
    )


def language_of(group: str) -> str:
    return next((part for part in group.split("-") if len(part) == 2), "en")


def with_pulsemem(memory: Memory, sentences: Sentences) -> Ask:
    """Store the sentences through the public API."""
    memory.store_sentences([to_input(sentence) for sentence in sentences])
    return lambda question: [match.sentence.id for match in memory.ask(question, limit=DEPTH).matches]


def with_bm25s(language: str, sentences: Sentences) -> Ask:
    """Index each sentence with its speaker and date, with the parameters that suit short passages."""
    stemmer = Stemmer.Stemmer(language) if language in STEMMED_LANGUAGES else None

    def tokenize(texts: list[str]) -> Any:
        if language in UNSPACED_LANGUAGES:
            units = [re.findall(r"[a-z0-9]+|\w", text.lower()) for text in texts]
            return [[*row, *map(str.__add__, row, row[1:])] for row in units]
        stopwords = "en_plus" if language == "en" else language if stemmer else None
        return bm25s.tokenize(texts, stopwords=stopwords, stemmer=stemmer, return_ids=False, show_progress=False)

    def document(sentence: dict[str, Any]) -> str:
        date = f"{datetime.fromisoformat(sentence['time']):%d %B %Y}" if sentence.get("time") else ""
        return f"{sentence.get('speaker') or ''} {date} {sentence['text']}"

    retriever = bm25s.BM25(k1=0.9, b=0.4)
    retriever.index(tokenize([document(sentence) for sentence in sentences]), show_progress=False)

    def ask(question: str) -> list[str]:
        found, _ = retriever.retrieve(tokenize([question]), k=min(DEPTH, len(sentences)), show_progress=False)
        return [sentences[index]["id"] for index in found[0]]

    return ask


def measure(ask: Ask, question: dict[str, Any]) -> list[float]:
    """Return recall at each cutoff and the reciprocal rank, in percent."""
    found = ask(question["text"])
    gold = set(question["gold"])
    recalls = [100 * len(gold.intersection(found[:cutoff])) / len(gold) for cutoff in CUTOFFS]
    reciprocal_rank = next((100 / rank for rank, label in enumerate(found, 1) if label in gold), 0)
    return [*recalls, reciprocal_rank]


def print_results(results: dict[tuple[str, str], list[list[float]]]) -> None:
    """Print the means of what `measure` gave for each set and engine."""
    rows = [
        [group, len(measured), engine, *(f"{fmean(column):.1f}" for column in zip(*measured, strict=True))]
        for (group, engine), measured in results.items()
    ]
    print_table(["Set", "Questions", "Engine", *(f"Recall@{cutoff}" for cutoff in CUTOFFS), f"MRR@{DEPTH}"], rows)


def read_collections(folder: Path) -> list[tuple[str, dict[str, Any]]]:
    """Return each collection in a folder, with the name of the set that it is pooled in."""
    if not (paths := sorted(folder.glob("*.json"))):
        raise SystemExit(f"{folder} holds no .json file.")
    return [(re.sub(r"-\d+$", "", path.stem), json.loads(path.read_bytes())) for path in paths]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_folder", type=Path)
    collections = read_collections(parser.parse_args().data_folder)

    results: defaultdict[tuple[str, str], list[list[float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, connect(Path(folder) / "questions.db") as store:
        for number, (group, collection) in enumerate(collections):
            engines = {
                "pulsemem": with_pulsemem(store.memory(str(number)), collection["sentences"]),
                "bm25s": with_bm25s(language_of(group), collection["sentences"]),
            }
            for engine, ask in engines.items():
                results[group, engine] += [measure(ask, question) for question in collection["questions"]]

    print_results(results)


if __name__ == "__main__":
    main()
