"""The closed form of the APNN, against small networks of pulsing neurons."""

import numpy as np

from pulsemem.dynamics.pulsing.neuron import BEAT_MS, charging, refraction, relaxed

from .test_classifying_literal import table_of

BEATS = 1_000
GAIN = 0.25
"""Weaker, and object neurons relax between their inputs; stronger, and refraction levels the value neurons."""


class Layer:
    """Neurons of threshold 1, a beat at a time."""

    def __init__(self, shape):
        self.held, self.idle, self.since = np.zeros(shape), np.zeros(shape), np.full(shape, np.inf)
        self.pulses = np.zeros(shape, int)

    def beat(self, drive):
        driven = (drive > 0) & (self.since >= BEAT_MS)
        self.held = np.where(driven, relaxed(self.held, self.idle) + charging(drive, BEAT_MS), self.held)
        self.idle = np.where(driven, 0, self.idle + BEAT_MS)
        below_rest = sum((self.since == elapsed) * refraction(elapsed) for elapsed in BEAT_MS * np.arange(3))
        fired = driven & (self.held + below_rest >= 1 - 1e-9)
        self.held[fired] = 0
        self.since = np.where(fired, 0, self.since + BEAT_MS)
        self.pulses += fired
        return fired


def pulse_counts(stored, asked):
    """Stimulate a stack of networks. `stored` is (network, record, attribute) and `asked` (network, attribute)."""
    receptors = np.maximum(1 - np.abs(stored - asked[:, None]) / np.ptp(stored, axis=1, keepdims=True), 0)
    values, objects = Layer(stored.shape), Layer(stored.shape[:2])
    for _ in range(BEATS):
        objects.beat(values.beat(GAIN * receptors).mean(axis=2))
    return objects.pulses


def test_charge_predicts_how_often_a_records_neuron_pulses():
    random = np.random.default_rng(0)
    stored, asked = random.random((100, 6, 4)), random.random((100, 4))
    charges = np.zeros(stored.shape[:2])
    for row, records, values in zip(charges, stored.tolist(), asked.tolist(), strict=True):
        table = table_of([dict(zip("abcd", record, strict=True)) for record in records])
        for slot, charge in table.similar(dict(zip("abcd", values, strict=True)), len(records)):
            row[slot] = charge
    pulses = pulse_counts(stored, asked)
    behind = charges.max(axis=1) - charges[np.arange(len(pulses)), pulses.argmax(axis=1)]
    assert np.corrcoef(pulses.ravel(), charges.ravel())[0, 1] > 0.95
    assert np.mean(behind == 0) > 0.75
    assert behind.max() < 0.17
