"""Real questions to the answers of two FAQs, beside bm25s and hybrid search: python -m benchmarks.faqs DATA_FOLDER

The folder holds files from Debian 12's packages:

    perl    perlfaq1.pod to perlfaq9.pod, from perl-doc 5.36
    python  html/_sources/faq/*.rst.txt, from python3.11-doc

Each answer is stored without its heading, as plain text with its markup, and the heading is then asked.
The peers rank whole answers, and pulsemem ranks sentences with `perSource: 1`.
"""

import argparse
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pulsemem.graph import Memory, connect

from .hybrid import Rank, with_hybrid_search, with_words
from .questions import DEPTH, measure, print_results

HEADINGS = {"perl": r"(?m)^=head\d (.+)$", "python": r"(?m)^(.+)\n(?:-{4,}|={4,})$"}


def read_faq(folder: Path, heading: str) -> Iterator[tuple[str, str]]:
    """Yield each heading that is a question, with the text up to the next heading."""
    for file in sorted(folder.iterdir()):
        _, *parts = re.split(heading, file.read_text(encoding="utf-8"))
        for question, answer in zip(parts[::2], parts[1::2], strict=True):
            if question.endswith("?") and answer.strip():
                yield question, answer


def with_pulsemem(memory: Memory, answers: list[str], meaning: bool) -> Rank:
    memory.configure(weave=False, meaning=meaning)
    for number, answer in enumerate(answers):
        memory.store_text(answer, source=str(number))
    memory.consolidate()
    return lambda question: [int(each.sentence.source) for each in memory.ask(question, DEPTH, per_source=1).matches]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_folder", type=Path)
    data, results = parser.parse_args().data_folder, {}
    with tempfile.TemporaryDirectory() as folder, connect(Path(folder) / "faqs.db") as store:
        for name, heading in HEADINGS.items():
            questions, answers = map(list, zip(*read_faq(data / name, heading), strict=True))
            engines = {
                "pulsemem": with_pulsemem(store.memory(name), answers, meaning=False),
                "bm25s": with_words(answers),
                "pulsemem with meaning": with_pulsemem(store.memory(f"{name} with meaning"), answers, meaning=True),
                "hybrid": with_hybrid_search(answers),
            }
            for engine, rank in engines.items():
                results[name, engine] = [
                    measure(rank, {"text": question, "gold": [number]}) for number, question in enumerate(questions)
                ]
    print_results(results)


if __name__ == "__main__":
    main()
