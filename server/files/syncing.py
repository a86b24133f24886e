"""Keeping a memory in step with files and folders."""

import os
import sys
from collections import defaultdict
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
from .lines import STDIN, open_lines, source_of, title_of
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
        """Learn the files, or `only` those of these sources, and forget the folders' files that are gone."""
        held = set(self.learner.memory.source_names()) if self.inputs.folders else set()
        folders = self.inputs.folders if source is None else ()
        gone = {each for top in folders for each in sources_from(top, held)} - self.inputs.files.keys()
        by_content = {self.learner.receipts.content_of(each): each for each in sorted(gone)}
        by_content.pop(None, None)
        skipped: defaultdict[str, list[str]] = defaultdict(list)
        for listing in self.inputs.folders.values() if only is None else ():
            for reason, paths in listing.skipped.items():
                skipped[reason] += paths
        for own, file in self.inputs.files.items():
            if only is not None and own not in only:
                continue
            try:
                moved_from = self._move(file, by_content) if own not in held and source is None else None
                gone -= {moved_from}
                with progress_bar(f"Learning {title_of(file)}") as progress:
                    learned = self.learner.learn(file, source, progress, in_folder=own not in self.inputs.named)
                self._report(file, learned, moved_from)
            except BadInputError as error:
                if own in self.inputs.named or not isinstance(error, EmptyFileError | NoArrayError):
                    self.refused += 1
                    tell(f"pulsemem: {error}")
                else:
                    is_empty = isinstance(error, EmptyFileError)
                    skipped["empty" if is_empty else "JSON that is no table"].append(file)
                    gone |= {own} & held if is_empty and folders else set()
        for each in sorted(gone):
            self._forget(each)
        for line in _skipped_lines(skipped):
            tell(line)

    def _move(self, file: str, by_content: dict[Any, str]) -> str | None:
        """If a new file has the content of one that is gone, give it that one's items. Return the old source."""
        if not by_content or not os.path.isfile(file):
            return None
        with open_lines(file, None) as lines:
            old = by_content.pop(digest_of(lines.read_bytes()), None)
        if old:
            self.learner.memory.move_source(old, source_of(file))
            self.learner.receipts.drop(old)
        return old

    def _report(self, file: str, learned: Learned, moved_from: str | None) -> None:
        self.results.append(asdict(learned) | ({"changed": True, "movedFrom": moved_from} if moved_from else {}))
        remark = f", moved from {self._shown(moved_from)}" if moved_from else "" if learned.changed else ", unchanged"
        self._say(f"{title_of(file)}: {counted(learned.count, learned.kind)}{remark}")

    def _forget(self, source: str) -> None:
        kind, count = max(self.learner.memory.forget_source(source).items(), key=lambda each: each[1])
        self.learner.receipts.drop(source)
        self.results.append(asdict(Learned(source, kind, 0, changed=True)) | {"forgotten": count})
        cause = "empty" if source in self.inputs.files else "gone"
        self._say(f"{self._shown(source)}: {cause}, forgot {counted(count, kind)}")

    def _shown(self, source: str) -> str:
        """Return a source's path as the user would write it, starting from the folder that they named."""
        tops = (top for top in self.inputs.folders if any(sources_from(top, [source])))
        return next((os.path.join(top, os.path.relpath(source, source_of(top))) for top in tops), source)

    def _say(self, line: str) -> None:
        if not self.quiet:
            say(line)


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
