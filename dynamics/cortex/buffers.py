"""Each channel's latest values, with no place left for missing ones."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Flags, Ints


class ChannelBuffer:
    """The values kept from earlier batches followed by those of this one: a row for each channel."""

    def __init__(self, kept: NDArray, values: NDArray, present: Flags) -> None:
        """Append the `present` values, which have a row for each step, and leave the latest in `kept`."""
        channels, length = kept.shape
        self.arrived = present.cumsum(axis=0)
        """How many values each channel has had in this batch, up to and including each step."""
        self.values = np.zeros((channels, length + len(values)), kept.dtype)
        self.values[:, :length] = kept
        starts = np.arange(channels) * self.values.shape[1]
        self.places: Ints = self.arrived + (starts + (length - 1))
        """Where each step's latest value lies in the flattened buffer."""
        if present.all():
            self.values[:, length:] = values.T
            kept[:] = self.values[:, -length:]
        else:
            self.values.ravel()[self.places[present]] = values[present]
            kept[:] = self.values.take(self.places[-1, :, None] + np.arange(1 - length, 1))

    def history(self, present: Flags, depth: int) -> NDArray:
        """Return for each step and channel the latest value, then `depth` from before the step, latest first."""
        places = (self.places - present)[..., None] - np.arange(-1, depth)
        places[..., 0] = self.places
        return self.values.take(places)
