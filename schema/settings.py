"""The GraphQL types of a memory's settings."""

import strawberry

from .common import field, optional

CELLS_PER_COLUMN = "The fixed size of a minicolumn; with null, columns grow with use."
WEAVE = "Whether consolidation builds the graph. Without it, a memory answers questions at a small part of the disk."


@strawberry.input(description="Settings to change. Those left out keep their value.")
class MemorySettings:
    cells_per_column: int | None = optional(f"{CELLS_PER_COLUMN} Changing it once sentences are stored is a CONFLICT.")
    weave: bool | None = optional(WEAVE)


@strawberry.type(description="How a memory learns.")
class Settings:
    cells_per_column: int | None = field(CELLS_PER_COLUMN)
    weave: bool = field(WEAVE)
