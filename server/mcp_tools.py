"""The tools that an agent gets over MCP. Each call has its own `Caller`, so API keys hold as they do in GraphQL."""

import json
import secrets
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from typing import Annotated, Any

from pydantic import Field

from ..graph import BadInputError, Caller, ForbiddenError, Memory, Sentence, SentenceFilter, TextFormat, TooLargeError
from ..graph.text.prose import read_plain
from .json_values import to_json
from .options import DEFAULT_MEMORY
from .paging import every

RESULT_CHARACTERS = 16_000_000

_START_CHARACTERS, _NEAREST_CHARACTERS = 40, 600
_UNKNOWN = "This memory does not know the answer."
_TIME = "a date such as 2026-03-01, or a time such as 2026-03-01T09:30+01:00. Without an offset it is UTC"

MemoryName = Annotated[str | None, Field(description="Which memory to use. Leave it out for the usual one.")]
Records = Annotated[list[dict[str, Any]], Field(description="Objects of attribute -> number, string, boolean or null.")]


class Tools:
    """What an agent can do. The agent reads the docstrings of the tools and the descriptions of their arguments."""

    def __init__(self, new_caller: Callable[[], Caller], only: str | None, also: Sequence[str]) -> None:
        self._new_caller, self._only, self._also = new_caller, only, also

    def remember(
        self,
        text: Annotated[str, Field(description="One or more sentences. Those of one call stay together.")],
        key: Annotated[
            str | None,
            Field(description="Names a fact that can change, such as 'home'. It supersedes the last with this key."),
        ] = None,
        source: Annotated[str | None, Field(description="The conversation or document that it is from.")] = None,
        speaker: Annotated[str | None, Field(description="Who said it.")] = None,
        time: Annotated[str | None, Field(description=f"When it was said or happened: {_TIME}.")] = None,
        markdown: Annotated[bool, Field(description="Read the text as a Markdown document.")] = False,
        memory: MemoryName = None,
    ) -> dict[str, Any]:
        """Store text, so that `ask` finds it from now on. Returns the ids of its sentences, and their source."""
        opened = self._memory(memory, writing=True)
        fields: dict[str, Any] = {"speaker": speaker, "time": _time("time", time)}
        if key is not None:
            return {"ids": [opened.store_sentence(text, key=key, source=source, **fields).id], "source": source}
        if source is None and (markdown or len(list(islice(read_plain(text), 2))) > 1):
            source = f"note-{secrets.token_hex(6)}"  # Only sentences of one source are each other's neighbours.
        text_format = TextFormat.MARKDOWN if markdown else TextFormat.PLAIN
        stored = opened.store_text(text, format=text_format, source=source, **fields)
        return {"ids": [sentence.id for sentence in stored], "source": source}

    def ask(
        self,
        question: Annotated[str, Field(description="A question or keywords, in words that the answer may hold.")],
        limit: Annotated[int, Field(ge=1, le=100, description="The most matches to return.")] = 5,
        source: Annotated[str | None, Field(description="Search only this conversation or document.")] = None,
        since: Annotated[str | None, Field(description=f"Only what is from then or later: {_TIME}.")] = None,
        until: Annotated[
            str | None, Field(description="Only what is before this time, or up to this whole date.")
        ] = None,
        max_characters: Annotated[int, Field(le=200_000, description="The longest `context` to return.")] = 4_000,
        details: Annotated[
            bool, Field(description="Also return each match whole, with its score and reasons.")
        ] = False,
        memory: MemoryName = None,
    ) -> dict[str, Any]:
        """Look up what is remembered about a question. `context` has the sentences, with who said them and when.

        If `known` is false, the memory does not hold the answer: say so rather than guess. `ids` maps each match's id,
        for `forget`, to the start of its text.
        """
        where = SentenceFilter(source=source, since=_time("since", since), until=_time("until", until, day_end=True))
        answer = self._memory(memory).ask(question, limit, where, also=self._also)
        context = answer.context(max_characters)
        result = {
            "known": answer.best is not None,
            "context": context if answer.best else _UNKNOWN,
            "confidence": round(answer.confidence, 2),
            "unknownWords": answer.unknown_words,
            "ids": {match.sentence.id: match.sentence.text[:_START_CHARACTERS] for match in answer.matches},
        }
        if answer.matches and not answer.best:
            result["nearestButUnlikely"] = answer.context(min(max_characters, _NEAREST_CHARACTERS))
        return result | ({"matches": _within_limit(answer.matches)} if details else {})

    def overview(
        self,
        limit: Annotated[int, Field(ge=1, le=200, description="The most entries in each list.")] = 20,
        memory: MemoryName = None,
    ) -> dict[str, Any]:
        """Show what the memory holds: its latest sentences, the names it mentions most, and each key's current value.

        Use it for "What do you know about me?", or at the start of a conversation.
        """
        opened = self._memory(memory)
        recent = opened.sentences(SentenceFilter(has_key=False), newest_first=True, first=limit)
        keyed = every(partial(opened.sentences, SentenceFilter(has_key=True), newest_first=True))
        info = opened.info()
        return {
            "sentenceCount": info.sentence_count if info else 0,
            "recordCount": info.record_count if info else 0,
            "recent": list(map(_brief, recent.items)),
            "names": to_json(opened.names(limit=limit)),
            "keys": [_brief(each) for each in islice((each for each in keyed if not each.superseded), limit)],
        }

    def forget(
        self,
        ids: Annotated[
            list[str] | None, Field(description="Sentences or records, by the ids other tools gave.")
        ] = None,
        key: Annotated[str | None, Field(description="A fact, with its earlier values.")] = None,
        source: Annotated[str | None, Field(description="All of a conversation, document or table.")] = None,
        memory: MemoryName = None,
    ) -> dict[str, int]:
        """Forget for good, by exactly one of `ids`, `key` and `source`. Returns how many were forgotten."""
        opened = self._memory(memory, writing=True)
        if [ids, key, source].count(None) != 2:
            raise BadInputError("Give exactly one of ids, key and source.")
        if source is not None:
            return opened.forget_source(source)
        sentences = opened.forget_sentences(ids, SentenceFilter(key=key))
        return {"sentences": sentences, "records": opened.forget_records(ids) if ids else 0}

    def remember_records(
        self,
        records: Records,
        source: Annotated[str | None, Field(description="The table that they are from.")] = None,
        memory: MemoryName = None,
    ) -> dict[str, Any]:
        """Store examples for `classify`, such as {"text": "My card was declined", "team": "billing"}."""
        return {"ids": [record.id for record in self._memory(memory, writing=True).store_records(records, source)]}

    def classify(
        self,
        records: Records,
        attributes: Annotated[list[str], Field(description="The attributes to fill in: classes or numbers.")],
        memory: MemoryName = None,
    ) -> dict[str, Any]:
        """Fill in attributes of each record from the remembered records, with a confidence and the closest examples.

        An attribute left out is unknown, and null means that it is known to be missing. Write dates in ISO 8601.
        """
        return {"results": _within_limit(self._memory(memory).classify(records, attributes))}

    def evaluate(
        self,
        attribute: Annotated[str, Field(description="The attribute that `classify` would fill in.")],
        without: Annotated[list[str] | None, Field(description="Attributes that it must not use.")] = None,
        memory: MemoryName = None,
    ) -> dict[str, Any]:
        """Measure how well `classify` predicts an attribute of held-out records, beside a trivial `baseline`.

        It also gives each class's recall, and how much each attribute matters. One that decides alone may be a leak.
        """
        return to_json(self._memory(memory).evaluate(attribute, without or ()))

    def memory_name(self, given: str | None) -> str:
        """Return the name of the memory that a call's `memory` argument stands for."""
        usual = DEFAULT_MEMORY if self._only is None else self._only
        if self._only is not None and given not in (None, usual):
            raise ForbiddenError(f"This server keeps to the memory {self._only!r}; leave `memory` out.")
        return usual if given is None else given

    def _memory(self, given: str | None, writing: bool = False) -> Memory:
        caller = self._new_caller()
        caller.confirm()
        return caller.memory(self.memory_name(given), writing)


