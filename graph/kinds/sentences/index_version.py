"""The version of the code that makes the segments of sentences."""

import re
import unicodedata
from functools import cache
from hashlib import blake2b
from pathlib import Path

import regex
import Stemmer

_IMPORT = re.compile(rb"^from (\.+)([\w.]*) import (\w+)", re.MULTILINE)
_ROOTS = ("rows.py", "../../engine/segment_bytes.py", "../../../dynamics/answering/analysis.py")


@cache
def index_version() -> str:
    """Return a hash of all that decides what a segment holds, so that no change to a rule can go unnoticed."""
    digest = blake2b(f"{Stemmer.version()} {regex.__version__} {unicodedata.unidata_version}".encode(), digest_size=8)
    for source in index_sources().values():
        digest.update(source)
    return digest.hexdigest()


def index_sources() -> dict[Path, bytes]:
    """Return the source of the modules that make segments, and of those in this package that they import."""
    waiting, sources = [(Path(__file__).parent / root).resolve() for root in _ROOTS], {}
    while waiting:
        if (path := waiting.pop()) not in sources:
            sources[path] = path.read_bytes().replace(b"\r\n", b"\n")
            for dots, module, name in _IMPORT.findall(sources[path]):
                waiting.append(path.parents[len(dots) - 1] / f"{(module or name).decode().replace('.', '/')}.py")
    return sources
