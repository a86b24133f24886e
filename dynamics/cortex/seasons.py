"""Finding the period with which a signal repeats, by the difference function of the YIN pitch estimator."""

import numpy as np

from .arrays import Floats, Ints

_OUTLYING = 10
"""Values are compressed from about this many times their usual distance from the median."""
_NEARLY = 1.15, 0.01
"""The shortest period wins if its mismatch is within this factor, plus this much, of the best."""


def find_seasons(values: Floats, longest: int) -> tuple[Ints, Floats]:
    """Return each row's period, up to `longest`, and its mismatch: 0 for exact repetition and about 1 for none.

    >>> find_seasons(np.tile([[3.0, 1, 4, 1, 5]], 20), 50)[0].tolist()
    [5]
    """
    length = values.shape[1]
    # Outliers are compressed, since a few spikes would outweigh everything else.
    # The two highest and the two lowest are clipped as well, so that no pair of spikes makes a season.
    ranked, clipped = np.sort(values), min(length // 32, 2)
    values = np.clip(values, ranked[:, clipped, None], ranked[:, -1 - clipped, None]) - ranked[:, length // 2, None]
    spread = np.abs(values).mean(axis=1, keepdims=True)
    spread = np.minimum(np.abs(values), spread).mean(axis=1, keepdims=True)
    values = np.arcsinh(values / np.maximum(_OUTLYING * spread, 1e-140))
    ramp = np.arange(length) - (length - 1) / 2
    values -= values.mean(axis=1, keepdims=True) + ramp * (values @ ramp)[:, None] / (ramp @ ramp)

    size = 1 << (length + longest - 1).bit_length()
    size = size // 4 * 3 if size // 4 * 3 >= length + longest else size
    spectrum = np.fft.rfft(values, size)
    products = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[:, 1 : longest + 1]
    lags, energy = np.arange(1, longest + 1), (values * values).cumsum(axis=1)
    squares = energy[:, length - 1 - lags] + energy[:, -1:] - energy[:, :longest] - 2 * products
    differences = np.maximum(squares / (length - lags), 0) + 1e-12
    mismatch = differences * lags / differences.cumsum(axis=1)

    good = mismatch <= mismatch.min(axis=1, keepdims=True) * _NEARLY[0] + _NEARLY[1]
    first = good.argmax(axis=1)[:, None] + 1
    best = np.where(good & (lags <= first * 1.25), mismatch, np.inf).argmin(axis=1)
    return best + 1, mismatch[np.arange(len(best)), best]
