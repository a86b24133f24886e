"""A memory's settings."""

from dataclasses import dataclass

from .errors import BadInputError
from .validation import check_count

MOST_CELLS_PER_COLUMN = 1_024


@dataclass(frozen=True)
class Settings:
    """How a memory learns. Only what differs from these defaults is stored."""

    cells_per_column: int | None = None
    """The fixed size of a minicolumn; with None, columns grow with use."""

    weave: bool = True
    """Whether consolidation builds the graph. Without it a memory keeps only its episodes and records."""

    meaning: bool = False
    """Whether questions also find sentences by their meaning. It needs the `meaning` extra."""

    encoder: str | None = None
    """While `meaning` is on: the encoder's name or folder, "@" and its fingerprint. It follows from `meaning`."""

    def __post_init__(self) -> None:
        if self.cells_per_column is not None:
            check_count("cellsPerColumn", self.cells_per_column, MOST_CELLS_PER_COLUMN)
        for name in ("weave", "meaning"):
            if not isinstance(getattr(self, name), bool):
                raise BadInputError(f"{name} must be true or false.")
