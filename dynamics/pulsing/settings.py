"""The neuron's mechanisms, and the presets that choose among them."""

from dataclasses import dataclass, field
from enum import Enum
from typing import TypeVar

Value = TypeVar("Value")


class Permeability(Enum):
    """How a synapse's efficiency becomes its permeability (dissertation 3-8 to 3-12)."""

    LINEAR = "linear"
    SQUARE_ROOT = "square_root"
    QUADRATIC = "quadratic"
    PROPORTIONAL = "proportional"
    POWER = "power"


def _switch(default: Value, description: str) -> Value:
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True, slots=True)
class Mechanisms:
    """What takes part in recall. All of it is computed from stored counts, so it can change at any time.

    A memory's settings and their GraphQL types take these fields from here.
    """

    permeability: Permeability = _switch(  # noqa: RUF009
        Permeability.LINEAR, "How a synapse's counts become its weight."
    )
    inhibition: bool = _switch(True, "A neuron of the context inhibits those that never followed it (3-6).")
    multiplication: bool = _switch(
        True, "A context that only one neuron has followed is strengthened until it fires that neuron (3-13, 3-14)."
    )
    threshold_growth: bool = _switch(
        True, "Often activated neurons need more charge, and none fires before its turn (3-15, 3-16)."
    )
    fan_out: bool = _switch(False, "A pulse is shared among the synapses of its axon (3-17).")
    fatigue: bool = _switch(True, "Each pulse lowers its neuron's sensitivity for a while (3-18 to 3-20).")
    delays: bool = _switch(
        True, "Extension: what a synapse learned at a gap arrives after that gap, so that a known context coincides."
    )
    lateral_inhibition: bool = _switch(True, "Extension: a pulse discharges the neurons that were charging beside it.")
    sentence_ends: bool = _switch(
        True, "Extension: where a sentence once ended, only a neuron that the whole context reaches may fire."
    )
    specific_associations: bool = _switch(
        True, "Extension: an association is measured against the commoner of its two words, not the first."
    )


DEFAULT = Mechanisms()

PAPER = Mechanisms(
    fan_out=True,
    delays=False,
    lateral_inhibition=False,
    sentence_ends=False,
    specific_associations=False,
)
