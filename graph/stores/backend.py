"""The interface of a store: transactions, locks, and batched reads and writes of nodes and links."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from enum import Enum, auto
from typing import Any, Literal, NamedTuple, TypeVar

from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_random_exponential

from ..errors import TransientError, UnavailableError
from .tables import Label, Link, Row, Table

Result = TypeVar("Result")

PAGE = 10_000
"""How many nodes a long scan reads at a time."""

retrying = retry(
    retry=retry_if_exception_type(TransientError),
    wait=wait_random_exponential(multiplier=0.02, max=0.5),
    stop=stop_after_delay(3),
    reraise=True,
)
"""The retry policy. It is short, so that a caller learns within seconds that the store is down."""


class ReadOnlyError(UnavailableError):
    """The store can be read but not written. Nothing was changed."""


class TransactionTooLargeError(UnavailableError):
    """The store had too little memory for a transaction, on every try. A smaller one may fit."""


class Mode(Enum):
    """What a transaction may do, and so what it costs."""

    READ = auto()
    """Reads only. They may see part of another's commit."""
    STEADY = auto()
    """Reads only. After `lock`, the data that the node guards is fully committed and does not change."""
    LONG = auto()
    """Like STEADY, for work that reads a whole memory, and so may keep its lock for longer."""
    WRITE = auto()
    BULK = auto()
    """A large write that can be planned again. A power cut just after its commit may undo all of it."""


class Expected(NamedTuple):
    """What a node must hold for a write to go ahead. With no row, it must not exist."""

    label: Label[Any]
    key: Any
    row: tuple[Any, ...] | None

    @property
    def rows(self) -> list[tuple[Any, ...]]:
        return [] if self.row is None else [self.row]

    def is_met(self, tx: "Transaction", scope: str) -> bool:
        return tx.get(self.label, scope, [self.key]) == self.rows


class Transaction(ABC):
    """Reads and writes within a scope: a memory's key, or the root. A scope never sees another's nodes."""

    @abstractmethod
    def get(self, table: Table[Row], scope: str, keys: Sequence[Any]) -> list[Row]:
        """Return the rows that exist under these distinct keys, in any order."""

    def gather(self, labels: Sequence[Label[Any]], scope: str, keys: Sequence[Any]) -> list[list[Any]]:
        """Do `get` for several labels in one round trip."""
        return [self.get(label, scope, keys) for label in labels]

    @abstractmethod
    def find(
        self, table: Table[Row], scope: str, column: str, values: Sequence[Any], limit: int | None = None
    ) -> list[Row]:
        """Return the rows whose column holds one of these distinct values, in any order."""

    @abstractmethod
    def scan(self, label: Label[Row], scope: str, after: Any, limit: int) -> list[Row]:
        """Return the first nodes whose key is greater than `after`, in key order."""

    @abstractmethod
    def count(self, table: Table[Any], scope: str) -> int:
        """Return how many rows the scope has."""

    @abstractmethod
    def lock(self, label: Label[Row], scope: str, key: Any, default: Row | None = None) -> Row | None:
        """Hold a node until the transaction ends, and return it. One that is missing is made from `default`."""

    @abstractmethod
    def create(self, table: Table[Row], scope: str, rows: Sequence[Row]) -> None:
        """Store new rows. A link's nodes must exist."""

    @abstractmethod
    def update(self, table: Table[Row], scope: str, rows: Sequence[Row]) -> None:
        """Overwrite existing rows."""

    @abstractmethod
    def delete(self, scope: str, keys: Mapping[Any, Sequence[Any]]) -> None:
        """Delete rows by table and key. A node's outgoing links go with it; list its incoming ones.

        Make this the last thing that a transaction does: Neo4j's look-ups slow down with each deletion before them.
        """

    @abstractmethod
    def move_foreign_links(self, label: Label[Any], scope: str, keys: Sequence[Any], column: str) -> None:
        """Move the links that users have made at these nodes, before the nodes are deleted.

        They go to the node that has the same value in an indexed column and the highest key, if that is a later one.
        """

    @abstractmethod
    def clear(self, tables: Sequence[Table[Any]], scope: str, limit: int) -> bool:
        """Delete about `limit` of a scope's rows in these tables. Return whether there were any."""

    @abstractmethod
    def sweep(self, scope: str, limit: int) -> bool:
        """Delete about `limit` of a scope's nodes and links. Return whether there were any."""

    @abstractmethod
    def note_erasure(self) -> None:
        """Record that this transaction deletes data at a user's request, so that the next `purge` runs."""

    @abstractmethod
    def abandon(self) -> None:
        """End with a rollback instead of a commit."""

    @abstractmethod
    def execute(self, statement: str, **parameters: Any) -> list[tuple[Any, ...]]:
        """Run one statement in the store's `dialect`, with named parameters. This is for migrations only."""

    def pages(
        self, label: Label[Row], scope: str, after: Any = None, last: int | None = None, size: int = PAGE
    ) -> Iterator[list[Row]]:
        """Yield the nodes in key order, a page at a time: all, or those whose integer key is in (after, last]."""
        after = after or label.columns[label.key]()  # 0 or "", which is before every key.
        while last is None or after < last:
            page = self.scan(label, scope, after, size if last is None else min(size, last - after))
            if rows := [row for row in page if last is None or row[0] <= last]:
                yield rows
            if len(page) < size:
                return
            after = page[-1][0]


