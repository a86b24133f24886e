"""The cortex of format 1, as far as it differs from today's: its anomalies, and its forecasts of numbers."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from ...dynamics.cortex import (
    AlarmReason,
    Channels,
    Cortex,
    CortexRows,
    CortexSettings,
    Kind,
    Observation,
    RegionSettings,
    Step,
)
from ...dynamics.cortex.arrays import Flags, Floats, Ints
from ...dynamics.cortex.buffers import ChannelBuffer
from ...dynamics.cortex.channels import MAX_CHANNELS, symbol_code
from ...dynamics.cortex.hierarchy import Response
from ...dynamics.cortex.layers import Layers
from ...dynamics.cortex.ranges import Ranges, columns_of, extent_of, level_of
from ...dynamics.cortex.receptors import Receptors, SmoothedSteps, running_means
from ...dynamics.cortex.region import Region, RegionInput, pathways
from ...dynamics.cortex.rows import import_links, settings_of

_SPANS = np.array([1, 2, 4, 8, 16, 32, 16])
"""The first views were means over this many values, and the last was the root of the mean absolute change."""
_VIEWS, _LAGS, _HALVINGS = np.arange(5), np.array([[1, 4, 4, 8, 16]]), np.arange(2, 6)
_LANES = len(_VIEWS) * len(_HALVINGS)
_RECENT = 60


class _Receptors(Receptors):
    """Follows seven views, and how far each lies outside its range."""

    def __init__(self, channels: Channels) -> None:
        self._channels, self._ranges = channels, Ranges(channels, len(_SPANS))
        channels.declare("values", (49,), 0.0)
        self.excess = np.zeros(0)

    def _views(self, values: Floats) -> Floats:
        change = running_means(np.abs(np.diff(values, prepend=values[0])), 5)[-1]
        return np.vstack([running_means(values, 6), np.sqrt(change)])

    def _levels(self, views: Floats, present: Flags, seen: Ints, learned: int | None) -> Ints:
        if learned is None:
            bounds = np.broadcast_to(self._channels.state["bounds"], (*views.shape, 2))
        else:
            bounds = self._ranges.follow(views, present[..., None] & (seen[..., None] >= _SPANS), learned)
        extent = extent_of(bounds)
        extent[..., :-1] = np.maximum(extent[..., :-1], extent[..., :1] / 16)
        self.excess = np.clip(np.maximum(views - bounds[..., 0], -views - bounds[..., 1]), 0, extent) / extent
        return level_of(extent)


class _Layers(Layers):
    """Also has the regions that gave anomalies, and forecasts every channel."""

    def __init__(self, channels: Channels, settings: CortexSettings) -> None:
        super().__init__(channels, settings)
        self.receptors = self._sensors = _Receptors(channels)
        self._anomalies = Region("anomaly", 0, RegionSettings(1, 1, 10_000, None, 1_024), [])
        self.regions.append(self._anomalies)
        channels.declare("level", (1,), 0)
        channels.declare("repeats", (), 0)
        channels.declare("longestRun", (), 0)
        channels.declare("surprises", (_RECENT + 1,), 1.0)

    def wire(self) -> None:
        super().wire()
        channels = np.arange(len(self._channels))[:, None]
        lanes = np.arange(len(channels) * _LANES)[:, None]
        self._anomalies.wire(self._anomalies.site(channels, np.tile(_VIEWS, 4)), pathways(lanes, lanes, np.arange(2)))
        self.hierarchy.layers[0].forecasting = np.ones(len(channels), np.bool_)
        self._links_per_step += 2 * len(lanes)

    def _surprise(self, batch: SmoothedSteps, response: Response, learn: Flags) -> Floats:
        """Return the anomaly of each step and channel, from 0 to 1."""
        symbolic = self._channels.symbolic
        surprise = np.where(
            symbolic, response.surprise, np.maximum(self._bursts(batch, learn), self._halts(batch, learn))
        )
        buffer = ChannelBuffer(self._channels.state["surprises"], surprise, batch.present)
        recent = buffer.values.ravel()
        for shift in (1, 2, 4, 8, 16, _RECENT - 32):
            recent = np.maximum(recent[shift:], recent[:-shift])
        news = (
            np.minimum(surprise, np.maximum(surprise - 1.5 * recent[buffer.places - _RECENT], 0) * 20) * batch.present
        )
        return news / (news + 0.14 * (1 + 0.36 * math.log(len(symbolic))))

    def _bursts(self, batch: SmoothedSteps, learn: Flags) -> Floats:
        steps, count = batch.present.shape
        levels, excess = batch.levels[..., :1, None] - _HALVINGS[:, None], self._sensors.excess
        columns = columns_of(batch.pairs(_VIEWS, _LAGS).reshape(steps, count, 1, -1), levels).reshape(steps, -1, 2)
        by_channel: list[Any] = [batch.present & ~self._channels.symbolic, batch.earlier, batch.clock]
        firing, earlier, clock = (np.repeat(array, _LANES, axis=1) for array in by_channel)
        activity = self._anomalies.activate(RegionInput(columns, firing, earlier, clock), learn)
        bursts = (~activity.predicted).reshape(steps, count, -1) @ np.tile([2, 1], _LANES)
        buffer = ChannelBuffer(self._channels.state["level"], batch.levels[..., 0], batch.present)
        bursts *= buffer.values.take(buffer.places - 1) == batch.levels[..., 0]
        records = (excess[..., [0, 4]] > 0.01).sum(axis=-1)
        return (bursts + 10 * records) / (3 * _LANES + 20) + np.minimum(np.maximum(excess[..., -1] - 0.1, 0) * 4, 0.4)

    def _halts(self, batch: SmoothedSteps, learn: Flags) -> Flags:
        state, buffer = self._channels.state, batch.buffer
        changed = buffer.values.take(buffer.places) != buffer.values.take(buffer.places - 1)
        moved = batch.present & (changed | (batch.earlier == 0))
        counted = state["repeats"] + (batch.present & ~moved).cumsum(axis=0)
        repeats = counted - np.maximum.accumulate(counted * moved)
        ended = np.concatenate([state["repeats"][None], repeats[:-1]]) * (moved & learn[:, None])
        lasting = np.maximum(
            np.maximum.accumulate(np.where(ended > 0, ended * 1_024 + batch.clock, 0)), state["longestRun"]
        )
        state["repeats"], state["longestRun"] = repeats[-1].copy(), lasting[-1].copy()
        over = repeats - 4 * -(-np.maximum(lasting - batch.clock, 0) // 1_024) - 12
        return (over >= 0) & (over <= 4)

    def judge(self, values: Floats, taught: Ints, learn: bool) -> Iterator[tuple[list[float], dict, int, float]]:
        """Yield each step's anomalies, expectations, label and confidence."""
        for scores, expected, labels, confidences in self._run(values, taught, learn):
            rows = self._channels.decode_rows(expected)
            yield from zip(scores.tolist(), rows, labels.tolist(), confidences.tolist(), strict=True)


