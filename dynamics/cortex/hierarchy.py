"""Layers of regions, each of which gets only the columns that burst in the layer below (thesis 5, "Model CLA")."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .arrays import Flags, Floats, Ints
from .buffers import ChannelBuffer
from .channels import Channels
from .ranges import columns_of
from .receptors import SmoothedSteps
from .region import Activity, Region, RegionInput, pathways
from .settings import CortexSettings

RATE_WINDOW = 200
"""The burst rate is taken over this many values of each channel."""
CONVERGED = 0.05
"""Learning has converged when the burst rate differs by less than this from that of the window before."""


class Response(NamedTuple):
    """What the hierarchy made of a batch."""

    first: Activity
    """The activity of the first layer."""
    surprise: Floats
    """The surprise of each symbolic channel, from 0 to 1."""
    expected: Floats
    outputs: list[Floats]
    """The value at which each layer last burst, which it holds until the next; NaN before the first."""


class Hierarchy:
    """The regions that learn sequences."""

    def __init__(self, channels: Channels, settings: CortexSettings, first_bank: int) -> None:
        self._channels, self._settings = channels, settings.region
        channels.declare("certainty", (1,), 0.0)
        self.layers: list[Region] = []
        for layer in range(settings.hierarchy.layers):
            permanence = self._settings.permanence and min(self._settings.permanence << layer, 10**10)
            slower = replace(self._settings, lifetime=self._settings.lifetime << layer, permanence=permanence)
            self.layers.append(
                Region(f"layer {layer + 1}", first_bank + layer, slower, ["value"], settings.hierarchy.width(layer))
            )
            channels.declare(f"output{layer + 1}", (self._settings.context + 1,), 0.0)
            channels.declare(f"burstCount{layer + 1}", (), 0)
            channels.declare(f"bursts{layer + 1}", (2 * RATE_WINDOW,), 0)

    def wire(self) -> None:
        """Give each channel its own contexts, and links from the other channels of its region."""
        lanes, orders = np.arange(len(self._channels)), self._settings.context + 1
        own = pathways(lanes[:, None], lanes[:, None], np.arange(orders))
        for region in self.layers:
            others = lanes[:, None] // region.width * region.width + np.arange(region.width)
            across = pathways(lanes[:, None], others, 1)
            across = across[(across[:, 0] != across[:, 1]) & (across[:, 1] < len(lanes))]
            region.wire(region.site(lanes), np.concatenate([own, across]))
        self.layers[0].forecasting = self._channels.symbolic

    def columns(self, values: Floats, levels: Ints) -> Ints:
        """Return the columns of values that go by step, by channel and along a third axis."""
        return columns_of(
            values, levels[..., None], np.where(self._channels.symbolic, 1, self._settings.columns)[:, None]
        )

    def respond(self, batch: SmoothedSteps, learn: Flags, classes: Flags | None) -> Response:
        """Pass a batch up through the layers."""
        state, depth = self._channels.state, self._settings.context
        buffer, firing, earlier = batch.buffer, batch.present, batch.earlier
        passed: list[tuple[RegionInput, Activity]] = []
        outputs = []
        for number, region in enumerate(self.layers, 1):
            history = buffer.history(firing, depth)
            inputs = RegionInput(
                self.columns(history, batch.levels[..., 0]), firing, earlier, batch.clock, history[..., 0]
            )
            activity = region.activate(inputs, learn, None if passed else classes)
            passed.append((inputs, activity))
            steps, paths = (activity.predicted & (region.order > 0)).nonzero()
            firing = firing.copy()
            firing[steps, region.target[paths]] = False
            ChannelBuffer(state[f"bursts{number}"], firing, batch.present)
            buffer = ChannelBuffer(state[f"output{number}"], history[..., 0], firing)
            bursts = state[f"burstCount{number}"] + buffer.arrived
            state[f"burstCount{number}"], earlier = bursts[-1].copy(), bursts - firing
            outputs.append(np.where(bursts > 0, buffer.values.take(buffer.places), np.nan))
        inputs, first = passed[0]
        if not self.layers[0].forecasting.any():
            return Response(first, np.zeros(batch.present.shape), np.full(batch.present.shape, np.nan), outputs)
        expected, certainty = self.layers[0].forecast(inputs, first, learn)
        return Response(first, self._surprise(first, certainty, batch.present), expected, outputs)

    def _surprise(self, first: Activity, certainty: Floats, present: Flags) -> Floats:
        """A new symbol is a full surprise. A known one surprises by its new links, if another was firmly expected."""
        orders = self._settings.context + 1
        unknown = (first.fired & ~first.predicted)[:, : present.shape[1] * orders].reshape(*present.shape, orders)
        buffer = ChannelBuffer(self._channels.state["certainty"], certainty * self._channels.symbolic, present)
        return np.where(unknown[..., 0], 1, unknown.mean(axis=-1) * buffer.values.take(buffer.places - present) ** 2)

    def burst_rate(self, layer: int, windows_ago: int = 0) -> float:
        """Return the part of the channels' latest values at which a layer, counted from 0, burst."""
        state = self._channels.state
        start = RATE_WINDOW * (1 - windows_ago)
        values = np.clip(state["seen"] - RATE_WINDOW * windows_ago, 0, RATE_WINDOW).sum()
        return float(state[f"bursts{layer + 1}"][:, start : start + RATE_WINDOW].sum() / max(values, 1))

    def converged(self) -> bool:
        """Say whether the first layer's burst rate has levelled out (thesis 5, "Convergence")."""
        long_enough = self._channels.state["seen"].max(initial=0) >= 2 * RATE_WINDOW
        return bool(long_enough) and abs(self.burst_rate(0) - self.burst_rate(0, 1)) < CONVERGED
