"""Synthetic streams: the thesis's patterns and classes, and a plant with a fault in one sensor."""

import numpy as np

from pulsemem.dynamics.cortex import Cortex, Step

FAULTS = ("spike", "shift", "stuck", "noise", "tempo")


def as_steps(table: np.ndarray, labels: list | None = None) -> list[Step]:
    """Turn a table with a row for each step into steps with the channels c0, c1 and so on."""
    names = [f"c{place}" for place in range(table.shape[1])]
    rows = zip(table.tolist(), labels or [None] * len(table), strict=True)
    return [Step(dict(zip(names, row, strict=True)), label) for row, label in rows]


def accuracy(cortex: Cortex, table: np.ndarray, labels: list, taught: int) -> float:
    """Teach the first rows, and return the percentage of the rest that are labelled right without learning."""
    cortex.observe(as_steps(table[:taught], labels[:taught]))
    judged = cortex.observe(as_steps(table[taught:]), learn=False)
    return 100 * float(np.mean([seen.label == label for seen, label in zip(judged, labels[taught:], strict=True)]))


def patterns_in_noise(seed: int, noisy: bool, length: int = 10_000) -> tuple[list[list[str]], list[Step]]:
    """Return 25 patterns of 4 out of 200 symbols, and a stream that plays them among random symbols (thesis 6)."""
    rng = np.random.default_rng(seed)
    patterns = rng.permutation(200)[:100].reshape(25, 4)
    played, corrupted = (0.1, 0.25) if noisy else (0.2, 0)
    symbols: list[int] = []
    while len(symbols) < length:
        if rng.random() < played:
            symbols += np.where(rng.random(4) < corrupted, rng.integers(200, size=4), rng.choice(patterns)).tolist()
        else:
            symbols.append(int(rng.integers(200)))
    return patterns.astype(str).tolist(), [Step({"column": str(symbol)}) for symbol in symbols[:length]]


def sine_classes(
    seed: int, classes: int = 5, channels: int = 10, bias: float = 0, snr: float = np.inf, runs: int = 100
) -> tuple[np.ndarray, list[str]]:
    """Return runs of 100 steps, in which each class has its own sine on each channel, and their labels (thesis 5)."""
    rng = np.random.default_rng(seed)
    bounds = ((0.2, 1), (5, 50), (0, 2 * np.pi), (0, bias))
    labels = rng.integers(classes, size=runs).repeat(100)
    amplitude, period, phase, offset = (rng.uniform(*bound, (classes, channels))[labels] for bound in bounds)
    wave = amplitude * np.sin(2 * np.pi * (np.arange(len(labels)) % 100)[:, None] / period + phase)
    return offset + wave + rng.normal(size=wave.shape) * wave.std() * 10 ** (-snr / 20), labels.astype(str).tolist()


def plant(seed: int, channels: int, length: int, fault: str | None = None, start: int = 0) -> np.ndarray:
    """Return noisy cycles in various units. From `start`, the first channel has a fault for 50 steps.

    That channel is the same whatever the number of others.
    """
    table = np.empty((length, channels))
    for channel in range(channels):
        rng = np.random.default_rng([seed, channel])
        phase = 2 * np.pi * np.arange(length) / rng.uniform(20, 200) + rng.uniform(0, 2 * np.pi)
        signal = np.sin(phase) + rng.uniform(0.02, 0.2) * rng.normal(size=length)
        unit, offset = 10 ** rng.uniform(-2, 3), rng.uniform(-5, 5)
        if channel == 0 and fault:
            during = slice(start, start + (1 if fault == "spike" else 50))
            healthy = signal[during]
            signal[during] = {
                "spike": healthy + 3,
                "shift": healthy + 1.5,
                "stuck": healthy[0],
                "noise": healthy + 0.7 * rng.normal(size=len(healthy)),
                "tempo": healthy - np.sin(phase[during]) + np.sin(3 * phase[during] - 2 * phase[start]),
            }[fault]
        table[:, channel] = (signal + offset) * unit
    return table
