"""Time every operation on both stores and at three sizes, beside its peers, and print Markdown tables.

The data folder holds questions/ and books/, which docs/benchmarks.md describes.
"""

import argparse
import compileall
import os
import platform
import re
import sys
import time
import traceback
from importlib import import_module
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import apsw
import psutil

from .rig import STORES, Rig

SECTIONS = ("questions", "meaning", "serving", "weaving", "operations")
"""Each is a module with a function `run(rig)`."""

_SIZES, _SHORT_SIZES = (1_000, 100_000, 1_000_000), (1_000, 10_000)
_PACKAGES = (
    "pulsemem",
    "numpy",
    "neo4j",
    "strawberry-graphql",
    "bm25s",
    "tantivy",
    "faiss-cpu",
    "scikit-learn",
    "river",
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"some of: {', '.join(SECTIONS)}")
    parser.add_argument("--short", action="store_true", help="smaller sizes and fewer repeats: a few minutes")
    parser.add_argument("--sizes", type=_sizes, metavar="N,N", help="the numbers of sentences")
    parser.add_argument("--stores", type=lambda text: text.split(","), default=list(STORES), metavar="sqlite,neo4j")
    parser.add_argument("--neo4j", metavar="URL", help="a running Neo4j to use; the memories made in it are removed")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the filled memories, for the next run")
    options = parser.parse_intermixed_args()
    if unknown := {*options.sections} - {*SECTIONS} | {*options.stores} - {*STORES}:
        parser.error(f"there is no section or store called {min(unknown)!r}")
    return options


def _sizes(text: str) -> list[int]:
    return sorted(int(size) for size in text.split(","))


def describe_machine(rig: Rig) -> None:
    details = Path("/proc/cpuinfo")
    model = details.exists() and re.search(r"model name\s*: (.+)", details.read_text())
    processor, memory = model[1] if model else platform.machine(), psutil.virtual_memory().total / 2**30
    print(f"{os.cpu_count()} cores of {processor}, {memory:.0f} GiB, {platform.system()}.")
    versions = [f"Python {platform.python_version()}", f"SQLite {apsw.sqlite_lib_version()}"]
    versions += [f"{name} {version(name)}" for name in _PACKAGES]
    print(f"{', '.join(versions)}.")
    if "neo4j" in rig.stores:
        print(f"The Neo4j server is {rig.describe_neo4j()}.")
    print(f"The first {rig.corpus.real:,} sentences are real text, and the rest are generated.")


def main() -> None:
    options, failed = parse_arguments(), []
    sys.stdout.reconfigure(line_buffering=True)
    for package in ("server", "schema", "graph", "dynamics"):  # As installing does, so that no start-up compiles.
        compileall.compile_dir(str(files(f"pulsemem.{package}")), quiet=1)
    sizes = options.sizes or (_SHORT_SIZES if options.short else _SIZES)
    with Rig(options.data, sizes, options.stores, options.short, options.neo4j, options.keep) as rig:
        describe_machine(rig)
        for section in options.sections or SECTIONS:
            print(f"\n## {section.capitalize()}")
            began = time.monotonic()
            try:
                import_module(f".{section}", __package__).run(rig)
            except Exception:  # The other sections' figures are still worth the wait.
                traceback.print_exc()
                failed.append(section)
            print(f"\nThis section took {time.monotonic() - began:,.0f} s.")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
