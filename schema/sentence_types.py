"""The GraphQL types of sentences and answers."""

from datetime import datetime
from enum import Enum
from typing import Annotated

import strawberry
from strawberry.scalars import JSON

from .. import graph
from ..graph.kinds.sentences.types import CONTEXT_CHARACTERS
from .common import NEXT_PAGE, about, blocking, field, optional

ID = "Makes the write safe to repeat: the same id with the same content changes nothing, and with other is a CONFLICT."
KEY = 'Names a fact, such as "home". Of two sentences with one key, the later by time supersedes the other.'
SOURCE = "The document or conversation that it is part of. Neighbours in a source help each other answer."
SPEAKER = "Who said it. A question that names the speaker favours their sentences."
TIME = "When it was said, with a UTC offset. A question that names the date favours it."
METADATA = "A JSON object of your own, returned as given and usable in filters."


@strawberry.input(description="A sentence to store.")
class SentenceInput:
    text: str = field("The sentence, stored as it is.")
    id: strawberry.ID | None = optional(ID)
    key: str | None = optional(KEY)
    source: str | None = optional(SOURCE)
    speaker: str | None = optional(SPEAKER)
    time: datetime | None = optional(TIME)
    metadata: JSON | None = optional(METADATA)


@strawberry.input(
    description="Conditions that a sentence must all meet. They apply before a limit, and to all of a chain."
)
class SentenceFilter:
    ids: list[strawberry.ID] | None = optional("It has one of these ids.")
    key: str | None = optional("It has this key.")
    has_key: bool | None = optional("It has a key, or with false has none.")
    source: str | None = optional("It is from this source.")
    speaker: str | None = optional("It is by this speaker.")
    since: datetime | None = optional("Its time, or else its storedAt, is this or later.")
    until: datetime | None = optional("Its time, or else its storedAt, is before this.")
    metadata: JSON | None = optional(
        "Its metadata has each of these top-level keys, with this value or a list that holds it."
    )
    metadata_in: JSON | None = optional("Its metadata has each of these top-level keys, with one of the listed values.")
    include_superseded: bool | None = optional(
        "Let superseded sentences answer too. They are listed and forgotten like others either way."
    )


@strawberry.enum(description="How a document is written.")
class TextFormat(Enum):
    PLAIN = strawberry.enum_value("plain", description="A blank line ends a sentence; a single line end does not.")
    MARKDOWN = strawberry.enum_value(
        "markdown", description="Code blocks and tables stay whole, and each sentence knows its heading."
    )
    HTML = strawberry.enum_value("html", description="A page or a fragment, read as its Markdown would be.")


@strawberry.type(description="A stored sentence.")
class Sentence:
    id: strawberry.ID = field("The id given with it, or else one made for it.")
    memory: str = field("The name of the memory that holds it.")
    text: str = field("The sentence.")
    source: str | None = field(SOURCE)
    speaker: str | None = field(SPEAKER)
    time: datetime | None = field(TIME)
    stored_at: datetime = field("When it was first stored.")
    metadata: JSON | None = field(METADATA)
    key: str | None = field(KEY)
    superseded: bool = field("Whether a later sentence has taken its key.")
    heading: str | None = field("The nearest heading above it in a Markdown document.")
    title: str | None = field("What its document is about: its title, or else its file's name.")


@strawberry.type(description="Part of a list of sentences.")
class SentencePage:
    items: list[Sentence] = field("The sentences on this page.")
    total: int = field("How many sentences pass the filter, on all pages.")
    next: str | None = field(NEXT_PAGE)


@strawberry.type(description="A document or conversation.")
class Source:
    name: str = field("The `source` of its sentences.")
    sentence_count: int = field("How many sentences it holds.")


@strawberry.type(description="Part of the list of sources.")
class SourcePage:
    items: list[Source] = field("The sources on this page.")
    next: str | None = field(NEXT_PAGE)


@strawberry.type(description="One part of a match's score.")
class Contribution:
    cue: str = field("What in the question gave the charge.")
    via: str = field("How it reached the sentence.")
    charge: float = field("How much it gave.")


@strawberry.type(description="A sentence that a chain passed through.")
class ChainLink:
    sentence: Sentence = field("The sentence.")
    name: str = field("The name in it that led to the next sentence.")


@strawberry.type(description="A sentence that responds to a question.")
class Match:
    sentence: Sentence = field("The sentence.")
    score: float = field("The charge that it collected. Comparable only within one answer.")
    chain: list[ChainLink] = field("The sentences that led to this one, from the first; empty for a direct match.")
    replaced_by: Sentence | None = field(
        "The next sentence by the same speaker that gives another value for the same thing, or denies it."
    )
    because: list[Contribution] = field("Why it responded. The charges add up to the score.")

    @blocking(str, "The sentence among its neighbours that pass the same filter, as stored and with their speakers.")
    def passage(
        match: strawberry.Parent[graph.Match],  # pyright: ignore[reportGeneralTypeIssues]
        before: Annotated[int, about("How many sentences of its source to show before it.")] = 1,
        after: Annotated[int, about("How many to show after it.")] = 2,
    ) -> str:
        return match.passage(before, after)


@strawberry.type(description="The stored sentences that answer a question.")
class Answer:
    best: Match | None = field("The first match; null when the memory most likely does not hold the answer.")
    matches: list[Match] = field("Best first, even when `best` is null. A tie goes to the newer.")
    confidence: float = field("0 to 1: the chance that the first match is right.")
    unknown_words: list[str] = field("The question's words that no stored sentence holds.")

    @blocking(str, "The text for a prompt: the matches with their chains and neighbours, and who said each and when.")
    def context(
        answer: strawberry.Parent[graph.Answer],  # pyright: ignore[reportGeneralTypeIssues]
        max_characters: Annotated[
            int, about("The most characters. The best matches get the room first.")
        ] = CONTEXT_CHARACTERS,
    ) -> str:
        return answer.context(max_characters)
