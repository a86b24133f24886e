"""What is known of names."""

from dataclasses import dataclass

from ..types import Sentence


@dataclass(frozen=True, slots=True)
class NameCount:
    """A name, and how many sentences have it."""

    name: str
    sentence_count: int


@dataclass(frozen=True, slots=True)
class Fact:
    """A sentence that has a name."""

    sentence: Sentence
    about: bool
    """Whether the sentence is about the name. Otherwise it only mentions it."""
    current: bool
    """False if it is superseded or replaced."""
    replaced_by: Sentence | None


@dataclass(frozen=True, slots=True)
class NameInfo:
    """What a memory knows of one name."""

    name: str
    sentence_count: int
    facts: list[Fact]
    """Its latest sentences, in order of time."""
    linked: list[NameCount]
    """The other names in its sentences, with how many of those have each."""
    similar: list[NameCount]
    """Other names that contain it or are part of it, such as "Anna Kowalski" and "Anna"."""


@dataclass(frozen=True, slots=True)
class Connection:
    """A chain from one name to another. Each sentence holds the name at its own position, and the next."""

    names: list[str]
    sentences: list[Sentence]
