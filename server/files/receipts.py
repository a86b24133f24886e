"""Remembering which content each source was learned from, so that an unchanged file is not parsed again.

Receipts are a cache in the user's cache folder, and hold only hashes. One counts only while the source is exactly as
it was left, so an outdated receipt costs only time. Without one, a deleted table is kept and not forgotten.
"""

from contextlib import suppress
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from ...graph.kinds.sources import SourceState


def digest_of(content: bytes) -> str:
    return blake2b(content, digest_size=16).hexdigest()


class Receipts:
    """The receipts of one memory. `reading` stands for the options with which a file is read."""

    def __init__(self, store: str, memory: str) -> None:
        self._folder = user_cache_path("pulsemem") / "learned"
        self._memory = store, memory
        self._version = version("pulsemem")

    def is_current(self, source: str, digest: str, reading: str, state: SourceState) -> bool:
        return self._read(source) == [digest, self._seal(reading, state)]

    def content_of(self, source: str) -> str | None:
        """Return the digest of the file that a source was last learned from."""
        return next(iter(self._read(source)), None)

    def keep(self, source: str, digest: str, reading: str, state: SourceState) -> None:
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path(source).write_text(f"{digest} {self._seal(reading, state)}")

    def drop(self, source: str) -> None:
        with suppress(OSError):
            self._path(source).unlink()

    def _read(self, source: str) -> list[str]:
        try:
            return self._path(source).read_text(errors="replace").split()
        except OSError:
            return []

    def _seal(self, reading: str, state: SourceState) -> str:
        return digest_of(ascii((self._version, reading, state.digest)).encode())

    def _path(self, source: str) -> Path:
        return self._folder / digest_of(ascii((self._memory, source)).encode())
