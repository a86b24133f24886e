"""The GraphQL types of a memory's settings."""

import strawberry

from .common import field, optional

CELLS_PER_COLUMN = "The fixed size of a minicolumn; with null, columns grow with use."
MEANING = "Whether questions also find sentences by their meaning. The server needs the `meaning` extra."
WEAVE = "Whether consolidation builds the graph. Without it, a memory answers questions at a small part of the disk."


@strawberry.input(description="Settings to change. Those left out keep their value.")
class MemorySettings:
    cells_per_column: int | None = optional(f"{CELLS_PER_COLUMN} Changing it once sentences are stored is a CONFLICT.")
    weave: bool | None = optional(WEAVE)
    meaning: bool | None = optional(f"{MEANING} Stored sentences are encoded in the background, counted in `pending`.")


@strawberry.type(description="How a memory learns.")
class Settings:
    cells_per_column: int | None = field(CELLS_PER_COLUMN)
    weave: bool = field(WEAVE)
    meaning: bool = field(MEANING)
