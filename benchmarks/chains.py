"""Questions that need several sentences, and facts that change: python -m benchmarks.chains DATA_FOLDER

Each JSON file in the folder is one collection, whose documents are stored in order:

    {"documents": [{"id", "title"?, "text"}], "questions": [{"text", "answers"?: [words], "gold"?: [ids]}]}

A document without a title is one sentence, and a question is right at k if one of its answers is in the first k
matches. One with a title is a Markdown source, and recall@k is the share of the gold among the first k sources.
Questions are counted apart by whether their position is even or odd, so that half can be set aside.

`--speed CORPUS_FOLDER` times the questions instead, each once, beside the plain questions of `benchmarks.scale`. Every
memory is filled up to 100,000 sentences from that corpus. The lists are made eight times as long, and hubs are added.
"""

import argparse
import gc
import json
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean, quantiles
from typing import Any

from pulsemem.graph import Memory, Store, TextFormat, connect

from .hubs import Collection, hubs, lengthened
from .scale.corpus import Corpus
from .tables import print_table

CUTOFFS = (1, 5)
SENTENCES = 100_000
_PLAIN, _PLAIN_QUESTIONS, _TURNS = "plain", 1_000, 10


def store_documents(memory: Memory, documents: list[dict[str, Any]]) -> None:
    memory.configure(weave=False)
    memory.store_sentences([document["text"] for document in documents if "title" not in document])
    for document in filter(lambda document: "title" in document, documents):
        text = f"# {document['title']}\n\n{document['text']}"
        memory.store_text(text, format=TextFormat.MARKDOWN, source=document["id"])


def measure(memory: Memory, question: dict[str, Any]) -> list[float]:
    """Return, in percent at each cutoff, whether the question is answered or how much of its gold is found."""
    if gold := set(question.get("gold", ())):
        sources = [match.sentence.source for match in memory.ask(question["text"], per_source=1).matches]
        return [100 * len(gold.intersection(sources[:cutoff])) / len(gold) for cutoff in CUTOFFS]
    texts = [match.sentence.text.lower() for match in memory.ask(question["text"]).matches]
    right = [any(answer.lower() in text for answer in question["answers"]) for text in texts]
    return [100 * any(right[:cutoff]) for cutoff in CUTOFFS]


def print_quality(store: Store, collections: dict[str, Collection]) -> None:
    rows = []
    for name, collection in collections.items():
        store_documents(memory := store.memory(name), collection["documents"])
        memory.consolidate()
        measured = [measure(memory, question) for question in collection["questions"]]
        for part, chosen in (("all", measured), ("even", measured[::2]), ("odd", measured[1::2])):
            rows.append([name, part, len(chosen), *(f"{fmean(each):.1f}" for each in zip(*chosen, strict=True))])
    print_table(["Set", "Part", "Questions", *(f"At {cutoff}" for cutoff in CUTOFFS)], rows)


def print_speed(store: Store, collections: dict[str, Collection], corpus: Corpus) -> None:
    """Print the CPU time of each set's questions, and its ratio to that of the plain ones. The sets take turns."""
    plain = [{"text": question.text} for question in corpus.questions(SENTENCES)[:_PLAIN_QUESTIONS]]
    sets: dict[str, Collection] = {_PLAIN: {"documents": [], "questions": plain}}
    sets |= {
        name: each if "title" in each["documents"][0] else lengthened(each, 8) for name, each in collections.items()
    }
    sets["hubs"] = hubs()
    filling = corpus.sentences(SENTENCES)
    for name, collection in sets.items():
        store_documents(memory := store.memory(name), collection["documents"])
        filled = filling[: max(SENTENCES - memory.sentences(first=1).total, 0)]
        for start in range(0, len(filled), 10_000):
            memory.store_sentences(filled[start : start + 10_000])
        memory.consolidate()
        memory.ask("Loaded?")
    gc.freeze()  # Or a collection would walk the corpus and all these memories during some question.
    times: defaultdict[str, list[float]] = defaultdict(list)
    for turn in range(_TURNS):
        for name, collection in sets.items():
            memory = store.memory(name)
            for question in collection["questions"][turn::_TURNS]:
                began = time.process_time()
                memory.ask(question["text"])
                times[name].append(1000 * (time.process_time() - began))
    rows = []
    for name, each in times.items():
        figures = fmean(each), quantiles(each, n=20)[-1], max(each)
        rows.append(
            [name, len(each), *(f"{figure:.2f}" for figure in figures), f"{fmean(each) / fmean(times[_PLAIN]):.1f}"]
        )
    print_table(["Set", "Questions", "Mean, ms", "p95", "Worst", "Mean, times a plain one"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("--meaning", action="store_true")
    parser.add_argument("--speed", type=Path, metavar="CORPUS_FOLDER")
    options = parser.parse_args()

    collections = {path.stem: json.loads(path.read_bytes()) for path in sorted(options.data_folder.glob("*.json"))}
    with tempfile.TemporaryDirectory() as folder, connect(Path(folder) / "chains.db", meaning=options.meaning) as store:
        if options.speed:
            print_speed(store, collections, Corpus(options.speed))
        else:
            print_quality(store, collections)


if __name__ == "__main__":
    main()
