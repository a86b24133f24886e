"""Listing memories, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

from .engine.engine import Engine
from .engine.system_tables import MEMORY, ROOT, read_heads
from .memory import MemoryInfo, describe
from .stores.backend import Mode, Transaction
from .validation import check_count, check_name


@dataclass(frozen=True)
class MemoryPage:
    """Part of the list of memories. Pass `next` as `after` for the following part; it is None on the last."""

    items: list[MemoryInfo]
    next: str | None


def list_memories(engine: Engine, grants: Sequence[str], first: int, after: str | None) -> MemoryPage:
    """List by name the memories that the grants cover. The others are not read, and no cursor names one."""
    check_count("first", first)
    start = "" if after is None else check_name("after", after)

    def read(tx: Transaction) -> MemoryPage:
        found = {row.name for row in tx.get(MEMORY, ROOT, list({grant.removesuffix("*") for grant in grants}))}
        for prefix in {grant[:-1] for grant in grants if grant.endswith("*")}:
            following = tx.scan(MEMORY, ROOT, max(start, prefix), first + 1)
            found.update(row.name for row in following if row.name.startswith(prefix))
        names = sorted(name for name in found if name > start)
        heads = read_heads(tx, names[:first])
        items = [describe(head, engine.consolidator.pending(head)) for _, head in sorted(heads.items())]
        return MemoryPage(items, names[first - 1] if len(names) > first else None)

    return engine.backend.run(Mode.READ, read)