class Backend(ABC):
    """A store. Its methods may be called from any thread."""

    dialect: Literal["sql", "cypher"]
    """The language that `execute` takes."""

    batch_size: int
    """How many rows a batch of background work may write while keeping other writers' waits short."""

    bulk_factor: int
    """How many times as many it may write while no one else is writing: a second or two of work."""

    single_writer: bool
    """Whether any write blocks every other."""

    def __init__(self) -> None:
        self.tables: list[Table[Any]] = []
        self._failing = False
        """Whether the last work failed on every try. Callers then try only once, so their waits do not add up."""

    @property
    def links(self) -> list[Link[Any]]:
        return [table for table in self.tables if isinstance(table, Link)]

    def prepare(self, tables: Sequence[Table[Any]]) -> None:
        """Make tables usable, creating what they need. Safe when several processes do it at once."""
        retrying(self._prepare)(tables)
        self.tables += tables

    def run(self, mode: Mode, work: Callable[[Transaction], Result]) -> Result:
        """Do work in a transaction. It runs again after a transient failure, even that of its commit."""
        return self.retried(self._attempt, mode, work)

    def gather(self, labels: Sequence[Label[Any]], scope: str, keys: Sequence[Any]) -> list[list[Any]]:
        """Do `Transaction.gather` by itself, for a few small nodes."""
        return self.run(Mode.READ, lambda tx: tx.gather(labels, scope, keys))

    def retried(self, attempt: Callable[..., Result], *arguments: Any) -> Result:
        """Call something that uses the store, and again after a transient failure."""
        try:
            result = attempt(*arguments)
        except TransientError:  # The first try goes without the policy, which costs more than a warm read.
            if self._failing:
                raise
            try:
                result = retrying(attempt)(*arguments)
            except TransientError:
                self._failing = True
                raise
        self._failing = False
        return result

    def version(self) -> object | None:
        """Return a value that changes with every commit, by anyone, or None if that costs as much as a read."""
        return None

    def make_private(self) -> None:  # noqa: B027
        """Restrict the store's files to their owner, unless their permissions or contents show that they are shared."""

    def write_if(self, scope: str, expected: Sequence[Expected], write: Callable[[Transaction], object]) -> bool:
        """Lock the first of some nodes, which must exist, and write if all are as expected. Return whether they were.

        `write` may only create and update, so that a remote store can do it all in one round trip. This is one try.
        """
        with self.transaction(Mode.WRITE) as tx:
            (label, key, row), *others = expected
            if met := tx.lock(label, scope, key) == row and all(each.is_met(tx, scope) for each in others):
                write(tx)
        return met

    def _attempt(self, mode: Mode, work: Callable[[Transaction], Result]) -> Result:
        with self.transaction(mode) as tx:
            return work(tx)

    @abstractmethod
    def _prepare(self, tables: Sequence[Table[Any]]) -> None: ...

    @abstractmethod
    def transaction(self, mode: Mode) -> AbstractContextManager[Transaction]:
        """Open a transaction that commits durably, unless its block raises."""

    @abstractmethod
    def execute(self, statement: str, **parameters: Any) -> list[tuple[Any, ...]]:
        """Run one statement outside any transaction, as a change of schema needs. This is for migrations only."""

    @abstractmethod
    def can_lock(self, label: Label[Any], scope: str, key: Any, seconds: float) -> bool:
        """Return whether a writer could have locked a node within about so long. It is False on a read-only store."""

    @abstractmethod
    def purge(self) -> None:
        """Remove the copies of erased rows from the store's files. A long reader puts this off to a later call."""

    @abstractmethod
    def close(self) -> None:
        """Release the connections."""
