"""Queries and mutations for sentences."""

from datetime import datetime
from typing import Annotated, Any

import strawberry
from strawberry import UNSET
from strawberry.scalars import JSON

from .. import graph
from . import sentence_types as types
from .common import After, Context, First, Info, MemoryName, about, blocking, given

Id = Annotated[strawberry.ID, about("The sentence's id.")]
Where = Annotated[types.SentenceFilter | None, about("Only the sentences that pass this filter.")]
Source = Annotated[str | None, about(types.SOURCE)]
Speaker = Annotated[str | None, about(types.SPEAKER)]
Time = Annotated[datetime | None, about(types.TIME)]
Metadata = Annotated[JSON | None, about(types.METADATA)]
Also = Annotated[list[str] | None, about("More memories to ask, as if all were one.")]
PerSource = Annotated[int | None, about("The most matches from one source.")]
Hops = Annotated[int, about("The most sentences in a chain, from 1 to 4. With 1, no chain is followed.")]
Now = Annotated[datetime | None, about('From when "yesterday" counts; the present by default.')]


def _filter(where: types.SentenceFilter | None) -> graph.SentenceFilter | None:
    return graph.SentenceFilter(**given(**vars(where))) if where else None


def asking(
    context: Context,
    memory: str,
    also: list[str] | None = None,
    where: types.SentenceFilter | None = None,
    **options: Any,
) -> tuple[graph.Memory, dict[str, Any]]:
    """Return the memory that a question's arguments name, and the other arguments as its `ask` takes them."""
    others = (context.memory(name).name for name in also) if also else ()
    return context.memory(memory), given(also=others, where=_filter(where), **options)


@strawberry.type
class SentenceQuery:
    @blocking(types.Sentence | None, "One sentence, or null if there is none with this id.")
    def sentence(self, info: Info, *, memory: MemoryName = "default", id: Id) -> graph.Sentence | None:
        return info.context.memory(memory).sentence(id)

    @blocking(types.SentencePage, "Sentences in the order stored.")
    def sentences(
        self,
        info: Info,
        memory: MemoryName = "default",
        where: Where = UNSET,
        newest_first: Annotated[bool, about("Reverse the order.")] = False,
        first: First = 50,
        after: After = UNSET,
    ) -> graph.Page[graph.Sentence]:
        page = given(newest_first=newest_first, first=first, after=after)
        return info.context.memory(memory).sentences(_filter(where), **page)

    @blocking(types.SourcePage, "The documents and conversations that hold a sentence, in the order stored.")
    def sources(
        self, info: Info, memory: MemoryName = "default", first: First = 50, after: After = UNSET
    ) -> graph.Page[graph.Source]:
        return info.context.memory(memory).sources(**given(first=first, after=after))

    @blocking(types.Answer, "Declarative memory: the stored sentences that answer a question, best first.")
    def ask_question(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        question: Annotated[str, about("The question, in plain words; nothing in it is query syntax.")],
        limit: First = 10,
        where: Where = UNSET,
        also: Also = UNSET,
        per_source: PerSource = UNSET,
        hops: Hops = 4,
        now: Now = UNSET,
    ) -> graph.Answer:
        if info.context.answer is not None:
            return info.context.answer
        asked, options = asking(
            info.context, memory, also, where, limit=limit, per_source=per_source, hops=hops, now=now
        )
        return asked.ask(question, **options)

    @blocking(list[types.Answer], "What askQuestion gives for each question, in their order. It is quicker a question.")
    def ask_questions(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        questions: Annotated[list[str], about("The questions. All are answered from one state of the memory.")],
        limit: Annotated[int, about("The most matches for each question.")] = 10,
        where: Where = UNSET,
        also: Also = UNSET,
        per_source: PerSource = UNSET,
        hops: Hops = 4,
        now: Now = UNSET,
    ) -> list[graph.Answer]:
        asked, options = asking(
            info.context, memory, also, where, limit=limit, per_source=per_source, hops=hops, now=now
        )
        return asked.ask_questions(questions, **options)


@strawberry.type
class SentenceMutation:
    @blocking(types.Sentence, "Store one sentence. Without an id, the same text stored twice is a repetition.")
    def store_sentence(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        text: Annotated[str, about("The sentence, stored as it is.")],
        id: Annotated[strawberry.ID | None, about(types.ID)] = UNSET,
        key: Annotated[str | None, about(types.KEY)] = UNSET,
        source: Source = UNSET,
        speaker: Speaker = UNSET,
        time: Time = UNSET,
        metadata: Metadata = UNSET,
    ) -> graph.Sentence:
        fields = given(id=id, key=key, source=source, speaker=speaker, time=time, metadata=metadata)
        return info.context.memory(memory).store_sentence(text, **fields)

    @blocking(list[types.Sentence], "Store several sentences, all or nothing.")
    def store_sentences(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        sentences: Annotated[list[types.SentenceInput], about("The sentences, in order.")],
    ) -> list[graph.Sentence]:
        inputs = (graph.SentenceInput(**given(**vars(sentence))) for sentence in sentences)
        return info.context.memory(memory).store_sentences(inputs)

    @blocking(list[types.Sentence], "Split a document into sentences and store them in order, all or nothing.")
    def store_text(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        text: Annotated[str, about("The document.")],
        format: Annotated[types.TextFormat, about("How it is written.")] = types.TextFormat.PLAIN,
        replace: Annotated[
            bool, about("Take the place of what the source held. The same document again changes nothing.")
        ] = False,
        id: Annotated[
            strawberry.ID | None,
            about("The sentences get the ids id-1, id-2 and so on, so the call is safe to repeat."),
        ] = UNSET,
        source: Source = UNSET,
        speaker: Speaker = UNSET,
        time: Time = UNSET,
        metadata: Metadata = UNSET,
    ) -> list[graph.Sentence]:
        fields = given(id=id, source=source, speaker=speaker, time=time, metadata=metadata)
        return info.context.memory(memory).store_text(
            text, format=graph.TextFormat(format.value), replace=replace, **fields
        )

    @blocking(types.Sentence, "Change a sentence. Arguments left out keep their value, and null clears one.")
    def update_sentence(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        id: Id,
        text: Annotated[str | None, about("The new text.")] = UNSET,
        source: Source = UNSET,
        speaker: Speaker = UNSET,
        time: Time = UNSET,
        metadata: Annotated[JSON | None, about("Replaces the metadata whole.")] = UNSET,
    ) -> graph.Sentence:
        fields = given(text=text, source=source, speaker=speaker, time=time, metadata=metadata)
        return info.context.memory(memory).update_sentence(id, **fields)

    @blocking(int, "Forget sentences, and return how many. Needs ids or a filter that is not empty.")
    def forget_sentences(
        self,
        info: Info,
        memory: MemoryName = "default",
        ids: Annotated[list[strawberry.ID] | None, about("Only the sentences that have one of these ids.")] = UNSET,
        where: Where = UNSET,
    ) -> int:
        return info.context.memory(memory).forget_sentences(**given(ids=ids), where=_filter(where))
