"""The running totals of words or of cells, kept in arrays so that a batch reads back nothing that it has met before."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .....dynamics.synapses import WINDOW, Neurons, Synapses
from ....engine.kind import Batch
from ....stores.tables import Label, Link
from .counting import pairs_of

Integers = NDArray[np.int64]

_RUN_RATIO = 4
_SLOT_BITS = 32


class Counts:
    """Rows of counts under integer keys, in sorted runs of the narrowest type that holds them."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._runs: list[tuple[Integers, NDArray[np.unsignedinteger]]] = []

    def __len__(self) -> int:
        return sum(len(keys) for keys, _ in self._runs)

    @property
    def nbytes(self) -> int:
        return sum(keys.nbytes + rows.nbytes for keys, rows in self._runs)

    def get(self, keys: Integers) -> tuple[Integers, NDArray[np.bool]]:
        """Return the keys' rows, with zeros for those that are missing, and which these are."""
        found, missing = np.zeros((len(keys), self._width), np.int64), np.ones(len(keys), np.bool)
        order = keys.argsort()
        for held, rows in self._runs:
            hits, at = _matches(held, keys, order)
            found[hits], missing[hits] = rows.take(at, 0), False
        return found, missing

    def put(self, keys: Integers, given: Integers) -> None:
        """Set the rows of distinct keys."""
        needed, missing = np.min_scalar_type(given.max(initial=0)), np.ones(len(keys), np.bool)
        runs = self._runs = [
            (held, rows.astype(np.promote_types(rows.dtype, needed), copy=False)) for held, rows in self._runs
        ]
        order = keys.argsort()
        for held, rows in runs:
            hits, at = _matches(held, keys, order)
            rows[at], missing[hits] = given[hits], False
        if not missing.any():
            return
        order = order[missing[order]]
        new_keys, new_rows = keys[order], given[order].astype(runs[0][1].dtype if runs else needed)
        while runs and len(runs[-1][0]) < _RUN_RATIO * len(new_keys):
            held, rows = runs.pop()
            at = held.searchsorted(new_keys)
            new_keys, new_rows = np.insert(held, at, new_keys), _with_rows(rows, at, new_rows)
        runs.append((new_keys, new_rows))


def _matches(held: Integers, keys: Integers, order: Integers) -> tuple[Integers, Integers]:
    """Return the positions of the keys that a sorted run holds: among the keys, and in the run.

    They are sought in the `order` that sorts them, which is several times as fast in a run of millions.
    """
    at = held.searchsorted(ordered := keys[order])
    hits = np.flatnonzero(held.take(at, mode="clip") == ordered)
    return order[hits], at[hits]


def _with_rows(rows: NDArray[Any], at: Integers, new: NDArray[Any]) -> NDArray[Any]:
    """Insert rows as single items, in a third of the time that inserting along an axis takes."""
    width = rows.shape[1]
    whole = np.dtype((np.void, width * rows.itemsize))
    return np.insert(rows.view(whole).ravel(), at, new.view(whole).ravel()).view(rows.dtype).reshape(-1, width)


class SynapseChange(NamedTuple):
    after: Synapses
    before: Integers
    read: list[Any]
    """The rows that had to be read from the store."""


class Totals:
    """The stored counts of the neurons and synapses met so far, with zeros for what is known not to be stored.

    Each neuron gets a slot when it is first met, since two cells' numbers do not fit one key. An odd slot says that
    it was not stored then: so every synapse of it has been met too, and the store need never be asked for one.
    """

    def __init__(self, label: Label[Any], link: Link[Any]) -> None:
        self._label, self._link = label, link
        self._first_count = list(label.columns).index("activations")
        self._neurons = Counts(len(label.columns) - self._first_count)
        self._slots, self._synapses = Counts(1), Counts(WINDOW)

    @property
    def nbytes(self) -> int:
        return self._neurons.nbytes + self._slots.nbytes + self._synapses.nbytes

    def meet(self, batch: Batch, numbers: Integers) -> None:
        """Read those of the distinct neurons that were not met before."""
        new = numbers[self._slots.get(numbers)[1]]
        if stored := batch.tx.get(self._label, batch.key, new.tolist()):
            self._neurons.put(
                np.array([row[0] for row in stored]), np.array([row[self._first_count :] for row in stored])
            )
        slots = 2 * (len(self._slots) + np.arange(len(new))) + self._neurons.get(new)[1]
        self._slots.put(new, slots[:, None])

    def add_neurons(self, counted: Neurons, sign: int) -> tuple[Neurons, Integers]:
        """Add or subtract the counts of neurons that were met. Return their totals, and the counts before."""
        before, _ = self._neurons.get(counted.numbers)
        after = counted._replace(counts=before + sign * counted.counts)
        self._neurons.put(*after)
        return after, before

    def add_synapses(self, batch: Batch, counted: Synapses, sign: int) -> SynapseChange:
        """Add or subtract the counts of synapses between neurons that were met."""
        keys = self._keys(counted.sources, counted.targets)
        before, missing = self._synapses.get(keys)
        unsure = missing & ((keys >> _SLOT_BITS | keys) & 1 == 0)
        pairs = pairs_of(counted, unsure)
        if read := batch.tx.get(self._link, batch.key, pairs):
            positions = dict(zip(pairs, np.flatnonzero(unsure).tolist(), strict=True))
            before[[positions[row[:2]] for row in read]] = [row.gaps for row in read]
        after = counted._replace(gaps=before + sign * counted.gaps)
        self._synapses.put(keys, after.gaps)
        return SynapseChange(after, before, read)

    def _keys(self, sources: Integers, targets: Integers) -> Integers:
        return self._slots.get(sources)[0][:, 0] << _SLOT_BITS | self._slots.get(targets)[0][:, 0]
