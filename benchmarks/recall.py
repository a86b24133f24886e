"""Recall quality, time and reads on a folder of books: python -m benchmarks.recall DATA_FOLDER

The 6-of-10 test (dissertation 5.4.1) stores the first ten words of N sentences from the folder's .txt files, cues with
each one's first six, and compares the ten words recalled. Without --store it reports quality, on networks held in
memory. With --store it weaves all the sentences into the memory "recall-benchmark" there, which takes minutes unless
an earlier run has done so, and reports times and reads.
"""

import argparse
from pathlib import Path

from pulsemem.dynamics.words import split_words
from pulsemem.graph import connect
from pulsemem.graph.text.prose import read_plain

from .recall_costs import report_store
from .recall_quality import LENGTH, Sentences, report_mechanisms, report_quality


def read_sentences(folder: Path) -> Sentences:
    """Return the first ten words of each sentence that has so many."""
    texts = (path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.txt")))
    sentences = (split_words(piece.text) for text in texts for piece in read_plain(text))
    return [words[:LENGTH] for words in sentences if len(words) >= LENGTH]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cues", type=int, default=300, help="cues at each size; ten times as many at the full size")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--plot", type=Path, help="draw the quality curves to this image file")
    only.add_argument("--store", help="a SQLite file or a neo4j:// URL")
    arguments = parser.parse_args()
    sentences = read_sentences(arguments.folder)
    if not sentences:
        parser.error(f"no .txt file in {arguments.folder} has a sentence of {LENGTH} words")
    if arguments.store:
        with connect(arguments.store) as store:
            report_store(store, sentences, arguments.cues)
    else:
        report_quality(sentences, arguments.cues, arguments.plot)
        report_mechanisms(sentences, 3 * arguments.cues)


if __name__ == "__main__":
    main()
