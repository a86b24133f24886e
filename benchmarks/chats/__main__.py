"""Everyday chats with questions of every kind: python -m benchmarks.chats [NAME ...]

In a chat, `@ DAY` begins a source, `SPEAKER: TEXT` is a turn, and `? KIND | QUESTION | WORDS` is a question whose
`best` must hold those words, or be null if they are `-`. A line before any `@` is a sentence by itself.
Every question is asked on 18 February 2026. The peer's first result is judged the same way, and is never null.
"""

import argparse
import tempfile
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from pulsemem.graph import SentenceInput, connect

from ..hybrid import with_hybrid_search
from ..scale.searchers import searchable
from ..tables import print_table

NOW = datetime(2026, 2, 18, 12, tzinfo=UTC)
KINDS = ("plain", "reply", "chain", "current", "past", "date", "reworded", "unknown")


def read_chat(path: Path) -> tuple[list[SentenceInput], list[list[str]]]:
    """Return a chat's turns, and the kind, text and expected words of each question."""
    turns, questions, day = [], [], ""
    for line in path.read_text().splitlines():
        if line.startswith("@"):
            day = line[2:]
        elif line.startswith("?"):
            questions.append(line[2:].split(" | "))
        elif not day and not line.startswith("#"):
            turns.append(SentenceInput(line))
        elif not line.startswith("#"):
            speaker, text = line.split(": ", 1)
            turns.append(SentenceInput(text, source=day, speaker=speaker, time=datetime.fromisoformat(f"{day}T12:00Z")))
    return turns, questions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=["assistant", "team", "notes", "family", "allotment"])
    parser.add_argument("--meaning", action="store_true")
    parser.add_argument("--misses", action="store_true", help="print each question that was answered wrongly")
    options = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as folder, connect(Path(folder) / "chats.db", meaning=options.meaning) as store:
        for name in options.names:
            turns, questions = read_chat(Path(__file__).with_name(f"{name}.txt"))
            memory = store.memory(name)
            for turn in turns:
                memory.store_sentences([turn])
            right: defaultdict[str, list[bool]] = defaultdict(list)
            for kind, question, words in questions:
                answer = memory.ask(question, now=NOW)
                right[kind].append(words in answer.best.sentence.text if answer.best else words == "-")
                if options.misses and not right[kind][-1]:
                    print(question, f"{answer.confidence:.2f}", [match.sentence.text for match in answer.matches[:3]])
            right["all"] = [each for kind in KINDS for each in right[kind]]
            rank = with_hybrid_search(list(map(searchable, turns)))
            peer = sum(words != "-" and words in turns[rank(question)[0]].text for _, question, words in questions)
            rows.append([name, *(f"{sum(right[kind])} of {len(right[kind])}" for kind in (*KINDS, "all")), peer])
    print_table(["Chat", *KINDS, "all", "Hybrid search"], rows)


if __name__ == "__main__":
    main()
