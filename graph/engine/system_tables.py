"""The system nodes of a store: its format, its memories, their changes and their consolidation."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import orjson

from ..errors import DamagedError
from ..settings import Settings
from ..stores.backend import Backend, Expected, Mode, Transaction
from ..stores.tables import Label

FORMAT_VERSION = 2
"""Covers the labels, their properties and the tokenizer."""

ROOT = "#0"
"""The scope of what belongs to the store rather than to one memory."""


class FormatRow(NamedTuple):
    name: str
    version: int


class MemoryRow(NamedTuple):
    """The node that a memory's writers lock."""

    name: str
    key: str
    revision: int = 0
    settings: str = "{}"
    counts: str = "{}"
    """JSON: a `Tally` for each kind."""
    backlog: int = 0
    """1 from a write until consolidation finds nothing left to do."""


class WeaveRow(NamedTuple):
    """The node that a memory's consolidation locks."""

    name: str
    key: str
    batches: int = 0
    watermarks: str = "{}"
    """JSON: a `Watermark` for each kind. After a repair it also holds the `generation` and `clearing` of `Head`."""


class ChangeRow(NamedTuple):
    """One committed write. It holds no text; its serials are packed as ranges."""

    revision: int
    operation: str
    kind: str
    added: list[int]
    killed: list[int]
    committed_at: float


class RetiredRow(NamedTuple):
    """The key of a deleted memory whose nodes are still to be swept."""

    key: str


class ImportRow(NamedTuple):
    """An import in progress. Its keys belong to no memory yet."""

    token: str
    keys: list[str]
    rows: int
    """How many rows it has stored. This shows whether a commit with an unknown outcome took place."""
    expires_at: float


class KeyringRow(NamedTuple):
    """The node that changes to the API keys lock. Every read checks its revision."""

    name: str
    revision: int
    required: bool
    """Whether a caller needs a key even on loopback."""


NO_KEYRING = KeyringRow("keys", 0, False)

FORMAT = Label("PulsememFormat", FormatRow)
MEMORY = Label("Memory", MemoryRow, indexed=["backlog"])
WEAVE = Label("Weave", WeaveRow)
CHANGE = Label("Change", ChangeRow)
RETIRED = Label("RetiredKey", RetiredRow)
IMPORT = Label("ImportLease", ImportRow)
KEYRING = Label("Keyring", KeyringRow)
SYSTEM_TABLES = (MEMORY, WEAVE, CHANGE, RETIRED, IMPORT, KEYRING)


class Tally(NamedTuple):
    """How many items of a kind were ever stored, which is also the last serial, and how many were killed."""

    stored: int = 0
    killed: int = 0

    @property
    def live(self) -> int:
        return self.stored - self.killed


class Watermark(NamedTuple):
    """How far consolidation has come with a kind: the last serial woven, and how many dead items it has erased."""

    woven: int
    erased: int
    counters: dict[str, int]
    """The kind's own running totals."""


@dataclass(frozen=True)
class Head:
    """A memory's present state, in the two nodes that every read checks."""

    memory: MemoryRow
    weave: WeaveRow

    @property
    def key(self) -> str:
        return self.memory.key

    @cached_property
    def settings(self) -> Settings:
        return Settings(**orjson.loads(self.memory.settings))

    def tally(self, kind: str) -> Tally:
        return read_tallies(self.memory).get(kind, Tally())

    def mark(self, kind: str) -> Watermark:
        return Watermark(**orjson.loads(self.weave.watermarks).get(kind, Watermark(0, 0, {})._asdict()))

    @cached_property
    def generation(self) -> str:
        """Changes with each repair, after which nothing that was cached of the graph is valid."""
        return orjson.loads(self.weave.watermarks).get("generation", "")

    @cached_property
    def clearing(self) -> list[str]:
        """The kinds whose graph is being deleted, to be woven again."""
        return orjson.loads(self.weave.watermarks).get("clearing", [])

    @property
    def was_rebuilt(self) -> bool:
        """Whether a rebuild of any of its graphs was ever started."""
        return "clearing" in orjson.loads(self.weave.watermarks)

    def marked(self, kind: str, mark: Watermark) -> "Head":
        """Return the head after one more batch."""
        return self._with({kind: mark._asdict()})

    def with_clearing(self, kind: str, clearing: bool) -> "Head":
        return self._with({"clearing": sorted({*self.clearing} - {kind}) + [kind] * clearing})

    def with_new_generation(self) -> "Head":
        return self._with({"generation": secrets.token_hex(6)})

    def _with(self, entries: dict[str, object]) -> "Head":
        marks = orjson.dumps(orjson.loads(self.weave.watermarks) | entries).decode()
        return Head(self.memory, self.weave._replace(batches=self.weave.batches + 1, watermarks=marks))


