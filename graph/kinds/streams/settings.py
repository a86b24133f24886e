"""A stream's settings."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property, lru_cache
from typing import Any

import orjson

from ....dynamics.cortex import Classifier, CortexSettings, HierarchySettings, RegionSettings, StreamInputError
from ... import limits
from ...errors import BadInputError
from ...validation import check_count, check_member, to_json

_ALWAYS_OPEN = ("threshold", "keep_steps", "keep_alarms", "silence")
_LONGEST_SILENCE = 10**9


@dataclass(frozen=True)
class StreamSettings:
    """How a stream learns. Once it has steps, only the threshold, the retentions and `silence` can change.

    `CortexSettings` explains the settings that have no description here.
    """

    threshold: float = CortexSettings.threshold
    keep_steps: int = 10_000
    """The history holds this many of the latest steps."""
    keep_alarms: int = 1_000_000
    """An alarm is kept until it is this many steps old."""
    columns: int = RegionSettings.columns
    context: int = RegionSettings.context
    lifetime: int = RegionSettings.lifetime
    permanence: int | None = RegionSettings.permanence
    capacity: int = RegionSettings.capacity
    layers: int = HierarchySettings.layers
    channels_per_region: int = HierarchySettings.channels_per_region
    fan_in: int = HierarchySettings.fan_in
    classifier: Classifier = CortexSettings.classifier
    silence: float | None = None
    """The seconds without steps that raise the alarm. 0 is never, and None goes by how often steps have come."""

    def __post_init__(self) -> None:
        if not _is_number(self.threshold):
            raise BadInputError("threshold must be a number.")
        if self.silence is not None and not (_is_number(self.silence) and 0 <= self.silence <= _LONGEST_SILENCE):
            raise BadInputError(f"silence must be a number of seconds from 0 to {_LONGEST_SILENCE:,}, or null.")
        vars(self).update(
            keep_steps=check_count("keepSteps", self.keep_steps, limits.KEPT_STEPS, least=0),
            keep_alarms=check_count("keepAlarms", self.keep_alarms, limits.KEPT_ALARM_STEPS, least=0),
            classifier=check_member("classifier", self.classifier, Classifier),
        )
        try:
            _ = self.cortex
        except StreamInputError as error:
            raise BadInputError(f"{error}.") from None

    @cached_property
    def cortex(self) -> CortexSettings:
        region = RegionSettings(self.columns, self.context, self.lifetime, self.permanence, self.capacity)
        hierarchy = HierarchySettings(self.layers, self.channels_per_region, self.fan_in)
        return CortexSettings(self.threshold, region, hierarchy, self.classifier)

    def changed(self, changes: dict[str, Any]) -> "StreamSettings":
        if unknown := changes.keys() - {field.name for field in fields(self)}:
            raise BadInputError(f"A stream has no setting called {min(unknown)!r}.")
        return StreamSettings(**asdict(self) | changes)

    def reshapes(self, other: "StreamSettings") -> bool:
        """Whether the two differ in what is fixed by the first step."""
        return any(getattr(other, name) != value for name, value in asdict(self).items() if name not in _ALWAYS_OPEN)

    def stored(self) -> str:
        """Every setting is stored, so that a change of defaults leaves existing streams as they are."""
        return to_json(asdict(self))


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


@lru_cache(maxsize=256)
def read_settings(stored: str) -> StreamSettings:
    return StreamSettings(**orjson.loads(stored))
