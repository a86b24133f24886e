"""Links kept as one row for each source. In SQLite that takes a quarter of the space of one row for each link."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, starmap
from typing import Any, NamedTuple

import numpy as np

from ...dynamics.varints import Integers, pack_groups, unpack_groups
from .backend import Transaction
from .tables import Label, Link, Row


class PackedRow(NamedTuple):
    source: int
    links: bytes
    """The other columns of each link that leaves the source."""


@cache
def packed_table(link: Link[Any]) -> Label[PackedRow]:
    """Return the table that holds a packed link. All its columns must be integers that are not negative."""
    return Label(link.name, PackedRow)


def find(tx: Transaction, link: Link[Row], scope: str, sources: Sequence[int], limit: int | None) -> list[Row]:
    found = _unpack(link, tx.get(packed_table(link), scope, sources))
    return list(starmap(link.row, zip(*found[:limit].T.tolist(), strict=True)))


def count(tx: Transaction, link: Link[Any], scope: str) -> int:
    return sum(len(_unpack(link, page)) for page in tx.pages(packed_table(link), scope, after=-1))


def create(tx: Transaction, link: Link[Row], scope: str, rows: Sequence[Row]) -> None:
    """The store's `update` must insert the rows that are missing."""
    packed = _pack(link, rows)
    for source, links in tx.get(packed_table(link), scope, list(packed)):
        packed[source] = links + packed[source]
    tx.update(packed_table(link), scope, list(packed.items()))  # pyright: ignore[reportArgumentType]


def delete(tx: Transaction, link: Link[Any], scope: str, pairs: Sequence[tuple[int, int]]) -> None:
    doomed, sources = {(source, target) for source, target in pairs}, {source for source, _ in pairs}
    found = _unpack(link, tx.get(packed_table(link), scope, list(sources)))
    kept = _pack(link, [row for row in zip(*found.T.tolist(), strict=True) if row[:2] not in doomed])
    tx.update(packed_table(link), scope, list(starmap(PackedRow, kept.items())))
    tx.delete(scope, {packed_table(link): list(sources - kept.keys())})


def _pack(link: Link[Any], rows: Sequence[Any]) -> dict[int, bytes]:
    links = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, len(link.columns))
    if (links < 0).any():
        raise ValueError(f"{link.name} cannot hold a negative number.")
    links = links[links[:, 0].argsort(kind="stable")]
    sources, sizes = np.unique(links[:, 0], return_counts=True)
    return dict(zip(sources.tolist(), pack_groups(links[:, 1:], sizes.cumsum()), strict=True))


def _unpack(link: Link[Any], rows: Sequence[PackedRow]) -> Integers:
    links, sizes = unpack_groups([row.links for row in rows], len(link.columns) - 1)
    return np.column_stack([np.array([row.source for row in rows], np.int64).repeat(sizes), links])
