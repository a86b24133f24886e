"""Which class a step belongs to, by counting classes on links, on name cells or on the hierarchy's outputs."""

from dataclasses import replace

import numpy as np

from .arrays import Flags, Floats, Ints
from .channels import Channels
from .hierarchy import Hierarchy, Response
from .ranges import columns_of
from .receptors import VIEW_NAMES, SmoothedSteps
from .region import Region, RegionInput, pathways
from .settings import Classifier, CortexSettings, RegionSettings

VIEWS = np.array([0, 2, 3, 4])
HALVINGS = np.array([3, 4, 5])
"""Each view has grids of about 8, 16 and 32 columns."""
LAG = 4
SETTLING, TOLERANCE = 512, 2
"""After SETTLING labelled values, a grid stays until its range has doubled or halved more than TOLERANCE times."""
PRIOR = 0.5
"""A link's class counts start from this many, spread evenly."""
FLOOR = 0.03
"""Added to each chance, so that one link that has never seen a class cannot rule it out."""
DOUBT = 1.0
"""Evidence adds up, but no class falls more than this behind the best, so a change of state shows soon."""

_LASTING = RegionSettings(columns=1, context=1, lifetime=10**6, permanence=None, capacity=8_192)
_UNIT = 2**12
"""Votes are whole numbers of this part of 1, so that the order in which they are added cannot matter."""


