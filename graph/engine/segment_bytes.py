"""A segment as bytes: a list of its parts, and each part compressed with a checksum."""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import orjson
import zstandard
from numpy.typing import NDArray

from ...dynamics.answering.columns import Column, Segment

_LEVEL = 1
_LENGTH_BYTES = 4
_INTEGERS = ("<i1", "<i2", "<i4", "<i8")


def pack_segment(segment: Segment) -> bytes:
    """Return a segment's bytes. They hold nothing of any row that was taken out of it."""
    columns = {name: column.compacted() for name, column in segment.columns.items()}
    arrays = [*segment.arrays.values(), *(values for column in columns.values() for values in column[1:])]
    arrays = list(map(_narrowed, arrays))
    compress = zstandard.ZstdCompressor(_LEVEL, write_checksum=True).compress
    frames = [*(compress(each.tobytes()) for each in arrays), *(compress(each.strings) for each in columns.values())]
    forms = [(values.dtype.itemsize, values.shape) for values in arrays]
    listed = compress(orjson.dumps([segment.size, list(segment.arrays), list(columns), forms, list(map(len, frames))]))
    return b"".join([len(listed).to_bytes(_LENGTH_BYTES), listed, *frames])


def unpack_segment(packed: bytes) -> Segment | None:
    """Return the segment of some bytes, or None if they are damaged."""
    try:
        return _unpack(memoryview(packed))
    except (zstandard.ZstdError, ValueError, TypeError, MemoryError):
        return None


def _unpack(packed: memoryview) -> Segment:
    decompress = zstandard.ZstdDecompressor().decompress
    start = _LENGTH_BYTES + int.from_bytes(packed[:_LENGTH_BYTES])
    size, array_names, column_names, forms, lengths = orjson.loads(decompress(packed[_LENGTH_BYTES:start]))
    parts = [decompress(packed[begin:end]) for begin, end in pairwise(accumulate(lengths, initial=start))]
    arrays = iter([np.frombuffer(part, f"<i{width}").reshape(shape) for part, (width, shape) in zip(parts, forms)])  # noqa: B905
    return Segment(
        size,
        {name: next(arrays) for name in array_names},
        {
            name: Column(strings, next(arrays), next(arrays), next(arrays))
            for name, strings in zip(column_names, parts[len(forms) :], strict=True)
        },
    )


def _narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """Return integers in the narrowest little-endian type that holds them."""
    least, most = int(values.min(initial=0)), int(values.max(initial=0))
    return values.astype(next(each for each in _INTEGERS if np.iinfo(each).min <= least <= most <= np.iinfo(each).max))
