"""A memory's settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, make_dataclass
from functools import cached_property
from typing import Any, cast

from ..dynamics.classifying import AttributeKind
from ..dynamics.preset import Preset
from ..dynamics.pulsing import DEFAULT, PAPER, Mechanisms, Permeability
from . import limits
from .errors import BadInputError
from .validation import check_count, check_list, check_member, check_name

MOST_CELLS_PER_COLUMN = 1_024

_MECHANISMS = [each.name for each in fields(Mechanisms)]

_Switches = make_dataclass("_Switches", [(name, Any, None) for name in _MECHANISMS], frozen=True, kw_only=True)


@dataclass(frozen=True)
class Settings(_Switches):
    """How a memory learns. Only what differs from these defaults is stored.

    It also has each field of `Mechanisms`. One that is left as None follows the preset, and then holds that value.
    """

    preset: Preset = Preset.DEFAULT

    cells_per_column: int | None = None
    """The fixed size of a minicolumn; with None, columns grow with use."""

    weave: bool = True
    """Whether consolidation builds the graph. Without it a memory keeps only its episodes and records."""

    meaning: bool = False
    """Whether questions also find sentences by their meaning. It needs the `meaning` extra."""

    encoder: str | None = None
    """While `meaning` is on: the encoder's name or folder, "@" and its fingerprint. It follows from `meaning`."""

    attributes: Mapping[str, AttributeKind] | None = field(default=None, hash=False)
    """The declared kinds of records' attributes; the others are inferred. They are replaced whole."""

    def __post_init__(self) -> None:
        settle = cast(dict[str, Any], vars(self)).update
        settle(preset=check_member("preset", self.preset, Preset))
        preset = PAPER if self.preset is Preset.PAPER else DEFAULT
        settle({name: getattr(preset, name) for name in _MECHANISMS if getattr(self, name) is None})
        settle(permeability=check_member("permeability", vars(self)["permeability"], Permeability))
        if self.attributes is not None:
            settle(attributes=_check_kinds(self.attributes) or None)
        if self.cells_per_column is not None:
            check_count("cellsPerColumn", self.cells_per_column, MOST_CELLS_PER_COLUMN)
        for name in ("weave", "meaning", *(name for name in _MECHANISMS if name != "permeability")):
            if not isinstance(getattr(self, name), bool):
                raise BadInputError(f"{name} must be true or false.")

    @cached_property
    def mechanisms(self) -> Mechanisms:
        """What takes part in recall."""
        return Mechanisms(**{name: getattr(self, name) for name in _MECHANISMS})


def _check_kinds(kinds: object) -> dict[str, AttributeKind]:
    if not isinstance(kinds, Mapping):
        raise BadInputError(f"attributes must map names to kinds, not be a {type(kinds).__name__}.")
    names = [
        check_name("A name in attributes", name) for name in check_list("attributes", iter(kinds), limits.ATTRIBUTES)
    ]
    return {name: check_member(f"The kind of {name!r}", kinds[name], AttributeKind) for name in sorted(names)}
