"""Consolidating a bulk load on both stores, beside a bare CREATE of the finished graph on Neo4j."""

import multiprocessing
import secrets
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import psutil

from pulsemem.graph import connect
from pulsemem.graph.engine.system_tables import new_memory
from pulsemem.graph.kinds.sentences.tables import EPISODE, GRAPH
from pulsemem.graph.stores import open_backend
from pulsemem.graph.stores.backend import Backend, Mode
from pulsemem.graph.stores.tables import Label, Link, Table

from .measuring import duration, figure, megabytes, row, table, timed, times
from .rig import STORES, USUAL_SIZE, Place, Rig, store_all
from .servers import peak_bytes

LABELS = (EPISODE, *(each for each in GRAPH if isinstance(each, Label)))
LINKS = tuple(each for each in GRAPH if isinstance(each, Link))

_SHORT_SIZE = 3_000
_WARMING_SIZE = 1_000
_SOURCES_PER_READ = 200
_ROWS_PER_CREATE = 30_000


class Weaving(NamedTuple):
    place: Place
    tenths: list[float]
    """The seconds that each tenth of the sentences took."""
    peak_bytes: int
    one_more: float
    """The seconds that a new connection takes to weave one more sentence."""
    disk_bytes: int | None = None

    @property
    def seconds(self) -> float:
        return sum(self.tenths)


def consolidate(place: Place, last: Any) -> Weaving:
    """Weave what is stored, and then the last sentence. This has a process to itself, to show its memory."""
    moments: list[tuple[int, float]] = []
    with connect(place.location) as opened:
        opened.engine.consolidate(place.name, progress=lambda done, _: moments.append((done, time.perf_counter())))
    done, reached_at = zip(*moments, strict=True)
    tenths = np.diff(np.interp(np.linspace(0, done[-1], 11), done, reached_at))
    with connect(place.location) as opened:
        opened.memory(place.name).store_sentences([last])
        one_more = timed(opened.memory(place.name).consolidate)
    return Weaving(place, tenths.tolist(), peak_bytes(psutil.Process()), one_more)


def weave(rig: Rig, store: str, size: int) -> Weaving:
    place, (*sentences, last) = rig.fresh(store), rig.sentences(size)
    with connect(place.location) as opened:
        store_all(opened.memory(place.name), sentences)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(consolidate, place, last).result()


def measure(rig: Rig, store: str, size: int) -> Weaving:
    weighed = store == "sqlite" or size >= USUAL_SIZE  # Neo4j's files grow in steps.
    before = rig.disk_bytes(rig.neo4j_url) if store == "neo4j" and weighed else 0
    warm_up(rig, store)
    weaving = weave(rig, store, size)
    if before is None or not weighed:
        return weaving
    weaving = weaving._replace(disk_bytes=rig.disk_bytes(weaving.place.location) - before)
    warm_up(rig, store)
    return weaving


def warm_up(rig: Rig, store: str) -> None:
    """A Neo4j that has just started is slow until its compiler has seen the work."""
    if store == "neo4j":
        weave(rig, store, _WARMING_SIZE)


def read_graph(place: Place) -> Iterator[tuple[Table[Any], list[Any]]]:
    """Yield a woven memory's nodes and then its links, in the order of their keys and a batch at a time."""
    with connect(place.location) as opened, opened.engine.backend.transaction(Mode.READ) as tx:
        scope, keys = opened.engine.loader.head(place.name).key, {label: [] for label in LABELS}
        for label in LABELS:
            for page in tx.pages(label, scope):
                keys[label] += (node[0] for node in page)
                yield label, page
        for link in LINKS:
            sources = keys[link.source]
            parts = (sources[at : at + _SOURCES_PER_READ] for at in range(0, len(sources), _SOURCES_PER_READ))
            links = chain.from_iterable(tx.find(link, scope, "source", part) for part in parts)
            while batch := list(islice(links, _ROWS_PER_CREATE)):
                yield link, batch


def create_bare(rig: Rig, woven: Place) -> tuple[float, dict[str, int]]:
    """Copy a graph to other labels and types, indexed only by the nodes' keys. Return the seconds and the rows.

    Only the transactions are timed, and not those of the episodes, which consolidation finds stored.
    """
    prefix, scope = f"Bare{secrets.token_hex(4)}", new_memory("bare").key
    labels = {label: Label(prefix + label.name, label.row) for label in LABELS}
    links: dict[Table[Any], Link[Any]] = {
        link: replace(
            link, name=prefix + link.name, source=labels[link.source], target=labels[link.target], by_target=False
        )
        for link in LINKS
    }
    seconds, counts = 0.0, dict.fromkeys((each.name for each in (*LABELS, *LINKS)), 0)
    with closing(open_backend(rig.neo4j_url)) as backend:
        backend.prepare(list(labels.values()))
        try:
            for each, rows in read_graph(woven):
                spent = timed(create, backend, (labels | links)[each], scope, rows)
                seconds += 0 if each is EPISODE else spent
                counts[each.name] += len(rows)
        finally:
            if rig.outlives_run:
                remove_bare(rig, backend, scope)
    return seconds, counts


def create(backend: Backend, each: Table[Any], scope: str, rows: list[Any]) -> None:
    backend.run(Mode.WRITE, lambda tx: tx.create(each, scope, rows))


def remove_bare(rig: Rig, backend: Backend, scope: str) -> None:
    while backend.run(Mode.WRITE, lambda tx: tx.sweep(scope, _ROWS_PER_CREATE)):
        pass
    for label in backend.tables:
        rig.driver.execute_query(f"DROP CONSTRAINT pulsemem_{label.name.lower()}", database_="neo4j")


def run(rig: Rig) -> None:
    size = min(rig.usual_size, _SHORT_SIZE) if rig.short else rig.usual_size
    woven = {store: measure(rig, store, size) for store in rig.stores}
    rig.woven |= {store: weaving.place for store, weaving in woven.items()}

    headings = "Time", "Sentences a second", "Peak memory", "On disk", "One more, cold"
    table(f"Consolidating {size:,} sentences:", "Store", *headings)
    for store, weaving in woven.items():
        sizes = megabytes(weaving.peak_bytes), megabytes(weaving.disk_bytes)
        row(
            STORES[store], duration(weaving.seconds), figure(size / weaving.seconds), *sizes, duration(weaving.one_more)
        )
    table("Sentences a second, in each tenth:", "Store", *map(str, range(1, 11)), "Last to first")
    for store, (_, tenths, *_) in woven.items():
        row(STORES[store], *(figure(size / 10 / seconds) for seconds in tenths), times(tenths[0] / tenths[-1]))
    if "neo4j" not in woven:
        return

    bare, counts = create_bare(rig, woven.get("sqlite", woven["neo4j"]).place)
    table("The finished graph:", *counts, labels=0)
    row(*counts.values())
    table("Consolidation on Neo4j, beside:", "Peer", "Its time", "Consolidation on Neo4j takes")
    row("A bare CREATE of that graph", duration(bare), times(woven["neo4j"].seconds / bare))
    if "sqlite" in woven:
        row(
            "Consolidation on SQLite",
            duration(woven["sqlite"].seconds),
            times(woven["neo4j"].seconds / woven["sqlite"].seconds),
        )
