"""The settings of a cortex, and the errors for steps and settings that it refuses."""

from dataclasses import dataclass, field
from enum import StrEnum

MAX_REGION_CHANNELS = 16
"""Links join every pair of a region's channels, so their number is capped."""
MAX_COUNTED_LABELS = 4_096
"""Links count their uses under each label only while a stream's channels times its labels are within this."""


class StreamInputError(ValueError):
    """A step or a setting that a stream refuses. Nothing has changed."""


class StreamLimitError(StreamInputError):
    """Steps that are past one of a stream's limits."""


def _require(settings: object, **bounds: tuple[int, int]) -> None:
    for name, (least, most) in bounds.items():
        value = getattr(settings, name)
        if type(value) is not int or not least <= value <= most:
            raise StreamInputError(f"{name} must be a whole number from {least} to {most}, not {value!r}")


@dataclass(frozen=True)
class RegionSettings:
    """The shape and the learning rule of a region."""

    columns: int = 16
    """About this many columns cover a numeric channel's range. A symbol has a column of its own."""
    context: int = 3
    """The longest run of columns that a cell stands for. 1 gives the thesis's first-order memory."""
    lifetime: int = 2_000
    """The thesis's β: what one use adds to a link's strength, which decays by 1 a step."""
    permanence: int | None = 6_000
    """The thesis's γ: a link stronger than this stays, and gets a name cell. None makes no link permanent."""
    capacity: int = 8_192
    """The links a channel keeps through a sleep; the weakest of any more are destroyed."""

    def __post_init__(self) -> None:
        _require(self, columns=(1, 1024), context=(1, 8), lifetime=(1, 10**8), capacity=(1, 10**6))
        if self.permanence is not None:
            _require(self, permanence=(1, 10**10))


@dataclass(frozen=True)
class HierarchySettings:
    """How regions are stacked. Each layer gets only the bursts of the one below (thesis figure 73)."""

    layers: int = 1
    """Lifetime and permanence double from each layer to the next (thesis table 9)."""
    channels_per_region: int = 1
    """Channels that share a region of the first layer, and so its active columns a step."""
    fan_in: int = 1
    """Regions that feed one region of the next layer: 1 is linear, more is pyramidal."""

    def __post_init__(self) -> None:
        _require(self, layers=(1, 6), channels_per_region=(1, MAX_REGION_CHANNELS), fan_in=(1, MAX_REGION_CHANNELS))

    def width(self, layer: int) -> int:
        """Return how many channels share a region of a layer, counted from 0."""
        return min(self.channels_per_region * self.fan_in**layer, MAX_REGION_CHANNELS)


class Classifier(StrEnum):
    """What decides a step's label."""

    EXAMPLES = "EXAMPLES"
    """A forest that is grown on statistics of the latest values at labelled steps."""
    LINKS = "LINKS"
    """Links between smoothed views of the channels, each trusted as far as it has been right."""
    OUTPUTS = "OUTPUTS"
    """The thesis's count table over the outputs of the hierarchy's layers."""
    NAMES = "NAMES"
    """The thesis's supervised name cells."""


@dataclass(frozen=True)
class CortexSettings:
    """All the settings of a stream. Only the threshold can change after the first step."""

    threshold: float = 0.5
    """A step whose anomaly reaches this raises the alarm."""
    region: RegionSettings = field(default_factory=RegionSettings)
    hierarchy: HierarchySettings = field(default_factory=HierarchySettings)
    classifier: Classifier = Classifier.EXAMPLES

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise StreamInputError(f"threshold must be above 0 and at most 1, not {self.threshold!r}")
        if self.region.lifetime << (self.hierarchy.layers - 1) > 10**8:
            raise StreamInputError("lifetime doubles with each layer, and must stay within 100000000")

    def counts_labels(self, channels: int, labels: int) -> bool:
        """Whether links count their uses under each label, which every classifier but `EXAMPLES` needs."""
        return channels * labels <= MAX_COUNTED_LABELS

    def links_per_value(self, channels: int, labels: int) -> int:
        """Return how many links one value touches at most. A link that counts 16 labels is taken for two."""
        widths = (min(self.hierarchy.width(layer), channels) for layer in range(self.hierarchy.layers))
        links = sum(self.region.context + max(width, 1) for width in widths)
        if not (labels and self.counts_labels(channels, labels)):
            return links
        links += {Classifier.LINKS: 48, Classifier.OUTPUTS: self.hierarchy.layers + 1}.get(self.classifier, 0)
        return links * (1 + labels // 16)
