"""The thesis's part of a stream: layers of regions, with their name cells, patterns and classifiers."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from .arrays import Flags, Floats, Ints
from .channels import Channels
from .hierarchy import Hierarchy, Response
from .patterns import NameCell, name_cells, play
from .receptors import Receptors, SmoothedSteps
from .settings import Classifier, CortexSettings
from .states import States

SLEEP_INTERVAL = 2_048
"""The regions sleep after every so many steps."""
MOST_LINKS = 2**17
"""What a stream's layers keep through a sleep, all together. They sleep early once they hold twice as many.

A link that counts its uses under 16 labels is taken for two.
"""

_CHUNK = 2**17
"""Links that are looked up at once: enough to share out NumPy's overhead, and few enough to stay in cache."""
_WAITING_VALUES = 2**15
_WAITING_STEPS = 2_048


class Outputs(NamedTuple):
    """What the layers made of some steps. Arrays have a row for each step."""

    surprise: Floats
    expected: Floats
    labels: Ints
    """By the stream's classifier: -1 for none, as always with `EXAMPLES`."""
    confidences: Floats


class Layers:
    """Steps whose observations need nothing from the layers wait, and are taken in together."""

    def __init__(self, channels: Channels, settings: CortexSettings) -> None:
        self._channels, self._settings = channels, settings
        self.receptors = Receptors(channels, smoothed=settings.classifier is Classifier.LINKS)
        self.hierarchy = Hierarchy(channels, settings, first_bank=4)
        self.states = States(channels, settings, self.hierarchy, first_bank=1)
        self.regions = [*self.states.regions, *self.hierarchy.layers]
        self.steps = self.learned_steps = 0
        self._slept = self._counting = False
        self._region_bytes = 0
        """0 when the regions may have changed since they were measured."""
        self._most_links, self._links_per_step = MOST_LINKS, 1
        self._waiting: list[tuple[Floats, list[int]]] = []
        self._waiting_steps, self._waiting_learn = 0, True

    @property
    def nbytes(self) -> int:
        waiting = 8 * self._waiting_steps * (len(self._channels) + 1) + 250 * len(self._waiting)
        self._region_bytes = self._region_bytes or sum(region.nbytes for region in self.regions)
        return waiting + self._region_bytes

    @property
    def classifies(self) -> bool:
        """Whether the stream's labels come from here."""
        return self._settings.classifier is not Classifier.EXAMPLES and self._counting

    def wire(self) -> None:
        """Connect new channels and labels. Call `catch_up` before adding them."""
        self._region_bytes = 0
        self.hierarchy.wire()
        self.states.wire()
        channels, labels = len(self._channels), len(self._channels.labels)
        counted, self._counting = self._counting, labels > 0 and self._settings.counts_labels(channels, labels)
        self._most_links = MOST_LINKS // (1 + labels * self._counting // 16)
        self._links_per_step = max(self._settings.links_per_value(channels, labels) * channels, 1)
        if counted and not self._counting:
            for region in self.states.regions:
                region.links.keep(np.zeros(0, np.int64))
            for region in self.regions:
                region.links.drop_counts()
        if self._is_crowded():
            self.sleep()

    def take(self, values: Floats, taught: list[int], learn: bool) -> Outputs | None:
        """Take in steps, with a row of values and a label or -1 for each. Return None if they can wait."""
        if self._channels.any_symbolic or self.classifies:
            parts = list(self._run(values, np.array(taught), learn))
            return parts[0] if len(parts) == 1 else Outputs._make(map(np.concatenate, zip(*parts, strict=True)))
        if learn != self._waiting_learn:
            self.catch_up()
        self._waiting.append((values, taught))
        self._waiting_steps, self._waiting_learn = self._waiting_steps + len(values), learn
        if self._waiting_steps >= min(_WAITING_VALUES // values.shape[1], _WAITING_STEPS):
            self.catch_up()
        return None

    def catch_up(self) -> None:
        """Take in the steps that are waiting."""
        if self._waiting:
            values, taught = map(np.concatenate, zip(*self._waiting, strict=True))
            self._waiting, self._waiting_steps = [], 0
            for _ in self._run(values, taught, self._waiting_learn):
                pass

    def sleep(self) -> None:
        """Destroy spent links, and those over capacity."""
        clocks, layers = self._channels.state["clock"], self.hierarchy.layers
        for region in self.regions:
            region.sleep(clocks, self._most_links // (len(layers) if region in layers else 1))
        self._slept, self._region_bytes = True, 0

    def forget_symbols(self) -> None:
        """After a sleep, forget the symbols that no cell stands for. All outputs must have been decoded."""
        if self._slept:
            self._channels.keep_symbols(self.symbols_in_use())
            self._slept = False

    def symbols_in_use(self) -> dict[float, str]:
        """Return the symbols that can still be expected, named or played back."""
        symbols, clocks = self._channels.symbols, self._channels.state["clock"]
        if not symbols:
            return {}
        tables = [(region, traces) for region in self.hierarchy.layers for traces in (region.links, region.cells)]
        codes = np.concatenate([traces.value[region.living(traces, clocks)[0]] for region, traces in tables])
        return {code: symbols[code] for code in np.unique(codes).tolist() if code in symbols}

    def name_cells(self, limit: int | None) -> list[NameCell]:
        self.catch_up()
        layers = enumerate(self.hierarchy.layers, 1)
        cells = (cell for layer, region in layers for cell in name_cells(region, layer, self._channels))
        return list(islice(cells, limit))

    def play(self, channel: int, cue: list[float]) -> Iterator[float]:
        """Yield the encoded values that follow a cue."""
        self.catch_up()
        codes = np.array(cue[-self._settings.region.context :], np.float64)
        columns = self.hierarchy.columns(codes, self.receptors.levels())[channel].tolist()
        return play(self.hierarchy.layers[0], channel, columns, self._channels.state["clock"])

    def _run(self, values: Floats, taught: Ints, learn: bool) -> Iterator[Outputs]:
        links = self._links_per_step
        # The size of the tables is looked at before they can have gained MOST_LINKS.
        interval = min(SLEEP_INTERVAL, 1 << max((MOST_LINKS // links).bit_length() - 1, 0))
        start = self._region_bytes = 0
        while start < len(values):
            stop = min(start + min(max(_CHUNK // links, 1), interval - self.steps % interval), len(values))
            yield self._respond(values[start:stop], taught[start:stop], learn)
            self.steps, self.learned_steps = self.steps + stop - start, self.learned_steps + (stop - start) * learn
            start = stop
            if self.steps % SLEEP_INTERVAL == 0 or (self.steps % interval == 0 and self._is_crowded()):
                self.sleep()

    def _is_crowded(self) -> bool:
        # Only living links count, since a restart drops the others.
        clocks, most = self._channels.state["clock"], (4 if self.classifies else 2) * self._most_links
        if sum(len(region.links) for region in self.regions) <= most:
            return False
        return sum(len(region.living(region.links, clocks)[0]) for region in self.regions) > most

    def _respond(self, values: Floats, taught: Ints, learn: bool) -> Outputs:
        classes = taught[:, None] == np.arange(len(self._channels.labels)) if self._counting else None
        batch = self.receptors.smooth(values, self.learned_steps if learn else None)
        learning = np.full(len(values), learn)
        response = self.hierarchy.respond(batch, learning, classes)
        judged = np.full(len(values), -1), np.zeros(len(values))
        if classes is not None and self.classifies:
            judged = self.states.judge(batch, response, classes)
        return Outputs(self._surprise(batch, response, learning), response.expected, *judged)

    def _surprise(self, batch: SmoothedSteps, response: Response, learn: Flags) -> Floats:
        """Return how much each step surprised the region of each symbolic channel."""
        return response.surprise
