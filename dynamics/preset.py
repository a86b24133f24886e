"""The choice between the papers' methods and the project's own."""

from enum import Enum


class Preset(Enum):
    """PAPER selects the papers' own methods wherever the defaults improve on them."""

    DEFAULT = "default"
    PAPER = "paper"
