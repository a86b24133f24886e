"""Answers from folders of real documentation, beside hybrid search: python -m benchmarks.folders DATA_FOLDER

The folder holds three folders, from Debian 12's packages:

    node    Markdown, from nodejs-doc 18: child_process, cli, cluster, dns, events, http, net, os, path, process,
            readline, timers, url, worker_threads and zlib
    sqlite  HTML, from sqlite3-doc 3.40: autoinc, datatype3, faq, foreignkeys, gencol, inmemorydb, isolation, json1,
            lang_altertable, lang_corefunc, lang_datefunc, lang_transaction, lang_upsert, lang_vacuum, limits,
            partialindex, pragma, quirks, rescode, stricttables, threadsafe, uri, wal, whentouse and withoutrowid
    flask   reStructuredText, from python-flask-doc 2.2: all of html/_sources, without the ending .txt

Each is learned with `pulsemem learn --meaning`. A question is answered if one of the first five passages holds its
answer. The peer fuses bm25s and MiniLM by reciprocal rank, on chunks of the text that pulsemem's readers extract.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from hashlib import blake2b
from pathlib import Path
from statistics import fmean

import numpy as np

from pulsemem.graph import Memory, connect
from pulsemem.graph.kinds.encoder import DEFAULT_ENCODER, load_encoder
from pulsemem.server.files.folders import files_in
from pulsemem.server.files.formats import Format, format_of, load_reader
from pulsemem.server.files.lines import open_lines

from .hybrid import with_hybrid_search
from .tables import print_table

PASSAGES = 5
CHUNK_CHARACTERS = 800

Ask = Callable[[str], list[str]]


def read_questions(file: Path) -> dict[str, list[tuple[str, str]]]:
    questions = defaultdict(list)
    for line in file.read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            folder, question, answer = line.split(" | ", 2)
            questions[folder].append((question, answer))
    return questions


def plain(markdown: str) -> str:
    text = re.sub(r"\]\([^()\s]*\)|\]\[[^\[\]]*\]", "", markdown)
    return " ".join(re.sub(r"(?m)^\s*- |[`*\\\[\]]", "", text).lower().split())


def chunks_of(folder: Path) -> Iterator[str]:
    """Yield each file's Markdown in chunks of whole paragraphs, with no link targets or comments."""
    from pulsemem.graph.text.html import html_to_markdown

    for file in files_in(str(folder)):
        format = format_of(file) or Format.TEXT
        with open_lines(file, None) as lines:
            text, text_format = load_reader(format).read_document(lines)
        text = html_to_markdown(text) if text_format.value == "html" else text
        text = re.sub(r"(?s:<!--.*?-->)|(?m:^\[.*\]: .*$)|(?<=\])\([^()\s]*\)", "", text)
        chunk = ""
        for block in filter(str.strip, re.split(r"\n\s*\n|\n(?=\s*[*-] )", text)):
            if chunk and len(chunk) + len(block) > CHUNK_CHARACTERS:
                yield chunk
                chunk = ""
            chunk += block + "\n\n"
        yield chunk


def with_chunks(folder: Path, cache: Path) -> Ask:
    chunks, encoder = list(chunks_of(folder)), load_encoder(DEFAULT_ENCODER)
    saved = cache / f"{blake2b(repr((encoder.identity, chunks)).encode(), digest_size=8).hexdigest()}.npy"
    if not saved.exists():
        np.save(saved, [np.frombuffer(encoder.encode(chunk), np.uint8) for chunk in chunks])
    rank = with_hybrid_search(chunks, [row.tobytes() for row in np.load(saved)])
    return lambda question: [chunks[at] for at in rank(question)[:PASSAGES]]


def with_pulsemem(memory: Memory) -> Ask:
    return lambda question: [match.passage() for match in memory.ask(question, limit=PASSAGES).matches]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("--questions", type=Path, default=Path(__file__).with_name("folder_questions.txt"))
    parser.add_argument("--cache", type=Path, help="a folder that keeps the store and the peer's vectors between runs")
    parser.add_argument("--misses", action="store_true", help="list the questions that are not answered")
    given, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as temporary, connect((cache := given.cache or Path(temporary)) / "db") as store:
        for name, questions in read_questions(given.questions).items():
            folder, memory = given.data_folder / name, store.memory(name)
            memory.configure(weave=False)
            learn = ["learn", folder, "--meaning", "--memory", name, "--store", cache / "db"]
            subprocess.run([sys.executable, "-m", "pulsemem.server", *learn], check=True, stdout=subprocess.DEVNULL)
            for engine, ask in {"pulsemem": with_pulsemem(memory), "hybrid": with_chunks(folder, cache)}.items():
                found = [list(map(plain, ask(question))) for question, _ in questions]
                hits = [
                    [bool(re.search(answer, passage)) for passage in passages]
                    for (_, answer), passages in zip(questions, found, strict=True)
                ]
                length = round(fmean(len("".join(passages)) for passages in found))
                rows.append([name, engine, len(hits), sum(any(each[:1]) for each in hits), sum(map(any, hits)), length])
                for (question, _), each in zip(questions, hits, strict=True) if given.misses else ():
                    print(f"{engine} misses: {question}\n" * (not any(each)), end="", file=sys.stderr)
    print_table(["Docs", "Engine", "Questions", "In the first passage", "In five", "Characters in five"], rows)


if __name__ == "__main__":
    main()
