"""What a recall takes and gives."""

from dataclasses import dataclass
from enum import Enum

from .....dynamics.pulsing import Pulse, Trace
from ....text.prose import unwrap
from ..types import Sentence


class Network(Enum):
    """The network that a cue is given to: ANAKG, LUMAKG or the LTM cells."""

    WORDS = "words"
    MINICOLUMNS = "minicolumns"
    EPISODES = "episodes"


@dataclass(frozen=True)
class Recall:
    """What fired, in order."""

    pulses: list[Pulse]
    traces: list[Trace]
    pending: int = 0
    """The stored sentences that are not woven yet, and so took no part."""
    sentence: Sentence | None = None
    """The sentence whose LTM cell won, on `Network.EPISODES`."""

    @property
    def words(self) -> list[str]:
        return [pulse.word for pulse in self.pulses]

    @property
    def text(self) -> str:
        """The words, with spaces between them in scripts that have spaces."""
        return unwrap("\n".join(self.words)).replace("\n", " ")