WRITING = [Tools.remember, Tools.forget, Tools.remember_records]
READING = [Tools.ask, Tools.overview, Tools.classify, Tools.evaluate]


def _time(name: str, text: str | None, day_end: bool = False) -> datetime | None:
    """Read an ISO 8601 time. A date stands for its start, or with `day_end` for the start of the next day."""
    if text is None:
        return None
    try:
        time = datetime.fromisoformat(text)
        if day_end and len(text) <= len("2026-03-01"):
            time += timedelta(days=1)
    except (ValueError, OverflowError):
        raise BadInputError(f"{name} must be {_TIME}.") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _brief(sentence: Sentence) -> dict[str, Any]:
    """Return what an agent needs of a sentence, without the fields that are empty."""
    fields = {name: getattr(sentence, name) for name in ("id", "key", "text", "speaker", "source")}
    date = (sentence.time or sentence.stored_at).date().isoformat()
    return {name: value for name, value in fields.items() if value is not None} | {"date": date}


def _within_limit(results: Iterable[Any]) -> list[Any]:
    """Convert results one at a time, since each may repeat large stored records."""
    converted, characters = [], 0
    for result in results:
        converted.append(to_json(result))
        characters += len(json.dumps(converted[-1]))
        if characters > RESULT_CHARACTERS:
            raise TooLargeError(f"The result is past the limit of {RESULT_CHARACTERS:,} characters; ask for less.")
    return converted
