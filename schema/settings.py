"""The GraphQL types of a memory's settings."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import strawberry

from .. import graph
from ..dynamics.pulsing import Mechanisms
from .common import field, optional
from .records import Attribute, AttributeInput

CELLS_PER_COLUMN = "The fixed size of a minicolumn; with null, columns grow with use."
MEANING = "Whether questions also find sentences by their meaning. The server needs the `meaning` extra."
WEAVE = "Whether consolidation builds the graph. Without it, a memory answers questions at a small part of the disk."
ATTRIBUTES = "The declared kinds of records' attributes; the others are inferred."
PRESET = "PAPER selects the papers' own methods wherever the defaults improve on them."

strawberry.enum(graph.Preset, description=PRESET)
strawberry.enum(graph.Permeability, description="The dissertation's five formulas, 3-8 to 3-12.")


def _switches(declare: Callable[[Any, str], tuple[Any, Any]]) -> Any:
    """Return a base class with a field for each mechanism. `declare` gives its type and its definition."""
    switches = [(each.name, *declare(each.type, each.metadata["description"])) for each in fields(Mechanisms)]
    namespace = {name: definition for name, _, definition in switches}
    return type("Switches", (), namespace | {"__annotations__": {name: kind for name, kind, _ in switches}})


_SwitchesToChange = _switches(lambda kind, about: (kind | None, optional(f"{about} With null, it follows the preset.")))
_SwitchesInForce = _switches(lambda kind, about: (kind, field(about)))


@strawberry.input(description="Settings to change. Those left out keep their value.")
class MemorySettings(strawberry.input(_SwitchesToChange)):
    preset: graph.Preset | None = optional(PRESET)
    cells_per_column: int | None = optional(f"{CELLS_PER_COLUMN} Changing it once sentences are stored is a CONFLICT.")
    weave: bool | None = optional(WEAVE)
    meaning: bool | None = optional(f"{MEANING} Stored sentences are encoded in the background, counted in `pending`.")
    attributes: list[AttributeInput] | None = optional(f"{ATTRIBUTES} The list replaces all earlier declarations.")


@strawberry.type(description="How a memory learns and recalls: the values in force.")
class Settings(strawberry.type(_SwitchesInForce)):
    preset: graph.Preset = field(PRESET)
    cells_per_column: int | None = field(CELLS_PER_COLUMN)
    weave: bool = field(WEAVE)
    meaning: bool = field(MEANING)

    @field(ATTRIBUTES, graphql_type=list[Attribute])
    def attributes(self: Any) -> list[graph.Attribute]:
        return [graph.Attribute(*declared) for declared in (self.attributes or {}).items()]
