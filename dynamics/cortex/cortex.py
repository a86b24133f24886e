"""One stream's whole learner: steps go in, and anomalies, states and expectations come out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import partial
from itertools import islice, repeat
from typing import Any, NamedTuple

import numpy as np

from .arrays import Floats
from .channels import Channels, Kind, Step, Value, check_value, encode_value
from .examples import Examples
from .forecasts import Forecast
from .layers import Layers, Outputs
from .monitor import Monitor, MonitorOutputs
from .onsets import Onsets, held
from .patterns import NameCell
from .settings import CortexSettings, StreamInputError
from .timing import Skipped, Timing

MAX_PLAYBACK = 10_000

_TABLE_VALUES = 2**15
"""Steps are turned into arrays of about this many values."""
_OBJECT_BYTES = 42_000
"""What the Python objects of an empty cortex take."""


class AlarmReason(StrEnum):
    """Why the alarm was raised."""

    ANOMALY = "ANOMALY"
    """A channel did something new, or repeated a fault."""
    MISSED = "MISSED"
    """An event that keeps a timetable failed to come, or a channel stopped giving values."""
    INCIDENT = "INCIDENT"
    """The step is the start of an incident like one that was marked."""
    GAP = "GAP"
    """The step came after an unusually long time."""
    SILENCE = "SILENCE"
    """No step has come for an unusually long time. A cortex has no clock, so it never gives this reason itself."""


class Observation(NamedTuple):
    """What a stream made of one step before learning it."""

    step: int
    """Counted from 0."""
    anomaly: float
    alarm: bool
    causes: Sequence[tuple[str, float]]
    """The channels with an anomaly above 0, highest first."""
    label: str | None
    confidence: float | None
    expected: dict[str, Value]
    """The next value of each channel that has an expectation."""
    margins: Mapping[str, float]
    """How far from its expected value a numeric channel's next should lie at most, nine times in ten."""
    reason: AlarmReason | None = None
    skipped: Skipped | None = None


_observation = partial(tuple.__new__, Observation)
"""Makes one from all of its fields, several times as fast as the class does."""


