"""The `memories` and `forget` commands."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from ..json_values import to_json
from ..options import existing, json_option, memory_option, open_memory, store_option
from ..output import counted, say, say_json
from ..paging import every

if TYPE_CHECKING:
    from ...graph import Memory


@click.command()
@store_option
@click.option("--memory", metavar="NAME", help="Show this one, with what it has learned.")
@json_option
def memories(store: str, memory: str | None, as_json: bool) -> None:
    """List the memories, or one memory's sources and streams."""
    from ...graph import connect

    with connect(store, create=False) as opened:
        if memory is None:
            views = list(map(to_json, every(opened.memories)))
        else:
            chosen = existing(opened, memory)
            contents = {
                "sources": [{"name": name, "kind": kind, "count": n} for (name, kind), n in _sources(chosen).items()],
                "streams": [{"name": stream.name, "steps": stream.steps} for stream in every(chosen.streams)],
            }
            views = [to_json(info) | contents for info in [chosen.info()] if info]
    if as_json:
        return say_json(views)
    for view in views:
        counts = counted(view["sentenceCount"], "sentences"), counted(view["recordCount"], "records")
        say(f"{view['name']}: {', '.join(counts)}" + (f", {view['pending']:,} pending" if view["pending"] else ""))
        for source in view.get("sources", ()):
            say(f"  {source['name']}: {counted(source['count'], source['kind'])}")
        for stream in view.get("streams", ()):
            say(f"  {stream['name']}: a stream of {counted(stream['steps'], 'steps')}")
    if not views:
        say("The store holds no memories.")


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...", help="Files or folders, which need not exist any more.")
@store_option
@memory_option
@json_option
@click.option("--source", multiple=True, metavar="NAME", help="A source. Can be repeated.")
@click.option("--id", "ids", multiple=True, metavar="ID", help="A sentence or record. Can be repeated.")
@click.option("--stream", multiple=True, metavar="NAME", help="A stream. Can be repeated.")
@click.option("--all", "everything", is_flag=True, help="Delete the whole memory.")
@click.option("--yes", is_flag=True, help="Do not ask before --all.")
def forget(
    files: Sequence[str],
    store: str,
    memory: str,
    as_json: bool,
    source: Sequence[str],
    ids: Sequence[str],
    stream: Sequence[str],
    everything: bool,
    yes: bool,
) -> None:
    """Forget files, sources, sentences, streams or a whole memory.

    If one of them is not in the memory, nothing is forgotten.

    \b
      pulsemem forget notes.md
      pulsemem forget --memory birds --all
    """
    from ...graph import BadInputError
    from ..progress import consolidate_with_progress

    if everything == bool(files or source or ids or stream):
        raise BadInputError("Name files, --source, --id or --stream; or else give --all alone.")
    with open_memory(store, memory) as opened:
        if everything:
            if not yes:
                click.confirm(f"Delete the memory {memory!r} and all that it holds?", abort=True, err=True)
            opened.delete()
            return say_json({"deleted": memory}) if as_json else say(f"Deleted the memory {memory!r}.")
        sources, streams = _chosen(opened, files, source, stream)
        counts = Counter(sentences=0, records=0, streams=0)
        if ids:
            counts.update(_forget_ids(opened, ids))
        for name in sources:
            counts.update(opened.forget_source(name))
        counts["streams"] = sum(map(opened.delete_stream, streams))
        if as_json:
            say_json(counts)
        else:
            say(f"Forgot {' and '.join(counted(count, kind) for kind, count in counts.items() if count) or 'nothing'}.")
        consolidate_with_progress(opened)


def _sources(memory: "Memory") -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for source in every(memory.sources):
        counts[source.name, "sentences"] += source.sentence_count
    counts.update((record.source, "records") for record in every(memory.records) if record.source)
    return counts


def _chosen(
    memory: "Memory", files: Sequence[str], sources: Sequence[str], streams: Sequence[str]
) -> tuple[set[str], set[str]]:
    """Return the sources and the streams to forget, or refuse a name that stands for none."""
    from ...graph import NotFoundError
    from ..files.folders import files_in
    from ..files.lines import source_of, stream_of

    def demand(found: object, what: str) -> None:
        if not found:
            raise NotFoundError(f"The memory has no {what}; `pulsemem memories --memory NAME` lists what it has.")

    held = memory.source_names() if files else []
    watched = {stream.name for stream in every(memory.streams)}
    for name in sources:
        demand(memory.holds_source(name), f"source called {name!r}")
    for name in streams:
        demand(name in watched, f"stream called {name!r}")
    chosen = {*sources}, {*streams}
    for file in files:
        demand(file, "file without a name")  # An unset variable must not stand for the working folder.
        paths = [file, *(files_in(file) if os.path.isdir(file) else ())]  # A link's source is outside its folder.
        own, inside = {*map(source_of, paths), *map(stream_of, paths)}, os.path.join(source_of(file), "")
        found = [{name for name in names if name in own or name.startswith(inside)} for names in (held, watched)]
        demand(any(found), f"file {source_of(file)!r}")
        chosen = chosen[0] | found[0], chosen[1] | found[1]
    return chosen


def _forget_ids(memory: "Memory", ids: Sequence[str]) -> dict[str, int]:
    from ...graph import NotFoundError

    missing = {each for each in ids if memory.sentence(each) is None}
    if missing and (missing := missing - {record.id for record in every(memory.records)}):
        raise NotFoundError(f"The memory has no sentence or record with the id {min(missing)!r}.")
    return {"sentences": memory.forget_sentences(ids), "records": memory.forget_records(ids)}
