"""Writes planned with no lock held, to be applied in one go."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ..stores.backend import Transaction
from ..stores.tables import Label, Link, Row, Table


class Edits:
    """Rows to create, update and delete, by table."""

    def __init__(self) -> None:
        self.created: defaultdict[Table[Any], list[Any]] = defaultdict(list)
        self.updated: defaultdict[Table[Any], list[Any]] = defaultdict(list)
        self.deleted: defaultdict[Table[Any], list[Any]] = defaultdict(list)
        self.erasing = False
        """Whether they delete what a user asked to be rid of."""
        self.versioned: list[Label[Any]] = []
        """The labels whose deleted nodes pass users' own links on to a later node with the same `id`."""

    def replace(self, table: Table[Row], old: Iterable[Row], new: Iterable[Row]) -> None:
        """Plan the fewest writes that turn the `old` rows into the `new` ones."""
        before = {table.key_of(row): row for row in old}
        created, updated = self.created[table], self.updated[table]
        for row in new:
            was = before.pop(table.key_of(row), None)
            if was is None:
                created.append(row)
            elif was != row:
                updated.append(row)
        self.deleted[table] += before

    def apply(self, tx: Transaction, scope: str) -> None:
        """Write everything, in an order in which no link is ever without its nodes."""
        for table, rows in self.updated.items():
            tx.update(table, scope, rows)
        for table in sorted(self.created, key=lambda table: isinstance(table, Link)):
            tx.create(table, scope, self.created[table])
        if self.erasing:
            tx.note_erasure()
        for label in self.versioned:
            tx.move_foreign_links(label, scope, self.deleted[label], "id")
        tx.delete(scope, self.deleted)
