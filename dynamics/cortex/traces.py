"""The Hebbian rule: a table of strengths that grow with use, decay by 1 a step, and can become permanent."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Flags, Floats, Ints, Runs
from .settings import RegionSettings

_UNMERGED = 2_048
"""New keys wait in a small index of their own until they are this many, since merging copies the large one."""


class Visit(NamedTuple):
    """What a batch of events found, in the order of `runs`."""

    runs: Runs
    slots: Ints
    """The slot of each group of `runs`."""
    used: Flags
    alive: Flags
    """Whether the trace was alive before the event. `permanent` is from before it too."""
    permanent: Flags
    expiry: Ints
    """When the trace runs out, after the event."""


class _Index(NamedTuple):
    """Keys in order, and the slot of each."""

    keys: Ints
    slots: Ints

    @classmethod
    def of(cls, keys: Ints, first_slot: int) -> "_Index":
        order = keys.argsort()
        return cls(keys[order], order + first_slot)

    def find(self, keys: Ints) -> Ints:
        """Return the slots of some keys, with 0 for those that are not here."""
        if not len(self.keys):
            return np.zeros(len(keys), np.int64)
        places = self.keys.searchsorted(keys)
        return self.slots.take(places, mode="clip") * (self.keys.take(places, mode="clip") == keys)

    def merged(self, other: "_Index") -> "_Index":
        keys = np.concatenate([self.keys, other.keys])
        order = keys.argsort(kind="stable")  # A stable sort merges two sorted runs in linear time.
        return _Index(keys[order], np.concatenate([self.slots, other.slots])[order])


class Traces:
    """Strengths by key. Each is kept as the step at which it runs out, so decay costs nothing.

    Slot 0 stands for every key that is not in the table. A trace that has run out acts exactly like it.
    """

    _FIELDS = ("keys", "expiry", "permanent", "ends", "value", "lead", "counts")

    def __init__(self, settings: RegionSettings) -> None:
        self.settings = settings
        self._count = 0
        self._merged = self._unmerged = _Index.of(np.zeros(0, np.int64), 1)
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

    def __len__(self) -> int:
        return self._count

    @property
    def slots(self) -> Ints:
        """The slots in use."""
        return np.arange(1, self._count + 1)

    @property
    def nbytes(self) -> int:
        """Roughly the memory held."""
        return len(self.keys) * (33 + 8 * (self.ends.shape[1] + self.counts.shape[1])) + 16 * self._count

    def visit(self, keys: Ints, clock: Ints, used: Flags, describe: Callable[[Ints], Ints]) -> Visit:
        """Look up events given in order of time, and strengthen those `used`. `describe` gives new events' ends."""
        runs = Runs(keys)
        clock, used = clock.take(runs.order), used.take(runs.order)
        slots = self._merged.find(runs.keys) + self._unmerged.find(runs.keys)
        gain = used * self.settings.lifetime
        gained = runs.sum_before(gain)
        # The recurrence expiry = max(expiry, now) + gain, unrolled into a running maximum.
        before = gained + np.maximum(runs.running_max(clock - gained), runs.spread(self.expiry[slots]))
        expiry = before + gain
        changed = (gained.take(runs.lasts) + gain.take(runs.lasts) > 0).nonzero()[0]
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
        start = self._count + 1
        stop = start + len(keys)
        if stop > len(self.keys):
            self._rebuild(partial(_lengthened, length=stop + stop // 2))
        self._count, self._unmerged = stop - 1, self._unmerged.merged(_Index.of(keys, start))
        if len(self._unmerged.keys) >= _UNMERGED:
            self._merged, self._unmerged = self._merged.merged(self._unmerged), _Index.of(keys[:0], 1)
        self.keys[start:stop], self.ends[start:stop] = keys, ends
        return np.arange(start, stop)

    def widen(self, classes: int) -> None:
        """Make room to count this many classes."""
        if classes > self.counts.shape[1]:
            self.counts = np.pad(self.counts, ((0, 0), (0, classes - self.counts.shape[1])))

    def drop_counts(self) -> None:
        self.counts = np.zeros((len(self.keys), 0), np.int64)

    def keep(self, slots: Ints) -> None:
        """Drop every trace but these."""
        if len(slots) < self._count:
            self._rebuild(partial(np.take, indices=np.append(0, slots), axis=0))
            self._count, self._merged, self._unmerged = len(slots), _Index.of(self.keys[1:], 1), _Index.of(slots[:0], 1)

    def _rebuild(self, change: Callable[[NDArray], NDArray]) -> None:
        for name in self._FIELDS:
            setattr(self, name, change(getattr(self, name)))


def _lengthened(array: NDArray, length: int) -> NDArray:
    """Return a copy with more rows, which take no memory until they are written to."""
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
