"""Episodes: the stored sentences, as the engine sees them."""

from datetime import datetime
from typing import NamedTuple


class Episode(NamedTuple):
    """A sentence. `place` is unique among live episodes and gives their stored order."""

    text: str
    place: int
    source: str | None = None
    speaker: str | None = None
    time: datetime | None = None
