"""A cortex as nodes and links, and back."""

from hashlib import blake2b
from itertools import count
from operator import itemgetter
from typing import Any

import orjson

from ....dynamics.cortex import Cortex, CortexRows, export_rows, import_rows
from ...errors import TransientError
from ...stores.backend import Transaction
from ...stores.tables import Label, Link, PairRow, Table
from .tables import (
    CHANNEL,
    HEARS,
    HEBBIAN,
    IN_REGION,
    IN_STREAM,
    LINKS,
    NAME_CELL,
    NAMES,
    NODES,
    REGION,
    STREAM_CELL,
    ChannelRow,
    CheckpointRow,
    MemberRow,
    NameCellRow,
    RegionRow,
    StreamCellRow,
)

Graph = dict[Table[Any], list[Any]]
"""Nodes before links, and each table's rows in order of their keys."""

_CELL_FIELDS = StreamCellRow._fields[1:]


class MissingPartError(TransientError):
    """Some of a stream's nodes are not stored. Consolidation may have replaced them meanwhile, or they are lost."""


def graph_of(cortex: Cortex, name: str, stream: int, position: int, after_node: int) -> tuple[CheckpointRow, Graph]:
    """Return a cortex's checkpoint. Every process computes the same rows, so one can finish writing another's."""
    rows, numbers = export_rows(cortex), count(after_node + 1)
    names, cells, regions, channels = (
        {row["id"]: (next(numbers), row) for row in sorted(part, key=itemgetter("id"))}
        for part in (rows.name_cells, rows.cells, rows.regions, rows.channels)
    )
    by_name = {row["name"]: number for number, row in channels.values()}
    # The numerous rows are plain tuples, which are several times quicker to make and to turn into JSON.
    links = [
        (
            cells[row["source"]][0],
            cells[row["target"]][0],
            row["strength"],
            row["permanent"],
            row.get("value", 0.0),
            row.get("counts", []),
        )
        for row in rows.links
    ]
    graph: Graph = {
        NAME_CELL: [NameCellRow(number, row["name"], row.get("label")) for number, row in names.values()],
        STREAM_CELL: [(n, *map(row.get, _CELL_FIELDS)) for n, row in cells.values()],
        REGION: [RegionRow(number, row["name"], row["purpose"]) for number, row in regions.values()],
        CHANNEL: [ChannelRow(n, row["name"], row["kind"], orjson.dumps(row).decode()) for n, row in channels.values()],
        NAMES: sorted({PairRow(n, cells[row[end]][0]) for n, row in names.values() for end in ("source", "target")}),
        HEBBIAN: sorted(links),
        IN_REGION: [(number, regions[row["region"]][0]) for number, row in cells.values()],
        HEARS: [PairRow(number, by_name[heard]) for number, row in regions.values() for heard in row["channels"]],
        IN_STREAM: [MemberRow(number, name) for number in by_name.values()],
    }
    state, size = orjson.dumps(rows.stream).decode(), sum(map(len, graph.values()))
    nodes = after_node, next(numbers) - 1
    return CheckpointRow(name, stream, position, cortex.steps, *nodes, size, digest(state, graph), state), graph


def digest(state: str, graph: Graph) -> str:
    """Return a checksum. The steps behind a checkpoint are gone, so `check` cannot recount it."""
    return blake2b(orjson.dumps([state, *graph.values()], default=tuple), digest_size=16).hexdigest()


def read_graph(tx: Transaction, key: str, checkpoint: CheckpointRow) -> Graph:
    """Read what is stored of a checkpoint."""

    def pages(label: Label[Any]) -> list[list[Any]]:
        return list(tx.pages(label, key, checkpoint.after_node, checkpoint.last_node))

    def leaving(link: Link[Any]) -> list[Any]:
        sources = ([row[0] for row in page] for page in nodes[link.source])
        return sorted((row for page in sources for row in tx.find(link, key, "source", page)), key=itemgetter(0, 1))

    nodes = {label: pages(label) for label in NODES}
    graph: Graph = {label: [row for page in found for row in page] for label, found in nodes.items()}
    return graph | {link: leaving(link) for link in LINKS}


def load_cortex(tx: Transaction, key: str, checkpoint: CheckpointRow) -> Cortex:
    """Return the cortex of a checkpoint."""
    return import_rows(read_rows(tx, key, checkpoint)) if checkpoint.position else Cortex()


def read_rows(tx: Transaction, key: str, checkpoint: CheckpointRow) -> CortexRows:
    """Return the rows of a checkpoint. They never change, so if all are there they are right."""
    graph = read_graph(tx, key, checkpoint)
    if sum(map(len, graph.values())) != checkpoint.rows:  # A newer one has taken its place meanwhile.
        raise MissingPartError(
            f"Part of the checkpoint of stream {checkpoint.name!r} is missing; run `pulsemem repair`."
        )
    fields = ("id", *_CELL_FIELDS)
    cells = [{name: v for name, v in zip(fields, row, strict=True) if v is not None} for row in graph[STREAM_CELL]]
    channels = [orjson.loads(row.state) for row in graph[CHANNEL]]
    links = [row._asdict() for row in graph[HEBBIAN]]
    return CortexRows(orjson.loads(checkpoint.state), channels, [], cells, [], links)
