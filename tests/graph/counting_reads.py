"""Counting the rows that recall reads from a store."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from pulsemem.graph import Store
from pulsemem.graph.kinds.sentences.tables import ASSOCIATES, CELL, CELL_AXON, WORD, WORD_AXON
from pulsemem.graph.stores.backend import Mode

GRAPH = {table.name: table for table in (WORD, CELL, ASSOCIATES, WORD_AXON, CELL_AXON)}


@contextmanager
def counting_reads(store: Store) -> Iterator[list[int]]:
    """Note how many rows each read of the graph returns."""
    reads: list[int] = []
    with store.engine.backend.transaction(Mode.READ) as tx:
        kind = type(tx)

    def counted(read: Callable[..., list[Any]]) -> Callable[..., list[Any]]:
        def call(tx: Any, table: Any, *arguments: Any) -> list[Any]:
            rows = read(tx, table, *arguments)
            if table.name in GRAPH:
                reads.append(len(rows))
            return rows

        return call

    with patch.multiple(kind, get=counted(kind.get), find=counted(kind.find)):
        yield reads
