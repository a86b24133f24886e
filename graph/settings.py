"""A memory's settings."""

from dataclasses import dataclass, fields
from enum import Enum
from functools import cached_property

from ..dynamics.pulsing import DEFAULT, PAPER, Mechanisms, Permeability
from .errors import BadInputError
from .validation import check_count, check_member

MOST_CELLS_PER_COLUMN = 1_024


_MECHANISMS = [field.name for field in fields(Mechanisms)]


class Preset(Enum):
    """PAPER selects the papers' own methods wherever the defaults improve on them."""

    DEFAULT = "default"
    PAPER = "paper"


@dataclass(frozen=True)
class Settings:
    """How a memory learns. Only what differs from these defaults is stored."""

    preset: Preset = Preset.DEFAULT

    cells_per_column: int | None = None
    """The fixed size of a minicolumn; with None, columns grow with use."""

    weave: bool = True
    """Whether consolidation builds the graph. Without it a memory keeps only its episodes and records."""

    meaning: bool = False
    """Whether questions also find sentences by their meaning. It needs the `meaning` extra."""

    encoder: str | None = None
    """While `meaning` is on: the encoder's name or folder, "@" and its fingerprint. It follows from `meaning`."""

    # The fields of `Mechanisms`. One that is given as None follows the preset, and then holds the value in force.
    permeability: Permeability | None = None
    inhibition: bool | None = None
    multiplication: bool | None = None
    threshold_growth: bool | None = None
    fan_out: bool | None = None
    fatigue: bool | None = None
    delays: bool | None = None
    lateral_inhibition: bool | None = None
    sentence_ends: bool | None = None
    specific_associations: bool | None = None

    def __post_init__(self) -> None:
        settle = vars(self).update
        settle(preset=check_member("preset", self.preset, Preset))
        preset = PAPER if self.preset is Preset.PAPER else DEFAULT
        settle({name: getattr(preset, name) for name in _MECHANISMS if getattr(self, name) is None})
        settle(permeability=check_member("permeability", self.permeability, Permeability))
        if self.cells_per_column is not None:
            check_count("cellsPerColumn", self.cells_per_column, MOST_CELLS_PER_COLUMN)
        for name in ("weave", "meaning", *(name for name in _MECHANISMS if name != "permeability")):
            if not isinstance(getattr(self, name), bool):
                raise BadInputError(f"{name} must be true or false.")

    @cached_property
    def mechanisms(self) -> Mechanisms:
        """What takes part in recall."""
        return Mechanisms(**{name: getattr(self, name) for name in _MECHANISMS})
