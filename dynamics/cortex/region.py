"""The region: columns of cells joined by Hebbian links, which burst when nothing predicted them (thesis 5).

A column has one plain cell, and one more for each run of columns that has led up to it, made when first used.
A link runs from a cell to the plain cell of the column that came next. Which cells are active thus follows
from the latest inputs alone, so all steps of a batch and all channels are computed at once.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Flags, Floats, Ints, Runs
from .channels import MAX_CHANNELS
from .settings import RegionSettings
from .traces import Traces, Visit

_SCRAMBLE = (0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x14057B7EF767814F)
_BY_AGE = np.cumprod([1] + [0x27BB2EE687B0B0FD] * 8, dtype=np.int64)
_VIEWS = 16


def pathways(source: Ints | int, target: Ints | int, order: Ints | int, delay: Ints | int = 1) -> Ints:
    """Return a row for each pathway: all links from one lane's cells of one context length to a lane's columns.

    A lane is a view of a channel at one resolution, and has one active column. `order` is the context length. With 0
    there is no source, and the link says whether the column itself is known. A `delay` of 0 links columns that are
    active in the same step. The arguments are broadcast together.
    """
    return np.stack(np.broadcast_arrays(source, target, order, delay), axis=-1).reshape(-1, 4)


class RegionInput(NamedTuple):
    """The input of a batch. Every array has a row for each step and a column for each lane."""

    columns: Ints
    """On a third axis: the lane's column now, then those before this step from the latest back."""
    firing: Flags
    earlier: Ints
    """How many inputs the lane had before this step."""
    clock: Ints
    """How many values the lane's channel has taught. Links decay by this, so missing values do not weaken them."""
    values: Floats | None = None
    """What the columns stand for, if links are to remember it."""


class Activity(NamedTuple):
    """What the links knew before each step was learned: a row for each step, a column for each pathway."""

    fired: Flags
    predicted: Flags
    permanent: Flags
    expiry: Ints
    """When each link runs out, once the step has been learned."""
    counts: Ints
    """The uses under each class, which goes along a third axis."""


def plain_cells(sites: Ints | int, columns: Ints) -> Ints:
    """Return the ids of columns' plain cells."""
    mixed = columns * _SCRAMBLE[0] + (sites + 1)
    mixed = (mixed ^ (mixed >> 31)) * _SCRAMBLE[1]
    return mixed ^ (mixed >> 27) & ((1 << 37) - 1)


def context_cells(plain: Ints, order: Ints) -> Ints:
    """Return the ids of the cells for the first `order` plain cells on the last axis. Order 0 gives 0."""
    ages = np.arange(plain.shape[-1])
    return np.einsum("...a,...a->...", plain, _BY_AGE[ages] * (ages < order[..., None]))


def link_keys(sources: Ints, targets: Ints) -> Ints:
    """Return the keys of the links between cells."""
    return sources * _SCRAMBLE[2] + targets


def split_site(site: int) -> tuple[int, int, int]:
    """Return the bank, the view and the channel that a site's columns belong to."""
    place, channel = divmod(site, MAX_CHANNELS)
    return *divmod(place, _VIEWS), channel


