"""What the API for streams takes and returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

import orjson

from ....dynamics.cortex import AlarmReason, Skipped, Value
from ....dynamics.cortex import Forecast as Forecast
from ...validation import check_count
from .settings import StreamSettings, read_settings
from .silence import is_silent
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
    margins: dict[str, float]
    """How far from its expected value a numeric channel's next should lie at most, nine times in ten."""
    reason: AlarmReason | None
    """Why the alarm was raised, if it was."""
    skipped: Skipped | None
    """Why the step was neither judged nor learned, if it was not."""

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The expected value of each numeric channel, less and plus its margin."""
        expected: dict[str, Any] = self.expected
        return {name: (expected[name] - margin, expected[name] + margin) for name, margin in self.margins.items()}

    def causes(self, limit: int = 3) -> list[ChannelScore]:
        """Return the most anomalous channels, highest first."""
        return [ChannelScore(*cause) for cause in islice(self.anomalies.items(), check_count("limit", limit))]


@dataclass(frozen=True)
class ObservationPage:
    """Part of a history. Pass `next` as `after` for the following part; it is None on the last."""

    items: list[Observation]
    next: str | None


@dataclass(frozen=True)
class Alarm:
    """An alarm of one of a memory's streams."""

    stream: str
    reason: AlarmReason
    time: datetime
    """The time of its step, or else when that came. For a silence, when it had lasted too long."""
    observation: Observation | None
    """None for a silence, which has no step."""
    cursor: str
    """Pass as `after` for the alarms that follow this one."""


@dataclass(frozen=True)
class AlarmPage:
    """Some alarms, in the order in which they were raised."""

    items: list[Alarm]
    cursor: str
    """Pass as `after` for the alarms that follow, now or later."""
    more: bool
    """Whether some follow already."""


class Mark(NamedTuple):
    """A range of past steps that was marked as an incident or as normal."""

    first_step: int
    last_step: int
    label: str | None
    normal: bool


@dataclass(frozen=True)
class Stream:
    """What a stream has been fed."""

    memory: str
    name: str
    steps: int
    channels: list[str]
    labels: list[str]
    settings: StreamSettings
    marks: list[Mark]
    """The latest 100, oldest first."""
    silent: bool
    """Whether no step has come for so long that it raised the alarm."""

    @classmethod
    def from_row(cls, memory: str, row: StreamRow) -> "Stream":
        marks = [Mark(first, last, label, label is None) for first, last, label in orjson.loads(row.marks)]
        settings = read_settings(row.settings)
        return cls(memory, row.name, row.steps, row.channels, row.labels, settings, marks, is_silent(row))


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
