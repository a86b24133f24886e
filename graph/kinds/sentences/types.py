"""Sentences, as callers give and get them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from typing import Any

from ....dynamics.answering import LEAST_CONFIDENCE, Contribution, Found
from ... import limits
from ...errors import TooLargeError
from ...text.names import document_names
from ...validation import check_object, check_optional, check_text, check_time, to_json
from .tables import EpisodeRow

CONTEXT_CHARACTERS = 4_000


class TextFormat(Enum):
    """How a document is written."""

    PLAIN = "plain"
    MARKDOWN = "markdown"
    HTML = "html"


@dataclass(frozen=True)
class SentenceInput:
    """A sentence to store. With an `id`, storing it is safe to repeat."""

    text: str
    id: str | None = None
    source: str | None = None
    """The document or conversation that it is part of. Neighbours in a source lend each other charge."""
    speaker: str | None = None
    time: datetime | None = None
    metadata: Mapping[str, Any] | None = None
    key: str | None = None
    """Names a fact, such as "home". Of two sentences with one key, the later by `time` supersedes the other."""

    def to_row(self, stored_at: str) -> EpisodeRow:
        """Check every field. The row has no serial or place yet, and an empty id if none was given."""
        return EpisodeRow(
            serial=0,
            id=check_optional("id", self.id) or "",
            place=0,
            stored_at=stored_at,
            key=(key := check_optional("key", self.key)),
            current=key,
            **dict(stored_field(name, getattr(self, name)) for name in _REVISABLE),
        )


_REVISABLE = ("text", "source", "speaker", "time", "metadata")


def stored_field(name: str, value: Any) -> tuple[str, Any]:
    """Check one field of a sentence, and return its column and its stored form."""
    if name == "text":
        return "name", check_text(name, value)
    if value is None:
        return name, None
    if name == "time":
        return name, check_time(name, value).isoformat()
    if name == "metadata":
        stored = to_json(check_object(name, value))
        if len(stored) > limits.METADATA_CHARACTERS:
            raise TooLargeError(
                f"metadata has {len(stored):,} characters; the limit is {limits.METADATA_CHARACTERS:,}."
            )
        return name, stored
    return name, check_text(name, value, limits.SOURCE_CHARACTERS if name == "source" else limits.NAME_CHARACTERS)


@dataclass(slots=True)  # An answer makes many of these, and a frozen one takes several times as long.
class Sentence:
    """A stored sentence."""

    id: str
    memory: str
    text: str
    source: str | None
    speaker: str | None
    time: datetime | None
    stored_at: datetime
    metadata: dict[str, Any] | None
    key: str | None
    superseded: bool
    heading: str | None
    """The nearest heading above it in a Markdown document."""
    title: str | None = None
    """What its document is about: its title, or else its file's name."""

    @classmethod
    def from_row(cls, memory: str, row: tuple[Any, ...]) -> "Sentence":
        """Read an `EpisodeRow`, or a plain tuple of its fields as far as `headings`."""
        _, id, _, text, source, speaker, time, stored_at, metadata, key, superseded, _, _, _, headings = row[:15]
        return cls(
            id,
            memory,
            text,
            source,
            speaker,
            time and datetime.fromisoformat(time),
            datetime.fromisoformat(stored_at),
            metadata and json.loads(metadata),
            key,
            superseded,
            headings and headings.rpartition("\n")[2],
            metadata and next(iter(document_names(metadata).about), None),
        )


@dataclass(frozen=True, slots=True)
class Source:
    """A document or conversation."""

    name: str
    sentence_count: int


@dataclass(frozen=True)
class SentenceFilter:
    """Conditions that a sentence must all meet. They are applied before any limit, and to every sentence of a chain."""

    ids: Sequence[str] | None = None
    source: str | None = None
    speaker: str | None = None
    since: datetime | None = None
    """The range is [since, until), on a sentence's time or else on when it was stored."""
    until: datetime | None = None
    metadata: Mapping[str, Any] | None = None
    """Top-level keys, and the value that each must have, or hold if it is a list."""
    metadata_in: Mapping[str, Sequence[Any]] | None = None
    """Top-level keys, and a list of the values that each may have."""
    key: str | None = None
    include_superseded: bool | None = None
    """Let superseded sentences answer too. They are listed and forgotten like others either way."""
    has_key: bool | None = None
    """Only the sentences that have a key, or only those that have none."""


@dataclass(frozen=True, slots=True)
class ChainLink:
    """A sentence that a chain passed through."""

    sentence: Sentence
    name: str
    """The name in it that led to the next sentence."""


@dataclass(slots=True)
class Match:
    """A sentence that responds to a question."""

    sentence: Sentence
    score: float
    chain: list[ChainLink]
    """The sentences that led to this one, from the first. It is empty if the question reached it directly."""
    replaced_by: Sentence | None
    """The next sentence by the same speaker that gives another value for the same thing, or denies it."""
    _found: Found = field(repr=False, compare=False)
    _read_passage: Callable[[Sentence, int, int], str] = field(repr=False, compare=False)

    def passage(self, before: int = 1, after: int = 2) -> str:
        """Return the sentence among its neighbours that pass the same filter, as stored and with their speakers."""
        return self._read_passage(self.sentence, before, after)

    @property
    def because(self) -> list[Contribution]:
        """What each cue of the question gave. The charges add up to the score."""
        return self._found.because()


@dataclass(frozen=True, slots=True)
class Answer:
    """The sentences that answer a question, best first."""

    matches: list[Match]
    confidence: float
    """0 to 1: the chance that the first match is right."""
    unknown_words: list[str]
    _write_context: Callable[[Sequence[Match], int], str] = field(repr=False, compare=False)

    @property
    def best(self) -> Match | None:
        """The first match, or None if the memory most likely does not hold the answer."""
        return self.matches[0] if self.matches and self.confidence >= LEAST_CONFIDENCE else None

    def context(self, max_characters: int = CONTEXT_CHARACTERS) -> str:
        """Return the text for a prompt: the matches with their chains and neighbours, and who said each and when."""
        return self._write_context(self.matches, max_characters)
