"""The `ask` and `recall` commands."""

from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from ..options import DEFAULT_MEMORY, DEFAULT_STORE, JsonOption, MemoryOption, StoreOption, existing, open_memory
from ..output import counted, say, say_json, tell

if TYPE_CHECKING:
    from ...graph import Match, Sentence


class Network(StrEnum):
    WORDS = "words"
    MINICOLUMNS = "minicolumns"
    EPISODES = "episodes"


def ask(
    question: Annotated[list[str], typer.Argument(metavar="QUESTION", help="The question, with or without quotes.")],
    store: StoreOption = DEFAULT_STORE,
    memory: MemoryOption = DEFAULT_MEMORY,
    as_json: JsonOption = False,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most matches to show.")] = 3,
    also: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Ask this memory too. Can be repeated.")
    ] = None,
    passage: Annotated[bool, typer.Option("--passage", help="Show each match among its neighbours.")] = False,
    context: Annotated[bool, typer.Option("--context", help="Print only the text to put in a prompt.")] = False,
    hops: Annotated[int, typer.Option(min=1, max=4, metavar="N", help="The most sentences in a chain.")] = 4,
    now: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help='The day from which "yesterday" counts.'),
    ] = None,
) -> None:
    """Show the sentences that answer a question, and why.

    \b
      pulsemem ask "Where does the monkey sit?"
      pulsemem ask How do I get a refund --memory help --passage
    """
    from ...graph import connect

    with connect(store, create=False) as opened:
        others = [existing(opened, name).name for name in also or ()]
        asked_at = (now or datetime.now()).astimezone()
        answer = existing(opened, memory).ask(" ".join(question), limit, also=others, hops=hops, now=asked_at)
        if as_json:
            return say_json(answer)
        if context:
            return _say_lines(answer.context())
        if answer.matches and answer.best is None:
            say("The memory does not know. The nearest sentences:")
        for rank, match in enumerate(answer.matches, 1):
            _show(rank, match, match.passage() if passage else _said(match.sentence), memory)
    unknown = f" Unknown words: {', '.join(answer.unknown_words)}." if answer.unknown_words else ""
    say((f"Confidence {answer.confidence:.2f}." if answer.matches else "No sentence answers that.") + unknown)


def _show(rank: int, match: "Match", text: str, asked: str) -> None:
    sentence, (first, *rest) = match.sentence, text.split("\n")
    say(f"{rank}. {first}")
    place = " > ".join(filter(None, (sentence.source, sentence.heading)))
    if place and isinstance(page := (sentence.metadata or {}).get("page"), int):
        place += f", p. {page}"
    because = ", ".join(f"{part.cue} {part.charge:.2f} ({part.via})" for part in match.because)
    identity = f"id {sentence.id}" + ("" if sentence.memory == asked else f" in the memory {sentence.memory!r}")
    for line in (
        *rest,
        *(f"through {link.name}: {_said(link.sentence)}" for link in match.chain),
        *([f"replaced by: {_said(match.replaced_by)}"] if match.replaced_by else []),
        f"score {match.score:.2f}: {because}",
        f"from {place}, {identity}" if place else identity,
    ):
        _say_lines(line, indent="   ")


def _said(sentence: "Sentence") -> str:
    return f"{sentence.speaker}: {sentence.text}" if sentence.speaker else sentence.text


def _say_lines(text: str, indent: str = "") -> None:
    for line in text.split("\n"):
        say(f"{indent}{line}".rstrip())


def recall(
    cue: Annotated[list[str], typer.Argument(metavar="CUE", help="The words to start from.")],
    store: StoreOption = DEFAULT_STORE,
    memory: MemoryOption = DEFAULT_MEMORY,
    as_json: JsonOption = False,
    network: Annotated[
        Network,
        typer.Option(
            case_sensitive=False, help="words blends sentences, minicolumns continues one, episodes replays one whole."
        ),
    ] = Network.MINICOLUMNS,
    repeats: Annotated[int, typer.Option(min=1, metavar="N", help="How often to present the cue.")] = 1,
    max_words: Annotated[int, typer.Option(min=1, metavar="N", help="The most words, with the cue's.")] = 50,
) -> None:
    """Fire a cue's words, and show what fires next.

    \b
      pulsemem recall My monkey
    """
    with open_memory(store, memory) as opened:
        recalled = opened.recall(" ".join(cue), network, repeats=repeats, max_words=max_words)
    if as_json:
        return say_json(recalled)
    if recalled.pulses:
        say(recalled.text)
    else:
        tell("Nothing fired: the memory knows no word of the cue.")
    if recalled.pending:
        tell(f"Left out: {counted(recalled.pending, 'sentences')} that `pulsemem consolidate` has yet to weave.")
