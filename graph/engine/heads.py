"""Reading a memory's current head and the keyring, which every read does first."""

from typing import NamedTuple

from ..stores.backend import Backend
from .request_batcher import RequestBatcher
from .shared_lru import SharedLru
from .system_tables import Head, KeyringRow, read_heads_and_keyring

Checked = tuple[Head | None, KeyringRow]

_CACHED_HEADS = 1_000


class _CachedCheck(NamedTuple):
    version: object | None
    """The store's version just before the check. The check holds for as long as the store has that version."""
    checked: Checked


class Heads:
    """A check costs one query, which concurrent checks share if it is sent after they all began."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._batcher = RequestBatcher(self._read)
        self._cached: SharedLru[str, _CachedCheck] = SharedLru(_CACHED_HEADS)

    def check(self, name: str) -> Checked:
        version, cached = self._backend.version(), self._cached.get(name)
        if cached and version is not None and cached.version == version:
            return cached.checked
        checked = self._batcher.submit(None, name)
        self._cached.put(name, _CachedCheck(version, checked))
        return checked

    def _read(self, _: None, names: list[str]) -> list[Checked]:
        heads, keyring = read_heads_and_keyring(self._backend, names)
        return [(heads.get(name), keyring) for name in names]
