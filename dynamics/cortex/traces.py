"""The Hebbian rule: a table of strengths that grow with use, decay by 1 a step, and can become permanent."""

from collections.abc import Callable
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Flags, Floats, Ints, Runs
from .settings import RegionSettings

_INDEX_BYTES = 110
"""What a dict spends on one entry with its two integers."""


class Visit(NamedTuple):
    """What a batch of events found, in the order of `runs`."""

    runs: Runs
    slots: Ints
    """By group."""
    used: Flags
    alive: Flags
    """Before the event's own use, as is `permanent`."""
    permanent: Flags
    expiry: Ints
    """After it."""


class Traces:
    """Strengths by key. Each is kept as the step at which it runs out, so decay costs nothing.

    Slot 0 stands for every key that is not in the table. A trace that has run out acts exactly like it.
    """

    _FIELDS = ("keys", "expiry", "permanent", "ends", "value", "lead", "counts")

    def __init__(self, settings: RegionSettings) -> None:
        self.settings = settings
        self._slots: dict[int, int] = {}
        self.keys: Ints = np.zeros(1, np.int64)
        self.expiry: Ints = np.zeros(1, np.int64)
        self.permanent: Flags = np.zeros(1, np.bool_)
        self.ends: Ints = np.zeros((1, 4 + settings.context), np.int64)
        """Target site, target column, source site, context length, and the context from its latest column back."""
        self.value: Floats = np.zeros(1)
        """A link's latest target value; a cell's forecast."""
        self.lead: Ints = np.zeros(1, np.int64)
        """The expiry of a cell's strongest link."""
        self.counts: Ints = np.zeros((1, 0), np.int64)
        """Uses under each class."""

    @property
    def slots(self) -> Ints:
        """The slots in use."""
        return np.arange(1, len(self._slots) + 1)

    @property
    def nbytes(self) -> int:
        """Roughly the memory held."""
        return sum(getattr(self, name).nbytes for name in self._FIELDS) + _INDEX_BYTES * len(self._slots)

    def visit(self, keys: Ints, clock: Ints, used: Flags, describe: Callable[[Ints], Ints]) -> Visit:
        """Look up events given in order of time, and strengthen those `used`. `describe` gives new events' ends."""
        runs = Runs(keys)
        clock, used = clock[runs.order], used[runs.order]
        slots = np.fromiter(map(self._slots.get, runs.keys.tolist(), repeat(0)), np.int64, len(runs.keys))
        gain = used * self.settings.lifetime
        gained = runs.sum_before(gain)
        # The recurrence expiry = max(expiry, now) + gain, unrolled into a running maximum.
        before = gained + np.maximum(runs.running_max(clock - gained), runs.spread(self.expiry[slots]))
        expiry = before + gain
        changed = (gained[runs.lasts] + gain[runs.lasts]).nonzero()[0]
        new = changed[slots[changed] == 0]
        if len(new):
            slots[new] = self.add(runs.keys[new], describe(runs.order[runs.firsts[new]]))
        permanent = runs.spread(self.permanent[slots])
        if self.settings.permanence is not None:
            crossed = used & (expiry - clock > self.settings.permanence)
            permanent = permanent | (runs.sum_before(crossed) > 0)
            self.permanent[slots[changed]] = (permanent | crossed)[runs.lasts[changed]]
        self.expiry[slots[changed]] = expiry[runs.lasts[changed]]
        return Visit(runs, slots, used, permanent | (before > clock), permanent, expiry)

    def add(self, keys: Ints, ends: Ints) -> Ints:
        """Make blank traces for keys that have none, and return their slots."""
        start = len(self._slots) + 1
        stop = start + len(keys)
        if stop > len(self.keys):
            self._rebuild(
                lambda array: np.concatenate([array, np.zeros((stop // 2 + len(keys), *array.shape[1:]), array.dtype)])
            )
        self._slots.update(zip(keys.tolist(), range(start, stop), strict=True))
        self.keys[start:stop], self.ends[start:stop] = keys, ends
        return np.arange(start, stop)

    def widen(self, classes: int) -> None:
        """Make room to count this many classes."""
        if classes > self.counts.shape[1]:
            self.counts = np.pad(self.counts, ((0, 0), (0, classes - self.counts.shape[1])))

    def keep(self, slots: Ints) -> None:
        """Drop every trace but these."""
        if len(slots) < len(self._slots):
            self._rebuild(lambda array: array[np.append(0, slots)])
            self._slots = dict(zip(self.keys[1:].tolist(), range(1, len(self.keys)), strict=True))

    def _rebuild(self, change: Callable[[NDArray], NDArray]) -> None:
        for name in self._FIELDS:
            setattr(self, name, change(getattr(self, name)))
