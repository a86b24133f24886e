"""What the API for streams takes and returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from ....dynamics.cortex import Value
from ...validation import check_count
from .settings import StreamSettings, read_settings
from .tables import StreamRow


@dataclass(frozen=True, slots=True)
class StepInput:
    """One moment of a stream: channel -> number, string, boolean or None. A `label` teaches the step's state."""

    values: Mapping[str, Value]
    label: str | None = None
    time: datetime | None = None


class ChannelScore(NamedTuple):
    """A channel, and its own anomaly from 0 to 1."""

    channel: str
    anomaly: float


class Observation(NamedTuple):
    """A step, counted from 0, and what its stream made of it before learning it."""

    step: int
    time: datetime | None
    values: dict[str, Value]
    anomaly: float
    alarm: bool
    anomalies: dict[str, float]
    """Each channel's that is above 0, highest first."""
    label: str | None
    confidence: float | None
    expected: dict[str, Value]
    """The next value of each channel that has an expectation."""

    def causes(self, limit: int = 3) -> list[ChannelScore]:
        """Return the most anomalous channels, highest first."""
        return [ChannelScore(*cause) for cause in islice(self.anomalies.items(), check_count("limit", limit))]


@dataclass(frozen=True)
class ObservationPage:
    """Part of a history. Pass `next` as `after` for the following part; it is None on the last."""

    items: list[Observation]
    next: str | None


@dataclass(frozen=True)
class Stream:
    """What a stream has been fed."""

    memory: str
    name: str
    steps: int
    channels: list[str]
    labels: list[str]
    settings: StreamSettings

    @classmethod
    def from_row(cls, memory: str, row: StreamRow) -> "Stream":
        return cls(memory, row.name, row.steps, row.channels, row.labels, read_settings(row.settings))


@dataclass(frozen=True)
class StreamPage:
    """Part of the list of streams. Pass `next` as `after` for the following part; it is None on the last."""

    items: list[Stream]
    next: str | None


@dataclass(frozen=True)
class Convergence:
    """How well a stream has learned its input."""

    burst_rates: list[float]
    """For each layer, the part of the latest values that no link predicted."""
    converged: bool
    """Whether the first layer's has levelled out."""
