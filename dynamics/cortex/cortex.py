"""One stream's whole learner: steps go in, and anomalies, states and expectations come out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from .anomalies import Anomalies
from .arrays import Floats
from .channels import Channels, Kind, Step, Value, check_value, encode_value
from .hierarchy import Hierarchy
from .patterns import NameCell, name_cells, play
from .receptors import Receptors
from .settings import Classifier, CortexSettings, StreamInputError
from .states import States

SLEEP_INTERVAL = 2_048
"""The regions sleep after every so many steps."""
MAX_PLAYBACK = 10_000

_CHUNK = 1_024
"""Steps times channels computed at once: enough to share out NumPy's overhead, few enough to stay in cache."""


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


class Cortex:
    """The regions of one stream. Its outputs depend on the steps alone, not on how they are cut into batches.

    >>> cortex = Cortex()
    >>> cortex.observe([Step({"key": key}) for key in "ABCD.XBCY.ABC"])[-1].expected
    {'key': 'D'}
    """

    def __init__(self, settings: CortexSettings | None = None) -> None:
        self.steps = 0
        self.learned_steps = 0
        self._build(settings or CortexSettings())

    def _build(self, settings: CortexSettings) -> None:
        self.settings = settings
        self.inputs = Channels()
        self._receptors = Receptors(self.inputs)
        self._anomalies = Anomalies(self.inputs, bank=0)
        self._hierarchy = Hierarchy(self.inputs, settings, first_bank=4)
        self.states = States(self.inputs, settings, self._hierarchy, first_bank=1)
        self.regions = [self._anomalies.region, *self.states.regions, *self._hierarchy.layers]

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
        return [self._hierarchy.burst_rate(layer) for layer in range(len(self._hierarchy.layers))]

    @property
    def converged(self) -> bool:
        """Whether the burst rate has levelled out."""
        return self._hierarchy.converged()

    @property
    def nbytes(self) -> int:
        """Roughly the memory held, at a cost that does not grow with it."""
        tables = sum(region.links.nbytes + region.cells.nbytes for region in self.regions)
        return tables + sum(array.nbytes for array in self.inputs.state.values()) + 200 * len(self.inputs.symbols)

    def configure(self, settings: CortexSettings) -> None:
        """Change the settings: any of them before the first step, and only the threshold after it."""
        if not self.steps:
            self._build(settings)
        elif replace(settings, threshold=self.settings.threshold) != self.settings:
            raise StreamInputError("only the threshold can change once a stream has steps")
        self.settings = settings

    def observe(self, steps: Sequence[Step], learn: bool = True) -> list[Observation]:
        """Judge each step and then learn it. Without `learn` only the context moves on, and labels are ignored."""
        observations: list[Observation] = []
        for kinds, labels, segment in self.inputs.check(steps, learn):
            if kinds or labels:
                self.grow(kinds, labels)
            # Counting classes on links takes several times the room of the thesis's ways.
            classes = len(self.inputs.labels) // (2 if self.settings.classifier is Classifier.LINKS else 16)
            longest = max(_CHUNK // max(len(self.inputs) * (1 + classes), 1), 1)
            start = 0
            while start < len(segment):
                chunk = segment[start : start + min(longest, SLEEP_INTERVAL - self.steps % SLEEP_INTERVAL)]
                observations += self._observe(chunk, learn)
                start += len(chunk)
                self.steps += len(chunk)
                self.learned_steps += len(chunk) * learn
                if self.steps % SLEEP_INTERVAL == 0:
                    self.sleep()
        return observations

    def grow(self, kinds: dict[str, Kind], labels: list[str]) -> None:
        """Make room for new channels and classes."""
        self.inputs.add(kinds, labels)
        for part in (self._anomalies, self._hierarchy, self.states):
            part.wire()

    def sleep(self) -> None:
        """Destroy spent links, those over capacity, and the symbols that no cell stands for."""
        for region in self.regions:
            region.sleep(self.inputs.state["clock"])
        self.inputs.symbols = self.symbols_in_use()

    def symbols_in_use(self) -> dict[float, str]:
        """Return the symbols that can still be expected, named or played back."""
        symbols, clocks = self.inputs.symbols, self.inputs.state["clock"]
        if not symbols:
            return {}
        tables = [(region, traces) for region in self._hierarchy.layers for traces in (region.links, region.cells)]
        codes = np.concatenate([traces.value[region.living(traces, clocks)[0]] for region, traces in tables])
        return {code: symbols[code] for code in np.unique(codes).tolist() if code in symbols}

    def name_cells(self) -> list[NameCell]:
        """List the name cells by layer, strongest first."""
        layers = enumerate(self._hierarchy.layers, 1)
        return [cell for layer, region in layers for cell in name_cells(region, layer, self.inputs)]

    def playback(self, channel: str, cue: Sequence[Value], limit: int = 50) -> list[Value]:
        """Return up to `limit` values that follow a cue in a channel's learned patterns. Changes nothing."""
        kind = self.inputs.kinds.get(channel)
        if kind is None:
            raise StreamInputError(f"the stream has no channel {channel!r}")
        if not 0 <= limit <= MAX_PLAYBACK:
            raise StreamInputError(f"limit must be from 0 to {MAX_PLAYBACK}, not {limit}")
        for value in cue:
            check_value(channel, value, kind)
        place = self.channels.index(channel)
        codes = [encode_value(value) for value in cue[-self.settings.region.context :]]
        columns = self._hierarchy.columns(np.array(codes, np.float64), self._receptors.levels())[place].tolist()
        played = play(self._hierarchy.layers[0], place, columns, self.inputs.state["clock"])
        return [self.inputs.decode(kind, number) for number in islice(played, limit)]

    def _observe(self, steps: Sequence[Step], learn: bool) -> Iterator[Observation]:
        numbers = range(self.steps, self.steps + len(steps))
        if not self.inputs:
            return (Observation(number, 0.0, False, (), None, None, {}) for number in numbers)
        values, taught = self.inputs.encode(steps)
        learning = np.full(len(steps), learn)
        classes = (taught[:, None] == np.arange(len(self.inputs.labels))) & learn if self.inputs.labels else None
        sensed = self._receptors.sense(values, self.learned_steps if learn else None)
        response = self._hierarchy.respond(sensed, learning, classes)
        scores = self._anomalies.score(sensed, response.surprise, learning)
        anomalies = scores.max(axis=1)
        labels = confidences = [None] * len(steps)
        if classes is not None:
            best, confidence = self.states.judge(sensed, response, classes)
            labels = np.array([*self.inputs.labels, None], object)[best].tolist()
            confidences = np.where(best < 0, np.array(None), confidence).tolist()
        alarms = anomalies >= self.settings.threshold
        expected = self.inputs.decode_rows(response.expected)
        columns = (numbers, anomalies.tolist(), alarms.tolist(), self._causes(scores), labels, confidences, expected)
        return map(Observation._make, zip(*columns, strict=True))

    def _causes(self, scores: Floats) -> list[Sequence[tuple[str, float]]]:
        causes: list[Sequence[tuple[str, float]]] = [()] * len(scores)
        for step in np.flatnonzero(scores.any(axis=1)).tolist():
            scored = [cause for cause in zip(self.inputs.kinds, scores[step].tolist(), strict=True) if cause[1]]
            causes[step] = tuple(sorted(scored, key=lambda cause: -cause[1]))
        return causes
