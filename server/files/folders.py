"""Which files a folder stands for, and which of a memory's sources were learned from it."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ...graph import BadInputError
from .formats import format_of
from .lines import source_of


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    skipped: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The paths that are left out, by reason."""


def list_folder(top: str) -> Listing:
    """List the files in and below a folder. If any part of it cannot be listed, none is."""

    def refuse(error: OSError) -> None:
        raise BadInputError(f"{error.filename}: {error.strerror}.")

    listing = Listing()
    for folder, below, names in os.walk(top, onerror=refuse):
        entered = []
        for name in sorted(below):
            path = os.path.join(folder, name)
            if reason := _left_out(name) or (os.path.islink(path) and "a link to a folder"):
                listing.skipped[reason].append(os.path.join(path, ""))
            else:
                entered.append(name)
        below[:] = entered
        for name in sorted(names):
            path = os.path.join(folder, name)
            reason = _left_out(name) or (None if format_of(name) else "unknown format")
            reason = reason or (None if os.path.isfile(path) else "not a file")
            (listing.skipped[reason] if reason else listing.files).append(path)
    return listing


def files_in(top: str) -> list[str]:
    return list_folder(top).files


def sources_from(top: str, sources: Iterable[str]) -> Iterator[str]:
    """Yield the sources whose path learning this folder would list, if the file were there."""
    inside = os.path.join(source_of(top), "")
    for source in sources:
        parts = source.removeprefix(inside).split(os.sep)
        if source.startswith(inside) and format_of(source) and all(parts) and not any(map(_left_out, parts)):
            yield source


def _left_out(name: str) -> str | None:
    """Return why a file or a folder of this name is never learned. Office names its lock files `~$…`."""
    return "hidden" if name.startswith((".", "~$")) else "installed packages" if name == "node_modules" else None
