"""Opening a file or standard input, and reading its lines as they arrive."""

import codecs
import io
import json
import os
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from hashlib import blake2b
from pathlib import Path
from typing import Any, Self

from ...graph import BadInputError, limits
from ...graph.validation import naming
from .archives import gunzip

STDIN = "-"

_CHUNK_BYTES = 1 << 20
_FRESH_SECONDS = 600
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
_ENCODING_ADVICE = "save the file as UTF-8, or name its encoding, as in --encoding windows-1252"


def source_of(file: str | Path) -> str:
    """Return a file's source, however the file was reached: its absolute path, with links followed."""
    return os.fsencode(os.path.realpath(file)).decode(errors="backslashreplace")


def stream_of(file: str) -> str:
    """Return the name of a file's own stream: its source, shortened if that is too long for a name."""
    if len(source := source_of(file)) <= limits.NAME_CHARACTERS:
        return source
    return source[: limits.NAME_CHARACTERS - 17] + "~" + blake2b(source.encode(), digest_size=8).hexdigest()


def is_pipe(file: str) -> bool:
    return file == STDIN or not os.path.isfile(file)


def is_fresh(file: str) -> bool:
    """Whether a file has changed so lately that its writer may not have finished."""
    return time.time() - os.path.getmtime(file) < _FRESH_SECONDS


def title_of(file: str) -> str:
    return "standard input" if file == STDIN else file


class Lines:
    """Decoded lines, each ending in a line feed. Iterating blocks only when `waiting` is empty."""

    def __init__(self, binary: Any, encoding: str | None) -> None:
        self.waiting: deque[str] = deque()
        self.growing = False
        """Whether the input may still be written to, so that a last line without its end is left out."""
        self.on_bad: Callable[[str], None] | None = None
        """If set, it is told of each line that cannot be decoded, and the line is read as empty."""
        self._left_out: int | None = None
        self._binary, self.encoding = binary, encoding
        self._decoder: io.IncrementalNewlineDecoder | None = None
        self._unfinished: list[str] = []
        self._count, self._ended = 0, False

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        while not self.waiting:
            if not self.wait():
                raise StopIteration
        return self.waiting.popleft()

    @property
    def remark(self) -> str:
        """What to say of a line that was left out, if one was."""
        advice = "and is left for next time: end it with a line break"
        return f"Line {self._left_out} may be half written, {advice}." if self._left_out else ""

    def read_bytes(self) -> bytes:
        """Return all of the input, for a format that is not read by lines."""
        return self._binary.read()

    def wait(self) -> bool:
        """Read the next chunk into `waiting`. Return False if the input had ended."""
        if self._ended:
            return False
        chunk = self._binary.read1(_CHUNK_BYTES)
        self._ended = not chunk
        *whole, rest = self._decode(chunk).split("\n")
        if self._ended and (rest or (not whole and any(self._unfinished))):
            if self.growing:
                self._left_out = self._count + len(whole) + 1
            else:
                whole.append(rest)
        if whole:
            whole[0] = "".join([*self._unfinished, whole[0]]).removeprefix("\ufeff")
            self._unfinished = []
        self._unfinished.append(rest)
        for line in whole:
            self._count += 1
            if found := _NOT_TEXT.search(line):
                near = line[max(found.start() - 20, 0) : found.end() + 20].encode(errors="replace").decode()
                is_nul = found[0] == "\x00"
                fault = (
                    f"line {self._count}: {near!r} {'holds a NUL character' if is_nul else f'is not {self.encoding}'}"
                )
                if self.on_bad is None:
                    raise BadInputError(f"{fault}; {'remove it' if is_nul else _ENCODING_ADVICE}.")
                self.on_bad(fault)
                line = ""
            self.waiting.append(line + "\n")
        return True

    def _decode(self, chunk: bytes) -> str:
        try:
            if self._decoder is None:
                self.encoding = self.encoding or json.detect_encoding(chunk)  # By the byte-order mark, else UTF-8.
                decoder = codecs.getincrementaldecoder(self.encoding)("surrogateescape")
                self._decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
            return self._decoder.decode(chunk, final=not chunk)
        except UnicodeError:
            raise BadInputError(f"It is not {self.encoding}; {_ENCODING_ADVICE}.") from None
        except (LookupError, TypeError):
            raise BadInputError(f"There is no text encoding called {self.encoding!r}.") from None


@contextmanager
def open_lines(file: str, encoding: str | None) -> Iterator[Lines]:
    """Open a file, or standard input for `-`, and unpack a `.gz`. Each refusal inside the block names the file."""
    with naming(title_of(file)):
        try:
            opened = nullcontext(sys.stdin.buffer) if file == STDIN else open(file, "rb")  # noqa: SIM115
        except OSError as error:
            raise BadInputError(f"{error.strerror}.") from None
        with opened as binary:
            yield Lines(io.BytesIO(gunzip(binary.read())) if file.lower().endswith(".gz") else binary, encoding)