class Region:
    """A bank of regions that share their settings, computed together."""

    def __init__(self, name: str, bank: int, settings: RegionSettings, views: Sequence[str], width: int = 1) -> None:
        """`bank` keeps cell ids apart within a stream, `views` names its views of a channel, and
        `width` channels share each region."""
        self.name, self.bank, self.settings, self.views, self.width = name, bank, settings, views, width
        self.links = Traces(settings)
        self.cells = Traces(settings)
        """The use of each cell that forecasts, and what it expects."""
        self.forecasting = np.zeros(0, np.bool_)
        """Marks the lanes whose cells forecast."""
        self.wire(np.zeros(0, np.int64), np.zeros((0, 4), np.int64))

    @property
    def nbytes(self) -> int:
        return self.links.nbytes + self.cells.nbytes + self._contexts.nbytes + 5 * self.source.nbytes

    def site(self, channel: Any, view: Any = 0) -> Any:
        """Return the number under which one view of a channel has its columns. Both may be arrays."""
        return (self.bank * _VIEWS + view) * MAX_CHANNELS + channel

    def wire(self, sites: Ints, pathways: Ints) -> None:
        """Set the site of each lane, and which lanes link to which."""
        self.sites = sites.ravel()
        self.source, self.target, self.order, self.delay = pathways.T.copy()
        self._contexts = (self.source * (self.settings.context + 1) + self.delay)[:, None] + np.arange(
            self.settings.context
        )
        self._own = ((self.source == self.target) & (self.order > 0)).nonzero()[0]

    def activate(self, inputs: RegionInput, learn: Flags, classes: Flags | None = None) -> Activity:
        """Judge each step and then, where `learn` says so, learn it and count it under its row of `classes`."""
        plain = plain_cells(self.sites[:, None], inputs.columns)
        sources = context_cells(plain.reshape(len(plain), -1).take(self._contexts, axis=1), self.order)
        fired = inputs.firing.take(self.target, axis=1) & (inputs.earlier.take(self.source, axis=1) >= self.order)
        places = fired.ravel().nonzero()[0]
        visit = self.links.visit(
            link_keys(sources, plain[..., 0].take(self.target, axis=1)).take(places),
            inputs.clock.take(self.target, axis=1).take(places),
            learn.repeat(len(self.target)).take(places),
            lambda events: self._describe(inputs, *np.divmod(places[events], len(self.target))),
        )
        places = places[visit.runs.order]

        def by_step(events: NDArray) -> NDArray:
            table = np.zeros((fired.size, *events.shape[1:]), events.dtype)
            table[places] = events
            return table.reshape(*fired.shape, *events.shape[1:])

        if inputs.values is not None:
            self._remember(visit, inputs.values.take(self.target, axis=1).take(places))
        counts = np.zeros((*fired.shape, 0), np.int64)
        if classes is not None:
            counts = by_step(self._count(visit, classes[places // len(self.target)]))
        return Activity(fired, by_step(visit.alive), by_step(visit.permanent), by_step(visit.expiry), counts)

    def forecast(self, inputs: RegionInput, activity: Activity, learn: Flags) -> tuple[Floats, Floats]:
        """Return the value each lane expects after each step, or NaN, and how certain it is, from 0 to 1.

        Each cell predicts the target of its strongest link. Among the active cells, the one whose strongest link has
        the largest share of the cell's strength decides. That share is one half for a cell that was used only once.
        """
        assert inputs.values is not None
        own, depth = self._own[self.forecasting[self.source[self._own]]], self.settings.context
        lanes, orders = self.source[own], self.order[own]
        plain = plain_cells(self.sites[:, None], inputs.columns)
        latest = np.where(inputs.firing[..., None], plain[..., :-1], plain[..., 1:])
        # Two events a step and pathway: the earlier cell learns what followed it, then the current one is asked.
        shape = (len(plain), 2, len(own))
        keys = context_cells(np.stack([plain[:, lanes, 1:], latest[:, lanes]], axis=1), orders)
        used = np.zeros(shape, np.bool_)
        used[:, 0] = activity.fired[:, own] & learn[:, None]
        clock = inputs.clock[:, lanes].repeat(2, axis=0).reshape(shape)

        def describe(events: Ints) -> Ints:
            steps, asked, paths = np.unravel_index(events, shape)
            ends = self._describe(inputs, steps, own[paths], older=1 - (asked & inputs.firing[steps, lanes[paths]]))
            ends[:, 1] = ends[:, 4]
            return ends

        cells = self.cells
        visit = cells.visit(keys.ravel(), clock.ravel(), used.ravel(), describe)
        runs, slots = visit.runs, visit.slots
        offered = (activity.expiry[:, None, own] * used).ravel()[runs.order]
        lead = np.maximum(runs.running_max(offered), runs.spread(cells.lead[slots]))
        leader = runs.running_max(np.where(visit.used & (offered == lead), np.arange(len(lead)), -1))
        values = inputs.values[:, lanes].repeat(2, axis=0).ravel()[runs.order]
        value = np.where(leader < 0, runs.spread(cells.value[slots]), values[leader])
        cells.lead[slots], cells.value[slots] = lead[runs.lasts], value[runs.lasts]

        now = clock.ravel()[runs.order]
        one_use = self.settings.lifetime
        found = np.column_stack([np.where(visit.alive, np.maximum(lead - now, 0), -1), visit.expiry - now, value])
        backed, total, value = runs.restore(found).reshape(*shape, 3)[:, 1].transpose(2, 0, 1)
        share = np.where((inputs.earlier + inputs.firing)[:, lanes] < orders, -1, backed / (total + one_use))
        share = share.reshape(-1, depth)
        chosen = np.arange(len(share)) * depth + (depth - 1 - share[:, ::-1].argmax(axis=1))
        chosen = chosen.reshape(len(plain), -1)
        expected, certainty = np.full(inputs.firing.shape, np.nan), np.zeros(inputs.firing.shape)
        expected[:, self.forecasting] = np.where(share.take(chosen) < 0, np.nan, value.take(chosen))
        backing = np.maximum(backed.take(chosen) - one_use, 0) * (share.take(chosen) > 0)
        certainty[:, self.forecasting] = backing / (total.take(chosen) + one_use)
        return expected, certainty

    def living(self, traces: Traces, clocks: Ints) -> tuple[Ints, Ints]:
        """Return the slots that still matter and their strengths, given each channel's clock."""
        slots = traces.slots
        strengths = np.maximum(traces.expiry[slots] - clocks[traces.ends[slots, 0] % MAX_CHANNELS], 0)
        alive = traces.permanent[slots] | (strengths > 0)
        return slots[alive], strengths[alive]

    def sleep(self, clocks: Ints, most: int) -> None:
        """Destroy the links that have run out and, where a site is over capacity, its weakest (thesis table 8).

        If more than `most` would be left in all, the capacity is lower.
        """
        for traces in (self.links, self.cells):
            slots, strengths = self.living(traces, clocks)
            sizes = np.bincount(traces.ends[slots, 0])
            capacity = self.settings.capacity
            if np.minimum(sizes, capacity).sum() > most:
                capacity = min(capacity, max(most // np.count_nonzero(sizes), 1))
            if sizes.max(initial=0) > capacity:
                slots = slots[np.lexsort((traces.keys[slots], -strengths, ~traces.permanent[slots]))]
                sites = Runs(traces.ends[slots, 0])
                slots = slots[sites.order][sites.sum_before(np.ones_like(slots)) < capacity]
            traces.keep(slots)

    def _describe(self, inputs: RegionInput, steps: Ints, paths: Ints, older: Ints | None = None) -> Ints:
        source, target, order = self.source[paths], self.target[paths], self.order[paths]
        ages = np.arange(self.settings.context)
        start = self.delay[paths] if older is None else older
        context = inputs.columns[steps[:, None], source[:, None], start[:, None] + ages] * (ages < order[:, None])
        return np.column_stack(
            [self.sites[target], inputs.columns[steps, target, 0], self.sites[source], order, context]
        )

    def _remember(self, visit: Visit, values: Floats) -> None:
        latest = visit.runs.lasts
        if not visit.used.all():
            latest = visit.runs.running_max(np.where(visit.used, np.arange(len(values)), -1))[latest]
        self.links.value[visit.slots[latest >= 0]] = values[latest[latest >= 0]]

    def _count(self, visit: Visit, classes: Flags) -> Ints:
        """Return each event's class counts from before it, and add its own."""
        runs, links = visit.runs, self.links
        links.widen(classes.shape[1])
        taught = classes & visit.used[:, None]
        earlier = runs.sum_before(taught)
        counts = earlier + runs.spread(links.counts[visit.slots])
        if not visit.alive.all():
            # A link that ran out starts counting afresh, whether or not a sleep has removed it since.
            lapse = runs.running_max(np.where(visit.alive, -1, np.arange(len(counts))))
            lapsed = (lapse >= 0).nonzero()[0]
            counts[lapsed] = earlier[lapsed] - earlier[lapse[lapsed]]
        links.counts[visit.slots] = (counts + taught)[runs.lasts]
        return counts
