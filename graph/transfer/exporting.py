"""Exporting: each memory as it stood at one moment, while its writers go on."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from ..engine.checking import check_kind
from ..engine.edits import Edits
from ..engine.engine import Engine, Progress
from ..engine.kind import Batch, Kind
from ..engine.system_tables import MEMORY, ROOT, WEAVE, Head, Watermark, damaged
from ..errors import DamagedError, UnavailableError
from ..stores.backend import PAGE, Mode, Transaction
from ..stores.tables import Label, Link, Row, Table
from .lines import Opening, Writer, writing

_LINKS_PER_READ = 50_000


def export_memories(engine: Engine, path: Path, names: Sequence[str], progress: Progress | None) -> list[str]:
    """Write the named memories that exist to a file, and return their names.

    Damaged memories could not be imported. They are left out, and an error names them once the file is written.
    """
    written, left_out = [], []
    with writing(path) as writer:
        for done, name in enumerate(names):
            if progress:
                progress(done, len(names))
            # This leaves few forgets to subtract in memory. It fails on a read-only store, which is exported as it is.
            with suppress(UnavailableError):
                engine.consolidate(name, weaving=False)
            try:
                written += [name] if _export(engine, name, writer) else []
            except DamagedError:
                left_out.append(name)
        if left_out and not written:
            raise _left_out(left_out, "Nothing was exported")
        if left_out and path.exists():  # The earlier export may be the only sound copy of them.
            writer.path = path.with_name(f"{path.name}.incomplete")
    if left_out:
        raise _left_out(left_out, f"The other memories were exported to {writer.path}")
    return written


def _left_out(names: list[str], outcome: str) -> DamagedError:
    return DamagedError(f"{outcome}. Run `pulsemem repair`, since these are damaged: {', '.join(map(repr, names))}.")


def _export(engine: Engine, name: str, writer: Writer) -> bool:
    backend = engine.backend
    engine.loader.confirm_absent(name)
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
            if kind.name in head.clearing or check_kind(tx, head, kind):
                raise damaged(name, f"its {kind.name} fail their check")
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
