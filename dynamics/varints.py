"""Groups of integers that are not negative as bytes, in the LEB128 encoding: seven bits a byte, the lowest first."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

_MORE = 0x80
"""The bit which says that another byte of the same integer follows."""


def pack_groups(rows: Integers, ends: Integers) -> list[bytes]:
    """Return the bytes of each group of a matrix's rows. Group i ends before row `ends[i]`."""
    values = rows.ravel()
    widths = np.ones(len(values), np.int64)
    for bits in range(7, int(values.max(initial=0)).bit_length(), 7):
        widths += values >= 1 << bits
    offsets = np.concatenate(([0], widths.cumsum()))
    encoded, at = np.empty(offsets[-1], np.uint8), offsets[:-1]
    while len(values):
        encoded[at] = values.astype(np.uint8) | _MORE
        longer = (values >= _MORE).nonzero()[0]
        values, at = values[longer] >> 7, at[longer] + 1
    encoded[offsets[1:] - 1] &= _MORE - 1
    data = encoded.tobytes()
    return [data[start:end] for start, end in pairwise([0, *offsets[ends * rows.shape[1]].tolist()])]


def unpack_groups(groups: Sequence[bytes], width: int) -> tuple[Integers, Integers]:
    """Return the rows of all groups as one matrix, and how many rows each group has."""
    encoded = np.frombuffer(b"".join(groups), np.uint8)
    lasts = (encoded < _MORE).nonzero()[0]
    values = encoded[lasts].astype(np.int64)
    widths = np.diff(lasts, prepend=-1)
    longer = np.arange(len(values))
    for back in range(1, widths.max(initial=0)):
        longer = longer[widths[longer] > back]
        values[longer] = values[longer] << 7 | encoded[lasts[longer] - back] & (_MORE - 1)
    ends = lasts.searchsorted(np.fromiter(map(len, groups), np.int64, len(groups)).cumsum())
    return values.reshape(-1, width), np.diff(ends, prepend=0) // width
