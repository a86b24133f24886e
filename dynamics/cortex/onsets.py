"""One onset raises one alarm, although its anomaly may go on rising and spread to other channels."""

from collections.abc import Sequence
from typing import Any

ONSET = 16
"""A channel's alarming anomalies belong to one onset while they are no more than this many steps apart."""
SPREAD = 4
"""Those of other channels belong to it for this many steps after its alarm."""
_HELD = 0.98
"""An anomaly that belongs to an earlier onset is at most this share of the threshold."""


def held(threshold: float) -> float:
    """Return the highest anomaly of a step whose onset has already raised the alarm."""
    return threshold * _HELD


class Onsets:
    """Is told of each step that is unusual enough for an alarm, in order, and says which of them are new."""

    def __init__(self) -> None:
        self._channels: dict[str, int] = {}
        """The latest step at which each channel's anomaly reached the threshold."""
        self._alarm = self._incident = -4 * ONSET
        """The steps of the latest alarm, and of the latest that an incident raised."""

    @property
    def nbytes(self) -> int:
        return 100 * len(self._channels)

    def begins(self, step: int, channels: Sequence[str], incident: bool, gap: bool) -> bool:
        """Return whether a step raises the alarm. `channels` are those whose anomaly reaches the threshold."""
        fresh = any(step - self._channels.get(channel, -4 * ONSET) > ONSET for channel in channels)
        self._channels |= dict.fromkeys(channels, step)
        fresh = fresh and step - self._alarm > SPREAD and step - self._incident > ONSET
        # An incident can take longer to recognise than its anomaly.
        if begins := gap or fresh or (incident and step - self._alarm > 2 * ONSET):
            self._alarm, self._incident = step, step if incident else self._incident
        return begins

    def stored(self) -> list[Any]:
        """Return the state as JSON values."""
        return [sorted(map(list, self._channels.items())), self._alarm, self._incident]

    def restore(self, stored: list[Any]) -> None:
        self._channels, self._alarm, self._incident = dict(stored[0]), *stored[1:]
