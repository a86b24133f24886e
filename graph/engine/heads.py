"""The check with which every read begins: a memory's head and the keyring, as they are in the store now."""

from typing import NamedTuple

from ..stores.backend import Backend, Mode
from .request_batcher import RequestBatcher
from .system_tables import Head, KeyringRow, read_heads_and_keyring

Checked = tuple[Head | None, KeyringRow]

_MOST_KEPT = 1_000


class _Kept(NamedTuple):
    version: object | None
    """The store's, just before the check."""
    checked: Checked


class Heads:
    """A check costs one query, which concurrent checks share if it is sent after they all began."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._batcher = RequestBatcher(self._read)
        self._kept: dict[str, _Kept] = {}

    def check(self, name: str) -> Checked:
        version, kept = self._backend.version(), self._kept.get(name)
        if kept and version is not None and kept.version == version:
            return kept.checked
        checked = self._batcher.submit(None, name)
        self._kept[name] = _Kept(version, checked)
        return checked

    def _read(self, _: None, names: list[str]) -> list[Checked]:
        heads, keyring = self._backend.run(Mode.READ, lambda tx: read_heads_and_keyring(tx, names))
        return [(heads.get(name), keyring) for name in names]
