"""The neuron's mechanisms, and the presets that choose among them."""

from dataclasses import dataclass
from enum import Enum


class Permeability(Enum):
    """How a synapse's efficiency becomes its permeability (dissertation 3-8 to 3-12)."""

    LINEAR = "linear"
    SQUARE_ROOT = "square_root"
    QUADRATIC = "quadratic"
    PROPORTIONAL = "proportional"
    POWER = "power"


@dataclass(frozen=True, slots=True)
class Mechanisms:
    """What takes part in recall. All of it is computed from stored counts, so it can change at any time."""

    permeability: Permeability = Permeability.LINEAR

    inhibition: bool = True
    """A neuron of the context inhibits those that never followed it (b = -1 in 3-6)."""

    multiplication: bool = True
    """A context that only one neuron has ever followed is strengthened until it fires that neuron (3-13, 3-14)."""

    threshold_growth: bool = True
    """Often activated neurons need more charge, and none fires before its turn (3-15, 3-16)."""

    fan_out: bool = False
    """A pulse is shared among the synapses of its axon (3-17)."""

    fatigue: bool = True
    """Each pulse lowers its neuron's sensitivity for a while (3-18 to 3-20)."""

    delays: bool = True
    """Extension: what a synapse learned at a gap arrives after that gap, so that a known context coincides."""

    lateral_inhibition: bool = True
    """Extension: a pulse discharges the neurons that were charging beside it."""

    sentence_ends: bool = True
    """Extension: where a sentence once ended, only a neuron that the whole context reaches may fire."""

    specific_associations: bool = True
    """Extension: an association is measured against the commoner of its two words, not the first."""


DEFAULT = Mechanisms()

PAPER = Mechanisms(
    fan_out=True,
    delays=False,
    lateral_inhibition=False,
    sentence_ends=False,
    specific_associations=False,
)
