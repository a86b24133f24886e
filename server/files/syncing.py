"""Keeping a memory in step with files and folders."""

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from time import monotonic, sleep
from typing import Any

from ...graph import BadInputError, Learned, UnavailableError
from ..output import counted, say, tell
from ..progress import progress_bar
from .folders import Listing, list_folder, sources_from
from .formats.json_array import NoArrayError
from .learning import EmptyFileError, Learner
from .lines import STDIN, is_pipe, open_lines, source_of, title_of
from .receipts import digest_of

_PAUSE_SECONDS = 0.5
_PAUSE_PER_SCAN = 10
"""Between two looks at a folder, wait this many times as long as a look takes."""


@dataclass
class Inputs:
    """What the command's arguments stand for now."""

    files: dict[str, str]
    """The path of each file, by its source."""
    named: set[str]
    """The sources of the files that were named themselves, and not found in a folder."""
    folders: dict[str, Listing]


def find_inputs(given: list[str] | None) -> Inputs:
    """Refuse a path that is missing and a folder that is empty, since either is usually a disk that is not mounted."""
    if not given and sys.stdin.isatty():
        raise BadInputError("Name a file to learn, or pipe text in.")
    inputs = Inputs({}, set(), {})
    advice = "Nothing was changed; to forget what was learned from it, use `pulsemem forget`."
    for path in given or [STDIN]:
        if path != STDIN and not os.path.exists(path):
            raise BadInputError(f"{path}: No such file or directory.")
        if path == STDIN or not os.path.isdir(path):
            inputs.named.add(source_of(path))
            found = [path]
        elif not (found := inputs.folders.setdefault(path, list_folder(path)).files):
            skipped = "".join(f"{line} " for line in _skipped_lines(inputs.folders[path].skipped))
            raise BadInputError(f"{path}: It holds no file of a known format. {skipped}{advice}")
        for file in found:
            inputs.files.setdefault(source_of(file), file)
    return inputs


