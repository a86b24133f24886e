"""Types, queries and mutations for whole memories."""

from typing import Annotated

import strawberry
from strawberry import UNSET

from .. import graph
from .common import NEXT_PAGE, After, First, Info, MemoryName, about, blocking, field, given
from .records import Attribute
from .settings import MemorySettings, Settings


@strawberry.type(description="A memory. It comes into being at its first write.")
class Memory:
    name: str = field("Its name.")
    sentence_count: int = field("How many sentences it holds.")
    record_count: int = field("How many records it holds.")
    word_count: int = field("How many distinct words are woven into its graph so far.")
    pending: int = field("How many stored or forgotten items consolidation has not reached yet.")
    settings: Settings = field("How it learns.")

    @blocking(list[Attribute], "The attributes that its records hold, by name.")
    def attributes(self, info: Info) -> list[graph.Attribute]:
        return info.context.memory(self.name).attributes()


@strawberry.type(description="Part of the list of memories.")
class MemoryPage:
    items: list[Memory] = field("The memories on this page.")
    next: str | None = field(NEXT_PAGE)


@strawberry.type
class MemoryQuery:
    @blocking(Memory | None, "One memory, or null if nothing was ever written to it.")
    def memory(self, info: Info, name: MemoryName = "default") -> graph.MemoryInfo | None:
        return info.context.memory(name).info()

    @blocking(MemoryPage, "Memories in order of name.")
    def memories(self, info: Info, first: First = 50, after: After = UNSET) -> graph.MemoryPage:
        return info.context.store.memories(**given(first=first, after=after))


@strawberry.type
class MemoryMutation:
    @blocking(Memory, "Change a memory's settings, creating it if need be.")
    def configure_memory(
        self,
        info: Info,
        *,
        name: MemoryName = "default",
        settings: Annotated[MemorySettings, about("The settings to change.")],
    ) -> graph.MemoryInfo:
        changes = given(**vars(settings))
        if settings.attributes is not None and "attributes" in changes:
            changes["attributes"] = {each.name: each.kind for each in settings.attributes}
        return info.context.memory(name).configure(**changes)

    @blocking(Memory, "Returns once everything acknowledged so far is woven into the stored graph.")
    def consolidate(self, info: Info, memory: MemoryName = "default") -> graph.MemoryInfo:
        return info.context.memory(memory).consolidate()

    @blocking(bool, "Delete a memory and all that it holds. Returns whether it existed.")
    def delete_memory(self, info: Info, name: MemoryName) -> bool:
        return info.context.memory(name).delete()
