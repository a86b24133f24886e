"""The check with which every read begins: a memory's head and the keyring, as they are in the store now."""

from .convoy import Convoy
from .ledger import Head, KeyringRow, read_heads_and_keyring
from .stores.backend import Backend, Mode

Checked = tuple[Head | None, KeyringRow]

_MOST_KEPT = 1_000


class Heads:
    """A check costs one query, which concurrent checks share if it is sent after they all began."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._convoy = Convoy(self._read)
        self._kept: dict[str, tuple[object, Checked]] = {}
        """What was read last, with the store's version just before."""

    def check(self, name: str) -> Checked:
        if (version := self._backend.version()) is None:
            return self._convoy.submit(None, name)
        if (kept := self._kept.get(name)) is None or kept[0] != version:
            if len(self._kept) >= _MOST_KEPT:
                self._kept.clear()
            kept = self._kept[name] = version, self._convoy.submit(None, name)
        return kept[1]

    def _read(self, _: None, names: list[str]) -> list[Checked]:
        heads, keyring = self._backend.run(Mode.READ, lambda tx: read_heads_and_keyring(tx, names))
        return [(heads.get(name), keyring) for name in names]
