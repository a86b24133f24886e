"""The thesis's chapter 6: `python -m benchmarks.streams_thesis [patterns|hierarchy|sparsity|noise]...`."""

import argparse
from itertools import pairwise

import numpy as np

from pulsemem.dynamics.cortex import Classifier, Cortex, CortexSettings, HierarchySettings, RegionSettings
from tests.dynamics.cortex.signals import accuracy, patterns_in_noise, sine_classes

from .tables import print_table

TABLE_11 = {np.inf: 95, 12: 94, 4.4: 92, 1.9: 79, 0: 73, -3.5: 66, -6: 63, -14: 29}
SEEDS = range(2)


def as_in_thesis(columns: int = 100, layers: int = 3, fan_in: int = 1) -> CortexSettings:
    """Return first-order regions with the learning rates of table 9, classified by the count table."""
    region = RegionSettings(columns=columns, context=1, lifetime=10, permanence=50)
    return CortexSettings(0.5, region, HierarchySettings(layers, fan_in=fan_in), Classifier.OUTPUTS)


def _accuracy(settings: CortexSettings, **signal: float) -> str:
    """Teach 90% of the steps and label the rest."""
    return f"{accuracy(Cortex(settings), *sine_classes(0, **signal), 9_000):.1f}"


def patterns() -> None:
    """Recover 25 patterns of four symbols, as name cells and by playback."""
    rows = []
    for noisy in (False, True):
        played = found = false = 0
        for seed in SEEDS:
            planted, steps = patterns_in_noise(seed, noisy)
            cortex = Cortex()
            cortex.observe(steps)
            named = {(cell.source, cell.value) for cell in cortex.name_cells()}
            links = {link for pattern in planted for link in pairwise(pattern)}
            found, false = found + len(named & links), false + len(named - links)
            played += sum(cortex.playback("column", pattern[:1], 3) == pattern[1:] for pattern in planted)
        counts = f"{found} of {75 * len(SEEDS)}", false, f"{played} of {25 * len(SEEDS)}"
        rows.append(["noisy" if noisy else "clean", *counts])
    print_table(["Patterns", "Links named", "False names", "Played back"], rows)


def hierarchy() -> None:
    """Figure 85: 30 classes with a bias of up to 2."""
    shapes = {f"{layers} linear": as_in_thesis(25, layers) for layers in (1, 3, 6)}
    shapes |= {"3 pyramidal": as_in_thesis(25, 3, fan_in=2)}
    rows = [
        [name, *(_accuracy(settings, classes=30, channels=channels, bias=2) for channels in (1, 4, 16))]
        for name, settings in shapes.items()
    ]
    print_table(["Layers", "1 channel", "4 channels", "16 channels"], rows)


def sparsity() -> None:
    """Figure 87: 5 classes on 10 channels and 3 layers."""
    counts = (25, 100, 200)
    rows = [[snr, *(_accuracy(as_in_thesis(columns), snr=snr) for columns in counts)] for snr in (np.inf, 12)]
    print_table(["SNR, dB", *(f"{columns} columns" for columns in counts)], rows)


def noise() -> None:
    """Table 11: 5 classes on 10 channels."""
    ours = CortexSettings(classifier=Classifier.LINKS), CortexSettings()
    rows = [
        [snr, published, _accuracy(as_in_thesis(), snr=snr), *(_accuracy(each, snr=snr) for each in ours)]
        for snr, published in TABLE_11.items()
    ]
    print_table(["SNR, dB", "Table 11", "The thesis's method", "`LINKS`", "Default"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (patterns, hierarchy, sparsity, noise)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts)
    for name in parser.parse_args().parts:
        parts[name]()
