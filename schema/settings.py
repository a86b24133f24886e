"""The GraphQL types of a memory's settings."""

from typing import Any

import strawberry

from .. import graph
from .common import field, optional
from .records import Attribute, AttributeInput

CELLS_PER_COLUMN = "The fixed size of a minicolumn; with null, columns grow with use."
MEANING = "Whether questions also find sentences by their meaning. The server needs the `meaning` extra."
WEAVE = "Whether consolidation builds the graph. Without it, a memory answers questions at a small part of the disk."
ATTRIBUTES = "The declared kinds of records' attributes; the others are inferred."
PRESET = "PAPER selects the papers' own methods wherever the defaults improve on them."

PERMEABILITY = "How a synapse's counts become its weight."
INHIBITION = "A neuron of the context inhibits those that never followed it."
MULTIPLICATION = "A context that only one neuron has ever followed is strengthened until it fires that neuron."
THRESHOLD_GROWTH = "Often activated neurons need more charge, and none fires before its turn."
FAN_OUT = "A pulse is shared among the synapses of its axon."
FATIGUE = "Each pulse lowers its neuron's sensitivity for a while."
DELAYS = "What a synapse learned at a gap arrives after that gap."
LATERAL_INHIBITION = "A pulse discharges the neurons that were charging beside it."
SENTENCE_ENDS = "Where a sentence once ended, only a neuron that the whole context reaches may fire."
SPECIFIC_ASSOCIATIONS = "An association is measured against the commoner of its two words."

strawberry.enum(graph.Preset, description=PRESET)
strawberry.enum(graph.Permeability, description="The dissertation's five formulas, 3-8 to 3-12.")


def _mechanism(description: str) -> Any:
    return optional(f"{description} With null, it follows the preset.")


@strawberry.input(description="Settings to change. Those left out keep their value.")
class MemorySettings:
    preset: graph.Preset | None = optional(PRESET)
    cells_per_column: int | None = optional(f"{CELLS_PER_COLUMN} Changing it once sentences are stored is a CONFLICT.")
    weave: bool | None = optional(WEAVE)
    meaning: bool | None = optional(f"{MEANING} Stored sentences are encoded in the background, counted in `pending`.")
    attributes: list[AttributeInput] | None = optional(f"{ATTRIBUTES} The list replaces all earlier declarations.")
    permeability: graph.Permeability | None = _mechanism(PERMEABILITY)
    inhibition: bool | None = _mechanism(INHIBITION)
    multiplication: bool | None = _mechanism(MULTIPLICATION)
    threshold_growth: bool | None = _mechanism(THRESHOLD_GROWTH)
    fan_out: bool | None = _mechanism(FAN_OUT)
    fatigue: bool | None = _mechanism(FATIGUE)
    delays: bool | None = _mechanism(DELAYS)
    lateral_inhibition: bool | None = _mechanism(LATERAL_INHIBITION)
    sentence_ends: bool | None = _mechanism(SENTENCE_ENDS)
    specific_associations: bool | None = _mechanism(SPECIFIC_ASSOCIATIONS)


@strawberry.type(description="How a memory learns and recalls: the values in force.")
class Settings:
    preset: graph.Preset = field(PRESET)
    cells_per_column: int | None = field(CELLS_PER_COLUMN)
    weave: bool = field(WEAVE)
    meaning: bool = field(MEANING)
    permeability: graph.Permeability = field(PERMEABILITY)
    inhibition: bool = field(INHIBITION)
    multiplication: bool = field(MULTIPLICATION)
    threshold_growth: bool = field(THRESHOLD_GROWTH)
    fan_out: bool = field(FAN_OUT)
    fatigue: bool = field(FATIGUE)
    delays: bool = field(DELAYS)
    lateral_inhibition: bool = field(LATERAL_INHIBITION)
    sentence_ends: bool = field(SENTENCE_ENDS)
    specific_associations: bool = field(SPECIFIC_ASSOCIATIONS)

    @field(ATTRIBUTES, graphql_type=list[Attribute])
    def attributes(self: Any) -> list[graph.Attribute]:
        return [graph.Attribute(*declared) for declared in (self.attributes or {}).items()]
