"""API keys: what each grants, and keeping them in the store as hashes."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from .. import limits
from ..engine.shared_lru import SharedLru
from ..engine.system_tables import KEYRING, NO_KEYRING, ROOT, KeyringRow
from ..errors import BadInputError, ConflictError, NotFoundError, UnauthenticatedError
from ..stores.backend import PAGE, Backend, Mode, Transaction
from ..stores.tables import Label
from ..validation import check_list, check_name

EVERY_MEMORY = ("*",)
_CACHED_KEYS = 20_000


class KeyRow(NamedTuple):
    name: str
    digest: str
    read: list[str]
    write: list[str]
    created_at: str


API_KEY = Label("ApiKey", KeyRow, indexed=["digest"])


@dataclass(frozen=True)
class Key:
    """A key without its secret. A grant is a memory's name, or a prefix followed by `*`. Writing includes reading."""

    name: str
    read: tuple[str, ...]
    write: tuple[str, ...]
    created_at: datetime

    @classmethod
    def from_row(cls, row: KeyRow) -> "Key":
        return cls(row.name, tuple(row.read), tuple(row.write), datetime.fromisoformat(row.created_at))

    def allows(self, memory: str, writing: bool) -> bool:
        grants = self.write if writing else self.write + self.read
        return any(memory.startswith(grant[:-1]) if grant.endswith("*") else memory == grant for grant in grants)


_KEYLESS = Key("", (), EVERY_MEMORY, datetime.min)


class Keys:
    """A store's API keys. From the first one on, its servers answer only callers who hold one."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._admitted: SharedLru[str | None, tuple[int, Key]] = SharedLru(_CACHED_KEYS)
        """Keys by digest, each with the keyring's revision when it was read. None is the caller without a key."""

    def create(self, name: str, read: Iterable[str] = (), write: Iterable[str] = ()) -> str:
        """Make a key and return its secret, which is stored nowhere."""
        secret = f"pm_{secrets.token_urlsafe(32)}"
        grants = _check_grants("read", read), _check_grants("write", write)
        row = KeyRow(check_name("The key's name", name), _digest(secret), *grants, datetime.now(UTC).isoformat())

        def add(tx: Transaction) -> None:
            _advance(tx, required=True)
            if not (found := tx.get(API_KEY, ROOT, [name])):
                tx.create(API_KEY, ROOT, [row])
            elif found[0].digest != row.digest:  # Otherwise an earlier try did commit.
                raise ConflictError(f"There is already a key called {name!r}.")

        self._backend.run(Mode.WRITE, add)
        return secret

    def revoke(self, name: str) -> None:
        """Revoke a key on every server at once. Keys are still required after the last one is revoked."""
        check_name("The key's name", name)
        if not self._backend.run(Mode.READ, lambda tx: tx.get(API_KEY, ROOT, [name])):
            raise NotFoundError(f"There is no key called {name!r}.")

        def remove(tx: Transaction) -> None:
            _advance(tx, required=True)
            tx.delete(ROOT, {API_KEY: [name]})

        self._backend.run(Mode.WRITE, remove)

    def reset(self) -> None:
        """Revoke every key, and let servers on loopback answer without one again."""

        def clear(tx: Transaction) -> None:
            _advance(tx, required=False)
            tx.delete(ROOT, {API_KEY: [row.name for row in _all(tx)]})

        self._backend.run(Mode.WRITE, clear)

    def all(self) -> list[Key]:
        """List the keys by name."""
        return [Key.from_row(row) for row in self._backend.run(Mode.READ, _all)]

    def cached(self, secret: str | None) -> tuple[int, Key] | None:
        """Return what `look_up` last gave for a secret. It holds for as long as the keyring keeps that revision."""
        return self._admitted.get(secret and _digest(secret))

    def look_up(self, secret: str | None) -> tuple[int, Key]:
        """Return the keyring's revision and the secret's key, or refuse. Until keys are required, None is accepted."""
        digest, name = secret and _digest(secret), NO_KEYRING.name

        def read(tx: Transaction, keyring: KeyringRow) -> tuple[int, Key]:
            # Keys stay required if the Keyring node alone was deleted from outside.
            if digest is None and not keyring.required and not tx.scan(API_KEY, ROOT, "", 1):
                return keyring.revision, _KEYLESS
            if digest is None:
                raise UnauthenticatedError()
            if not (found := tx.find(API_KEY, ROOT, "digest", [digest])):
                raise UnauthenticatedError("The API key is unknown or revoked.")
            return keyring.revision, Key.from_row(found[0])

        try:
            # An unknown key is refused without the lock. A key to be cached is read under it, to see a whole commit.
            self._backend.run(Mode.READ, lambda tx: read(tx, (*tx.get(KEYRING, ROOT, [name]), NO_KEYRING)[0]))
            admitted = self._backend.run(Mode.STEADY, lambda tx: read(tx, tx.lock(KEYRING, ROOT, name) or NO_KEYRING))
        except UnauthenticatedError:
            self._admitted.pop(digest)
            raise
        self._admitted.put(digest, admitted)
        return admitted


def _digest(secret: str) -> str:
    """A secret is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _advance(tx: Transaction, required: bool) -> None:
    """Lock the keyring and give it a new revision: a random one, so that a restored backup cannot repeat it."""
    tx.lock(KEYRING, ROOT, NO_KEYRING.name, default=NO_KEYRING)
    tx.update(KEYRING, ROOT, [KeyringRow(NO_KEYRING.name, secrets.randbits(62) + 1, required)])


def _all(tx: Transaction) -> list[KeyRow]:
    rows: list[KeyRow] = []
    while page := tx.scan(API_KEY, ROOT, rows[-1].name if rows else "", PAGE):
        rows += page
    return rows


def _check_grants(what: str, grants: Iterable[str]) -> list[str]:
    checked = [check_name(f"A grant to {what}", grant) for grant in check_list(what, grants, limits.KEY_GRANTS)]
    for grant in checked:
        if "*" in grant[:-1]:
            raise BadInputError(f"The grant {grant!r} has a * inside; it is a name, or a prefix followed by *.")
    return sorted(set(checked))