class Format1Cortex:
    """Judges steps as format 1 did, and turns into a cortex of today."""

    nbytes = 0

    def __init__(self, rows: CortexRows | None) -> None:
        self.steps = 0
        self.configure(CortexSettings() if rows is None else settings_of(rows.stream))
        if rows is None:
            return
        stream, channels = rows.stream, sorted(rows.channels, key=itemgetter("id"))
        self.steps = self._layers.steps = stream["steps"]
        self._layers.learned_steps = stream["learnedSteps"]
        self.inputs.add({row["name"]: Kind(row["kind"]) for row in channels}, stream["labels"])
        self._layers.wire()
        self._layers.states.evidence = np.array(stream["evidence"], np.float64)
        self.inputs.keep_symbols({symbol_code(symbol): symbol for symbol in stream["symbols"]})
        for field, array in self.inputs.state.items():
            array[:] = np.array([row[field] for row in channels], array.dtype).reshape(array.shape)
        if not self.keeps_counts:
            for row in (*rows.cells, *rows.links):
                row.pop("counts", None)
        import_links(rows, self._layers.regions, self.inputs.state["clock"])

    @property
    def keeps_counts(self) -> bool:
        return self.settings.counts_labels(len(self.inputs), len(self.inputs.labels))

    def configure(self, settings: CortexSettings) -> None:
        self.settings = settings
        if not self.steps:
            self.inputs = Channels()
            self._layers = _Layers(self.inputs, settings)

    def sleep(self) -> None:
        self._layers.sleep()

    def observe(self, steps: Sequence[Step], learn: bool) -> list[Observation]:
        observations = []
        for kinds, labels, segment in self.inputs.check(steps, learn):
            if kinds or labels:
                self.inputs.add(kinds, labels)
                self._layers.wire()
            judged = [([], {}, -1, 0.0)] * len(segment)
            if self.inputs and segment:
                taught = np.array([self.inputs.labels.get(step.label or "", -1) if learn else -1 for step in segment])
                judged = self._layers.judge(self.inputs.encode(segment), taught, learn)
            else:
                self._layers.steps += len(segment)
                self._layers.learned_steps += len(segment) * learn
            observations += (self._observation(*step) for step in judged)
        return observations

    def _observation(self, scores: list[float], expected: dict, label: int, confidence: float) -> Observation:
        self.steps += 1
        causes = sorted(
            (cause for cause in zip(self.inputs.kinds, scores, strict=True) if cause[1]), key=lambda cause: -cause[1]
        )
        anomaly = max(scores, default=0.0)
        alarm = anomaly >= self.settings.threshold
        state = (None, None) if label < 0 else (list(self.inputs.labels)[label], confidence)
        return Observation(
            self.steps - 1, anomaly, alarm, causes, *state, expected, {}, AlarmReason.ANOMALY if alarm else None
        )

    def converted(self, latest: Sequence[tuple[Step, bool]]) -> Cortex:
        """Return a cortex with these layers, whose other parts have learned from the latest steps."""
        cortex, old = Cortex(self.settings), self._layers
        cortex.grow(dict(self.inputs.kinds), list(self.inputs.labels))
        for learn, run in groupby(latest, itemgetter(1)):
            cortex.observe([step for step, _ in run], learn)
        new = cortex.layers
        new.catch_up()
        cortex.steps, new.steps, new.learned_steps = self.steps, old.steps, old.learned_steps
        new.states.evidence = old.states.evidence
        cortex.inputs.keep_symbols(self.inputs.symbols)
        for region, kept in zip(new.regions, old.regions, strict=False):
            region.links, region.cells = kept.links, kept.cells
        cells = new.hierarchy.layers[0].cells
        cells.keep(cells.slots[self.inputs.symbolic[cells.ends[cells.slots, 0] % MAX_CHANNELS]])
        for field in self.inputs.state.keys() - {"level", "repeats", "longestRun", "surprises"}:
            array, source = cortex.inputs.state[field], self.inputs.state[field]
            # Fewer values and fewer views are kept now: the latest values, and the first views.
            source = source[:, -array.shape[1] :] if field == "values" else source
            array[:] = source[tuple(map(slice, array.shape))]
        return cortex
