"""Types and queries for names."""

from typing import Annotated

import strawberry

from ..graph.kinds.sentences.names import types
from .common import Info, MemoryName, about, blocking, field
from .sentence_types import Sentence

NAME = "Case and accents do not matter. Part of a name stands for the only name that contains it."


@strawberry.type(description="A name, with a number of sentences.")
class NameCount:
    name: str = field("The name, as its first sentence writes it.")
    sentence_count: int = field("How many sentences are about it or mention it. Under `linked`, how many have both.")


@strawberry.type(description="A sentence that has a name.")
class Fact:
    sentence: Sentence = field("The sentence.")
    about: bool = field("Whether it is about the name. Otherwise it only mentions it.")
    current: bool = field("False if a later sentence has superseded or replaced it.")
    replaced_by: Sentence | None = field("The first later sentence that takes its place.")


@strawberry.type(description="What a memory knows of one name.")
class NameInfo:
    name: str = field("The name, as its first sentence writes it.")
    sentence_count: int = field("How many sentences are about it or mention it.")
    facts: list[Fact] = field("Its latest sentences, in order of time.")
    linked: list[NameCount] = field("The other names in its latest 2,000 sentences, the most frequent first.")
    similar: list[NameCount] = field('Other names that contain it or are part of it, like "Anna Kowalski" and "Anna".')


@strawberry.type(description="A chain of sentences from one name to another.")
class Connection:
    names: list[str] = field("The first name, those that the chain passes through, and the last.")
    sentences: list[Sentence] = field("Each holds the name at its own position, and the next.")


@strawberry.type
class NameQuery:
    @blocking(list[NameCount], "The people, places and things that a memory's sentences name, the most used first.")
    def names(
        self,
        info: Info,
        memory: MemoryName = "default",
        prefix: Annotated[str, about("Only the names with a word that begins so.")] = "",
        limit: Annotated[int, about("How many names to return at most.")] = 30,
    ) -> list[types.NameCount]:
        return info.context.memory(memory).names(prefix, limit)

    @blocking(NameInfo | None, "What is known of a name; null if no sentence has it.")
    def name(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        name: Annotated[str, about(f"The name. {NAME}")],
        limit: Annotated[int, about("How many sentences, and how many other names, to return at most.")] = 20,
    ) -> types.NameInfo | None:
        return info.context.memory(memory).name_info(name, limit)

    @blocking(list[Connection], "The shortest chains of sentences between two names, best first; empty if none.")
    def connection(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        from_: Annotated[str, strawberry.argument(name="from", description=f"The name to start at. {NAME}")],
        to: Annotated[str, about("The name to end at.")],
        hops: Annotated[int, about("How many sentences a chain may have; up to 8.")] = 4,
        limit: Annotated[int, about("How many chains to return at most; up to 100.")] = 3,
    ) -> list[types.Connection]:
        return info.context.memory(memory).connection(from_, to, hops=hops, limit=limit)
