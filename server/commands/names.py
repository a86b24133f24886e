"""The `names`, `name` and `connection` commands."""

from typing import TYPE_CHECKING, Annotated

import typer

from ..options import DEFAULT_MEMORY, DEFAULT_STORE, JsonOption, MemoryOption, StoreOption, open_memory
from ..output import counted, say, say_json, tell

if TYPE_CHECKING:
    from ...graph import Memory, Sentence
    from ...graph.kinds.sentences.names.types import NameInfo


def names(
    prefix: Annotated[str, typer.Argument(help="Only the names with a word that begins so.", show_default=False)] = "",
    store: StoreOption = DEFAULT_STORE,
    memory: MemoryOption = DEFAULT_MEMORY,
    as_json: JsonOption = False,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most names to show.")] = 30,
) -> None:
    """List the people, places and things that a memory names, with how many sentences have each."""
    with open_memory(store, memory) as opened:
        found = opened.names(prefix, limit)
    if as_json:
        return say_json(found)
    for each in found:
        say(f"{each.sentence_count:>{len(f'{found[0].sentence_count:,}')},}  {each.name}")
    if not found:
        tell("No name was found.")


def name(
    name: Annotated[list[str], typer.Argument(metavar="NAME", help="The name, with or without quotes.")],
    store: StoreOption = DEFAULT_STORE,
    memory: MemoryOption = DEFAULT_MEMORY,
    as_json: JsonOption = False,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most sentences to show.")] = 20,
) -> None:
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


def connection(
    start: Annotated[str, typer.Argument(metavar="FROM", help="The name to start at.")],
    end: Annotated[str, typer.Argument(metavar="TO", help="The name to end at.")],
    store: StoreOption = DEFAULT_STORE,
    memory: MemoryOption = DEFAULT_MEMORY,
    as_json: JsonOption = False,
    hops: Annotated[int, typer.Option(min=1, metavar="N", help="The most sentences in a chain.")] = 4,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most chains to show.")] = 3,
) -> None:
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
