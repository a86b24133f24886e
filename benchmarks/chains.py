"""Questions that need several sentences, and facts that change: python -m benchmarks.chains DATA_FOLDER

Each JSON file in the folder is one collection, whose documents are stored in order:

    {"documents": [{"id", "title"?, "text"}], "questions": [{"text", "answers"?: [words], "gold"?: [ids]}]}

A document without a title is one sentence, and a question is right at k if one of its answers is in the first k
matches. One with a title is a Markdown source, and recall@k is the share of the gold among the first k sources.
Questions are counted apart by whether their position is even or odd, so that half can be set aside.
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

from pulsemem.graph import Memory, TextFormat, connect

from .tables import print_table

CUTOFFS = (1, 5)


def store_documents(memory: Memory, documents: list[dict[str, Any]]) -> None:
    if "title" not in documents[0]:
        memory.store_sentences([document["text"] for document in documents])
        return
    for document in documents:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("--meaning", action="store_true")
    options = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as folder, connect(Path(folder) / "chains.db", meaning=options.meaning) as store:
        for path in sorted(options.data_folder.glob("*.json")):
            collection, memory = json.loads(path.read_bytes()), store.memory(path.stem)
            memory.configure(weave=False)
            store_documents(memory, collection["documents"])
            memory.consolidate()
            measured = [measure(memory, question) for question in collection["questions"]]
            for part, chosen in (("all", measured), ("even", measured[::2]), ("odd", measured[1::2])):
                rows.append(
                    [path.stem, part, len(chosen), *(f"{fmean(each):.1f}" for each in zip(*chosen, strict=True))]
                )
    print_table(["Set", "Part", "Questions", *(f"At {cutoff}" for cutoff in CUTOFFS)], rows)


if __name__ == "__main__":
    main()
