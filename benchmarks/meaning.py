"""What meaning adds to answers, and what it costs: python -m benchmarks.meaning DATA_FOLDER [quality] [cost]

The folder is that of questions.py. The everyday rewordings in rewordings.txt are always measured too.
`cost` encodes 1,000 of the folder's sentences, and repeats them with their vectors to fill a memory to 100,000.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np

from pulsemem.dynamics.answering import Vectors
from pulsemem.graph import Store, connect
from pulsemem.graph.kinds.sentences.encoder import DEFAULT_ENCODER, Encoder, load_encoder

from .questions import DEPTH, Ask, Sentences, measure, print_results, read_collections, with_pulsemem

LARGE, ENCODED, ASKED = 100_000, 1_000, 100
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
    encoded = [encoder.encode(sentence["text"]) for sentence in sentences]
    vectors, alive = Vectors(len(encoded[0])), np.ones(len(encoded), bool)
    vectors.put(range(len(encoded)), encoded)

    def ask(question: str) -> list[str]:
        nearness = vectors.nearness(encoder.encode(question), alive)[:-1]
        return [sentences[index]["id"] for index in np.argsort(-nearness)[:DEPTH]]

    return ask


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


def milliseconds(work: Callable[[str], object], texts: Sequence[str]) -> float:
    """Return the processor time for one text."""
    start = time.process_time()
    for text in texts:
        work(text)
    return 1000 * (time.process_time() - start) / len(texts)


def cost(store: Store, encoder: Encoder, collection: dict[str, Any], every_text: list[str]) -> None:
    texts, questions = every_text[:ENCODED], [question["text"] for question in collection["questions"][:ASKED]]
    encode = encoder.encode
    encoder.encode = remembering = cache(encode)
    encoding = milliseconds(remembering, texts)
    memory = store.memory("large")
    memory.configure(weave=False, meaning=True)
    for start in range(0, LARGE, len(texts)):
        memory.store_sentences(texts[: LARGE - start])
    memory.consolidate()
    encoder.encode = encode
    print(
        f"| At {LARGE:,} sentences, ms of processor time | A question | Storing one sentence |\n| --- | ---: | ---: |"
    )
    for meaning in (True, False):
        memory.configure(meaning=meaning)
        memory.ask("Is the index loaded?")
        asking, storing = milliseconds(memory.ask, questions), milliseconds(memory.store_sentence, texts[:ASKED])
        print(f"| {'With meaning' if meaning else 'Words alone'} | {asking:.2f} | {storing:.2f} |")
    print(f"\nEncoding takes {encoding:.1f} ms a sentence of {fmean(map(len, texts)):.0f} characters", end=", ")
    print(f"and {milliseconds(encode, questions):.1f} ms a question. A vector is {len(encode(texts[0]))} bytes.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["quality", "cost"])
    arguments = parser.parse_args()
    collections = [*read_collections(arguments.data_folder), ("rewordings", rewordings())]
    encoder = load_encoder(DEFAULT_ENCODER)
    with tempfile.TemporaryDirectory() as folder, connect(Path(folder) / "meaning.db") as store:
        if "cost" in arguments.parts:
            texts = {sentence["text"]: None for _, each in collections for sentence in each["sentences"]}
            cost(store, encoder, collections[0][1], list(texts))
        if "quality" in arguments.parts:
            encoder.encode = cache(encoder.encode)  # Two engines ask for each vector.
            quality(store, encoder, collections)


if __name__ == "__main__":
    main()
