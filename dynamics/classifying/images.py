"""Images as the strength of edges in eight directions, and as brightness, on a coarse grid."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .arrays import chunks

_GRID = 7
_DIRECTIONS = 8
_PIXELS_AT_ONCE = 2**14
_LONGEST_SIDE = 256

EDGES, BRIGHTNESS = _DIRECTIONS * _GRID**2, _GRID**2
"""How many receptors of each sort an image has."""


@cache
def _pooling(size: int, margin: int = 0) -> np.ndarray:
    """Gaussian receptive fields along one axis, as (pixel, field)."""
    spacing = size / _GRID
    offsets = (np.arange(size)[:, None] + 0.5) / spacing - (np.arange(_GRID) + 0.5)
    fields = np.exp(-2 * offsets**2 * min(spacing, 1) ** 2)
    return np.pad(np.where(fields > 1e-6, fields, 0), ((margin, margin), (0, 0))).astype(np.float32)


def _upright(images: np.ndarray) -> np.ndarray:
    """Shear and shift each image so that its ink is upright and centred, and add a margin of one pixel."""
    count, height, width = images.shape
    corners = images[:, :: max(height - 1, 1), :: max(width - 1, 1)].mean(axis=(1, 2), keepdims=True)
    images = images - corners
    across, down = np.arange(width) - (width - 1) / 2, np.arange(height) - (height - 1) / 2
    row_sums = np.abs(images) @ np.stack([np.ones(width), across], axis=1).astype(np.float32)
    row_ink, row_moment = np.moveaxis(row_sums.astype(float), 2, 0)
    ink = row_ink.sum(axis=1, keepdims=True) + 1e-30
    from_centre = down - (row_ink * down).sum(axis=1, keepdims=True) / ink
    spread = (row_ink * from_centre**2).sum(axis=1, keepdims=True) + 1e-3 * ink
    slant = ((row_moment * from_centre).sum(axis=1, keepdims=True) / spread).clip(-1, 1)
    margin = width // 2
    shifts = (row_moment.sum(axis=1, keepdims=True) / ink + slant * from_centre).clip(-margin, margin) + margin
    starts = shifts.astype(np.intp)
    padded = np.zeros((count, height, width + 2 * margin + 3), np.float32)
    padded[:, :, margin + 1 : margin + 1 + width] = images
    rows = sliding_window_view(padded, width + 3, axis=2)[np.arange(count)[:, None], np.arange(height), starts]
    upright = np.zeros((count, height + 2, width + 2), np.float32)
    upright[:, 1:-1] = rows[..., :-1] + (shifts - starts).astype(np.float32)[..., None] * np.diff(rows, axis=2)
    return upright


def _edges(framed: np.ndarray) -> np.ndarray:
    """Split each Sobel gradient between the two nearest of eight directions, and pool each direction."""
    count, height, width = framed.shape
    # On the flat array a neighbour is a fixed offset away. What wraps around lands in the margin, which has no weight.
    blank = np.zeros(width + 1, np.float32)
    flat = np.concatenate([blank, framed.ravel(), blank])
    sideways, vertical = flat[2:] - flat[:-2], flat[2 * width :] - flat[: -2 * width]
    right = sideways[: -2 * width] + 2 * sideways[width:-width] + sideways[2 * width :]
    down = vertical[:-2] + 2 * vertical[1:-1] + vertical[2:]
    left, up, across, along = -right, -down, np.abs(right), np.abs(down)
    planes = np.empty((_DIRECTIONS, len(right)), np.float32)
    for plane, (own, other) in enumerate([(right, along), (left, along), (down, across), (up, across)]):
        np.subtract(own, other, out=planes[plane])
    for plane, (first, second) in enumerate([(right, down), (right, up), (left, down), (left, up)], 4):
        np.minimum(first, second, out=planes[plane])
    np.maximum(planes, np.zeros_like(right), out=planes)
    pooled = _pooling(height - 2, 1).T @ planes.reshape(_DIRECTIONS, count, height, width)
    pooled[4:] *= np.float32(np.sqrt(2))
    pooled = pooled.swapaxes(0, 1).reshape(count, -1, width) @ _pooling(width - 2, 1)
    pooled = pooled.reshape(count, EDGES)
    return np.sqrt(pooled / (pooled.sum(axis=1, keepdims=True) + np.float32(1e-30)))


def _shrunk(images: np.ndarray) -> np.ndarray:
    """Average blocks of pixels, so that no side is longer than the grid has any use for."""
    for axis in (1, 2):
        if (size := images.shape[axis]) > _LONGEST_SIDE:
            edges = np.arange(_LONGEST_SIDE + 1) * size // _LONGEST_SIDE
            sums = np.add.reduceat(images, edges[:-1], axis=axis, dtype=np.float32)
            images = sums / np.diff(edges).astype(np.float32).reshape((-1, 1) if axis == 1 else -1)
    return images


def sense_images(images: np.ndarray) -> np.ndarray:
    """Return the edge receptors, of unit length, then the brightness receptors of equally sized images."""
    images = _shrunk(images)
    count, height, width = images.shape
    sensed = np.empty((count, EDGES + BRIGHTNESS), np.float32)
    for part in chunks(count, max(1, _PIXELS_AT_ONCE // (height * width))):
        pixels = images[part].astype(np.float32)
        sensed[part, :EDGES] = _edges(_upright(pixels))
        sensed[part, EDGES:] = (_pooling(height).T @ pixels @ _pooling(width)).reshape(-1, BRIGHTNESS)
    return sensed
