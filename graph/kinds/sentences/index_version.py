"""The version of the code that makes the segments of sentences."""

import re
import unicodedata
from hashlib import blake2b
from pathlib import Path

import regex
import Stemmer

_IMPORT = re.compile(rb"^from (\.+)([\w.]*) import (\w+)", re.MULTILINE)
_ROOTS = ("rows.py", "../../engine/segment_bytes.py", "../../../dynamics/answering/analysis.py")


def index_sources() -> dict[Path, bytes]:
    """Return the source of the modules that make segments, and of those in this package that they import."""
    waiting, sources = [(Path(__file__).parent / root).resolve() for root in _ROOTS], {}
    while waiting:
        if (path := waiting.pop()) not in sources:
            sources[path] = path.read_bytes().replace(b"\r\n", b"\n")
            for dots, module, name in _IMPORT.findall(sources[path]):
                waiting.append(path.parents[len(dots) - 1] / f"{(module or name).decode().replace('.', '/')}.py")
    return sources


def _index_version() -> str:
    try:
        sources = list(index_sources().values())
    except OSError:  # A frozen program has no source files.
        from importlib.metadata import version

        sources = [version("pulsemem").encode()]
    libraries = f"{Stemmer.version()} {regex.__version__} {unicodedata.unidata_version}"
    return blake2b(b"".join([libraries.encode(), *sources]), digest_size=8).hexdigest()


INDEX_VERSION = _index_version()
"""A hash of all that decides what a segment holds. It is taken at import, since an upgrade can replace the files."""
