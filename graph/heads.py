"""The check with which every read begins: a memory's head and the keyring, as they are in the store now."""

from typing import NamedTuple

from .convoy import Convoy
from .ledger import Head, KeyringRow, read_heads_and_keyring
from .stores.backend import Backend, Mode

Checked = tuple[Head | None, KeyringRow]

_MOST_KEPT = 1_000


class _Kept(NamedTuple):
    version: object | None
    """The store's, just before the check."""
    checked: Checked
    is_calm: bool


class Heads:
    """A check costs one query, which concurrent checks share if it is sent after they all began."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._convoy = Convoy(self._read)
        self._kept: dict[str, _Kept] = {}

    def check(self, name: str) -> Checked:
        version, kept = self._backend.version(), self._kept.get(name)
        if kept and version is not None and kept.version == version:
            return kept.checked
        head, _ = checked = self._convoy.submit(None, name)
        before = kept and kept.checked[0]
        if len(self._kept) >= _MOST_KEPT:
            self._kept.clear()
        self._kept[name] = _Kept(version, checked, bool(head and before and head.memory == before.memory))
        return checked

    def likely(self, name: str) -> Head | None:
        """Return the head that was read last, if no write had come between it and the one before."""
        return kept.checked[0] if (kept := self._kept.get(name)) and kept.is_calm else None

    def _read(self, _: None, names: list[str]) -> list[Checked]:
        heads, keyring = self._backend.run(Mode.READ, lambda tx: read_heads_and_keyring(tx, names))
        return [(heads.get(name), keyring) for name in names]
