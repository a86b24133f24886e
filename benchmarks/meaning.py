"""What meaning adds to answers: python -m benchmarks.meaning DATA_FOLDER

The folder is that of questions.py. The everyday rewordings in rewordings.txt are always measured too.
"""

import argparse
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from pulsemem.graph import Store, connect
from pulsemem.graph.kinds.encoder import DEFAULT_ENCODER, Encoder, load_encoder

from .hybrid import with_faiss
from .questions import Ask, Sentences, measure, print_results, read_collections, with_pulsemem

Collections = list[tuple[str, dict[str, Any]]]


def rewordings() -> dict[str, Any]:
    lines = Path(__file__).with_name("rewordings.txt").read_text(encoding="utf-8").splitlines()
    pairs = [[part.strip() for part in line.partition("|")[::2]] for line in lines if not line.startswith("#")]
    return {
        "sentences": [{"id": fact, "text": fact} for fact, _ in pairs if fact],
        "questions": [{"text": question, "gold": [fact]} for fact, question in pairs if fact and question],
        "unanswerable": [{"text": question} for fact, question in pairs if not fact],
    }


def with_encoder(encoder: Encoder, sentences: Sentences) -> Ask:
    """Rank by the cosine alone."""
    rank = with_faiss([encoder.encode(sentence["text"]) for sentence in sentences])
    return lambda question: [sentences[number]["id"] for number in rank(question)]


def quality(store: Store, encoder: Encoder, collections: Collections) -> None:
    results: defaultdict[tuple[str, str], list[list[float]]] = defaultdict(list)
    for number, (group, collection) in enumerate(collections):
        memory = store.memory(str(number))
        memory.configure(weave=False)
        ask = with_pulsemem(memory, collection["sentences"])
        for engine in ("words", "encoder", "both"):
            memory.configure(meaning=engine == "both")
            memory.consolidate()
            ranker = with_encoder(encoder, collection["sentences"]) if engine == "encoder" else ask
            results[group, engine] += [measure(ranker, question) for question in collection["questions"]]
    print_results(results)

    known, unknown = (
        np.array([memory.ask(question["text"]).confidence for question in collection[part]])
        for part in ("questions", "unanswerable")
    )
    auroc = np.mean((np.sign(known[:, None] - unknown) + 1) / 2)
    print(f"Confidence on {group}: median {median(known):.2f} with an answer, {median(unknown):.2f} without;", end=" ")
    print(f"AUROC {auroc:.2f}\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_folder", type=Path)
    arguments = parser.parse_args()
    collections = [*read_collections(arguments.data_folder), ("rewordings", rewordings())]
    encoder = load_encoder(DEFAULT_ENCODER)
    with tempfile.TemporaryDirectory() as folder, connect(Path(folder) / "meaning.db") as store:
        encoder.encode = cache(encoder.encode)  # Two engines ask for each vector.
        quality(store, encoder, collections)


if __name__ == "__main__":
    main()
