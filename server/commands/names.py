"""The `names`, `name` and `connection` commands."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from ..options import json_option, memory_option, open_memory, store_option
from ..output import counted, say, say_json, tell

if TYPE_CHECKING:
    from ...graph import Memory, Sentence
    from ...graph.kinds.sentences.names.types import NameInfo


@click.command()
@click.argument("prefix", default="", help="Only the names with a word that begins so.")
@store_option
@memory_option
@json_option
@click.option("--limit", type=click.IntRange(1), default=30, metavar="N", help="The most names to show.")
def names(prefix: str, store: str, memory: str, as_json: bool, limit: int) -> None:
    """List the people, places and things that a memory names, with how many sentences have each."""
    with open_memory(store, memory) as opened:
        found = opened.names(prefix, limit)
    if as_json:
        return say_json(found)
    for each in found:
        say(f"{each.sentence_count:>{len(f'{found[0].sentence_count:,}')},}  {each.name}")
    if not found:
        tell("No name was found.")


@click.command()
@click.argument("name", nargs=-1, required=True, help="The name, with or without quotes.")
@store_option
@memory_option
@json_option
@click.option("--limit", type=click.IntRange(1), default=20, metavar="N", help="The most sentences to show.")
def name(name: Sequence[str], store: str, memory: str, as_json: bool, limit: int) -> None:
    """Show a name's latest sentences in order of time, and the names that they link it to.

    \b
      pulsemem name Anna Kowalski
    """
    with open_memory(store, memory) as opened:
        info = _known(opened, " ".join(name), limit)
    if as_json:
        return say_json(info)
    latest = f", of which the latest {len(info.facts):,}" if len(info.facts) < info.sentence_count else ""
    say(f"{info.name}: {counted(info.sentence_count, 'sentences')}{latest}")
    for fact in info.facts:
        say(f"  {_line(fact.sentence)}{'' if fact.current else ' (replaced)'}")
    for heading, others in (("Linked to", info.linked), ("See also", info.similar)):
        if others:
            say(f"{heading}: " + ", ".join(f"{other.name} ({other.sentence_count:,})" for other in others))


@click.command()
@click.argument("start", metavar="FROM", help="The name to start at.")
@click.argument("end", metavar="TO", help="The name to end at.")
@store_option
@memory_option
@json_option
@click.option("--hops", type=click.IntRange(1), default=4, metavar="N", help="The most sentences in a chain.")
@click.option("--limit", type=click.IntRange(1), default=3, metavar="N", help="The most chains to show.")
def connection(start: str, end: str, store: str, memory: str, as_json: bool, hops: int, limit: int) -> None:
    """Show the shortest chains of sentences between two names.

    \b
      pulsemem connection "Anna Kowalski" Glasgow
    """
    with open_memory(store, memory) as opened:
        chains = opened.connection(start, end, hops=hops, limit=limit)
        ends = {_known(opened, each, 1).name for each in (start, end) if not chains}
    if as_json:
        return say_json(chains)
    for rank, chain in enumerate(chains, 1):
        say(f"{rank}. {' > '.join(chain.names)}")
        for sentence in chain.sentences:
            say(f"   {_line(sentence)}")
    if not chains:
        tell("They are one name." if len(ends) == 1 else f"No chain of up to {counted(hops, 'sentences')} joins them.")


def _known(memory: "Memory", name: str, limit: int) -> "NameInfo":
    from ...graph import NotFoundError

    if (info := memory.name_info(name, limit)) is None:
        near = ", ".join(each.name for each in memory.names(name, 5))
        advice = f"did you mean one of these? {near}" if near else "`pulsemem names` lists them."
        raise NotFoundError(f"The memory knows no name {name!r}; {advice}")
    return info


def _line(sentence: "Sentence") -> str:
    date = f"{sentence.time:%Y-%m-%d} " if sentence.time else ""
    return f"{date}{sentence.speaker}: {sentence.text}" if sentence.speaker else date + sentence.text