class Cortex:
    """The learner of one stream. Its outputs depend on the steps alone, not on how they are cut into batches.

    >>> cortex = Cortex()
    >>> cortex.observe([Step({"key": key}) for key in "ABCD.XBCY.ABC"])[-1].expected
    {'key': 'D'}
    """

    def __init__(self, settings: CortexSettings | None = None) -> None:
        self.steps = 0
        self._build(settings or CortexSettings())

    def _build(self, settings: CortexSettings) -> None:
        self.settings = settings
        self.inputs = Channels()
        self.timing = Timing(self.inputs)
        self.monitor = Monitor(self.inputs)
        self.onsets = Onsets()
        self.examples = Examples(self.inputs, self.monitor.series)
        self.layers = Layers(self.inputs, settings)

    @property
    def channels(self) -> list[str]:
        """The channels in order of their first values."""
        return list(self.inputs.kinds)

    @property
    def labels(self) -> list[str]:
        """The classes in the order they were first taught."""
        return list(self.inputs.labels)

    @property
    def burst_rates(self) -> list[float]:
        """For each layer, the part of the latest values that no link predicted."""
        self.layers.catch_up()
        return [self.layers.hierarchy.burst_rate(layer) for layer in range(self.settings.hierarchy.layers)]

    @property
    def converged(self) -> bool:
        """Whether the burst rate has levelled out."""
        self.layers.catch_up()
        return self.layers.hierarchy.converged()

    @property
    def nbytes(self) -> int:
        """Roughly the memory held, at a cost that does not grow with it."""
        judging = self.timing.nbytes + self.monitor.nbytes + self.onsets.nbytes + self.examples.nbytes
        return _OBJECT_BYTES + self.inputs.nbytes + judging + self.layers.nbytes

    def configure(self, settings: CortexSettings) -> None:
        """Change the settings: any of them before the first step, and only the threshold after it."""
        if not self.steps:
            self._build(settings)
        elif replace(settings, threshold=self.settings.threshold) != self.settings:
            raise StreamInputError("only the threshold can change once a stream has steps")
        self.settings = settings
        self.monitor.prepare(settings.threshold)

    def observe(self, steps: Sequence[Step], learn: bool = True) -> list[Observation]:
        """Judge each step and then learn it. Without `learn` only the context moves on, and labels are ignored."""
        observations: list[Observation] = []
        for kinds, labels, segment in self.inputs.check(steps, learn):
            if kinds or labels:
                self.grow(kinds, labels)
            size = _TABLE_VALUES // max(len(self.inputs), 1)
            for start in range(0, len(segment), size):
                observations += self._observe(segment[start : start + size], learn)
                self.layers.forget_symbols()
        return observations

    def mark(self, steps: Sequence[Step], first: int, stop: int, label: str | None, alarms: Sequence[int] = ()) -> None:
        """Take the past steps from `first` to `stop` as an incident with a label, or with None as normal.

        The other steps are those around them, which show how the stream was otherwise, except for a while after
        each of the places in `alarms`.
        """
        if label is not None and label not in self.inputs.labels:
            self.grow({}, [label])
        if not self.inputs:
            return
        values = self.inputs.encode(steps).T
        if label is None:
            self.monitor.normal.accept(values[:, :stop], first)
            self.monitor.pauses.accept(~np.isnan(values[:, :stop]), first)
            self.timing.accept([step.time for step in steps[max(first - 1, 0) : stop]])
            self.monitor.prepare(self.settings.threshold)
        self.examples.mark(_filled(values), first, stop, label, alarms)

    def grow(self, kinds: dict[str, Kind], labels: list[str]) -> None:
        """Make room for new channels and classes."""
        self.layers.catch_up()
        self.monitor.series.resize(len(self.inputs) + len(kinds))
        self.examples.resize(len(self.inputs) + len(kinds))
        self.inputs.add(kinds, labels)
        self.layers.wire()
        self.monitor.prepare(self.settings.threshold)

    def sleep(self) -> None:
        """Destroy spent links, those over capacity, and the symbols that no cell stands for."""
        self.layers.catch_up()
        self.layers.sleep()
        self.layers.forget_symbols()

    def name_cells(self, limit: int | None = None) -> list[NameCell]:
        """List the name cells by layer, strongest first."""
        return self.layers.name_cells(limit)

    def playback(self, channel: str, cue: Sequence[Value], limit: int = 50) -> list[Value]:
        """Return up to `limit` values that follow a cue in a channel's learned patterns. Changes nothing."""
        place, kind = self._place(channel), self.inputs.kinds[channel]
        if not 0 <= limit <= MAX_PLAYBACK:
            raise StreamInputError(f"limit must be from 0 to {MAX_PLAYBACK}, not {limit}")
        for value in cue:
            check_value(channel, value, kind)
        played = self.layers.play(place, [encode_value(value) for value in cue])
        return [self.inputs.decode(kind, number) for number in islice(played, limit)]

    def forecast(self, horizon: int, channels: Sequence[str]) -> list[Forecast]:
        """Return the next values of some channels. Symbols go on for as long as their pattern does. Changes nothing."""
        places = np.array([self._place(channel) for channel in channels], np.int64)
        forecasts = []
        numbers = self.monitor.forecaster.forecast(places, horizon) if len(places) else ((), ())
        for channel, place, values, margins in zip(channels, places.tolist(), *numbers, strict=True):
            if (kind := self.inputs.kinds[channel]) is Kind.NUMBER:
                bounds = ((values - margins).tolist(), (values + margins).tolist()) if margins[0] >= 0 else (None, None)
                forecasts.append(Forecast(channel, values.tolist(), *bounds))
            else:
                played = self.layers.play(
                    place, self.monitor.series.latest(self.settings.region.context)[place].tolist()
                )
                symbols = [self.inputs.decode(kind, code) for code in islice(played, horizon)]
                forecasts.append(Forecast(channel, symbols, None, None))
        return forecasts

    def _place(self, channel: str) -> int:
        if channel not in self.inputs.kinds:
            raise StreamInputError(f"the stream has no channel {channel!r}")
        return self.channels.index(channel)

    def _observe(self, steps: Sequence[Step], learn: bool) -> list[Observation]:
        numbers: Sequence[int] = range(self.steps, self.steps + len(steps))
        self.steps += len(steps)
        if not self.inputs:
            return [Observation(number, 0.0, False, (), None, None, {}, {}) for number in numbers]
        values, labels = self.inputs.encode(steps), self.inputs.labels
        taught = [-1 if label is None or not learn else labels[label] for _, label, _ in steps]
        skipped, ticks, gaps = self.timing.read([step[2] for step in steps], values, learn)
        observations = [
            Observation(numbers[step], 0.0, False, (), None, None, {}, {}, None, why) for step, why in skipped.items()
        ]
        if skipped:
            kept = [step for step in range(len(steps)) if step not in skipped]
            values, numbers, taught = values[kept], [numbers[step] for step in kept], [taught[step] for step in kept]
        if numbers:
            judged = self._judge(numbers, values, taught, ticks, learn)
            for step in gaps:
                judged[step] = judged[step]._replace(anomaly=1.0, alarm=True, reason=AlarmReason.GAP)
            observations += [self._once(seen) if seen.alarm else seen for seen in judged]
        return sorted(observations, key=lambda seen: seen.step) if skipped else observations

    def _once(self, seen: Observation) -> Observation:
        """Take back a step's alarm if its onset has already raised one."""
        threshold = self.settings.threshold
        channels = [channel for channel, score in seen.causes if score >= threshold]
        if self.onsets.begins(seen.step, channels, seen.reason is AlarmReason.INCIDENT, seen.reason is AlarmReason.GAP):
            return seen
        causes = tuple((channel, min(score, held(threshold))) for channel, score in seen.causes)
        return seen._replace(anomaly=held(threshold), alarm=False, causes=causes, reason=None)

    def _judge(
        self, numbers: Sequence[int], values: Floats, taught: list[int], ticks: list[int], learn: bool
    ) -> list[Observation]:
        outputs, start, judged = self.layers.take(values, taught, learn), 0, []
        while start < len(values):
            part = slice(start, start := min(start + self.monitor.room, len(values)))
            layered = None if outputs is None else Outputs._make(array[part] for array in outputs)
            symbols = layered.surprise.T if layered and self.inputs.any_symbolic else None
            monitored = self.monitor.judge(values[part].T, symbols, ticks[part], learn)
            judged += self._observations(numbers[part], monitored, layered, taught[part])
            self.monitor.advance(part.stop - part.start)
        return judged

    def _observations(
        self, numbers: Sequence[int], monitored: MonitorOutputs, layered: Outputs | None, taught: list[int]
    ) -> list[Observation]:
        expected = monitored.expected.T
        if layered is not None:
            expected = np.where(self.inputs.symbolic, layered.expected, expected)
        labels, confidences, onsets = self._states(monitored, layered, taught)
        margins, rows = self.monitor.margins, self.inputs.decode_rows(expected)
        calm = repeat(0.0), repeat(False), repeat(())
        fields = zip(
            numbers, *calm, labels, confidences, rows, repeat(margins), repeat(None), repeat(None), strict=False
        )
        seen: list[Observation] = list(map(_observation, fields))
        if monitored.scores is not None:
            channels, steps = monitored.scores.nonzero()
            names, causes = self.channels, dict[int, list[tuple[str, float]]]()
            for channel, step, score in zip(
                channels.tolist(), steps.tolist(), monitored.scores[channels, steps].tolist(), strict=True
            ):
                causes.setdefault(step, []).append((names[channel], score))
            for step, scored in causes.items():
                scored.sort(key=lambda cause: -cause[1])
                alarm = scored[0][1] >= self.settings.threshold
                reason = AlarmReason.MISSED if step in monitored.missed else AlarmReason.ANOMALY if alarm else None
                seen[step] = Observation(numbers[step], scored[0][1], alarm, tuple(scored), *seen[step][4:-2], reason)
        for step in onsets:
            seen[step] = seen[step]._replace(anomaly=1.0, alarm=True, reason=AlarmReason.INCIDENT)
        return seen

    def _states(
        self, monitored: MonitorOutputs, layered: Outputs | None, taught: list[int]
    ) -> tuple[list[Any], list[Any], list[int]]:
        """Return each step's label and confidence, and the steps at which a known incident began."""
        if not self.inputs.labels:
            self.examples.skip(len(taught))
            return [None] * len(taught), [None] * len(taught), []
        scores = np.zeros((1, len(taught))) if monitored.scores is None else monitored.scores
        alarms = scores.max(axis=0) >= self.settings.threshold
        labels, confidences, onsets = self.examples.judge(monitored.counts, taught, alarms)
        if layered is not None and self.layers.classifies:
            # The examples still recognise incidents, and still deny a stream's only label to steps that are unlike it.
            names = [*self.inputs.labels, None]
            for step, (label, share) in enumerate(
                zip(layered.labels.tolist(), layered.confidences.tolist(), strict=True)
            ):
                denied = confidences[step] is not None and labels[step] is None and len(names) == 2
                if not (denied or self.examples.is_incident(labels[step])):
                    labels[step], confidences[step] = names[label], None if label < 0 else share
        return (
            labels,
            [None if label is None else share for label, share in zip(labels, confidences, strict=True)],
            onsets,
        )


def _filled(values: Floats) -> Floats:
    """Replace each NaN with the value before it in its row, or else with the row's first."""
    present = values == values
    places = np.maximum.accumulate(
        np.where(present, np.arange(values.shape[1]), present.argmax(axis=1)[:, None]), axis=1
    )
    return np.take_along_axis(values, places, axis=1)