def read_tallies(memory: MemoryRow) -> dict[str, Tally]:
    return {kind: Tally(**tally) for kind, tally in orjson.loads(memory.counts).items()}


def write_tallies(tallies: dict[str, Tally]) -> str:
    return orjson.dumps({kind: tally._asdict() for kind, tally in tallies.items()}).decode()


def new_memory(name: str) -> MemoryRow:
    """Return a memory with a key of its own, so that one made again under the same name shares nothing with it."""
    return MemoryRow(name, f"{name}#{secrets.randbits(60) | 1 << 60:x}")


class _MemoryVersion(NamedTuple):
    name: str
    key: str
    revision: int


class _KeyringVersion(NamedTuple):
    name: str
    revision: int


_MEMORY_VERSION, _KEYRING_VERSION = MEMORY.narrowed(_MemoryVersion), KEYRING.narrowed(_KeyringVersion)


def memory_at(memory: MemoryRow) -> Expected:
    """Expect that nothing was written to a memory since this was its node."""
    return Expected(_MEMORY_VERSION, memory.name, (memory.name, memory.key, memory.revision))


def keyring_at(revision: int) -> Expected:
    """Expect a revision of the API keys."""
    name = NO_KEYRING.name
    return Expected(_KEYRING_VERSION, name, None if revision == NO_KEYRING.revision else (name, revision))


def read_heads(tx: Transaction, names: Sequence[str]) -> dict[str, Head]:
    """Read the heads of the named memories that exist, in one query."""
    return read_heads_and_keyring(tx, names)[0]


def read_heads_and_keyring(tx: Transaction | Backend, names: Sequence[str]) -> tuple[dict[str, Head], KeyringRow]:
    """Read the keyring as well, in that same query."""
    wanted = set(names)
    memories, weaves, keyrings = tx.gather([MEMORY, WEAVE, KEYRING], ROOT, list(wanted | {NO_KEYRING.name}))
    by_key = {weave.key: weave for weave in weaves if weave.name in wanted}
    heads = {memory.name: Head(memory, by_key[memory.key]) for memory in memories if memory.key in by_key}
    return heads, keyrings[0] if keyrings else NO_KEYRING


def settled_memory(backend: Backend, name: str) -> MemoryRow | None:
    """Read a memory's node between two commits, so that every write that it counts can be read whole."""
    return backend.run(Mode.STEADY, lambda tx: tx.lock(MEMORY, ROOT, name))


def settled_head(backend: Backend, name: str) -> Head | None:
    """Read a memory's head in the same way, between two batches as well."""
    memory = settled_memory(backend, name)
    weave = backend.run(Mode.STEADY, lambda tx: tx.lock(WEAVE, ROOT, name))
    return Head(memory, weave) if memory and weave and weave.key == memory.key else None


def damaged(name: str, cause: str) -> DamagedError:
    return DamagedError(f"The memory {name!r} is damaged: {cause}. Run `pulsemem repair`.")


def lacks_a_node(tx: Transaction, name: str) -> bool:
    """Whether a memory has only one of its two nodes. The locks of a steady transaction rule out half a commit."""
    if tx.lock(WEAVE, ROOT, name) is not None:
        return tx.lock(MEMORY, ROOT, name) is None
    return tx.lock(MEMORY, ROOT, name) is not None and not tx.get(WEAVE, ROOT, [name])


def abandon_import(tx: Transaction, token: str) -> None:
    """Retire the keys of an import that has not published them."""
    if row := tx.lock(IMPORT, ROOT, token):
        tx.create(RETIRED, ROOT, list(map(RetiredRow, row.keys)))
        tx.delete(ROOT, {IMPORT: [token]})


def read_changes(tx: Transaction, key: str, after: int, last: int) -> list[ChangeRow] | None:
    """Read the changes in (after, last], or return None if one of them is missing."""
    changes = list(chain.from_iterable(tx.pages(CHANGE, key, after, last)))
    return changes if len(changes) == last - after else None


def pack_ranges(serials: Iterable[int]) -> list[int]:
    """Pack serials as the first and last of each run: 1, 2, 3, 7 becomes [1, 3, 7, 7]."""
    packed: list[int] = []
    for serial in sorted(serials):
        if packed and packed[-1] == serial - 1:
            packed[-1] = serial
        else:
            packed += (serial, serial)
    return packed


def unpack_ranges(packed: Sequence[int]) -> Iterator[int]:
    return chain.from_iterable(range(first, last + 1) for first, last in zip(packed[::2], packed[1::2], strict=True))
