"""Weaving and cold recall in two checkouts, in one run: python -m benchmarks.checkouts DATA_FOLDER OLD NEW

The data folder is that of benchmarks.scale. OLD and NEW are Pythons that have a checkout installed. Each gets a new
store, and on Neo4j a server of its own. Times are given as elapsed and as CPU time, which includes the server's.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import neo4j

from tests.neo4j_server import DEFAULT_RELEASE, RELEASES, run_neo4j

from .scale.corpus import SOURCE_SENTENCES, Corpus
from .tables import print_table

_CUES, _CUE_WORDS, _MORE = 21, 6, 6
_WARMING_SENTENCES = 1_000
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


def run(python: str, job: dict[str, Any], folder: Path, env: dict[str, str]) -> dict[str, Any]:
    command = [python, "-P", str(Path(__file__).with_name("weaving_run.py").resolve())]
    given = {"input": json.dumps(job), "env": os.environ | env, "cwd": folder}
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **given).stdout)


def on_sqlite(python: str, job: dict[str, Any], folder: Path) -> dict[str, Any]:
    file = folder / "store.db"
    return run(python, job | {"location": str(file), "server": None}, folder, {}) | {"bytes": file.stat().st_size}


def on_neo4j(python: str, job: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A small memory first lets Java compile the server's code. It is counted in the size, which leaves out logs."""
    warming = job | {"memory": "warming", "sentences": job["sentences"][:_WARMING_SENTENCES], "cues": []}
    with run_neo4j(folder, RELEASES[DEFAULT_RELEASE]) as server:
        login = server.env["NEO4J_USERNAME"], server.env["NEO4J_PASSWORD"]
        with neo4j.GraphDatabase.driver(server.url, auth=login) as driver:
            driver.execute_query("SHOW INDEXES")  # A new server can take longer over this than pulsemem waits.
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


def main() -> None:
    stores = {"sqlite": on_sqlite, "neo4j": on_neo4j}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.checkouts", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("pythons", nargs=2, type=os.path.abspath, metavar="PYTHON")
    parser.add_argument("--size", type=int, default=5_000, help="the number of sentences")
    parser.add_argument("--stores", nargs="+", choices=stores, default=list(stores))
    options = parser.parse_args()
    job = make_job(options.data, options.size)
    for store in options.stores:
        figures = []
        for python in options.pythons:
            with tempfile.TemporaryDirectory(prefix="pulsemem-bench-") as folder:
                figures.append(stores[store](python, job, Path(folder)))
        print(f"{options.size:,} sentences on {store}:\n")
        report(*figures)


if __name__ == "__main__":
    main()