@dataclass
class Sync:
    """One pass over the inputs. It says what it does, a line for each file, unless it is `quiet`."""

    learner: Learner
    inputs: Inputs
    quiet: bool
    results: list[dict[str, Any]] = field(default_factory=list)
    refused: int = 0

    def run(self, source: str | None = None, only: set[str] | None = None) -> None:
        """Learn the files, or `only` those of these sources. With a `source`, that is the name of the one file.

        What is gone is forgotten first, so that a table's old edition has no effect on how its new one is read.
        """
        folders = self.inputs.folders if source is None else {}
        held = set(self.learner.memory.source_names()) if folders else set()
        fileless = {each for top in folders for each in sources_from(top, held)} - self.inputs.files.keys()
        gone = set(filter(self.learner.has_learned, fileless))
        files = {own: file for own, file in self.inputs.files.items() if only is None or own in only}
        moved = self._move(gone, {own: file for own, file in files.items() if own not in held})
        for each in sorted(gone - {*moved.values()}):
            self._forget(each, "gone")
        skipped: defaultdict[str, list[str]] = defaultdict(list)
        for listing in self.inputs.folders.values() if only is None else ():
            for reason, paths in listing.skipped.items():
                skipped[reason] += paths
        for own, file in files.items():
            in_folder = own not in self.inputs.named
            try:
                with progress_bar(f"Learning {title_of(file)}") as progress:
                    learned = self.learner.learn(file, source, progress, in_folder)
                self._report(file, learned, moved.get(own))
            except BadInputError as error:
                if own in moved:
                    self._forget(own, "moved and unreadable")
                if in_folder and isinstance(error, EmptyFileError):
                    skipped["empty"].append(file)
                    if own in held and self.learner.has_learned(own):
                        self._forget(own, "empty")
                elif in_folder and isinstance(error, NoArrayError) and own not in held:
                    skipped["JSON that is no table"].append(file)
                else:
                    self.refused += 1
                    tell(f"pulsemem: {error}")
        for line in _skipped_lines(skipped):
            tell(line)
        if only is None and (kept := sorted(fileless - gone)):
            tell(
                f"Kept {counted(len(kept), 'sources')} with no file, which something else may have stored: "
                f"{', '.join(map(self._shown, kept))}. To forget one, use `pulsemem forget`."
            )

    def _move(self, gone: set[str], new: dict[str, str]) -> dict[str, str]:
        """Give each new file the items of a gone one with its content, or else its name. Return old sources by new."""
        by_content: defaultdict[str | None, list[str]] = defaultdict(list)
        for old in sorted(gone, reverse=True):
            by_content[self.learner.receipts.content_of(old)].append(old)
        new = {own: file for own, file in new.items() if gone and not is_pipe(file)}
        moved = {}
        for own, file in new.items():
            # A file that cannot be read is reported when it is learned.
            with suppress(BadInputError), open_lines(file, None) as lines:
                if same := by_content.get(digest_of(lines.read_bytes())):
                    moved[own] = same.pop()
        olds, news = _by_unique_name(gone - {*moved.values()}), _by_unique_name(new.keys() - moved.keys())
        moved |= {news[name]: olds[name] for name in olds.keys() & news.keys()}
        for own, old in moved.items():
            self.learner.memory.move_source(old, own)
            self.learner.receipts.drop(old)
        return moved

    def _report(self, file: str, learned: Learned, moved_from: str | None) -> None:
        self.results.append(asdict(learned) | ({"changed": True, "movedFrom": moved_from} if moved_from else {}))
        remark = f", moved from {self._shown(moved_from)}" if moved_from else "" if learned.changed else ", unchanged"
        self._say(f"{title_of(file)}: {counted(learned.count, learned.kind)}{remark}")

    def _forget(self, source: str, cause: str) -> None:
        kind, count = max(self.learner.memory.forget_source(source).items(), key=lambda each: each[1])
        self.learner.receipts.drop(source)
        self.results.append(asdict(Learned(source, kind, 0, changed=True)) | {"forgotten": count})
        self._say(f"{self._shown(source)}: {cause}, forgot {counted(count, kind)}")

    def _shown(self, source: str) -> str:
        """Return a source's path as the user would write it, starting from the folder that they named."""
        tops = (top for top in self.inputs.folders if any(sources_from(top, [source])))
        return next((os.path.join(top, os.path.relpath(source, source_of(top))) for top in tops), source)

    def _say(self, line: str) -> None:
        if not self.quiet:
            say(line)


def _by_unique_name(sources: set[str]) -> dict[str, str]:
    counts = Counter(map(os.path.basename, sources))
    return {name: source for source in sources if counts[name := os.path.basename(source)] == 1}


def stamps_of(inputs: Inputs) -> dict[str, tuple[int, ...]]:
    """Return, for each source, numbers that change when its file does."""
    stamps = {}
    for source, file in inputs.files.items():
        with suppress(OSError):
            status = os.stat(file)
            stamps[source] = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return stamps


def follow_changes(
    given: list[str], seen: dict[str, tuple[int, ...]], sync: Callable[[Inputs, set[str]], object]
) -> None:
    """Call `sync` with the sources that changed, each time that they have settled, until interrupted.

    This polls, since a network disk and a container's volume send no events.
    """
    last, complaint, pause = seen, None, _PAUSE_SECONDS
    while True:
        sleep(pause)
        try:
            started = monotonic()
            stamps = stamps_of(inputs := find_inputs(given))
            pause = max(_PAUSE_SECONDS, _PAUSE_PER_SCAN * (monotonic() - started))
            # A file that is still being written keeps its old stamp, and is learned in a later round.
            settled = {each: stamp if last.get(each) == stamp else seen.get(each, ()) for each, stamp in stamps.items()}
            same_files, last = stamps.keys() == last.keys(), stamps
            if same_files and settled != seen:
                sync(inputs, {each for each, stamp in settled.items() if stamp != seen.get(each, ())})
                seen = settled
            complaint = None
        except (BadInputError, UnavailableError) as error:
            if complaint != (complaint := str(error)):
                tell(f"pulsemem: {error}")


def _skipped_lines(skipped: dict[str, list[str]]) -> Iterator[str]:
    for reason, paths in skipped.items():
        yield f"Skipped {len(paths):,} ({reason}): {', '.join(paths)}."
