"""Exporting: each memory as it stood at one moment, while its writers go on."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

from ..engine.edits import Edits
from ..engine.engine import Engine, Progress
from ..engine.kind import Batch, Kind
from ..engine.system_tables import MEMORY, ROOT, WEAVE, Head, Watermark
from ..stores.backend import PAGE, Mode, Transaction
from ..stores.tables import Label, Link, Row, Table
from .lines import Opening, Writer, writing

_LINKS_PER_READ = 50_000


def export_memories(engine: Engine, path: Path, names: Sequence[str], progress: Progress | None) -> list[str]:
    """Write the named memories that exist to a file, and return their names."""
    written = []
    with writing(path) as writer:
        for done, name in enumerate(names):
            if progress:
                progress(done, len(names))
            engine.consolidate(name, weaving=False)  # So that few forgets are left to subtract in memory.
            if _export(engine, name, writer):
                written.append(name)
    return written


def _export(engine: Engine, name: str, writer: Writer) -> bool:
    backend = engine.backend
    with backend.transaction(Mode.LONG) as tx:
        if (weave := tx.lock(WEAVE, ROOT, name)) is None:
            return False
        # Without a snapshot, writers are held only while the nodes that they change are read.
        with nullcontext(tx) if backend.single_writer else backend.transaction(Mode.STEADY) as brief:
            memory = brief.lock(MEMORY, ROOT, name)
            assert memory is not None
            changing = {label: list(brief.pages(label, weave.key)) for k in engine.kinds for label in k.changing}

        head, edits = Head(memory, weave), Edits()
        for kind in engine.kinds:
            head = head.marked(kind.name, _plan_erasure(tx, head, kind, edits))
        writer.write([Opening.of(head)])
        for kind in engine.kinds:
            keys: dict[Table[Any], list[Any]] = {}
            for table in sorted(kind.tables, key=lambda table: isinstance(table, Link)):
                if table is kind.items:
                    stored = tx.pages(kind.items, head.key, last=head.tally(kind.name).stored)
                    pages = (list(map(kind.unamended, page)) for page in stored)
                elif isinstance(table, Link):
                    pages = _leaving(tx, table, head.key, keys[table.source])
                elif isinstance(table, Label) and table is not kind.tombstones:
                    pages = changing[table] if table in changing else tx.pages(table, head.key)
                else:
                    continue
                keys[table] = []
                for page in _edited(table, pages, edits):
                    writer.rows(table, page)
                    keys[table] += (row[0] for row in page if isinstance(table, Label))
    return True


def _plan_erasure(tx: Transaction, head: Head, kind: Kind[Any, Any], edits: Edits) -> Watermark:
    """Plan what consolidation would do about the items that are dead, and return the mark after it."""
    (woven, _, counters), killed = head.mark(kind.name), head.tally(kind.name).killed
    if dead := tx.get(kind.items, head.key, sorted(kind.dead(tx, head.key, killed))):
        batch = Batch(tx, head.key, head.settings, woven, PAGE, counters, edits)
        kind.new_builder().unweave(batch, [row for row in dead if row[0] <= woven])
        edits.deleted[kind.items] += (row[0] for row in dead)
    return Watermark(woven, killed, counters)


def _edited(table: Table[Row], pages: Iterable[list[Row]], edits: Edits) -> Iterator[list[Row]]:
    deleted, updated = set(edits.deleted[table]), {table.key_of(row): row for row in edits.updated[table]}
    for page in chain(pages, [edits.created[table]]):
        yield [updated.get(key, row) for row in page if (key := table.key_of(row)) not in deleted]


def _leaving(tx: Transaction, link: Link[Row], key: str, sources: list[Any]) -> Iterator[list[Row]]:
    """Yield the links of nodes in order, taking fewer nodes at a time where there are hubs."""
    start, size = 0, 1
    while start < len(sources):
        rows = tx.find(link, key, "source", sources[start : start + size], _LINKS_PER_READ if size > 1 else None)
        if size > 1 and len(rows) == _LINKS_PER_READ:
            size //= 2
            continue
        yield sorted(rows)
        start += size
        if len(rows) < _LINKS_PER_READ // 4:
            size = min(4 * size, PAGE)
