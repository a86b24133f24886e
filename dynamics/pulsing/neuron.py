"""The associative pulsing neuron's equations (dissertation 3.2, 3.3). Times are simulated milliseconds."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .settings import Permeability

Floats = NDArray[np.float64]

BEAT_MS = 20.0
"""The time to charge a neuron, and so the time from one word to the next."""

RELAXATION_MS = 300.0
REFRACTION_MS = 60.0
"""The first beat of refraction is absolute: the neuron ignores its input."""

FATIGUE_MS = 20_000.0
FATIGUE_FACTOR = 0.03
POWER_ROOT = 2
"""The k of equation 3-12."""

THRESHOLD_GROWTH = 0.02
INHIBITORY_WEIGHT = 1.0


class NeuronState(Enum):
    """The six states of Figure 3-2."""

    RESTING = "resting"
    CHARGING = "charging"
    RELAXING = "relaxing"
    ACTIVATION = "activation"
    ABSOLUTE_REFRACTION = "absolute_refraction"
    RELATIVE_REFRACTION = "relative_refraction"


def charging(drive: float, elapsed: float) -> float:
    """Return how much of its drive a neuron has taken up during a beat (3-3)."""
    return drive * math.sin(math.pi * elapsed / (2 * BEAT_MS))


def relaxed(charge: Floats, elapsed: Floats | float) -> Floats:
    """Return what is left of a charge that fired nothing (3-4). None outlasts RELAXATION_MS."""
    duration = np.minimum(np.maximum(charge, 1e-12), 1) * RELAXATION_MS
    return charge * 0.5 * (1 + np.cos(np.pi * np.minimum(elapsed / duration, 1)))


def refraction(elapsed: float) -> float:
    """Return how far below rest a neuron is after its pulse (3-5, from a level of -1)."""
    return -0.5 * (1 + math.cos(math.pi * elapsed / REFRACTION_MS)) if elapsed < REFRACTION_MS else 0.0


def grown_threshold(activations: int) -> float:
    """Return the threshold of a neuron that has grown with use (3.3.1). That of a new neuron is 1."""
    return 1 + THRESHOLD_GROWTH * math.log(activations)


def permeability(formula: Permeability, activations: Floats | float, efficiency: Floats) -> Floats:
    """Return the permeability of synapses (3-8 to 3-12), and 0 where there is no synapse."""
    # A word repeated within a sentence can make the efficiency exceed the activations.
    share = np.minimum(efficiency / activations, 1)
    match formula:
        case Permeability.LINEAR:
            return (share > 0) / (2 - share)
        case Permeability.SQUARE_ROOT:
            return np.sqrt(share) / (np.sqrt(share) + 1 - share)
        case Permeability.QUADRATIC:
            return share / (share + 1 - share**2)
        case Permeability.PROPORTIONAL:
            return share
        case Permeability.POWER:
            return share ** (1 / POWER_ROOT)


class Fatigue(NamedTuple):
    """A neuron's sensitivity just after its last pulse."""

    sensitivity: float = 1.0
    pulsed_at: float = -math.inf

    def sensitivity_at(self, now: float) -> float:
        """Return the sensitivity that it has recovered by now (3-19)."""
        return 1 - (1 - self.sensitivity) * math.exp((self.pulsed_at - now) / FATIGUE_MS)

    def after_pulse(self, now: float) -> "Fatigue":
        """Return the fatigue that one more pulse leaves (3-20)."""
        return Fatigue(1 / (1 / self.sensitivity_at(now) + FATIGUE_FACTOR), now)
