"""The `ask` and `recall` commands."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any

import click

from ..json_values import to_json
from ..options import EnumValues, encoding_option, existing, json_option, memory_option, open_memory, store_option
from ..output import counted, say, say_json, tell

if TYPE_CHECKING:
    from ...graph import Answer, Match, Sentence


class Network(StrEnum):
    WORDS = "words"
    MINICOLUMNS = "minicolumns"
    EPISODES = "episodes"


@click.command()
@click.argument("question", nargs=-1, help="The question, with or without quotes.")
@click.option("--questions", metavar="FILE", help="Ask each line of this file instead; - is standard input.")
@encoding_option
@store_option
@memory_option
@json_option
@click.option("--limit", type=click.IntRange(1), default=3, metavar="N", help="The most matches to show.")
@click.option("--also", multiple=True, metavar="NAME", help="Ask this memory too. Can be repeated.")
@click.option("--passage", is_flag=True, help="Show each match among its neighbours.")
@click.option("--context", is_flag=True, help="Print only the text to put in a prompt.")
@click.option("--hops", type=click.IntRange(1, 4), default=4, metavar="N", help="The most sentences in a chain.")
@click.option("--now", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help='The day from which "yesterday" counts.')
def ask(
    question: Sequence[str],
    questions: str | None,
    encoding: str | None,
    store: str,
    memory: str,
    as_json: bool,
    limit: int,
    also: Sequence[str],
    passage: bool,
    context: bool,
    hops: int,
    now: datetime | None,
) -> None:
    """Show the sentences that answer a question, and why.

    \b
      pulsemem ask "Where does the monkey sit?"
      pulsemem ask How do I get a refund --memory help --passage
      pulsemem ask --questions questions.txt --json
    """
    if bool(question) == (questions is not None):
        raise click.UsageError("Give either a QUESTION or --questions FILE.")
    from ...graph import connect

    with connect(store, create=False) as opened:
        others = [existing(opened, name).name for name in also]
        asked = existing(opened, memory)

        def options() -> dict[str, Any]:
            asked_at = now.replace(tzinfo=UTC) if now else datetime.now().astimezone()
            return {"limit": limit, "also": others, "hops": hops, "now": asked_at}

        def show(answer: "Answer") -> None:
            _say_lines(answer.context()) if context else _show_answer(answer, passage, memory)

        if questions is None:
            answer = asked.ask(" ".join(question), **options())
            return say_json(answer) if as_json else show(answer)
        for batch in _batches(questions, encoding, limit):
            for line, answer in zip(batch, asked.ask_questions(batch, **options()), strict=True):
                if as_json:
                    say_json({"question": line, **to_json(answer)})
                else:
                    say(f"? {line}")
                    show(answer)


def _batches(file: str, encoding: str | None, limit: int) -> Iterator[list[str]]:
    """Yield the lines that are not blank as soon as they arrive, in batches that are within the limits of a call."""
    from ...graph import limits
    from ...graph.validation import check_text
    from ..files.lines import open_lines

    most = max(min(limits.QUESTIONS_CHARACTERS // limits.TEXT_CHARACTERS, limits.QUESTIONS_MATCHES // limit), 1)
    batch: list[str] = []
    with open_lines(file, encoding) as lines:
        for number, line in enumerate(lines, 1):
            if not line.isspace():
                batch.append(check_text(f"line {number}", line.strip()))
            if batch and (len(batch) == most or not lines.waiting):
                yield batch
                batch = []


def _show_answer(answer: "Answer", passage: bool, asked: str) -> None:
    if answer.matches and answer.best is None:
        say("The memory does not know. The nearest sentences:")
    for rank, match in enumerate(answer.matches, 1):
        _show(rank, match, match.passage() if passage else _said(match.sentence), asked)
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


@click.command()
@click.argument("cue", nargs=-1, required=True, help="The words to start from.")
@store_option
@memory_option
@json_option
@click.option(
    "--network",
    type=EnumValues(Network, case_sensitive=False),
    default=Network.MINICOLUMNS.value,
    help="words blends sentences, minicolumns continues one, episodes replays one whole.",
)
@click.option("--repeats", type=click.IntRange(1), default=1, metavar="N", help="How often to present the cue.")
@click.option("--max-words", type=click.IntRange(1), default=50, metavar="N", help="The most words, with the cue's.")
def recall(
    cue: Sequence[str], store: str, memory: str, as_json: bool, network: Network, repeats: int, max_words: int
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
