"""Two checkouts in one run: python -m benchmarks.checkouts DATA_FOLDER OLD NEW

The data folder is that of benchmarks.scale. OLD and NEW are Pythons that have a checkout installed. Each gets a new
store, and on Neo4j a server of its own.

`weaving` times weaving and cold recall, as elapsed and as CPU time, which includes the server's. `start` times the
first answer of a new process, from `connect` on. Its memory is not woven, and `--keep` saves filling it again.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import neo4j

from tests.neo4j_server import DEFAULT_RELEASE, RELEASES, LocalNeo4j, run_neo4j

from .scale.corpus import SOURCE_SENTENCES, Corpus
from .tables import print_table

_CUES, _CUE_WORDS, _MORE = 21, 6, 6
_WARMING_SENTENCES = 1_000
_QUESTION = "When did the old man come back to the village?"
_TRIES, _WARMING_SECONDS = 3, 15
_TIMES = {"weaving": "Weaving", "recall": "Cold recall", "predictNext": "Cold predictNext", "one more": "One more"}


def make_job(data: Path, size: int) -> dict[str, Any]:
    corpus = Corpus(data)
    texts = [each.text for each in corpus.sentences(corpus.real + size + _MORE) if each.id is None]
    chance = random.Random(0)
    long_enough = [words for text in texts[:size] if len(words := text.split()) > 2 * _CUE_WORDS]
    return {
        "memory": "books",
        "sentences": [(text, f"part-{at // SOURCE_SENTENCES}") for at, text in enumerate(texts[:size])],
        "cues": [" ".join(words[:_CUE_WORDS]) for words in chance.sample(long_enough, _CUES)],
        "more": texts[size : size + _MORE],
    }


def run(
    python: str, job: dict[str, Any], folder: Path, env: dict[str, str], script: str = "weaving_run.py"
) -> dict[str, Any]:
    command = [python, "-P", str(Path(__file__).with_name(script).resolve())]
    given = {"input": json.dumps(job), "env": os.environ | env, "cwd": folder}
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **given).stdout)


def on_sqlite(python: str, job: dict[str, Any], folder: Path) -> dict[str, Any]:
    file = folder / "store.db"
    return run(python, job | {"location": str(file), "server": None}, folder, {}) | {"bytes": file.stat().st_size}


@contextmanager
def ready_neo4j(folder: Path) -> Iterator[LocalNeo4j]:
    with run_neo4j(folder, RELEASES[DEFAULT_RELEASE]) as server:
        login = server.env["NEO4J_USERNAME"], server.env["NEO4J_PASSWORD"]
        with neo4j.GraphDatabase.driver(server.url, auth=login) as driver:
            driver.execute_query("SHOW INDEXES")  # A new server can take longer over this than pulsemem waits.
        yield server


def on_neo4j(python: str, job: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A small memory first lets Java compile the server's code. It is counted in the size, which leaves out logs."""
    warming = job | {"memory": "warming", "sentences": job["sentences"][:_WARMING_SENTENCES], "cues": []}
    with ready_neo4j(folder) as server:
        where = {"location": server.url, "server": server.process.pid}
        run(python, warming | where, folder, server.env)
        figures = run(python, job | where, folder, server.env)
    files = (folder / "data/databases/neo4j").rglob("*")
    return figures | {"bytes": sum(file.stat().st_size for file in files if file.is_file())}


def report(old: dict[str, Any], new: dict[str, Any]) -> None:
    rows = []
    for at, clock in enumerate(("elapsed", "CPU")):
        for key, title in _TIMES.items():
            before, after = old[key][at], new[key][at]
            rows.append([f"{title}, {clock}", f"{before:.3f} s", f"{after:.3f} s", f"{before / after:.1f}"])
        rows.append(
            [f"Last tenth's speed to the first's, {clock}", *(f"{each['pace'][at]:.2f}" for each in (old, new)), ""]
        )
    sizes = [f"{each['bytes'] / 1e6:.1f} MB" for each in (old, new)]
    print_table(["", "Old", "New", "Old to new"], [*rows, ["On disk", *sizes, f"{old['bytes'] / new['bytes']:.1f}"]])


def first_answers(python: str, store: str, folder: Path, data: Path, size: int) -> dict[str, float]:
    """Return the medians of some new processes. Others before them let Neo4j compile its code and fill its cache."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        server = stack.enter_context(ready_neo4j(folder)) if store == "neo4j" else None
        location, env = (server.url, server.env) if server else (str(folder / "store.db"), {})

        def step(name: str, **job: Any) -> dict[str, Any]:
            began = time.time()
            found = run(python, job | {"step": name, "location": location}, folder, env, "first_answer_run.py")
            return found | {"process": found.get("ended", began) - began}

        if not (filled := folder / "filled").exists():
            given = Corpus(data).sentences(size)
            step("fill", sentences=[(s.text, s.id, s.source, s.speaker, s.time and s.time.isoformat()) for s in given])
            filled.touch()
        step("settle")
        warm_at = time.monotonic() + _WARMING_SECONDS
        while server and time.monotonic() < warm_at:
            step("ask", question=_QUESTION)
        settled = [step("ask", question=_QUESTION) for _ in range(_TRIES)]
        step("change")
        changed = [step("ask", question=_QUESTION) for _ in range(_TRIES)]
    return {
        "First answer, s": median(each["elapsed"] for each in settled),
        "After 20 stores, 5 updates and 5 forgets, s": median(each["elapsed"] for each in changed),
        "The process's CPU time for the first, s": median(each["CPU"] for each in settled),
        "With starting Python and its imports, s": median(each["process"] for each in settled),
        "Growth of resident memory, MB": median(each["bytes"] for each in settled) / 1e6,
    }


def main() -> None:
    stores = {"sqlite": on_sqlite, "neo4j": on_neo4j}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.checkouts", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("pythons", nargs=2, type=os.path.abspath, metavar="PYTHON")
    parser.add_argument("--size", type=int, default=5_000, help="the number of sentences")
    parser.add_argument("--stores", nargs="+", choices=stores, default=list(stores))
    parser.add_argument("--parts", nargs="+", choices=("weaving", "start"), default=["weaving", "start"])
    parser.add_argument("--keep", type=os.path.abspath, metavar="FOLDER", help="where the stores of `start` stay")
    options = parser.parse_args()
    for store in options.stores:
        print(f"{options.size:,} sentences on {store}:\n")
        with tempfile.TemporaryDirectory(prefix="pulsemem-bench-") as scratch:
            sides = list(zip(options.pythons, (f"{store}-{options.size}-{age}" for age in ("old", "new")), strict=True))
            if "weaving" in options.parts:
                job = make_job(options.data, options.size)
                report(*(stores[store](python, job, Path(tempfile.mkdtemp(dir=scratch))) for python, _ in sides))
            if "start" in options.parts:
                old, new = (
                    first_answers(python, store, Path(options.keep or scratch, name), options.data, options.size)
                    for python, name in sides
                )
                rows = [[title, old[title], new[title], f"{old[title] / new[title]:.1f}"] for title in old]
                print_table(["", "Old", "New", "Old to new"], rows)


if __name__ == "__main__":
    main()
