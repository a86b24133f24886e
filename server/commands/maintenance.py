"""The `consolidate`, `check` and `repair` commands."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from ..options import chosen_memories, only_memory_option, store_option
from ..output import tell

if TYPE_CHECKING:
    from ...graph import Memory


@click.command()
@store_option
@only_memory_option
def consolidate(store: str, memory: str | None) -> None:
    """Weave what is stored into the graph, and erase what was forgotten. Safe to interrupt."""
    from ..progress import consolidate_with_progress

    def run(each: "Memory") -> bool:
        consolidate_with_progress(each)
        return True

    _for_each_memory(store, memory, run, sweep=True)


@click.command()
@store_option
@only_memory_option
def check(store: str, memory: str | None) -> None:
    """Prove that the stored graph equals a recount. Exits 0 only if it does."""

    def recount(each: "Memory") -> bool:
        faults = each.check()
        pending = 0 if faults or (info := each.info()) is None else info.pending
        unchecked = f" ({pending:,} items are not consolidated yet)" if pending else ""
        for line in [*faults, "run `pulsemem repair` to mend it"] if faults else [f"equals its recount{unchecked}"]:
            print(f"{each.name!r}: {line}")
        return not faults

    _for_each_memory(store, memory, recount)


@click.command()
@store_option
@only_memory_option
def repair(store: str, memory: str | None) -> None:
    """Rebuild a damaged memory's graph from the items that are left, and say what is missing."""
    from ..progress import progress_bar

    def mend(each: "Memory") -> bool:
        with progress_bar("Repairing") as progress:
            repaired = each.repair(progress)
        outcome = "is still damaged" if repaired.left else "is repaired" if repaired.found else "needs no repair"
        for line in (outcome, *repaired.missing, *repaired.left):
            print(f"{each.name!r}: {line}")
        return not repaired.left

    _for_each_memory(store, memory, mend)


def _for_each_memory(location: str, name: str | None, work: "Callable[[Memory], bool]", sweep: bool = False) -> None:
    """Work on the named memory or on all, even if one fails. Exit with 1 unless the work succeeded on each."""
    from ...graph import PulsememError, connect

    succeeded = True
    with connect(location, create=False) as opened:
        memories = [each for each in (*opened, *opened.orphans()) if name in (None, each.name)]
        for each in memories or chosen_memories(opened, name):
            try:
                succeeded &= work(each)
            except PulsememError as error:
                succeeded = False
                tell(f"pulsemem: {error}" if repr(each.name) in str(error) else f"pulsemem: {each.name!r}: {error}")
        if sweep:
            opened.sweep()
    if not memories and not sweep:
        print("The store holds no memories.")
    raise SystemExit(0 if succeeded else 1)
