"""A stream's settings."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property, lru_cache
from typing import Any

import orjson

from ....dynamics.cortex import Classifier, CortexSettings, HierarchySettings, RegionSettings, StreamInputError
from ... import limits
from ...errors import BadInputError
from ...validation import check_count, check_member, to_json

_ALWAYS_OPEN = ("threshold", "keep_steps", "keep_alarms")


@dataclass(frozen=True)
class StreamSettings:
    """How a stream learns. Only the first three can change once it has steps; `CortexSettings` explains the rest."""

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

    def __post_init__(self) -> None:
        if isinstance(self.threshold, bool) or not isinstance(self.threshold, int | float):
            raise BadInputError("threshold must be a number.")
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


@lru_cache(maxsize=256)
def read_settings(stored: str) -> StreamSettings:
    return StreamSettings(**orjson.loads(stored))