class States:
    """Learns labels, and gathers evidence for them from step to step."""

    def __init__(self, channels: Channels, settings: CortexSettings, hierarchy: Hierarchy, first_bank: int) -> None:
        self._channels, self._classifier, self._hierarchy = channels, settings.classifier, hierarchy
        self._links = Region("state", first_bank, _LASTING, VIEW_NAMES)
        self._totals = Region("state total", first_bank + 1, _LASTING, VIEW_NAMES)
        """One column for each whole grid: how often each class was taught while that grid was in use."""
        self._outputs = Region(
            "output",
            first_bank + 2,
            replace(_LASTING, columns=settings.region.columns),
            [*(layer.name for layer in hierarchy.layers), "total"],
        )
        self.regions = [self._links, self._totals, self._outputs]
        self.evidence: Floats = np.zeros(0)
        channels.declare("votesRight", (len(VIEWS) * len(HALVINGS) * 2,), 0)
        channels.declare("stateLevels", (len(VIEWS),), 0)
        channels.declare("votesCast", (), 0)

    def wire(self) -> None:
        """Link each lane from its own past, and from the same lane of the channel before."""
        channels, lanes = np.arange(len(self._channels))[:, None], len(VIEWS) * len(HALVINGS)
        if self._classifier is Classifier.LINKS:
            own = np.arange(len(channels) * lanes)[:, None]
            sources = np.hstack([own, np.roll(own, lanes)])
            both = pathways(sources, own, np.array([1, len(channels) > 1]), np.array([1, 0]))
            for region in (self._links, self._totals):
                region.wire(region.site(channels, VIEWS.repeat(len(HALVINGS))), both)
        elif self._classifier is Classifier.OUTPUTS:
            sites = self._outputs.site(channels, np.arange(len(self._outputs.views)))
            self._outputs.wire(sites, pathways(np.arange(sites.size), np.arange(sites.size), 0))
        self.evidence = np.pad(
            self.evidence,
            (0, len(self._channels.labels) - len(self.evidence)),
            constant_values=-DOUBT if self._classifier is Classifier.LINKS else 0,
        )

    def judge(self, batch: SmoothedSteps, response: Response, classes: Flags) -> tuple[Ints, Floats]:
        """Return each step's class, or -1 with no evidence, and its confidence; then learn its row of `classes`."""
        if self._classifier is Classifier.LINKS:
            support = self._by_links(batch, classes)
        elif self._classifier is Classifier.NAMES:
            support = self._by_names(response)
        else:
            support = self._by_outputs(batch, response, classes)
        best, total = support.max(axis=1), support.cumsum(axis=1)[:, -1]
        return np.where(best > 0, support.argmax(axis=1), -1), best / np.maximum(total, 1e-300)

    def _by_outputs(self, batch: SmoothedSteps, response: Response, classes: Flags) -> Floats:
        """Thesis 5, "Hierarchical classification": add up the class counts of all held outputs.

        One more output never changes. Its counts are each class's total, which the sums are divided by.
        """
        outputs = np.stack([*response.outputs, np.zeros(batch.present.shape)], axis=-1)
        held = ~np.isnan(outputs).reshape(len(outputs), -1)
        columns = self._hierarchy.columns(np.nan_to_num(outputs), batch.levels[..., 0]).reshape(*held.shape, 1)
        clock = batch.clock.repeat(outputs.shape[-1], axis=1)
        inputs = RegionInput(columns.repeat(2, axis=-1), held, clock, clock)
        counts = self._outputs.activate(inputs, classes.max(axis=1), classes).counts.reshape(*outputs.shape, -1)
        return counts[:, :, :-1].sum(axis=(1, 2)) / np.maximum(counts[:, :, -1].sum(axis=1), 1)

    def _by_names(self, response: Response) -> Floats:
        """Thesis 5, "Supervised learning name cell CLA": active name cells vote, and their activity halves."""
        named = response.first.permanent & (self._hierarchy.layers[0].order == 1)
        counts = response.first.counts * named[..., None]
        support = (counts * _UNIT // np.maximum(counts.sum(axis=-1, keepdims=True), 1)).sum(axis=1) / _UNIT
        for step in support:
            step += np.where(self.evidence < 0.2, 0, self.evidence / 2)
            self.evidence = step.copy()
        return support

    def _by_links(self, batch: SmoothedSteps, classes: Flags) -> Floats:
        votes, known = self._votes(batch, classes)
        evidence = self.evidence
        for step, vote in enumerate(votes):
            vote += evidence
            votes[step] = evidence = np.maximum(vote - vote.max(), -DOUBT)
        self.evidence = evidence
        return np.exp(4 * votes) * known[:, None]

    def _settle(self, levels: Ints, taught: Flags, casts: Ints) -> Ints:
        """Keep each grid until a taught step finds its range far off: a new grid has no counts."""
        held = self._channels.state["stateLevels"]
        tolerance = np.where(casts > SETTLING, TOLERANCE, 0)[..., None]
        settled = np.empty_like(levels)
        start = 0
        while True:
            settled[start:] = held
            far_off = (np.abs(levels[start:] - held) > tolerance[start:]) & taught[start:, :, None]
            if not far_off.any():
                return settled
            first = int(far_off.any(axis=(1, 2)).argmax())
            start += first
            held[far_off[first]] = levels[start][far_off[first]]

    def _votes(self, batch: SmoothedSteps, classes: Flags) -> tuple[Floats, Flags]:
        """Return the links' weighted vote for each class, and whether anything had been taught before the step."""
        state, symbolic = self._channels.state, self._channels.symbolic[:, None]
        steps, count = batch.present.shape
        lanes, choices = len(VIEWS) * len(HALVINGS), classes.shape[1]
        taught = classes.max(axis=1)
        cast = batch.present & taught[:, None]
        casts = state["votesCast"] + cast.cumsum(axis=0)
        pairs = batch.pairs(np.where(symbolic, 0, VIEWS), np.where(symbolic, 1, LAG))[..., None, :]
        levels = self._settle(batch.levels[..., VIEWS], cast, casts)[..., None, None] - HALVINGS[:, None]
        # A symbolic channel has one lane, whose vote counts as much as all lanes of a numeric one.
        weights = np.where(symbolic, lanes * (np.arange(lanes) == 0), 1)
        firing = (batch.present[..., None] & (weights > 0)).reshape(steps, -1)
        timing = firing, batch.earlier.repeat(lanes, axis=1), batch.clock.repeat(lanes, axis=1)
        links, totals = (
            region.activate(RegionInput(columns_of(values, levels).reshape(steps, -1, 2), *timing), taught, classes)
            for region, values in ((self._links, pairs), (self._totals, np.zeros_like(pairs)))
        )
        rates = (links.counts / np.maximum(totals.counts, 1) * _UNIT**3).astype(np.int64)
        uses = links.counts.sum(axis=-1, keepdims=True)
        chances = (rates / np.maximum(rates.sum(axis=-1, keepdims=True), 1) * uses * choices + PRIOR) / (uses + PRIOR)

        right = np.take_along_axis(classes, rates.argmax(axis=-1), axis=1) & (uses[..., 0] > 0)
        right = right.reshape(steps, count, -1)
        rights = state["votesRight"] + right.cumsum(axis=0)
        state["votesRight"], state["votesCast"] = rights[-1].copy(), casts[-1].copy()
        rights, casts = rights - right, casts - cast
        # A pathway is trusted by the square of its odds of having been right.
        odds = (rights + 1) / (1.001 * casts[..., None] - rights + choices)
        trust = (odds**2 * weights.repeat(2, axis=1) * 1024 + 1).astype(np.int64).reshape(steps, -1)
        trust *= links.fired
        votes = np.einsum("stc,st->sc", (np.log(FLOOR + chances) * _UNIT).astype(np.int64), trust)
        return votes / (np.maximum(trust.sum(axis=1, keepdims=True), 1) * _UNIT), casts.max(axis=1) > 0
